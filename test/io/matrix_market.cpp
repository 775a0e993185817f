#include "reading.hpp"

using namespace test;
using namespace std::complex_literals;

namespace {

std::string file(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }

}  // namespace

Test(matrix_market, fields_and_symmetries) {
  const std::vector<std::pair<std::string, Rows>> cases{
      {"coordinate pattern general\n2 3 2\n1 3\n2 1\n", {{0, 0, 1}, {1, 0, 0}}},
      {"coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", {{0, 1}, {1, 1}}},
      {"coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", {{0, -3}, {3, 0}}},
      {"coordinate real skew-symmetric\n2 2 2\n1 2 3\n1 1 0\n", {{0, 3}, {-3, 0}}},
      {"coordinate complex symmetric\n2 2 1\n2 1 1 2\n", {{0, 1. + 2i}, {1. + 2i, 0}}},
      {"coordinate complex hermitian\n2 2 1\n1 2 1 2\n", {{0, 1. + 2i}, {1. - 2i, 0}}},
      {"coordinate real symmetric\n3 3 3\n2 1 1\n2 1 2\n1 3 5\n", {{0, 3, 5}, {3, 0, 0}, {5, 0, 0}}},
      {"coordinate double general\n2 1 0\n", {{0}, {0}}},
      {"coordinate real general\r1 1 1\r% between\r1\t1\t2 % after\r", {{2}}},
      {"array real skew-symmetric\n3 3\n1\n2\n3\n", {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}},
      {"array complex hermitian\n2 2\n4 0\n1 2\n6 0\n", {{4, 1. - 2i}, {1. + 2i, 6}}},
      {"array complex skew-symmetric\n2 2\n1 2\n", {{0, -1. - 2i}, {1. + 2i, 0}}},
      {"array complex general\n1 2\n1 2\n3 4\n", {{1. + 2i, 3. + 4i}}},
      {"array unsigned-integer general\n2 1\n7\n8", {{7}, {8}}},
      {"array real general\n0 0\n", {}},
  };
  for (const auto& [text, expected] : cases) expect_matrix(".mtx", file(text), expected);
  expect_matrix(".mtx", "\xEF\xBB\xBF\n% first\n" + file("array real general\n1 1\n2\n"), {{2}});
}

Test(matrix_market, a_vector_is_a_column) {
  const std::string start = "%%MatrixMarket vector ";
  expect_matrix(".mtx", start + "array real general\n% Z\xFCrich\n2\n1.5\n-2\n", {{1.5}, {-2}});
  expect_matrix(".mtx", start + "coordinate complex general\n3 1\n2 1 2\n", {{0}, {1. + 2i}, {0}});
  expect_matrix(".mtx", start + "coordinate pattern general\n2 1\n2\n", {{0}, {1}});
  expect_refusal(".mtx", start + "array real general\n2\n1\n", {"line 3", "truncated"});
  expect_refusal(".mtx", start + "coordinate real general\n2 1\n3 1\n", {"line 3", "'3'"});
}

Test(matrix_market, faults_name_their_line) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"array real\n1 1\n1\n", {"line 1", "four words"}},
      {"array quaternion general\n1 1\n1\n", {"line 1", "'quaternion'"}},
      {"array pattern general\n1 1\n", {"line 1", "coordinate"}},
      {"array real general\n% only this\n", {"line 2", "truncated"}},
      {"array real general\n2 2 4\n", {"line 2", "rows and columns"}},
      {"array real general\n-2 2\n", {"line 2", "'-2'"}},
      {"array real general\n99999999999999999999 1\n", {"line 2", "size"}},
      {"array real symmetric\n2 3\n", {"line 2", "2 x 3"}},
      {"array real general\n2 2\n1 2\n3 4\n", {"line 3", "one value"}},
      {"array real general\n2 1\n1\n", {"line 3", "truncated", "1 of its 2"}},
      {"array real symmetric\n2 2\n1\n2\n2\n3\n", {"line 6", "more entries"}},
      {"array integer general\n1 1\n1.5\n", {"line 3", "integer"}},
      {"array integer general\n1 1\n9007199254740993\n", {"line 3", "--type d"}},
      {"coordinate real general\n2 2 1\n1 3 1\n", {"line 3", "'3'", "column"}},
      {"coordinate real general\n2 2 1\n1 1\n", {"line 3", "a value"}},
      {"coordinate real general\n2 2 1\n1 1 2 3\n", {"line 3", "'1 1 2 3'"}},
      {"coordinate complex general\n2 2 1\n1 1 2\n", {"line 3", "imaginary"}},
      {"coordinate real general\n2 2 1\n1 1 1e\n", {"line 3", "'1e'"}},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 2\n", {"line 3", "diagonal"}},
      {"array\u00A0real general\n1 1\n1\n", {"line 1", "no-break space"}},
      {"array real general\n1\u00A01\n1\n", {"line 2", "no-break space"}},
      {"coordinate pattern skew-symmetric\n2 2 1\n2 1\n", {"line 1", "no signs"}},
      {"array unsigned-integer general\n1 1\n-1\n", {"line 3", "not unsigned"}},
      {"array integer general\n1 1\ninf\n", {"line 3", "not an integer"}},
      {"coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n", {"line 4", "sum", "too large"}},
      {"coordinate real general\n0 0 1\n", {"line 2", "empty"}},
      {"coordinate real general\n1 1 999999999999999\n1 1 1\n", {"line 3", "truncated"}},
  };
  for (const auto& [text, parts] : cases) expect_refusal(".mtx", file(text), parts);
  expect_refusal(".mtx", "2 2 2\n1 1 4\n2 2 5\n", {"line 1", "%%MatrixMarket"});
}

Test(matrix_market, a_size_past_memory_is_refused) {
  // The second one's count of elements wraps to 0 in 64 bits.
  for (const std::string sizes : {"3000000 3000000", "4294967296 4294967296", "0 9223372036854775807"}) {
    expect_refusal(".mtx", file("coordinate real general\n" + sizes + " 1\n1 1 1\n"), {"line 2", "GiB", "available"});
  }
  expect_refusal(".mtx", file("coordinate real general\n1000 1000 0\n"), {"working copies"}, {.copies = 1 << 30});
}
