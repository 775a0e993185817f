#include <flamegpu/flag.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "cli/structure.hpp"
#include "cli/tiling.hpp"
#include "tools/compare/timing.hpp"

namespace flag::cli {

namespace {

// The library takes any negative tolerance for its default.
constexpr double unset_tolerance = std::numeric_limits<double>::lowest();

struct SolveArguments {
  std::string matrix, right_sides, output, backend;
  bool mixed = false, not_mixed = false, min_norm = false;
  double tolerance = unset_tolerance;
  io::ReadOptions reading;
  Tiling tiling;
};

// The narrowest type that holds both.
Type common_type(Type a, Type b) {
  const Type complex = is_single(a) && is_single(b) ? Type::complex64 : Type::complex128;
  return is_complex(a) || is_complex(b) ? complex : real_type(complex);
}

Matrix widened(Matrix A, Type type) { return A.type() == type ? std::move(A) : core::converted(A, type); }

Matrix read_right_sides(const SolveArguments& arguments, Dim n) {
  io::ReadOptions reading = arguments.reading;
  reading.expected_rows = n;
  Matrix B = read_input(arguments.right_sides, reading).matrix;
  if (B.length() == n) return B;
  if (B.length() == 1 && B.width() == n) return copy_of(transpose(B));
  reject("{}: the right side is {} x {}, but the matrix has {} rows", arguments.right_sides, B.length(), B.width(), n);
}

// From the misfit E = B − A X: ‖E‖ / (n ‖A‖ ‖X‖ ε). Least squares asks only that E be orthogonal to A's columns, so
// there it is ‖Aᴴ E‖ / (m ‖A‖ (‖B‖ + ‖A‖ ‖X‖) ε). It overwrites E.
// A subnormal element of A or X is rounded as much as the least normal number is, so the norms count that in.
double residual_of(const View& A, const View& X, const View& B, const View& E, Dim rank) {
  const auto order = static_cast<double>(std::max(A.length(), A.width()));
  const double least = order * core::min_normal(A.type());
  const double norm = std::min(norm1(A), core::max_finite(A.type()));
  const double product = (norm + least) * (norm1(X) + least) + least;
  if (rank == A.length()) return scaled_norm(E, product * order);
  if (const double size = norm1(B) + product; size != 0) inv_scal(size, E);
  const Matrix slope(A.type(), A.width(), E.width(), A.device());
  gemm(1, adjoint(A), E, 0, slope);
  return scaled_norm(slope, norm) / std::max(order, 1.0);
}

// By rows, with [real, imaginary] for a complex entry.
Json json_of(const Matrix& X) {
  const auto x = entries_of(X);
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
  const auto x = entries_of(X);
  for (Dim i = 0; i < X.length(); ++i) {
    std::string row;
    for (Dim j = 0; j < X.width(); ++j) {
      row += fmt::format("{}{}", j > 0 ? " " : "", x(i, j).real());
      if (is_complex(X.type())) row += fmt::format("{:+}j", x(i, j).imag());
    }
    print(row + "\n");
  }
}

struct Solution : SolveDiagnosis {
  Matrix X{};  // on the host
  double residual = NAN, misfit = NAN, seconds = 0;
};

// Null if there was none.
const char* cause_of(Fallback fallback) {
  switch (fallback) {
    case Fallback::out_of_range: return "the matrix does not fit the range of float";
    case Fallback::factorization_failed: return "the factorization in single precision failed";
    case Fallback::refinement_stalled: return "refinement stalled";
    default: return nullptr;
  }
}

Solution compute(const SolveArguments& arguments, Device device, const std::optional<Blocks>& blocks) {
  Matrix matrix = read_input(arguments.matrix, arguments.reading).matrix;
  Matrix right_sides = read_right_sides(arguments, matrix.length());
  const Type type = common_type(matrix.type(), right_sides.type());
  const Matrix A = moved_to(device, widened(std::move(matrix), type));
  const Matrix B = moved_to(device, widened(std::move(right_sides), type));
  Matrix X(type, A.width(), B.width(), device);
  std::optional<Precision> precision;
  if (arguments.mixed || arguments.not_mixed) precision = arguments.mixed ? Precision::mixed : Precision::full;

  Solution result;
  const auto work = [&] {
    result = {arguments.min_norm ? solve_min_norm(A, B, X, arguments.tolerance, precision)
                                 : flag::solve(A, B, X, precision)};
  };
  sync();
  result.seconds = compare::seconds_to_finish([&] { by_blocks(blocks, work); });
  if (result.info != 0) return result;

  const bool factored = result.method >= SolveMethod::cholesky && result.method <= SolveMethod::qr;
  if (arguments.mixed && result.method == SolveMethod::pivoted_qr) {
    complain("warning: --mixed has no effect on the pivoted qr method");
  } else if (arguments.mixed && (!factored || is_single(type))) {
    complain(fmt::format("warning: --mixed has no effect on {}",
                         factored ? "a system in single precision" : "a triangular or rectangular matrix"));
  }
  const Matrix E = copy_of(B), norm(real_type(type), 1, 1, device);
  gemm(-1, A, X, 1, E);
  norm_frobenius(E, norm);
  result.misfit = value_of(norm).real();
  result.residual = residual_of(A, X, B, E, result.rank);
  result.X = moved_to(Device("cpu"), std::move(X));
  return result;
}

Status solve(SolveArguments arguments, const Common& common) {
  if (arguments.tolerance != unset_tolerance) {
    if (!arguments.min_norm) reject("--tolerance needs --min-norm");
    if (arguments.tolerance < 0 || arguments.tolerance >= 1 || std::isnan(arguments.tolerance))
      reject("--tolerance must be at least 0 and less than 1");
  }
  const std::optional<Blocks> blocks = arguments.tiling.only();
  const Device device = arguments.tiling.home(arguments.backend.empty() ? default_device() : Device(arguments.backend));
  const bool to_file = !arguments.output.empty();
  if (to_file) io::check_matrix_path(arguments.output);
  arguments.reading.type = common.type;
  arguments.reading.copies = !device.on_host()    ? 1
                             : arguments.min_norm ? 6
                                                  : 3;  // with its scaled copy and the factors

  const Solution result = compute(arguments, device, blocks);
  const bool failed = result.info != 0, mixed = result.precision == Precision::mixed;
  // A right-hand side that is not finite is the only fault that does not lie with the matrix.
  const bool blames_right_sides = result.message.starts_with("the right-hand side");
  std::string message = (blames_right_sides ? arguments.right_sides : arguments.matrix) + ": " + result.message;
  if (result.status == SolveStatus::singular) message += "; --min-norm gives the least-squares solution of least norm";
  if (!failed && to_file) io::write_matrix(arguments.output, result.X);
  const int steps = result.refinement_steps;
  const char* fallback = cause_of(result.fallback);
  if (common.json) {
    Json object{{"method", name_of(result.method)},
                {"info", result.info},
                {"rank", failed ? Json() : Json(result.rank)},
                {"residual", result.residual},
                {"misfit", result.misfit},
                {"rcond", result.rcond},
                {"backward_error", failed ? NAN : result.backward_error},
                {"forward_error", failed ? NAN : result.forward_error},
                {"seconds", result.seconds},
                {"backend", device.backend_name()},
                {"mixed", mixed},
                {"refinement_steps", steps},
                {"fallback", fallback ? Json(fallback) : Json()}};
    add_keys(object, blocks);
    if (result.status != SolveStatus::solved) object[failed ? "error" : "warning"] = message;
    if (!failed && !to_file) object["solution"] = json_of(result.X);
    print_json(object);
  } else if (!failed) {
    std::string summary =
        fmt::format("solved by the {} method in {} on {}: {:.3g} seconds, residual {:.3g}, estimated error {:.1e}",
                    name_of(result.method), name_of(result.X.type()), device.backend_name(), result.seconds,
                    result.residual, result.forward_error);
    if (mixed) summary += ", refined from factors in single precision";
    if (fallback) summary += fmt::format(", fell back to double because {}", fallback);
    if (mixed || fallback) summary += fmt::format(", {} refinement step{}", steps, steps == 1 ? "" : "s");
    if (blocks) summary += ", by " + describe(*blocks);
    if (arguments.min_norm) summary += fmt::format(", rank {}", result.rank);
    if (result.method == SolveMethod::least_squares || result.method == SolveMethod::pivoted_qr)
      summary += fmt::format(", misfit {}", result.misfit);
    if (to_file) {
      print(summary + "\n");
    } else {
      print_rows(result.X);
      complain(summary);
    }
  }
  if (result.status != SolveStatus::solved) complain(failed ? message : "warning: " + message);
  return failed ? Status::failed : Status::success;
}

}  // namespace

Action declare_solve(Options& options) {
  const auto arguments = std::make_shared<SolveArguments>();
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
  options.flag("--min-norm", arguments->min_norm,
               "Answer a singular or rank-deficient system too, with the least-squares solution of least norm");
  options.option("--tolerance", "TOL", arguments->tolerance,
                 "With --min-norm, singular values below about TOL times the largest count as zero");
  arguments->tiling.declare(options);
  options.text_layout(arguments->reading);
  options.footer(
      "It uses substitution for a triangle, Cholesky for a positive definite matrix, LU for any other square one,\n"
      "and QR for least squares, for the solution of least norm, or where LU is unstable. It warns if the solution is\n"
      "doubtful, and exits with 1 if A is singular or rank deficient to working precision, unless --min-norm is "
      "given.\n"
      "Example: flag solve stiffness.mtx loads.csv -o displacements.csv");
  return [arguments](const Common& common) { return solve(*arguments, common); };
}

}  // namespace flag::cli
