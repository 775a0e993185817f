#include <flamegpu/api/operation.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cfloat>
#include <cmath>

#include "cli/command.hpp"
#include "cli/race/stopwatch.hpp"
#include "cli/solvers.hpp"
#include "cli/structure.hpp"
#include "cli/tiling.hpp"

namespace flag::cli {

namespace {

struct Arguments {
  std::string matrix, right_sides, output, backend;
  bool mixed = false, not_mixed = false;
  io::ReadOptions reading;
  Tiling tiling;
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
// A subnormal element of A or X is rounded as much as the least normal number is, so the norms count that in.
double residual_of(const View& A, const View& X, const View& B, const View& E) {
  const auto order = static_cast<double>(std::max(A.length(), A.width()));
  const double least = order * (is_single(A.type()) ? FLT_MIN : DBL_MIN);
  const double largest = is_single(A.type()) ? FLT_MAX : DBL_MAX;
  const double norm = std::min(norm1(A), largest);
  const double product = (norm + least) * (norm1(X) + least) + least;
  if (A.length() <= A.width()) return scaled_norm(E, product * order);
  if (const double size = norm1(B) + product; size != 0) inv_scal(size, E);
  const Matrix slope(A.type(), A.width(), E.width(), A.device());
  gemm(1, adjoint(A), E, 0, slope);
  return scaled_norm(slope, norm) / std::max(order, 1.0);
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
  SolveReport report{};
  bool mixed = false;  // X comes from factors in single precision
  double residual = NAN, misfit = NAN, rcond = NAN, seconds = 0;
  std::optional<std::string> failure{}, warning{};
};

std::string singularity(const std::string& path, Shape shape, const std::string& method, Dim info) {
  if (shape == Shape::lower || shape == Shape::upper) {
    return fmt::format("{0}: the {1} matrix is singular: entry ({2}, {2}) on its diagonal is zero", path, method, info);
  }
  if (shape != Shape::tall && shape != Shape::wide) return failed_pivot(path, "lu", info);
  return fmt::format("{}: the matrix is rank deficient: {} {} is zero or depends on those before it", path,
                     shape == Shape::tall ? "column" : "row", info);
}

// Null if there was none.
const char* cause_of(Fallback fallback) {
  switch (fallback) {
    case Fallback::out_of_range: return "the matrix does not fit the range of float";
    case Fallback::factorization_failed: return "the factorization in single precision failed";
    case Fallback::refinement_stalled: return "refinement stalled";
    default: return nullptr;
  }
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

Result attempt(const std::string& path, Shape shape, const View& A, const View& B, const std::optional<Blocks>& blocks,
               const std::function<Solver()>& factor) {
  sync();
  const race::Stopwatch watch;
  const Solver solver = factor();
  Result result{.method = solver.method};
  Matrix X;
  const auto solve = [&] {
    if (solver.report().info == 0) by_blocks(blocks, [&] { X = solver.solve(B); });
    sync();
    result.seconds = watch.seconds();
  };
  solve();
  const int steps = solver.report().refinement_steps;
  // Refinement also converges for a singular matrix, if B lies in its range. If it does so for a random vector too,
  // the factors are near enough to A to estimate its condition. If not, they have been replaced by ones in double.
  if (solver.is_mixed()) {
    const Matrix probe(A.type(), A.length(), 1, A.device());
    randomize(probe, Structure::general, 1);
    by_blocks(blocks, [&] { solver.solve(probe); });
    if (!solver.is_mixed()) solve();
  }
  result.mixed = solver.is_mixed();
  result.report = solver.report();
  result.report.refinement_steps = steps;
  if (result.report.info != 0) {
    result.failure = singularity(path, shape, solver.method, result.report.info);
    return result;
  }

  const Matrix E = copy_of(B);
  gemm(-1, A, X, 1, E);
  result.misfit = frobenius_norm(E);
  result.residual = residual_of(A, X, B, E);
  result.failure = failed_residual(result.residual);
  if (std::isfinite(solver.core.norm)) {
    result.rcond = reciprocal_condition(solver.core, A.type(), std::min(A.length(), A.width()), A.device());
    result.warning = near_singularity(path, A, result.rcond);
  }
  result.X = moved_to(Device("cpu"), std::move(X));
  return result;
}

Result compute(const Arguments& arguments, Device device, const std::optional<Blocks>& blocks) {
  io::MatrixFile file = read_input(arguments.matrix, arguments.reading);
  const Shape shape = shape_of(file);
  Matrix right_sides = read_right_sides(arguments, file.matrix.length());
  const Type type = common_type(file.matrix.type(), right_sides.type());
  const Matrix A = moved_to(device, widened(std::move(file.matrix), type));
  const Matrix B = moved_to(device, widened(std::move(right_sides), type));

  const auto by = [&](const std::function<Solver()>& factor) {
    return attempt(arguments.matrix, shape, A, B, blocks, factor);
  };
  const bool factored = shape == Shape::maybe_definite || shape == Shape::square;
  if (arguments.mixed && (!factored || is_single(type))) {
    complain(fmt::format("warning: --mixed has no effect on {}",
                         factored ? "a system in single precision" : "a triangular or rectangular matrix"));
  }
  if (shape == Shape::tall || shape == Shape::wide) return by([&] { return by_qr(A, blocks); });
  if (!factored) return by([&] { return by_triangle(shape == Shape::lower ? lower(A) : upper(A)); });

  const Precision precision = arguments.not_mixed || is_single(type) ? Precision::full
                              : arguments.mixed                      ? Precision::mixed
                                                                     : default_precision(A, B);
  const double norm = norm1(A);
  double seconds_lost = 0;
  if (shape == Shape::maybe_definite) {
    Result definite = by([&] { return by_factors(lower(A), norm, precision, blocks); });
    if (definite.report.info == 0) return definite;
    seconds_lost = definite.seconds;
  }
  Result pivoted = by([&] { return by_factors(A, norm, precision, blocks); });
  pivoted.seconds += seconds_lost;
  if (pivoted.report.info != 0 || !pivoted.failure) return pivoted;

  // Partial pivoting lets the elements of a few well-conditioned matrices grow until no digit is left.
  Result stable = by([&] { return by_qr(A, blocks); });
  stable.report = pivoted.report;
  return stable.failure ? std::move(pivoted) : std::move(stable);
}

Status solve(Arguments arguments, const Common& common) {
  const std::optional<Blocks> blocks = arguments.tiling.only();
  const Device device = arguments.tiling.home(arguments.backend.empty() ? default_device() : Device(arguments.backend));
  const bool to_file = !arguments.output.empty();
  if (to_file) io::check_matrix_path(arguments.output);
  arguments.reading.type = common.type;
  arguments.reading.copies = device.on_host() ? 3 : 1;  // with a factor, or with a solution and its misfit

  const Result result = compute(arguments, device, blocks);
  if (!result.failure && to_file) io::write_matrix(arguments.output, result.X);
  const int steps = result.report.refinement_steps;
  const char* fallback = cause_of(result.report.fallback);
  if (common.json) {
    Json object{{"method", result.method},
                {"info", result.report.info},
                {"residual", result.residual},
                {"misfit", result.misfit},
                {"rcond", result.rcond},
                {"seconds", result.seconds},
                {"backend", device.backend_name()},
                {"mixed", result.mixed},
                {"refinement_steps", steps},
                {"fallback", fallback ? Json(fallback) : Json()}};
    add_keys(object, blocks);
    if (result.warning) object["warning"] = *result.warning;
    if (result.failure) object["error"] = *result.failure;
    if (!result.failure && !to_file) object["solution"] = json_of(result.X);
    print_json(object);
  } else if (!result.failure) {
    std::string summary =
        fmt::format("solved by the {} method in {} on {}: {:.3g} seconds, residual {:.3g}", result.method,
                    name_of(result.X.type()), device.backend_name(), result.seconds, result.residual);
    if (result.mixed) summary += ", refined from factors in single precision";
    if (fallback) summary += fmt::format(", fell back to double because {}", fallback);
    if (result.mixed || fallback) summary += fmt::format(", {} refinement step{}", steps, steps == 1 ? "" : "s");
    if (blocks) summary += ", by " + describe(*blocks);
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
  options.flag(
      "--mixed", arguments->mixed,
      "Factor in single precision and refine in double (the default for large systems on cards with weak FP64)");
  options.flag("--no-mixed", arguments->not_mixed, "Factor in double on any card");
  options.exclusive("--mixed", "--no-mixed");
  arguments->tiling.declare(options);
  options.text_layout(arguments->reading);
  options.footer(
      "It uses substitution for a triangle, Cholesky for a positive definite matrix, LU for any other square one,\n"
      "and QR for least squares, for the solution of least norm, or where LU is unstable. It warns if A is singular\n"
      "to working precision, and exits with 1 at a pivot that is exactly zero.\n"
      "Example: flag solve stiffness.mtx loads.csv -o displacements.csv");
  return [arguments](const Common& common) { return solve(*arguments, common); };
}

}  // namespace flag::cli
