#include "cli/structure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "cli/command.hpp"

namespace flag::cli {

namespace {

using Complex = std::complex<double>;

bool is_nan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

std::string text_of(Complex value, Type type) {
  const auto spell = [&](auto real, auto imaginary) {
    return is_complex(type) ? fmt::format("{}{:+}i", real, imaginary) : fmt::format("{}", real);
  };
  if (is_single(type)) return spell(static_cast<float>(value.real()), static_cast<float>(value.imag()));
  return spell(value.real(), value.imag());
}

bool is_zero_in(const Matrix& A, bool above) {
  const auto a = entries_of(A);
  for (Dim j = 0; j < A.width(); ++j) {
    for (Dim i = above ? 0 : j + 1; i < (above ? j : A.length()); ++i) {
      if (a(i, j) != 0.0) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Complex> diagonal_values(const View& A) {
  // Block by block, so that neither the host nor any rank holds much of A.
  constexpr Dim step = 256;
  const Dim count = std::min(A.length(), A.width());
  std::vector<Complex> values;
  for (Dim first = 0; first < count; first += step) {
    const Dim order = std::min(step, count - first);
    const Matrix block = copy_of(A.block(first, first, order, order), Device("cpu"));
    const auto entries = entries_of(block);
    for (Dim i = 0; i < order; ++i) values.push_back(entries(i, i));
  }
  return values;
}

io::MatrixFile read_input(const std::string& path, const io::ReadOptions& options) {
  io::MatrixFile file = io::read_matrix(path, options);
  if (!file.warning.empty()) complain(fmt::format("warning: {}: {}", path, file.warning));
  return file;
}

void check_shape(const Matrix& A, const std::string& path, const Operation& definition) {
  const Parameter& first = definition.parameters.front();
  const std::string need = first.rows == first.cols && A.length() != A.width()
                               ? "a square one"
                               : broken_constraint(definition, {{first.rows, A.length()}, {first.cols, A.width()}});
  if (!need.empty())
    reject("{}: the matrix is {} x {}, but {} needs {}", path, A.length(), A.width(), definition.name, need);
}

bool is_zero_above_diagonal(const Matrix& A) { return is_zero_in(A, true); }
bool is_zero_below_diagonal(const Matrix& A) { return is_zero_in(A, false); }

std::optional<std::string> hermitian_violation(const io::MatrixFile& file, bool diagonal_only) {
  const Matrix& A = file.matrix;
  const Type type = A.type();
  // The reader has mirrored such a file's entries, but its diagonal is as it was given.
  diagonal_only = diagonal_only || file.declared == Structure::hermitian;

  // A computed product such as Q D Qᴴ is off by a few roundings of √(aᵢᵢ aⱼⱼ), however small the entry itself is. But a
  // large diagonal entry in one row excuses nothing in the other, so the gap must be slight beside both rows too.
  const double tolerance = 100 * epsilon(type);
  const auto a = entries_of(A);
  std::vector<double> roots(A.length()), row_maxima(A.length());
  for (Dim j = 0; j < A.width(); ++j) {
    roots[j] = std::sqrt(std::abs(a(j, j)));
    for (Dim i = 0; i < A.length() && !diagonal_only; ++i) row_maxima[i] = std::fmax(row_maxima[i], std::abs(a(i, j)));
  }
  const auto scale_of = [&](Dim i, Dim j) {
    return std::fmin(roots[i] * roots[j], i == j ? HUGE_VAL : 10 * std::fmin(row_maxima[i], row_maxima[j]));
  };

  for (Dim j = 0; j < A.width(); ++j) {
    for (Dim i = j; i < (diagonal_only ? j + 1 : A.length()); ++i) {
      const Complex below = a(i, j);
      const Complex above = a(j, i);
      if (below == std::conj(above) || (is_nan(below) && is_nan(above))) continue;
      const double gap = std::abs(below - std::conj(above));
      if (std::isfinite(gap) && gap <= tolerance * std::fmax(scale_of(i, j), std::abs(below))) continue;
      const std::string entry = fmt::format("entry ({}, {}) is {}", i + 1, j + 1, text_of(below, type));
      if (i == j) return entry + ", which is not real";
      return fmt::format("{} but entry ({}, {}) is {}{}", entry, j + 1, i + 1, text_of(above, type),
                         is_complex(type) ? ", not its conjugate" : "");
    }
  }
  return std::nullopt;
}

std::optional<std::string> non_finite_entry(const Matrix& A, const View& part) {
  const auto a = entries_of(A);
  for (Dim j = 0; j < A.width(); ++j) {
    const Dim end = part.is(View::upper) ? j + 1 : A.length();
    for (Dim i = part.is(View::lower) ? j : 0; i < end; ++i) {
      const Complex value = a(i, j);
      if (std::isfinite(value.real()) && std::isfinite(value.imag())) continue;
      return fmt::format("entry ({}, {}) is {}", i + 1, j + 1, is_nan(value) ? "NaN" : "infinite");
    }
  }
  return std::nullopt;
}

bool needs_positive_definite(const Operation& definition) {
  return definition.parameters.front().structure == Structure::positive_definite;
}

bool has_pivots(const Operation& definition) {
  return std::ranges::count(definition.parameters, Elements::pivots, &Parameter::elements) > 0;
}

std::string failed_pivot(const std::string& path, const Operation& definition, Dim info) {
  if (needs_positive_definite(definition)) {
    return fmt::format("{}: the matrix is not positive definite: pivot {} is not positive", path, info);
  }
  if (definition.kind == Operation::Kind::factorization && !has_pivots(definition)) {
    // A result such as L\U comes from elimination.
    return definition.result.find('\\') != std::string::npos
               ? fmt::format("{}: pivot {} is zero, so the matrix needs pivoting; use lu", path, info)
               : fmt::format("{}: {} broke down at column {}, where the matrix is too near to one of lower rank", path,
                             definition.name, info);
  }
  return fmt::format("{}: the matrix is singular: pivot {} is zero", path, info);
}

std::optional<std::string> failed_residual(double residual) {
  if (residual < residual_limit) return std::nullopt;
  if (std::isfinite(residual))
    return fmt::format("the scaled residual, {:.3g}, is not under {}", residual, residual_limit);
  return "the residual is not finite: the input holds NaN or infinity, or the result overflows or underflows";
}

}  // namespace flag::cli
