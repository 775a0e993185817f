#include <flamegpu/api/operation.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>

#include "cli/command.hpp"
#include "cli/structure.hpp"

namespace flag::cli {

namespace {

struct Arguments {
  std::string operation, input, output, plan, backend;
  bool lower = false, upper = false;
  io::ReadOptions reading;
};

struct Result {
  Dim info = 0;
  double residual = NAN, log_abs_det = NAN, seconds = 0;
};

// The triangle that stands for the matrix: the user's, else the only one in the file, else either of a Hermitian one.
View source_triangle(const io::MatrixFile& file, const Arguments& arguments) {
  const Matrix& A = file.matrix;
  const bool lower_only = is_zero_above_diagonal(A);
  const bool upper_only = is_zero_below_diagonal(A);
  if (lower_only != upper_only && (lower_only ? arguments.upper : arguments.lower)) {
    complain(fmt::format("warning: {} holds only its {} triangle, so --{} factors just the diagonal", arguments.input,
                         lower_only ? "lower" : "upper", lower_only ? "upper" : "lower"));
  }
  if (arguments.upper) return upper(A);
  if (arguments.lower) return lower(A);
  if (const auto violation = hermitian_violation(file, lower_only || upper_only)) {
    throw std::invalid_argument(fmt::format("{}: the matrix is not {}: {}. Give --lower or --upper to use one triangle",
                                            arguments.input,
                                            is_complex(A.type()) ? "Hermitian" : "symmetric (Hermitian)", *violation));
  }
  return upper_only && !lower_only ? upper(A) : lower(A);
}

double log_abs_det_of_product(const View& factor) {
  const Matrix on_host = copy_of(general(factor), Device("cpu"));
  const Entries entries(on_host);
  double sum = 0;
  for (Dim i = 0; i < factor.length(); ++i) sum += std::log(std::abs(entries(i, i)));
  return 2 * sum;
}

// Factors the triangle that `factor` names, which holds the same as that of A.
Result cholesky(const View& A, const View& factor, const Plan& plan) {
  Result result;
  sync();
  const auto start = std::chrono::steady_clock::now();
  result.info = chol(factor, plan);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (result.info != 0) return result;

  const Operation& definition = operation("chol");
  result.residual = definition.residual({.operation = &definition, .operands = {A}},
                                        {.operation = &definition, .operands = {factor}});
  triangularize(factor);
  result.log_abs_det = log_abs_det_of_product(factor);
  return result;
}

Status factor(Arguments arguments, const Common& common) {
  if (arguments.operation != "chol") {
    throw std::invalid_argument(
        fmt::format("'{}' is not a factorization that FLAG has; use chol", arguments.operation));
  }
  const Plan plan(arguments.plan);
  check_plan(operation(arguments.operation), plan);
  const Device device = arguments.backend.empty() ? default_device() : Device(arguments.backend);
  if (!arguments.output.empty()) io::check_matrix_path(arguments.output);

  arguments.reading.type = common.type;
  arguments.reading.copies = device.on_host() ? 4 : 1;  // the matrix, its factor, and two for the residual
  io::MatrixFile file = read_input(arguments.input, arguments.reading);
  require_square(file.matrix, arguments.input, arguments.operation);
  hermitianize(source_triangle(file, arguments));
  const Matrix A = moved_to(device, std::move(file.matrix));
  const Matrix F = copy_of(A);
  const auto triangle = arguments.upper ? upper : lower;
  const Result result = cholesky(triangle(A), triangle(F), plan);

  const auto failure =
      result.info != 0 ? not_positive_definite(arguments.input, result.info) : failed_residual(result.residual);
  if (!failure && !arguments.output.empty()) io::write_matrix(arguments.output, F);
  if (common.json) {
    Json object{{"info", result.info},       {"residual", result.residual},      {"log_abs_det", result.log_abs_det},
                {"seconds", result.seconds}, {"backend", device.backend_name()}, {"plan", plan.text()},
                {"n", A.length()},           {"type", name_of(A.type())}};
    if (failure) object["error"] = *failure;
    print_json(object);
  } else {
    print(
        fmt::format("matrix       {0} x {0} {1}\nfactor       {2}\nbackend      {3}\nplan         {4}\n"
                    "seconds      {5:.3g}\ninfo         {6}\n",
                    A.length(), name_of(A.type()), arguments.upper ? "upper, A = U^H U" : "lower, A = L L^H",
                    device.backend_name(), plan.text(), result.seconds, result.info));
    if (result.info == 0) {
      print(fmt::format("residual     {:.3g}\nlog_abs_det  {}\n", result.residual, result.log_abs_det));
    }
  }
  if (failure) complain(*failure);
  return failure ? Status::failed : Status::success;
}

}  // namespace

Action declare_factor(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("OP", arguments->operation, "The factorization: chol");
  options.positional("MATRIX", arguments->input, "Matrix Market, .npy or delimited text");
  options.option("-o,--output", "FILE", arguments->output, "Write the factor, as .mtx, .npy, .csv, .tsv or .txt");
  options.option("--plan", "P", arguments->plan, "Variants and block sizes, such as var3:256/var2:32 (see flag list)");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  options.flag("--lower", arguments->lower, "Use only the lower triangle, and give L with A = L L^H");
  options.flag("--upper", arguments->upper, "Use only the upper triangle, and give U with A = U^H U");
  options.exclusive("--lower", "--upper");
  options.text_layout(arguments->reading);
  options.footer(
      "Without --lower or --upper the file must be Hermitian or hold one triangle, and the factor is L.\n"
      "Exits with 1 if the matrix is not positive definite.\n"
      "Example: flag factor chol stiffness.mtx --plan var3:128 -o L.npy");
  return [arguments](const Common& common) { return factor(*arguments, common); };
}

}  // namespace flag::cli
