#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/tuning.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "cli/structure.hpp"
#include "cli/tiling.hpp"
#include "tools/compare/timing.hpp"

namespace flag::cli {

namespace {

struct Arguments {
  std::string operation, input, output, pivots, q, plan, backend;
  bool lower = false, upper = false;
  io::ReadOptions reading;
  Tiling tiling;
};

struct Result {
  Dim info = 0;
  double residual = NAN, log_abs_det = NAN, seconds = 0;
  std::optional<tuning::Choice> tuned;
};

// Whether the factors have the form of LAPACK's QR, from which form_q makes Q.
bool has_reflectors(const Operation& definition) { return definition.peer.routine == "geqrf"; }

bool is_factorization(const Operation& definition) { return definition.kind == Operation::Kind::factorization; }

// Such as "chol, lu or qr".
std::string factorizations_where(bool (*suits)(const Operation&)) {
  std::vector<std::string> names;
  for (const Operation* each : operations()) {
    if (is_factorization(*each) && suits(*each)) names.push_back(each->name);
  }
  if (names.size() == 1) return names.front();
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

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
    reject("{}: the matrix is not {}: {}. Give --lower or --upper to use one triangle", arguments.input,
           is_complex(A.type()) ? "Hermitian" : "symmetric (Hermitian)", *violation);
  }
  return upper_only && !lower_only ? upper(A) : lower(A);
}

// Throws unless the operation is a factorization that the options suit.
const Operation& checked_operation(const Arguments& arguments) {
  const std::string& name = arguments.operation;
  const std::vector<const Operation*> all = operations();
  if (std::ranges::none_of(all, [&](const Operation* each) { return each->name == name && is_factorization(*each); })) {
    reject("'{}' is not a factorization that FLAG has; use {}", name, factorizations_where(is_factorization));
  }
  const Operation& definition = operation(name);
  for (const auto& [option, given, suits] : {std::tuple{"--lower", arguments.lower, &needs_positive_definite},
                                             {"--upper", arguments.upper, &needs_positive_definite},
                                             {"--pivots", !arguments.pivots.empty(), &has_pivots},
                                             {"--q", !arguments.q.empty(), &has_reflectors}}) {
    if (given && !suits(definition)) reject("{} is for {}, and not {}", option, factorizations_where(suits), name);
  }
  const std::string& second = arguments.pivots.empty() ? arguments.q : arguments.pivots;
  for (const std::string& path : {arguments.output, second}) {
    if (!path.empty() && is_first_rank()) io::check_matrix_path(path);
  }
  const auto resolved = [](const std::filesystem::path& path) {
    std::error_code nameless;  // as a pipe is
    const auto found = weakly_canonical(absolute(path), nameless);
    return nameless ? path : found;
  };
  if (!second.empty() && !arguments.output.empty() && resolved(second) == resolved(arguments.output)) {
    reject("{} is named for two outputs", second);
  }
  return definition;
}

// `after` holds the same as `before`, and is factored.
Result run(const Call& before, const Call& after, const std::optional<Blocks>& blocks) {
  Result result;
  if (after.plan.is_default() && !blocks) result.tuned = tuning::choice_for(after);
  sync();
  result.seconds = compare::seconds_to_finish([&] { result.info = by_blocks(blocks, [&] { submit(after); }); });
  const Operation& definition = *after.operation;
  // With pivoting, the factors are whole even so.
  if (result.info != 0 && !has_pivots(definition)) return result;

  result.residual = definition.residual(before, after);
  if (const View& F = after.operands[0]; F.length() == F.width()) {
    result.log_abs_det = 0;
    for (const std::complex<double> pivot : diagonal_values(F)) result.log_abs_det += std::log(std::abs(pivot));
    if (needs_positive_definite(definition)) result.log_abs_det *= 2;
  }
  return result;
}

std::vector<int> lapack_pivots(const Call& call) {
  const auto& parameters = call.operation->parameters;
  const View& p =
      call.operands[std::ranges::find(parameters, Elements::pivots, &Parameter::elements) - parameters.begin()];
  const Matrix shifted = copy_of(p);
  pivots_to_lapack(shifted);
  std::vector<int> rows(p.length());
  download(shifted, rows.data(), std::max<Dim>(p.length(), 1));
  return rows;
}

// All ranks call it. Rank 0 gathers A if it is distributed, and adds it to the files.
void add_output(io::OutputFiles& files, const std::string& path, const View& A) {
  Matrix whole;
  if (distributed::is_distributed(A)) {
    if (is_first_rank()) whole = Matrix(A.type(), A.length(), A.width(), Device("cpu"));
    distributed::gather(A, is_first_rank() ? whole.data() : nullptr, is_first_rank() ? whole.col_stride() : 0);
  }
  if (is_first_rank()) files.add_matrix(path, distributed::is_distributed(A) ? whole : A);
}

// It may clear what the factors do not use.
void write_factors(const Arguments& arguments, const Call& factored) {
  View F = factored.operands[0];
  const Dim k = std::min(F.length(), F.width());
  io::OutputFiles files;
  if (!arguments.pivots.empty()) {
    const Matrix rows(Type::float64, k, 1, Device("cpu"));
    std::ranges::copy(lapack_pivots(factored), static_cast<double*>(rows.data()));
    add_output(files, arguments.pivots, rows);
  }
  if (!arguments.q.empty()) {
    const Matrix Q(F.type(), F.length(), k, F.device());
    form_q(F, factored.operands[1], Q);
    add_output(files, arguments.q, Q);
  }
  if (arguments.output.empty()) return files.commit();
  if (F.is(View::triangle)) triangularize(F);
  if (has_reflectors(*factored.operation)) {
    triangularize(upper(F.block(0, 0, k, k)));
    F = F.block(0, 0, k, F.width());
  }
  add_output(files, arguments.output, general(F));
  files.commit();
}

// The summary of a factorization ends in its equation.
std::string equation(const Call& call) {
  const View& A = call.operands[0];
  if (A.is(View::triangle)) return A.is(View::upper) ? "upper, A = U^H U" : "lower, A = L L^H";
  const std::string& summary = call.operation->summary;
  return summary.substr(summary.rfind(", ") + 2);
}

void report(const Arguments& arguments, const Call& call, const Result& result) {
  const View& A = call.operands[0];
  print(fmt::format("matrix       {} x {} {}\nfactor       {}\nbackend      {}\nplan         {}\n", A.length(),
                    A.width(), name_of(A.type()), equation(call), A.device().backend_name(), call.plan.text()));
  if (result.tuned) print(fmt::format("tuned        {}\n", result.tuned->text()));
  if (const auto blocks = arguments.tiling.only()) print(fmt::format("by blocks    {}\n", describe(*blocks)));
  if (const int rows = arguments.tiling.grid_rows())
    print(fmt::format("ranks        {}\n", compare::describe_ranks(rows)));
  print(fmt::format("seconds      {:.3g}\ninfo         {}\n", result.seconds, result.info));
  if (result.info != 0) return;
  print(fmt::format("residual     {:.3g}\n", result.residual));
  if (A.length() == A.width()) print(fmt::format("log_abs_det  {}\n", result.log_abs_det));
}

Json json_of(const Call& call, const Result& result) {
  const View& A = call.operands[0];
  Json object{{"info", result.info},
              {"residual", result.residual},
              {"log_abs_det", result.log_abs_det},
              {"seconds", result.seconds},
              {"backend", A.device().backend_name()},
              {"plan", result.tuned ? result.tuned->plan : call.plan.text()},
              {"tuned", result.tuned ? Json(result.tuned->text()) : Json()},
              {"m", A.length()},
              {"n", A.width()},
              {"type", name_of(A.type())}};
  if (has_pivots(*call.operation)) object["pivots"] = lapack_pivots(call);
  return object;
}

Status factor(Arguments arguments, const Common& common) {
  arguments.tiling.start();
  const Operation& definition = checked_operation(arguments);
  const Plan plan(arguments.plan);
  check_plan(definition, plan);
  const std::optional<Blocks> blocks = arguments.tiling.only();
  const Device device = arguments.tiling.home(arguments.backend.empty() ? default_device() : Device(arguments.backend));

  const bool hermitian = needs_positive_definite(definition);
  arguments.reading.type = common.type;
  // The matrix, its factors, and what the residual needs.
  arguments.reading.copies = !device.on_host() || arguments.tiling.distributed ? 1 : hermitian ? 3 : 5;
  const auto read = [&] {
    io::MatrixFile file = read_input(arguments.input, arguments.reading);
    check_shape(file.matrix, arguments.input, definition);
    if (hermitian) hermitianize(source_triangle(file, arguments));
    return std::move(file.matrix);
  };
  const int grid_rows = arguments.tiling.grid_rows();
  const Matrix A = blocks && grid_rows > 0 ? compare::FromFirstRank(read).scattered({blocks->tile, grid_rows}, device)
                                           : moved_to(device, read());
  const Matrix F = copy_of(A);
  const auto part = !hermitian ? general : arguments.upper ? upper : lower;
  Call call{.operation = &definition, .operands = {part(F)}, .plan = plan};
  std::array<Matrix, max_operands> outputs;
  for (std::size_t i = 1; i < definition.parameters.size(); ++i) call.operands[i] = outputs[i] = output_for(call, i);
  Call before = call;
  before.operands[0] = part(A);
  const Result result = run(before, call, blocks);

  const auto failure =
      result.info != 0 ? failed_pivot(arguments.input, definition, result.info) : failed_residual(result.residual);
  if (!failure) write_factors(arguments, call);
  if (common.json) {
    Json object = json_of(call, result);
    add_keys(object, blocks);
    compare::add_rank_keys(object, grid_rows);
    if (failure) object["error"] = *failure;
    print_json(object);
  } else {
    report(arguments, call, result);
  }
  if (failure) complain(*failure);
  return failure ? Status::failed : Status::success;
}

}  // namespace

Action declare_factor(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("OP", arguments->operation, "The factorization: chol, lu, lu_nopiv or qr");
  options.positional("MATRIX", arguments->input, "Matrix Market, .npy or delimited text");
  options.option("-o,--output", "FILE", arguments->output,
                 "Write L, L and U in one matrix, or R, as .mtx, .npy, .csv, .tsv or .txt");
  options.option("--pivots", "FILE", arguments->pivots,
                 "For lu, write LAPACK's pivots: row i was swapped with row p(i)");
  options.option("--q", "FILE", arguments->q, "For qr, write the first min(m, n) columns of Q");
  options.option("--plan", "P", arguments->plan, "Variants and block sizes, such as var3:256/var2:32 (see flag list)");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  arguments->tiling.declare(options);
  arguments->tiling.declare_distributed(options);
  options.flag("--lower", arguments->lower, "Use only the lower triangle, and give L with A = L L^H");
  options.flag("--upper", arguments->upper, "Use only the upper triangle, and give U with A = U^H U");
  options.exclusive("--lower", "--upper");
  options.text_layout(arguments->reading);
  options.footer(
      "For chol without --lower or --upper, the file must be Hermitian or hold one triangle, and the factor is L.\n"
      "Exits with 1 if the matrix is not positive definite for chol, or a pivot is zero for lu.\n"
      "Example: flag factor chol stiffness.mtx --plan var3:128 -o L.npy");
  return [arguments](const Common& common) { return factor(*arguments, common); };
}

}  // namespace flag::cli
