#include "tools/derive/cases.hpp"

#include <flamegpu/platform/fork.hpp>

#include <fmt/ranges.h>

#include <deque>
#include <regex>

#include "tools/derive/derivation.hpp"
#include "tools/parameters.hpp"

namespace flag::tools::loops {
namespace {

bool is_structured(const Parameter& parameter) { return parameter.structure != Structure::general; }
bool is_triangular(const Parameter& parameter) { return parameter.structure == Structure::triangular; }

// Without a `reduce`, an operation has only the triangle that its PMEs and variants are written for.
bool has_triangle(const Operation& operation) {
  return operation.reduce && std::ranges::any_of(operation.parameters, is_structured);
}

bool has_side(const Operation& operation) {
  const auto multiplies = [](const Parameter& each) { return is_input_matrix(each) && is_structured(each); };
  return operation.reduce && is_matrix(operation.parameters[operation.output()]) &&
         std::ranges::any_of(operation.parameters, multiplies);
}

// The operands that --trans is about. As in the BLAS, a product with a symmetric matrix has none.
std::vector<std::size_t> transposable(const Operation& operation) {
  std::vector<std::size_t> found;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const Parameter& parameter = operation.parameters[k];
    if (!is_input_matrix(parameter)) continue;
    if (operation.test_case || (is_structured(parameter) && !(is_triangular(parameter) && operation.reduce))) return {};
    found.push_back(k);
  }
  return found;
}

// Two general operands of one shape, as in a rank-2k update, are transposed together.
bool are_tied(const Operation& operation, std::span<const std::size_t> operands) {
  if (operands.size() != 2) return false;
  const Parameter &A = operation.parameters[operands[0]], &B = operation.parameters[operands[1]];
  return A.rows == B.rows && A.cols == B.cols && !is_structured(A) && !is_structured(B);
}

Call with_unit_diagonal(Call call) {
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    if (is_triangular(call.operation->parameters[k])) call.operands[k] = unit(call.operands[k]);
  }
  return call;
}

bool has_unit_diagonal(const Operation& operation) try {
  if (!operation.reduce || std::ranges::none_of(operation.parameters, is_triangular)) return false;
  if (operation.check) operation.check(with_unit_diagonal(probe_of(operation).call()));
  return true;
} catch (const Error&) {
  return false;
}

// The one spelling of a case: no --upper where that is the usual triangle, and all letters of --trans or none.
Case normalized(const Operation& operation, Case form) {
  const auto require = [&](bool given, bool applies, const char* option) {
    if (given && !applies) reject("{} does not apply to {}", option, operation.name);
  };
  const auto& parameters = operation.parameters;
  if (std::ranges::any_of(parameters, &Parameter::upper)) form.upper = false;
  const std::vector<std::size_t> operands = transposable(operation);
  require(form.upper, has_triangle(operation), "--upper");
  require(form.side == right, has_side(operation), "--side");
  require(form.unit, form.unit && has_unit_diagonal(operation), "--unit");
  require(!form.trans.empty(), !operands.empty(), "--trans");

  const std::string given = form.trans;
  std::ranges::transform(given, form.trans.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const bool tied = are_tied(operation, operands);
  form.trans.resize(operands.size(), tied && given.size() == 1 ? form.trans[0] : 'n');
  if (given.size() > operands.size() || form.trans.find_first_not_of("ntc") != std::string::npos ||
      (tied && form.trans[0] != form.trans[1])) {
    const std::size_t count = tied ? 1 : operands.size();
    reject("--trans for {} is {} of the letters n, t and c, and not '{}'", operation.name,
           count == 1 ? "one" : fmt::format("up to {}", count), given);
  }
  if (form.trans.find_first_not_of('n') == std::string::npos) form.trans.clear();
  return form;
}

// How the operands and dimensions of a case stand for those of the usual operation.
class Mapping {
 public:
  Mapping(const Operation& operation, const Case& form) : usual(&operation), form(form) {
    const std::vector<std::size_t> operands = transposable(operation);
    for (std::size_t k = 0; k < form.trans.size(); ++k) trans_.at(operands[k]) = form.trans[k];
  }

  Call operator()(const Call& stored) const {
    Call call = stored;
    call.operation = usual;
    call.side = form.side;
    if (form.unit) call = with_unit_diagonal(call);
    for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
      if (View& A = call.operands[k]; is_turned(k)) A = trans_[k] == 't' ? transpose(A) : adjoint(A);
    }
    return call;
  }

  bool is_turned(std::size_t operand) const { return trans_[operand] == 't' || trans_[operand] == 'c'; }

  // On the right side the output's two letters change places, so that it is still m x n.
  std::string renamed(std::string letters) const {
    const Parameter& output = usual->parameters[usual->output()];
    for (char& letter : letters) {
      if (form.side == right)
        letter = letter == output.rows ? output.cols : letter == output.cols ? output.rows : letter;
    }
    return letters;
  }

  const Operation* usual;
  Case form;

 private:
  std::array<char, max_operands> trans_{};
};

// Whether a reduced call goes through a dimension from its end.
bool is_reversed(const Call& call, char dimension) {
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    const Parameter& parameter = call.operation->parameters[k];
    if (parameter.rows == dimension) return call.operands[k].is(View::rows_reversed);
    if (parameter.cols == dimension) return call.operands[k].is(View::cols_reversed);
  }
  return false;
}

Dim cut_along(const Operation& operation, const Cuts& cuts, char dimension) {
  std::size_t k = 0;
  while (operation.parameters[k].rows != dimension && operation.parameters[k].cols != dimension) ++k;
  return operation.parameters[k].rows == dimension ? cuts[k].m : cuts[k].n;
}

Body like(const Body& model, Body::Function run) {
  return {std::move(run), model.operands(), model.takes_alpha(), model.takes_block()};
}

Pme mapped(const Pme& pme, const Mapping& map) {
  const auto run = [pme, map](const Call& stored, const Cuts& cuts) {
    const Call call = reduced(map(stored));
    std::vector<Dim> sizes;
    for (const char dimension : pme.dimensions) {
      const Dim cut = cut_along(*stored.operation, cuts, map.renamed({dimension})[0]);
      sizes.push_back(is_reversed(call, dimension) ? extent(call, dimension) - cut : cut);
    }
    expand(call, pme, sizes);
  };
  return {map.renamed(pme.dimensions), like(pme.body, run)};
}

// The text with each match of the pattern changed.
std::string rewritten(const std::string& text, const char* pattern, const auto& change) {
  const std::regex expression(pattern);
  std::string result, rest = text;
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match) {
    result += match->prefix().str() + change(match->str());
    rest = match->suffix();
  }
  return result + rest;
}

// An invariant of one lower triangle, as it reads for the upper triangle that `reduced` shows as a lower one.
std::string for_upper_triangle(std::string text, const View& reduced) {
  if (reduced.is(View::reversed)) {
    return rewritten(text, R"([TB][LR]\b)", [](const std::string& corner) {
      return std::string{corner[0] == 'T' ? 'B' : 'T', corner[1] == 'L' ? 'R' : 'L'};
    });
  }
  text = rewritten(text, R"((BL|TR)\b)", [](const std::string& corner) { return corner == "BL" ? "TR" : "BL"; });
  text = rewritten(text, R"(\bL(?=[TB][LR]))", [](const std::string&) { return "U"; });
  // The factors of a product change places. A factor starts with a letter, which a hat may follow.
  return rewritten(text, R"(([A-Z]|Â|Ã)[TB][LR][^ ,]*( ([A-Z]|Â|Ã)[TB][LR][^ ,]*)+)", [](const std::string& product) {
    std::string turned;
    std::istringstream words(product);
    for (std::string word; words >> word;) turned.insert(0, turned.empty() ? word : word + " ");
    return turned;
  });
}

// The usual operation's own loop, run on the operands of the case. `probe` is a reduced call of that case.
Variant mapped(const Variant& variant, const Mapping& map, const Call& probe) {
  const auto run = [body = variant.body, map](const Call& stored, const Cuts&) { body(reduced(map(stored))); };
  Variant result{variant.name, like(variant.body, run), variant.invariant, {}, variant.direction};
  if (variant.state) {
    result.state = mapped(*variant.state, map);
    if (is_reversed(probe, variant.state->dimensions[0]))
      result.direction = variant.direction == forward ? backward : forward;
  }
  const auto& parameters = map.usual->parameters;
  if (std::ranges::count_if(parameters, is_matrix) > 1) {
    if (!result.invariant.empty()) result.invariant += ", in the names of the usual case";
  } else if (map.form.upper) {
    result.invariant = for_upper_triangle(result.invariant, probe.operands[map.usual->output()]);
  }
  return result;
}

std::vector<Parameter> parameters_in(const Mapping& map) {
  std::vector<Parameter> parameters = map.usual->parameters;
  for (std::size_t k = 0; Parameter& parameter : parameters) {
    const bool crossed = map.is_turned(k++) != (map.form.side == right);
    if (crossed) std::swap(parameter.rows, parameter.cols);
    parameter.rows = map.renamed({parameter.rows})[0];
    parameter.cols = map.renamed({parameter.cols})[0];
    parameter.upper |= map.form.upper && is_structured(parameter);
    if (!parameter.shape) continue;
    parameter.shape = [shape = parameter.shape, map, crossed](const Call& call) {
      const auto [rows, cols] = shape(map(call));
      return crossed ? Parameter::Shape{cols, rows} : Parameter::Shape{rows, cols};
    };
  }
  return parameters;
}

// All of the case but its variants. What serves only to time the operation is left out.
Operation definition_in(const Mapping& map) {
  const Operation& usual = *map.usual;
  const auto of_call = [&]<class Hook>(const Hook& hook) {
    return hook ? Hook([hook, map](const auto&... calls) { return hook(map(calls)...); }) : Hook();
  };
  const auto leaf = [map](const Call& stored, auto... /*tile*/) {
    Call call = map(stored);
    call.plan = {};
    submit(call);
    return true;
  };
  Operation result{.name = usual.name,
                   .parameters = parameters_in(map),
                   .scalars = usual.scalars,
                   .check = of_call(usual.check),
                   .flops = of_call(usual.flops),
                   .residual = of_call(usual.residual),
                   .condition = of_call(usual.condition),
                   .result = map.form.upper && usual.result == "L" ? "U" : usual.result,
                   .companion = usual.companion,
                   .attributes = usual.attributes,
                   .kind = usual.kind,
                   .notation = usual.notation,
                   .syntax = usual.syntax,
                   .types = usual.types,
                   .errors = of_call(usual.errors)};
  result.leaf = leaf;
  if (usual.by_blocks) result.by_blocks = leaf;
  if (usual.default_plan) result.default_plan = [](const Call&) { return Plan(); };
  for (const Pme& pme : usual.pmes) result.pmes.push_back(mapped(pme, map));
  for (const std::string& constraint : usual.constraints) result.constraints.push_back(map.renamed(constraint));
  for (std::size_t k = 0; k < usual.parameters.size(); ++k) {
    const char letter = letter_of(usual, k);
    result.operand_names += letter == 'L' && result.parameters[k].upper ? 'U' : letter;
  }
  return result;
}

// A test matrix is hard as the usual case sees it, so it is stored turned or reversed as `seen` is.
TestMatrix mapped(TestMatrix matrix, const View& seen) {
  matrix.fill = [fill = matrix.fill, flags = seen.object().flags](const View& A) {
    const View turned = ((flags & View::transposed) != 0 ? transpose(A) : A).with(flags & View::reversed);
    const Matrix usual(A.type(), turned.length(), turned.width(), A.device());
    fill(usual);
    copy(usual, turned);
  };
  return matrix;
}

void add_variants(Operation& made, const Mapping& map, const Call& probe, std::span<const Variant> written_for_it) {
  const std::vector<Invariant>& usual = derivation_of(*map.usual).invariants;
  const bool is_derivable = std::ranges::any_of(usual, &Invariant::has_loop);
  for (const Variant& variant : map.usual->variants) {
    // A derived loop works on the blocks as they are stored, and so reads better than the usual one on turned views.
    const auto same = std::ranges::find(usual, variant.invariant, &Invariant::text);
    const bool is_replaced = same != usual.end() ? same->has_loop() : is_derivable && !variant.state;
    if (!is_replaced && std::ranges::count(written_for_it, variant.name, &Variant::name) == 0)
      made.variants.push_back(mapped(variant, map, probe));
  }
  for (Variant& loop : derived_loops(made)) {
    if (std::ranges::count(written_for_it, loop.name, &Variant::name) == 0) made.variants.push_back(std::move(loop));
  }
  for (Variant variant : written_for_it) {
    const auto run = [body = variant.body](const Call& call, const Cuts&) { body(with_unit_diagonal(call)); };
    if (map.form.unit) variant.body = like(variant.body, run);
    made.variants.push_back(std::move(variant));
  }
}

struct Made {
  Mapping map;
  Operation operation;
  std::optional<std::string> variants{};  // the usual operation's at that time, if the case may serve again
};

platform::Mutex mutex;
// Never destroyed, since derivations point into it.
std::deque<Made>& all_made = *new std::deque<Made>;

const Made* find_made(const auto& is_wanted) {
  const std::scoped_lock lock(mutex);
  const auto found = std::ranges::find_if(all_made, is_wanted);
  return found != all_made.end() ? &*found : nullptr;
}

const Mapping* mapping_of(const Operation& operation) {
  const Made* made = find_made([&](const Made& each) { return &each.operation == &operation; });
  return made ? &made->map : nullptr;
}

}  // namespace

const Operation& in_case(const Operation& operation, const Case& form, std::span<const Variant> written_for_it) {
  const Operation& usual = usual_operation(operation);
  if (form == Case()) return usual;
  const Mapping map(usual, normalized(usual, form));
  if (map.form == Case()) return usual;
  std::string variants;
  for (const Variant& variant : usual.variants) variants += variant.name + " ";
  const Made* earlier = find_made([&](const Made& each) {
    return each.map.usual == &usual && each.map.form == map.form && each.variants == variants;
  });
  if (earlier && written_for_it.empty()) return earlier->operation;

  // The lock is not held while the operation's own code runs, which may wait for an interpreter.
  std::unique_lock lock(mutex);
  Made& made = all_made.emplace_back(Made{map, definition_in(map)});
  lock.unlock();
  Operation& result = made.operation;
  const Sample sample = probe_of(result);
  const Call probe = reduced(map(sample.call()));
  result.summary = usual.summary.substr(0, usual.summary.find(','));
  if (!usual.notation.empty()) result.summary += ", " + Notation({sample.call()}).statement(sample.call());
  const auto is_first = [&](const View& A) { return same_storage(A, sample.call().operands[0]); };
  for (const TestMatrix& matrix : usual.test_matrices)
    result.test_matrices.push_back(mapped(matrix, *std::ranges::find_if(probe.operands, is_first)));
  add_variants(result, map, probe, written_for_it);
  lock.lock();
  if (written_for_it.empty()) made.variants = variants;
  return result;
}

std::vector<Case> cases_of(const Operation& given) {
  const Operation& operation = usual_operation(given);
  std::vector<Case> forms(1);
  const auto multiply = [&](int choices, const auto& choose) {
    for (const Case& form : std::exchange(forms, {})) {
      for (int k = 0; k < choices; ++k) choose(forms.emplace_back(form), k);
    }
  };
  if (has_side(operation)) multiply(2, [](Case& form, int k) { form.side = k == 0 ? left : right; });
  if (has_triangle(operation) && std::ranges::none_of(operation.parameters, &Parameter::upper))
    multiply(2, [](Case& form, int k) { form.upper = k > 0; });
  const std::vector<std::size_t> operands = transposable(operation);
  for (std::size_t count = are_tied(operation, operands) ? 1 : operands.size(); count > 0; --count)
    multiply(3, [](Case& form, int k) { form.trans += "ntc"[k]; });
  if (has_unit_diagonal(operation)) multiply(2, [](Case& form, int k) { form.unit = k > 0; });
  for (Case& form : forms) {
    if (form.trans.find_first_not_of('n') == std::string::npos) form.trans.clear();
  }
  return forms;
}

std::string options_for(const Case& form) {
  std::vector<std::string> options;
  if (form.upper) options.emplace_back("--upper");
  if (form.side == right) options.emplace_back("--side right");
  if (!form.trans.empty()) options.push_back("--trans " + form.trans);
  if (form.unit) options.emplace_back("--unit");
  return fmt::to_string(fmt::join(options, " "));
}

const Operation& usual_operation(const Operation& operation) {
  const Mapping* map = mapping_of(operation);
  return *(map ? map->usual : &operation);
}

Case case_of(const Operation& operation) {
  const Mapping* map = mapping_of(operation);
  return map ? map->form : Case();
}

Call usual_call(const Call& call) {
  const Mapping* map = mapping_of(*call.operation);
  return map ? (*map)(call) : call;
}

}  // namespace flag::tools::loops
