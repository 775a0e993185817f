// Files as NumPy, pandas, Octave, R, gfortran and spreadsheets write them.

#include <nlohmann/json.hpp>

#include <map>
#include <random>

#include "reading.hpp"

using namespace test;

namespace {

Path sample(const std::string& name) { return source("test/io/samples") / name; }
nlohmann::json expectations() { return nlohmann::json::parse(read_file(sample("expected.json"))); }

}  // namespace

Test(samples, each_gives_its_matrix_or_its_cause) {
  const std::map<std::string, std::vector<std::string>> causes{
      {"typed_ragged.csv", {"line 2", "2 cells"}},
      {"mm_decimal_comma.mtx", {"line 3", "'1,5'", "decimal point"}},
      {"mm_sym_both.mtx", {"line 5", "(1, 2)", "(2, 1)"}},
      {"mm_truncated.mtx", {"line 7", "truncated", "5 of its 6"}},
      {"mm_zero_index.mtx", {"line 3", "'0'", "from 1"}},
      {"np_truncated.npy", {"truncated", "5 of its 2 x 3"}}};
  const nlohmann::json all = expectations();
  cr_assert_gt(all.size(), 40U);
  for (const auto& [name, expected] : all.items()) {
    const std::string extension = Path(name).extension();
    if (expected == "error") {
      expect_refusal(extension, read_file(sample(name)), causes.at(name));
      continue;
    }
    Rows rows(expected["re"].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < expected["re"][i].size(); ++j) {
        rows[i].emplace_back(expected["re"][i][j].get<double>(), expected["im"][i][j].get<double>());
      }
    }
    expect_matrix(extension, read_file(sample(name)), rows);
  }
}

Test(samples, damage_gives_a_matrix_or_an_error_that_names_the_file) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view symbols = "0123456789+-.,;()\"' \t\r\n#%eij\x80";
  const Scratch folder;
  const nlohmann::json all = expectations();
  int refused = 0;
  for (const auto& entry : all.items()) {
    const std::string original = read_file(sample(entry.key()));
    for (int trial = 0; trial < (full() ? 3000 : 60); ++trial) {
      std::string bytes = original;
      for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
        const std::size_t at = random() % (bytes.size() + 1);
        const std::size_t removed = random() % 10 == 0 ? bytes.size() : random() % 3;
        bytes.replace(at, removed, random() % 2, symbols[random() % symbols.size()]);
      }
      try {
        flag::io::read_matrix(folder.write(entry.key(), bytes));
      } catch (const flag::Error& error) {
        ++refused;
        if (!contains(error.what(), entry.key())) cr_expect_fail("%s\ngave %s", bytes.c_str(), error.what());
      }
    }
  }
  cr_expect_gt(refused, 1000);
}

Test(samples, contents_tell_the_format) {
  const Rows expected{{4, -1.5, 0.25}, {2, 5, 0.001}};
  for (const char* name : {"mm_array.mtx", "np_c.npy", "typed_plain.csv"}) {
    expect_matrix(".dat", read_file(sample(name)), expected);
  }
}

Test(samples, type_is_the_files_own_unless_one_is_asked_for) {
  using flag::Type;
  using flag::io::read_matrix;
  cr_expect(read_matrix(sample("np_f4.npy")).matrix.type() == Type::float32);
  cr_expect(read_matrix(sample("np_i8.npy")).matrix.type() == Type::float64);
  cr_expect(read_matrix(sample("r_complex.csv")).matrix.type() == Type::complex128);
  for (const char* name : {"mm_array.mtx", "np_c.npy", "typed_plain.csv"}) {
    const flag::Matrix A = read_matrix(sample(name), {.type = Type::complex64}).matrix;
    cr_expect(A.type() == Type::complex64 && rows_of(A)[1][2] == double{0.001F}, "%s", name);
  }
  for (const char* name : {"mm_hermitian.mtx", "np_c16.npy", "r_complex.csv"}) {
    expect_refusal(".dat", read_file(sample(name)), {"imaginary part"}, {.type = Type::float64});
  }
}

Test(samples, declared_symmetry_is_reported) {
  cr_expect(flag::io::read_matrix(sample("mm_sym.mtx")).declared == flag::Structure::symmetric);
  cr_expect(flag::io::read_matrix(sample("mm_hermitian.mtx")).declared == flag::Structure::hermitian);
  cr_expect(flag::io::read_matrix(sample("mm_array.mtx")).declared == flag::Structure::general);
}
