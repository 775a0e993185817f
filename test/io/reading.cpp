#include "reading.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace test {

Rows rows_of(const flag::View& A) {
  Rows rows(A.length());
  for (flag::Dim i = 0; i < A.length(); ++i) {
    for (flag::Dim j = 0; j < A.width(); ++j) rows[i].push_back(flag::value_of(A.block(i, j, 1, 1)));
  }
  return rows;
}

void expect_matrix(const std::string& extension, const std::string& contents, const Rows& expected,
                   const flag::io::ReadOptions& options) {
  const auto same_part = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto same_row = [&](const auto& a, const auto& b) {
    return std::ranges::equal(
        a, b, [&](auto x, auto y) { return same_part(x.real(), y.real()) && same_part(x.imag(), y.imag()); });
  };
  const Scratch folder;
  try {
    const flag::Matrix A = flag::io::read_matrix(folder.write("file" + extension, contents), options).matrix;
    std::ostringstream shown;
    shown << A;
    cr_expect(std::ranges::equal(rows_of(A), expected, same_row), "%.300s\ngave\n%.300s", contents.c_str(),
              shown.str().c_str());
  } catch (const flag::Error& error) {
    cr_expect_fail("%.300s\nwas refused: %s", contents.c_str(), error.what());
  }
}

void expect_warning(const std::string& contents, const Rows& expected, const std::vector<std::string>& parts,
                    const flag::io::ReadOptions& options) {
  expect_matrix(".csv", contents, expected, options);
  const std::string warning = flag::io::read_matrix(Scratch().write("file.csv", contents), options).warning;
  const auto is_given = [&](const std::string& part) { return contains(warning, part); };
  cr_expect(warning.empty() == parts.empty() && std::ranges::all_of(parts, is_given), "%.300s\ngave the warning \"%s\"",
            contents.c_str(), warning.c_str());
}

void expect_refusal(const std::string& extension, const std::string& contents, const std::vector<std::string>& parts,
                    const flag::io::ReadOptions& options) {
  const Scratch folder;
  try {
    flag::io::read_matrix(folder.write("file" + extension, contents), options);
    cr_expect_fail("%.300s\nwas accepted", contents.c_str());
  } catch (const flag::Error& error) {
    cr_expect(contains(error.what(), "file" + extension + ": "), "%s", error.what());
    for (const std::string& part : parts) {
      cr_expect(contains(error.what(), part), "%.300s\ngave \"%s\", without \"%s\"", contents.c_str(), error.what(),
                part.c_str());
    }
  }
}

}  // namespace test
