#include "tools/derive/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace flag::tools::loops {
namespace {

// An operand that the loop cuts.
struct Cutting {
  char letter;
  Way down, across;

  bool both() const { return down && across; }
  // Fills in each '@' with the operand's letter.
  std::string named(std::string text) const {
    std::ranges::replace(text, '@', letter);
    return text;
  }
};

std::vector<Cutting> cuttings(const SourceFile& file) {
  std::vector<Cutting> found;
  for (std::size_t k = 0; k < file.operation.parameters.size(); ++k) {
    const auto [down, across] = directions_of(file.operation.parameters[k], file.invariant.axes);
    if (file.scaffold && k + 1 == file.operation.parameters.size()) {
      found.push_back({'W', file.invariant.axes[0].direction, file.invariant.axes[0].direction});
    } else if (down || across) {
      found.push_back({letter_of(file.operation, k), down, across});
    }
  }
  return found;
}

// Text that cannot end a comment of either kind, nor continue one.
std::string for_comment(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  for (std::size_t at = 0; (at = text.find("*/", at)) != std::string::npos;) text.insert(++at, " ");
  return text + ".";
}

std::vector<std::string> preamble(const SourceFile& file) {
  const Operation& operation = file.operation;
  for (const std::string& name : {operation.name, file.function}) require_identifier(name);
  std::vector<std::string> lines{
      for_comment(fmt::format("{}, {}{}{}", operation.name, file.invariant.name, operation.summary.empty() ? "" : ": ",
                              operation.summary)),
      "", for_comment("Invariant: " + file.invariant.text),
      "A hat marks original contents. A part that the invariant does not mention is as it was."};
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const Parameter& parameter = operation.parameters[k];
    if (parameter.structure == Structure::general) continue;
    lines.push_back(fmt::format("Only the {} triangle of {} may be used.", parameter.upper ? "upper" : "lower",
                                letter_of(operation, k)));
  }
  if (file.scaffold) lines.push_back(file.scaffold->remark);
  return lines;
}

std::string parameters(const Operation& operation, const char* type) {
  std::string text;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    text += fmt::format("{}{} {}", k > 0 ? ", " : "", type, letter_of(operation, k));
  }
  return text;
}

const char* word(Way way) { return way == forward ? "forward" : "backward"; }

std::string swept(const Cutting& cut, bool crossed) {
  const char* kind = cut.both() ? (crossed ? "grid" : "diagonal") : cut.down ? "rows" : "columns";
  std::string ways;
  for (const Way way : {cut.down, cut.across}) ways += way && crossed ? std::string(", ") + word(way) : "";
  return fmt::format("{}({}{})", kind, cut.letter, ways);
}

// `indent` is the column of the first name.
std::string bindings(const Cutting& cut, std::size_t indent) {
  if (!cut.both()) return cut.named("[@0, @1, @2]");
  return cut.named(fmt::format("[@00, @01, @02,\n{0:{1}}@10, @11, @12,\n{0:{1}}@20, @21, @22]", "", indent));
}

std::string view_code(const View& A, const Partitioning& model) {
  const Cell cell = model.cell_of(A).value_or(Cell{});
  const View stored = as_stored(A);
  std::string code = name_of(cell, model);
  const auto wrap = [&](const char* function) { code = fmt::format("{}({})", function, code); };
  if (structure_of(stored) != structure_of(model.block(cell)) ||
      (stored.is(View::triangle) && is_written(model.whole, cell.operand))) {
    wrap(stored.is(View::lower) ? "lower" : stored.is(View::upper) ? "upper" : "general");
    if (stored.is(View::unit)) wrap("unit");
  }
  if (A.is(View::transposed)) wrap(A.is(View::conjugated) ? "adjoint" : "transpose");
  if (A.is(View::conjugated) && !A.is(View::transposed)) wrap("conjugate");
  return code;
}

std::string scalar_code(const Scalar& scalar) {
  const std::complex<double> value = scalar.value();
  if (value.real() == sample_alpha) return value.imag() < 0 ? "conjugate(alpha)" : "alpha";
  return value.imag() == 0 ? fmt::to_string(value.real())
                           : fmt::format("std::complex<double>({}, {})", value.real(), value.imag());
}

std::string call_code(const Call& call, const Partitioning& model) {
  const Operation& called = *call.operation;
  std::vector<std::string> arguments = arguments_of(called);
  // A function with no argument for the side takes the transposed operands instead.
  const bool transposed = call.side == right && std::ranges::count(arguments, "side") == 0;
  std::map<std::string, std::string> codes{{"side", call.side == left ? "left" : "right"},
                                           {"alpha", scalar_code(call.alpha)},
                                           {"beta", scalar_code(call.beta)}};
  for (std::size_t k = 0; k < called.parameters.size(); ++k) {
    codes[std::string(1, called.parameters[k].name)] =
        view_code(transposed ? transpose(call.operands[k]) : call.operands[k], model);
  }
  for (std::string& argument : arguments) argument = codes.contains(argument) ? codes[argument] : argument;
  if (&called == model.whole.operation) arguments.emplace_back("plan.inner()");
  const std::string function = called.syntax.empty() ? called.name : called.syntax.substr(0, called.syntax.find('('));
  return fmt::format("{}({});", function, fmt::join(arguments, ", "));
}

std::string updates_code(const Invariant& invariant) {
  std::vector<std::string> calls;
  std::size_t width = 0;
  for (const Call& update : invariant.updates) {
    width = std::max(width, calls.emplace_back(call_code(update, invariant.thirds)).size());
  }
  const std::vector<std::string> texts = invariant.update_texts();
  std::string code;
  for (std::size_t k = 0; k < calls.size(); ++k) code += fmt::format("    {:<{}}  // {}\n", calls[k], width, texts[k]);
  return code;
}

// The C code for one way of cutting an operand. '@' is its letter, {0} its finished side, and {1} the opposite one.
struct CutInC {
  std::array<const char*, 2> sides;
  std::array<const char*, 4> steps;  // the declarations, Part, Repart and Cont_with
};

constexpr CutInC quadrants_in_c{{"TL", "BR"},
                                {"  FLAG_Obj @TL, @TR,   @00, @01, @02,\n"
                                 "           @BL, @BR,   @10, @11, @12,\n"
                                 "                       @20, @21, @22;\n",
                                 "  FLAG_Part_2x2(@,   &@TL, &@TR,\n"
                                 "                     &@BL, &@BR,   0, 0, FLAG_{0});\n",
                                 "    FLAG_Repart_2x2_to_3x3(@TL, @TR,   &@00, &@01, &@02,\n"
                                 "                                       &@10, &@11, &@12,\n"
                                 "                           @BL, @BR,   &@20, &@21, &@22,   b, b, FLAG_{1});\n",
                                 "    FLAG_Cont_with_3x3_to_2x2(&@TL, &@TR,   @00, @01, @02,\n"
                                 "                                            @10, @11, @12,\n"
                                 "                              &@BL, &@BR,   @20, @21, @22,   FLAG_{0});\n"}};
constexpr CutInC rows_in_c{{"TOP", "BOTTOM"},
                           {"  FLAG_Obj @T, @B,   @0, @1, @2;\n",
                            "  FLAG_Part_2x1(@,   &@T,\n"
                            "                     &@B,   0, FLAG_{0});\n",
                            "    FLAG_Repart_2x1_to_3x1(@T,   &@0,\n"
                            "                                 &@1,\n"
                            "                           @B,   &@2,   b, FLAG_{1});\n",
                            "    FLAG_Cont_with_3x1_to_2x1(&@T,   @0,\n"
                            "                                     @1,\n"
                            "                              &@B,   @2,   FLAG_{0});\n"}};
constexpr CutInC columns_in_c{{"LEFT", "RIGHT"},
                              {"  FLAG_Obj @L, @R,   @0, @1, @2;\n", "  FLAG_Part_1x2(@,   &@L, &@R,   0, FLAG_{0});\n",
                               "    FLAG_Repart_1x2_to_1x3(@L, @R,   &@0, &@1, &@2,   b, FLAG_{1});\n",
                               "    FLAG_Cont_with_1x3_to_1x2(&@L, &@R,   @0, @1, @2,   FLAG_{0});\n"}};

// A derived loop through two dimensions takes each to its own end. A stated one moves through them in step.
bool is_crossed(const Invariant& invariant) { return invariant.iterate && invariant.axes.size() > 1; }

}  // namespace

void require_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) || c == '_'); };
  if (!name.empty() && std::ranges::all_of(name, is_allowed) && !std::isdigit(name[0])) return;
  reject("'{}' is not a name in C", name);
}

std::string in_cpp(const SourceFile& file) {
  std::string code;
  for (const std::string& line : preamble(file)) code += line.empty() ? "//\n" : "// " + line + "\n";
  code += "#include <flamegpu/flag.hpp>\n\n";
  if (file.definition.find_first_of("\"\n") != std::string::npos) {
    reject("{} cannot be named in an #include line; rename it", file.definition);
  }
  if (!file.definition.empty()) code += fmt::format("#include \"{}\"\n\n", file.definition);
  code += fmt::format("using namespace flag;\n\nstatic void {}({}{}{}{}) {{\n", file.function,
                      file.operation.attributes.empty() ? "" : "[[maybe_unused]] const Call& call, ",
                      !takes_alpha(file.operation) ? ""
                      : file.filled                ? "Scalar alpha, "
                                                   : "[[maybe_unused]] Scalar alpha, ",
                      parameters(file.operation, "View"), file.blocked ? ", Plan plan" : "");

  if (file.scaffold) code += file.scaffold->cpp_before;
  const std::vector<Cutting> cuts = cuttings(file);
  const bool crossed = is_crossed(file.invariant);
  const std::string declare = file.filled ? "auto " : "[[maybe_unused]] auto ";
  std::vector<std::string> arguments;
  std::string names;
  std::string unpack;
  for (const Cutting& cut : cuts) {
    const std::string name = fmt::format("{}_blocks", cut.letter);
    arguments.push_back(swept(cut, crossed));
    names += (names.empty() ? "" : ", ") + name;
    unpack += fmt::format("    {}{} = {};\n", declare, bindings(cut, declare.size() + 5), name);
  }
  if (!crossed) arguments.emplace_back(word(file.invariant.axes.front().direction));
  arguments.emplace_back(file.blocked ? "plan.block()" : "1");
  const std::string range = fmt::format("{}({})", crossed ? "sweep_2d" : "sweep", fmt::join(arguments, ", "));
  if (cuts.size() == 1) {
    code += fmt::format("  for ({}{} : {}) {{\n", declare, bindings(cuts[0], declare.size() + 8), range);
  } else {
    code += fmt::format("  for (auto [{}] :\n       {}) {{\n{}", names, range, unpack);
  }
  code += file.filled ? updates_code(file.invariant) : "    // The update goes here.\n";
  return code + fmt::format("  }}\n{}}}\n\nFLAG_VARIANT({}, {});\n", file.scaffold ? file.scaffold->cpp_after : "",
                            file.operation.name, file.function);
}

std::string in_c(const SourceFile& file) {
  if (!file.definition.empty() || is_crossed(file.invariant)) {
    reject("{} can be called only from C++; give --lang cpp", file.operation.name);
  }
  std::string code = "/*";
  for (const std::string& line : preamble(file)) code += (line.empty() ? "" : " ") + line + "\n *";
  code += fmt::format("/\n#include <flamegpu/FLAG.h>\n\nvoid {}({}{}) {{\n", file.function,
                      parameters(file.operation, "FLAG_Obj"), file.blocked ? ", int block_size" : "");

  if (file.scaffold) code += file.scaffold->c_before;
  const std::vector<Cutting> cuts = cuttings(file);
  std::array<std::string, 4> steps;
  for (const Cutting& cut : cuts) {
    const auto& [sides, patterns] = cut.both() ? quadrants_in_c : cut.down ? rows_in_c : columns_in_c;
    const std::size_t done = (cut.down ? cut.down : cut.across) == backward;
    for (std::size_t k = 0; k < steps.size(); ++k)
      steps[k] += cut.named(fmt::format(fmt::runtime(patterns[k]), sides[done], sides[1 - done]));
  }
  const Cutting& first = cuts.front();
  const bool ahead = file.invariant.axes.front().direction == forward;
  const char* part = first.both() ? (ahead ? "BR" : "TL") : first.down ? (ahead ? "B" : "T") : (ahead ? "R" : "L");
  const char* measure = first.both() && file.invariant.axes.size() > 1 ? "min_dim" : first.down ? "length" : "width";
  const std::string to_do = fmt::format("FLAG_Obj_{}({}{})", measure, first.letter, part);
  return code + fmt::format(
                    "{}\n{}\n  while ({} > 0) {{\n    FLAG_Dim b = {};\n\n{}\n    /* The update goes here. */\n\n{}  "
                    "}}\n{}}}\n\nFLAG_VARIANT({}, {});\n",
                    steps[0], steps[1], to_do,
                    file.blocked ? fmt::format("{0} < block_size ? {0} : block_size", to_do) : "1", steps[2], steps[3],
                    file.scaffold ? file.scaffold->c_after : "", file.operation.name, file.function);
}

}  // namespace flag::tools::loops
