// Reading a file that is given as text, and comparing what comes of it.
#pragma once

#include <flamegpu/io/io.hpp>

#include <complex>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace test {

using Rows = std::vector<std::vector<std::complex<double>>>;

Rows rows_of(const flag::View& A);

// The file's name is "file" and the extension. Failures quote the contents.
void expect_matrix(const std::string& extension, const std::string& contents, const Rows& expected,
                   const flag::io::ReadOptions& options = {});
// As expect_matrix, for a .csv file. The warning must hold each of the parts, and be empty if there are none.
void expect_warning(const std::string& contents, const Rows& expected, const std::vector<std::string>& parts,
                    const flag::io::ReadOptions& options = {});
// The message must name the file and hold each of the parts.
void expect_refusal(const std::string& extension, const std::string& contents, const std::vector<std::string>& parts,
                    const flag::io::ReadOptions& options = {});

}  // namespace test
