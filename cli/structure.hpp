// What the subcommands ask of a matrix from a file, and how they report a numerical failure.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/io/io.hpp>

#include <complex>
#include <optional>
#include <string>
#include <vector>

namespace flag::cli {

// A function that gives element (i, j) of a matrix that was read from a file, or copied to the host.
inline auto entries_of(const Matrix& A) {
  return [type = A.type(), data = A.data(), down = A.row_stride(), across = A.col_stride()](Dim i, Dim j) {
    const Dim at = i * down + j * across;
    return with_element(type, [&]<class T>(T) { return std::complex<double>(static_cast<const T*>(data)[at]); });
  };
}

// From any device.
std::vector<std::complex<double>> diagonal_values(const View& A);

// With no copy if it is there already.
inline Matrix moved_to(Device device, Matrix A) { return A.device() == device ? std::move(A) : copy_of(A, device); }

// Shows the reader's warning, if it has one.
io::MatrixFile read_input(const std::string& path, const io::ReadOptions& options);

// Throws, naming the file, if A has a shape that the operation's first operand must not have.
void check_shape(const Matrix& A, const std::string& path, const Operation& definition);

bool is_zero_above_diagonal(const Matrix& A);
bool is_zero_below_diagonal(const Matrix& A);

// Names an entry that differs from its mirror image by more than rounding explains, if there is one.
std::optional<std::string> hermitian_violation(const io::MatrixFile& file, bool diagonal_only = false);

// Names an entry that is NaN or infinite, if there is one in the part of A that the view `part` names.
std::optional<std::string> non_finite_entry(const Matrix& A, const View& part);

bool needs_positive_definite(const Operation& definition);
bool has_pivots(const Operation& definition);

// The sentence for a factorization that gave this info.
std::string failed_pivot(const std::string& path, const Operation& definition, Dim info);
// The sentence for a residual that does not pass, if it does not.
std::optional<std::string> failed_residual(double residual);

}  // namespace flag::cli
