#include <flamegpu/api/operation.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>

#include "cli/command.hpp"
#include "cli/solvers.hpp"
#include "cli/structure.hpp"

namespace flag::cli {

namespace {

struct Arguments {
  std::string matrix, right_sides, output, backend;
  io::ReadOptions reading;
};

// The narrowest type that holds both.
Type common_type(Type a, Type b) {
  const Type complex = is_single(a) && is_single(b) ? Type::complex64 : Type::complex128;
  return is_complex(a) || is_complex(b) ? complex : real_type(complex);
}

Matrix widened(Matrix A, Type type) {
  if (A.type() == type) return A;
  return generated(type, A.length(), A.width(), Entries(A));
}

Matrix read_right_sides(const Arguments& arguments, Dim n) {
  Matrix B = read_input(arguments.right_sides, arguments.reading).matrix;
  if (B.length() == n) return B;
  if (B.length() == 1 && B.width() == n) return copy_of(transpose(B));
  throw std::invalid_argument(fmt::format("{}: the right side is {} x {}, but the matrix has {} rows",
                                          arguments.right_sides, B.length(), B.width(), n));
}

// From the misfit E = B − A X: ‖E‖ / (n ‖A‖ ‖X‖ ε). Least squares asks only that E be orthogonal to A's columns, so
// there it is ‖Aᴴ E‖ / (m ‖A‖ (‖B‖ + ‖A‖ ‖X‖) ε). It overwrites E.
double residual_of(const View& A, const View& X, const View& B, const View& E) {
  const auto order = static_cast<double>(std::max(A.length(), A.width()));
  if (A.length() <= A.width()) return scaled_norm(E, norm1(A) * norm1(X) * order);
  if (const double size = norm1(B) + norm1(A) * norm1(X); size != 0) inv_scal(size, E);
  const Matrix slope(A.type(), A.width(), E.width(), A.device());
  gemm(1, adjoint(A), E, 0, slope);
  return scaled_norm(slope, norm1(A)) / std::max(order, 1.0);
}

double frobenius_norm(const View& A) {
  const Matrix on_host = copy_of(A, Device("cpu"));
  const Entries a(on_host);
  double norm = 0;
  for (Dim j = 0; j < A.width() && !A.empty(); ++j) {
    for (Dim i = 0; i < A.length(); ++i) norm = std::hypot(norm, std::abs(a(i, j)));
  }
  return norm;
}

// By rows, with [real, imaginary] for a complex entry.
Json json_of(const Matrix& X) {
  const Entries x(X);
  Json rows = Json::array();
  for (Dim i = 0; i < X.length(); ++i) {
    Json& row = rows.emplace_back(Json::array());
    for (Dim j = 0; j < X.width(); ++j) {
      row.push_back(is_complex(X.type()) ? Json{x(i, j).real(), x(i, j).imag()} : Json(x(i, j).real()));
    }
  }
  return rows;
}

// As a .txt file has it.
void print_rows(const Matrix& X) {
  const Entries x(X);
  for (Dim i = 0; i < X.length(); ++i) {
    std::string row;
    for (Dim j = 0; j < X.width(); ++j) {
      row += fmt::format("{}{}", j > 0 ? " " : "", x(i, j).real());
      if (is_complex(X.type())) row += fmt::format("{:+}j", x(i, j).imag());
    }
    print(row + "\n");
  }
}

struct Result {
  std::string method;
  Matrix X{};  // on the host
  Dim info = 0;
  double residual = NAN, misfit = NAN, rcond = NAN, seconds = 0;
  std::optional<std::string> failure{}, warning{};
};

std::string singularity(const std::string& path, Shape shape, const Solver& solver) {
  if (shape == Shape::lower || shape == Shape::upper) {
    return fmt::format("{0}: the {1} matrix is singular: entry ({2}, {2}) on its diagonal is zero", path, solver.method,
                       solver.info);
  }
  if (shape != Shape::tall && shape != Shape::wide) return failed_pivot(path, "lu", solver.info);
  return fmt::format("{}: the matrix is rank deficient: {} {} is zero or depends on those before it", path,
                     shape == Shape::tall ? "column" : "row", solver.info);
}

// Rounding leaves more of a rectangular matrix's null space in R, so its limit grows with its length.
std::optional<std::string> near_singularity(const std::string& path, const View& A, double rcond) {
  const bool square = A.length() == A.width();
  if (rcond >= epsilon(A.type()) * (square ? 2 : static_cast<double>(std::max(A.length(), A.width())))) return {};
  return fmt::format(
      "{}: the matrix is {} to working precision (its reciprocal condition number is about {:.1e}), so the solution "
      "may "
      "have no correct digit",
      path, square ? "singular" : "rank deficient", rcond);
}

Result compute(const Arguments& arguments, Device device) {
  io::MatrixFile file = read_input(arguments.matrix, arguments.reading);
  const Shape shape = shape_of(file);
  Matrix right_sides = read_right_sides(arguments, file.matrix.length());
  const Type type = common_type(file.matrix.type(), right_sides.type());
  const Matrix A = moved_to(device, widened(std::move(file.matrix), type));
  const Matrix B = moved_to(device, widened(std::move(right_sides), type));

  sync();
  const auto start = std::chrono::steady_clock::now();
  const Solver solver = solver_for(A, shape);
  Result result{.method = solver.method, .info = solver.info};
  if (result.info != 0) {
    result.failure = singularity(arguments.matrix, shape, solver);
    return result;
  }
  Matrix X = solver.solve(B);
  sync();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  const Matrix E = copy_of(B);
  gemm(-1, A, X, 1, E);
  result.misfit = frobenius_norm(E);
  result.residual = residual_of(A, X, B, E);
  result.failure = failed_residual(result.residual);
  if (std::isfinite(solver.core.norm)) {
    result.rcond = reciprocal_condition(solver.core, type, std::min(A.length(), A.width()), device);
    result.warning = near_singularity(arguments.matrix, A, result.rcond);
  }
  result.X = moved_to(Device("cpu"), std::move(X));
  return result;
}

Status solve(Arguments arguments, const Common& common) {
  const Device device = arguments.backend.empty() ? default_device() : Device(arguments.backend);
  const bool to_file = !arguments.output.empty();
  if (to_file) io::check_matrix_path(arguments.output);
  arguments.reading.type = common.type;
  arguments.reading.copies = device.on_host() ? 3 : 1;  // with a factor, or with a solution and its misfit

  const Result result = compute(arguments, device);
  if (!result.failure && to_file) io::write_matrix(arguments.output, result.X);
  if (common.json) {
    Json object{{"method", result.method},         {"info", result.info},   {"residual", result.residual},
                {"misfit", result.misfit},         {"rcond", result.rcond}, {"seconds", result.seconds},
                {"backend", device.backend_name()}};
    if (result.warning) object["warning"] = *result.warning;
    if (result.failure) object["error"] = *result.failure;
    if (!result.failure && !to_file) object["solution"] = json_of(result.X);
    print_json(object);
  } else if (!result.failure) {
    std::string summary =
        fmt::format("solved by the {} method in {} on {}: {:.3g} seconds, residual {:.3g}", result.method,
                    name_of(result.X.type()), device.backend_name(), result.seconds, result.residual);
    if (result.method == "least squares") summary += fmt::format(", misfit {}", result.misfit);
    if (to_file) {
      print(summary + "\n");
    } else {
      print_rows(result.X);
      complain(summary);
    }
  }
  if (result.warning) complain("warning: " + *result.warning);
  if (result.failure) complain(*result.failure);
  return result.failure ? Status::failed : Status::success;
}

}  // namespace

Action declare_solve(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("MATRIX", arguments->matrix, "A, of any shape");
  options.positional("RHS", arguments->right_sides, "B: a vector, or one right side in each column");
  options.option("-o,--output", "FILE", arguments->output,
                 "Write X as .mtx, .npy, .csv, .tsv or .txt, instead of printing it");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  options.text_layout(arguments->reading);
  options.footer(
      "It uses substitution for a triangle, Cholesky for a positive definite matrix, LU for any other square one,\n"
      "and QR for least squares or the solution of least norm. It warns if A is singular to working precision,\n"
      "and exits with 1 at a pivot that is exactly zero.\n"
      "Example: flag solve stiffness.mtx loads.csv -o displacements.csv");
  return [arguments](const Common& common) { return solve(*arguments, common); };
}

}  // namespace flag::cli
