// Compressed files, and formats that are refused by their name.

#include <zlib.h>

#include "reading.hpp"

using namespace test;
using namespace std::string_literals;

namespace {

std::string gzip(const std::string& bytes) {
  const Scratch folder;
  const Path path = folder.write("packed", "");
  gzFile file = gzopen(path.c_str(), "wb");
  cr_assert(file && gzwrite(file, bytes.data(), bytes.size()) == std::ssize(bytes) && gzclose(file) == Z_OK);
  return read_file(path);
}

}  // namespace

Test(formats, gzip_serves_every_format) {
  for (const Path name : {"mm_array.mtx", "np_c.npy", "typed_excel_bom.csv"}) {
    const std::string packed = gzip(read_file(source("test/io/samples") / name));
    for (const std::string& extension : {name.extension().string() + ".gz", ""s}) {
      expect_matrix(extension, packed, {{4, -1.5, 0.25}, {2, 5, 0.001}});
    }
  }
  expect_refusal(".mtx.gz", gzip("2 2 1\n1 1 4\n"), {"%%MatrixMarket"});
  expect_refusal(".gz", gzip(""), {"empty"});
  expect_refusal(".gz", gzip("%%MatrixMarket matrix array real general\n3000000 3000000\n"), {"available"});
}

Test(formats, gzip_is_read_across_buffers) {
  std::string members;
  const std::string member = gzip("1\n2\n");
  for (int k = 0; k < 40000; ++k) members += member;
  cr_expect_eq(flag::io::read_matrix(Scratch().write("a.gz", members)).matrix.length(), 80000);
  const std::string padded = "1" + std::string(1U << 20U, '\n') + "# end";
  expect_matrix(".gz", gzip(padded), {{1}});
}

Test(formats, damaged_gzip_never_gives_a_shorter_matrix) {
  const std::string first = gzip("1,2\n"), both = first + gzip("3,4\n");
  expect_matrix(".gz", both, {{1, 2}, {3, 4}});
  for (std::size_t size = 2; size < both.size(); ++size) {
    if (size != first.size()) expect_refusal(".gz", both.substr(0, size), {"gzip", "truncated"});
  }
  // The second member's data, checksum and length.
  for (const std::size_t at : {first.size() + 11, both.size() - 5, both.size() - 1}) {
    std::string damaged = both;
    ++damaged[at];
    expect_refusal(".gz", damaged, {"gzip"});
  }
}

Test(formats, rows_appended_to_gzip_as_plain_text_are_refused) {
  const std::string packed = gzip("1,2\n");
  for (const std::string& more : {"3,4\n"s, "\n3,4"s, "3"s, "3,4\n" + packed}) {
    expect_refusal(".csv.gz", packed + more, {"uncompressed data follows the gzip data"});
  }
  for (const std::string& padding : {std::string(1U << 19U, '\0'), "\r\n"s}) {
    expect_matrix(".csv.gz", packed + padding, {{1, 2}});
  }
}

Test(formats, other_binary_formats_are_named) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\xFF\xFE\x31\0,\0\x32\0"s, "UTF-16"},
      {"\xFE\xFF\0\x31"s, "UTF-16"},
      {"1\0,\0\x32\0"s, "UTF-16"},
      {"PK\3\4\x14\0"s, ".npz"},
      {"MATLAB 5.0 MAT-file, Platform: GLNXA64\n\0\1IM"s, "MAT-file"},
      {"MATLAB 7.3 MAT-file\0\2IM"s, "MAT-file"},
      {"Octave-1-L\0"s, "Octave"},
      {"\x89HDF\r\n", "HDF5"},
      {"BZh91AY&SY\0"s, "bzip2"},
      {gzip("A/A.mtx" + std::string(250, '\0') + "ustar"), "tar"}};
  for (const auto& [bytes, name] : cases) expect_refusal(".dat", bytes, {name});
  expect_matrix(".csv", "MATLAB 5.0 MAT-file, exported\n1,2,3\n", {{1, 2, 3}});
}

Test(formats, a_message_escapes_bytes_that_are_not_text) {
  expect_refusal(".csv", "1,2\n3,\xE9\x1B\n", {"line 2", R"('\xe9\x1b')"});
}

Test(formats, rutherford_boeing_is_named) {
  expect_refusal(".txt", "Loads   KEY\nrhsrd CASES r 2 1 2\n(4E10.1)\n 1.0 2.0\n", {"line 3", "Rutherford-Boeing"});
  expect_refusal(".txt", "Order   KEY\nords  CASE 2 1\n(10i8)\n 2 1\n", {"line 3", "Boeing"});
  expect_refusal(".txt", "Frame\n 3 1 1 1\nRSA 1 1 1 0\n(16I5) (16I5) (1P,4D20.12)\n 1 2\n 1\n 4.0\n",
                 {"line 4", "Boeing"});
  expect_matrix(".txt", "Title\nforce\n(F1)\n(1.E1,2)\n", {{{10, 2}}});
}

Test(formats, octave_files_that_are_not_one_table) {
  for (const std::string start : {"# Created by Octave 7.3.0\n# name: A\n# type: ", "\n% name: A\n% type: "}) {
    for (const std::string type : {"float diagonal matrix", "sparse matrix", "sparse complex matrix", "double_range",
                                   "permutation matrix", "sq_string", "cell", "scalar struct"}) {
      expect_refusal(".txt", start + type + "\n1 1 4\n", {"line 3", "Octave", type});
    }
    expect_refusal(".txt", start + "int32 matrix\n# ndims: 2\n 1 1\n 5\n", {"line 4", "ndims"});
    expect_refusal(".txt", start + "scalar\n1\n\n# name: B\n# type: scalar\n2\n", {"line 6", "second variable"});
    expect_refusal(".txt", start + "matrix\n# rows: 3\n# columns: 2\n 1 2\n 3 4\n", {"line 7", "2 rows", "3"});
  }
}

Test(formats, a_displayed_scale_factor_is_no_title) {
  expect_refusal(".txt", "A =\n\n   1.0e+03 *\n\n  0.001  0.002  0.003\n", {"line 3", "'1.0e+03 *' scales"});
  expect_refusal(".txt", "1.0e+03 *\n0.001\n0.002\n", {"line 1", "scales"});
}

Test(formats, coordinates_never_pass_for_a_table) {
  const std::string rest = "MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5.0\n";
  for (const std::string marks : {"", "%", "##"}) expect_matrix(".txt", marks + rest, {{5, 0}, {0, 0}});
  expect_refusal(".txt", "A title\n%%" + rest, {"line 2", "banner"});
}
