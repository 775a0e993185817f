// Loops in C++.
#include <fmt/format.h>

#include "tools/derive/source_parts.hpp"

namespace flag::tools::loops {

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
                      operand_list(file.operation, "View "), file.blocked ? ", Plan plan" : "");

  if (file.scaffold) code += file.scaffold->cpp_before;
  const std::vector<Cutting> cuts = cuttings(file);
  const Dialect dialect{"", "std::complex<double>", "plan.inner()"};
  const std::string declare = file.filled ? "auto " : "[[maybe_unused]] auto ";
  std::string names;
  std::string unpack;
  for (const Cutting& cut : cuts) {
    const std::string name = fmt::format("{}_blocks", cut.letter);
    names += (names.empty() ? "" : ", ") + name;
    unpack += fmt::format("    {}[{}] = {};\n", declare, block_names(cut, declare.size() + 5), name);
  }
  const std::string range = sweep_code(file, dialect, "plan.block()").text();
  if (cuts.size() == 1) {
    code += fmt::format("  for ({}[{}] : {}) {{\n", declare, block_names(cuts[0], declare.size() + 8), range);
  } else {
    code += fmt::format("  for (auto [{}] :\n       {}) {{\n{}", names, range, unpack);
  }
  std::vector<std::string> statements;
  for (const Call& update : file.updates())
    statements.push_back(update_code(update, file.invariant.thirds, dialect).text() + ";");
  code += file.filled ? with_formulas(statements, file.invariant, 4, "//") : "    // The update goes here.\n";
  return code + fmt::format("  }}\n{}}}\n\nFLAG_VARIANT({}, {});\n", file.scaffold ? file.scaffold->cpp_after : "",
                            file.operation.name, file.function);
}

}  // namespace flag::tools::loops
