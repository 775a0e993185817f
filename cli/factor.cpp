#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/tuning.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "cli/factor_files.hpp"
#include "cli/structure.hpp"
#include "cli/target.hpp"
#include "cli/tiling.hpp"
#include "tools/compare/timing.hpp"

namespace flag::cli {

namespace {

constexpr double no_tolerance = std::numeric_limits<double>::lowest();

struct Arguments {
  std::string operation, chosen, input, output, pivots, q, plan, backend;
  std::vector<std::string> writes;
  bool lower = false, upper = false;
  double tolerance = no_tolerance;
  io::ReadOptions reading;
  Tiling tiling;
};

struct Result {
  Dim info = 0;
  double residual = NAN, log_abs_det = NAN, seconds = 0;
  std::optional<Dim> rank;
  std::optional<tuning::Choice> tuned;
};

bool has_q(const Operation& definition) {
  return std::ranges::count(definition.factors, 'Q', &Operation::Factor::name) > 0;
}

bool has_pivots_to_write(const Operation& definition) { return pivots_of(definition).has_value(); }

// The index of the attribute, which is their number if there is none.
std::size_t tolerance_index(const Operation& definition) {
  const auto is_tolerance = [](const Operation::Attribute& each) {
    return each.name == "tolerance" && std::holds_alternative<double>(each.default_value);
  };
  return std::ranges::find_if(definition.attributes, is_tolerance) - definition.attributes.begin();
}

bool has_tolerance(const Operation& definition) { return tolerance_index(definition) < definition.attributes.size(); }

bool takes_hermitian(const Operation& definition) {
  return definition.parameters.front().structure == Structure::hermitian || needs_positive_definite(definition);
}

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

// One of the library's factorizations, or the operation that a source file defines.
const Operation& operation_to_run(const Arguments& arguments, const Common& common) {
  const std::string& name = arguments.operation;
  Target target{{name}, {.operation = arguments.chosen}};
  if (!target.has_sources()) {
    for (const Operation* each : operations()) {
      if (each->name != name || !is_factorization(*each)) continue;
      loops::register_derived_loops(*each);
      return *each;
    }
    reject("'{}' is not a factorization that FLAG has; use {}, or name a C++ file that defines one", name,
           factorizations_where(is_factorization));
  }
  target.try_on_one_of({arguments.backend});
  const Operation& definition = *load(target, common.type, Optimize::yes).operation;
  // An output that is updated starts as zeros, as a full matrix may.
  for (const Parameter& each : definition.parameters) {
    const bool is_input =
        each.access == Access::read || (each.access == Access::update && each.structure != Structure::general);
    if (&each == definition.parameters.data() ? each.access == Access::update : !is_input) continue;
    reject("{} is no factorization, since it must update its first operand, and read no other", definition.name);
  }
  return definition;
}

// Throws unless the options suit the operation.
std::vector<WantedResult> wanted_results(const Arguments& arguments, const Operation& definition) {
  for (const auto& [option, given, suits] : {std::tuple{"--lower", arguments.lower, &takes_hermitian},
                                             {"--upper", arguments.upper, &takes_hermitian},
                                             {"--pivots", !arguments.pivots.empty(), &has_pivots_to_write},
                                             {"--q", !arguments.q.empty(), &has_q},
                                             {"--tolerance", arguments.tolerance != no_tolerance, &has_tolerance}}) {
    if (!given || suits(definition)) continue;
    reject("{} is for {}, and not {}", option, factorizations_where(suits), definition.name);
  }
  if (arguments.tolerance != no_tolerance && (arguments.tolerance < 0 || !std::isfinite(arguments.tolerance)))
    reject("--tolerance must be finite and at least 0");
  const std::string letters = result_letters(definition);
  std::vector<WantedResult> wanted;
  if (!arguments.output.empty()) wanted.push_back({letters.front(), arguments.output});
  if (!arguments.q.empty()) wanted.push_back({'Q', arguments.q});
  if (const auto index = pivots_of(definition); index && !arguments.pivots.empty()) {
    wanted.push_back({definition.parameters[*index].name, arguments.pivots});
  }
  for (const std::string& text : arguments.writes) {
    if (text.size() < 3 || text[1] != '=' || letters.find(text[0]) == std::string::npos) {
      reject("--write takes X=FILE, where for {} X is one of {}, and not '{}'", definition.name,
             fmt::join(letters, ", "), text);
    }
    wanted.push_back({text[0], text.substr(2)});
  }
  check_paths(wanted);
  return wanted;
}

// NaN unless the matrix is square and the operation has a triangular factor, whose diagonal gives the determinant.
// Below full rank, the rest of that diagonal counts as zero.
double log_abs_det(const Call& factored, std::optional<Dim> rank) {
  const Operation& definition = *factored.operation;
  const View& F = factored.operands[0];
  // A result such as L\U has its pivots on the diagonal, where that of L Lᴴ has their square roots.
  const bool holds_pivots = definition.result.find('\\') != std::string::npos;
  const bool holds_roots = needs_positive_definite(definition) && !holds_pivots;
  const auto& factors = definition.factors;
  const bool is_known =
      factors.empty() ? holds_pivots || (holds_roots && is_factorization(definition)) : factors[0].is_triangular;
  if (!is_known || F.length() != F.width()) return NAN;
  if (rank && *rank < F.length()) return -HUGE_VAL;
  double sum = 0;
  for (const auto pivot : factors.empty() ? diagonal_values(F) : diagonal_values(factors[0].form(factored))) {
    sum += std::log(std::abs(pivot));
  }
  return holds_roots ? 2 * sum : sum;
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
  if (const auto index = rank_of(definition)) result.rank = std::lround(value_of(after.operands.at(*index)).real());
  if (result.residual < residual_limit) result.log_abs_det = log_abs_det(after, result.rank);
  return result;
}

// Why the factorization has failed, if it has. An entry that is not finite explains whatever else went wrong.
std::optional<std::string> failure_of(const Result& result, const Call& call, const std::string& path,
                                      const std::optional<std::string>& non_finite) {
  const Operation& definition = *call.operation;
  auto failure = result.info != 0 ? failed_pivot(path, definition, result.info) : failed_residual(result.residual);
  if (failure && non_finite) return fmt::format("{}: the matrix is not finite: {}", path, *non_finite);
  if (failure && needs_positive_definite(definition) && result.rank && *result.rank < call.operands[0].length()) {
    return fmt::format("{}: the matrix may be indefinite: {} stopped at rank {}, and {}", path, definition.name,
                       *result.rank, *failure);
  }
  return failure;
}

// The summary of a factorization has its equation between commas.
std::string equation(const Call& call) {
  const Operation& definition = *call.operation;
  const View& A = call.operands[0];
  const std::string triangle = !A.is(View::triangle) ? "" : A.is(View::upper) ? "upper, " : "lower, ";
  const std::string& summary = definition.summary.empty() ? definition.name : definition.summary;
  const std::size_t sign = summary.find(" = ");
  if (sign == std::string::npos) return triangle + summary;
  const std::size_t comma = summary.rfind(", ", sign), first = comma == std::string::npos ? 0 : comma + 2;
  std::string text = summary.substr(first, summary.find(", ", sign) - first);
  if (const std::string_view factors = "L Lᴴ"; text.ends_with(factors)) {
    text.replace(text.size() - factors.size(), factors.size(), A.is(View::upper) ? "U^H U" : "L L^H");
  }
  return triangle + text;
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
  if (result.rank) print(fmt::format("rank         {}\n", *result.rank));
  if (!std::isnan(result.log_abs_det)) print(fmt::format("log_abs_det  {}\n", result.log_abs_det));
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
  if (pivots_of(*call.operation)) object["pivots"] = lapack_pivots(call);
  if (rank_of(*call.operation)) object["rank"] = result.rank ? Json(*result.rank) : Json();
  return object;
}

Status factor(Arguments arguments, const Common& common) {
  const Operation& definition = operation_to_run(arguments, common);
  arguments.tiling.start();
  const std::vector<WantedResult> wanted = wanted_results(arguments, definition);
  const Plan plan(arguments.plan);
  check_plan(definition, plan);
  const std::optional<Blocks> blocks = arguments.tiling.only();
  const Device device = arguments.tiling.home(arguments.backend.empty() ? default_device() : Device(arguments.backend));

  const bool hermitian = takes_hermitian(definition);
  arguments.reading.type = common.type;
  // The matrix, its factors, and what the residual needs.
  arguments.reading.copies = !device.on_host() || arguments.tiling.distributed ? 1
                             : hermitian && definition.factors.empty()         ? 3
                                                                               : 5;
  std::optional<std::string> non_finite;
  const auto read = [&] {
    io::MatrixFile file = read_input(arguments.input, arguments.reading);
    check_shape(file.matrix, arguments.input, definition);
    const View source = hermitian ? source_triangle(file, arguments) : definition.parameters[0].view_of(file.matrix);
    non_finite = non_finite_entry(file.matrix, source);
    if (hermitian) hermitianize(source);
    return std::move(file.matrix);
  };
  const int grid_rows = arguments.tiling.grid_rows();
  const Matrix A = blocks && grid_rows > 0 ? compare::FromFirstRank(read).scattered({blocks->tile, grid_rows}, device)
                                           : moved_to(device, read());
  const Matrix F = copy_of(A);
  // An operation with no `reduce` has only the one triangle.
  const auto part = [&](const View& X) {
    return arguments.upper && definition.reduce ? upper(X) : definition.parameters[0].view_of(X);
  };
  Call call{.operation = &definition, .operands = {part(F)}, .plan = plan};
  if (arguments.tolerance != no_tolerance) call.attributes.at(tolerance_index(definition)) = arguments.tolerance;
  std::array<Matrix, max_operands> outputs;
  for (std::size_t i = 1; i < definition.parameters.size(); ++i) {
    call.operands[i] = definition.parameters[i].view_of(outputs[i] = output_for(call, i));
  }
  Call before = call;
  before.operands[0] = part(A);
  const Result result = run(before, call, blocks);

  const auto failure = failure_of(result, call, arguments.input, non_finite);
  if (!failure) write_results(wanted, call);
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
  options.positional("OP", arguments->operation, "A factorization (see flag list), or a C++ file that defines one");
  options.positional("MATRIX", arguments->input, "Matrix Market, .npy or delimited text");
  options.option("-o,--output", "FILE", arguments->output,
                 "Write the main factor, such as L or R, as .mtx, .npy, .csv, .tsv or .txt");
  options.option("--pivots", "FILE", arguments->pivots,
                 "Write the pivots: row or column i was swapped with number p(i)");
  options.option("--q", "FILE", arguments->q, "Write the first min(m, n) columns of Q");
  options.repeated("--write", "X=FILE", arguments->writes,
                   "Write the factor or the output with the letter X; may be repeated");
  options.option("--tolerance", "TOL", arguments->tolerance,
                 "For a factorization that finds a rank, pivots of at most TOL count as zero");
  options.option("--op", "OP", arguments->chosen, "Which operation, if the C++ file defines several");
  options.option("--plan", "P", arguments->plan, "Variants and block sizes, such as var3:256/var2:32 (see flag list)");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  arguments->tiling.declare(options);
  arguments->tiling.declare_distributed(options);
  options.flag("--lower", arguments->lower, "Use only the lower triangle, and give L with A = L L^H");
  options.flag("--upper", arguments->upper, "Use only the upper triangle, and give U with A = U^H U");
  options.exclusive("--lower", "--upper");
  options.text_layout(arguments->reading);
  options.footer(
      "For a Hermitian operand, the file must be Hermitian or hold one triangle, unless there is --lower or --upper.\n"
      "Exits with 1 if the matrix is not positive definite for chol, or a pivot is zero for lu.\n"
      "Example: flag factor chol stiffness.mtx --plan var3:128 -o L.npy");
  return [arguments](const Common& common) { return factor(*arguments, common); };
}

}  // namespace flag::cli
