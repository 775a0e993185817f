// Loops in Python.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "tools/derive/cases.hpp"
#include "tools/derive/source_parts.hpp"

namespace flag::tools::loops {
namespace {

bool is_python_name(const std::string& name) {
  const std::string keywords =
      " False None True and as assert async await break class continue def del elif else except finally for from global"
      " if import in is lambda nonlocal not or pass raise return try while with yield ";
  return is_identifier(name) && keywords.find(" " + name + " ") == std::string::npos;
}

// A comment, broken between words where it is too long.
std::string python_comment(const std::string& text) {
  std::string code, line = "#";
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    // Python would take what follows "coding:" for the file's encoding.
    for (std::size_t at = 0; (at = word.find("coding", at)) != std::string::npos;) {
      at += 6;
      if (word[at] == ':' || word[at] == '=') word.insert(at, " ");
    }
    if (line != "#" && columns_in(line + word) >= line_limit) code += std::exchange(line, "#") + "\n";
    line += " " + word;
  }
  return code + line + "\n";
}

std::string python_string(const std::string& text) {
  std::string code;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    code += byte < ' ' || c == '"' || c == '\\' ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return '"' + code + '"';
}

// The module of a user's operation gets another name, since it is often called as the operation is.
std::string python_imports(const std::filesystem::path& definition) {
  if (definition.empty()) return "import flamegpu as fg\n";
  const std::string name = definition.stem();
  if (!is_python_name(name)) {
    reject(
        "Python cannot import {}; give it a name of ASCII letters, digits and underscores that is not a keyword and "
        "does not start with a digit",
        definition.filename().string());
  }
  if (!definition.has_parent_path()) {
    return fmt::format("import flamegpu as fg\n\nimport {} as _definition  # noqa: F401\n", name);
  }
  const std::string search = fmt::format("sys.path.insert(0, str(Path(__file__).resolve().parent / {}))",
                                         python_string(definition.parent_path()));
  return fmt::format(
      "import sys\nfrom pathlib import Path\n\nimport flamegpu as fg\n\n{}{}\n"
      "import {} as _definition  # noqa: E402, F401\n",
      search, columns_in(search) > line_limit ? "  # noqa: E501" : "", name);
}

// The `for` line, and the lines that name the blocks of several operands.
std::string python_loop(const SourceFile& file, const CallCode& sweep) {
  const auto targets = [](const Cutting& cut) {
    return cut.both() ? "(" + block_names(cut, 9) + ")" : block_names(cut, 0);
  };
  const std::vector<Cutting> cuts = cuttings(file);
  if (cuts.size() == 1) return fmt::format("    for {} in {}:\n", targets(cuts[0]), sweep.text());
  std::vector<std::string> names;
  std::string unpack;
  for (const Cutting& cut : cuts) {
    unpack += fmt::format("        {} = {}\n", targets(cut), names.emplace_back(cut.named("@_blocks")));
  }
  const std::string start = fmt::format("    for {} in ", fmt::join(names, ", "));
  if (start.size() + sweep.text().size() < line_limit) return start + sweep.text() + ":\n" + unpack;
  return fmt::format("{}{}(\n            {}):\n{}", start, sweep.function,
                     fmt::join(sweep.arguments, ",\n            "), unpack);
}

}  // namespace

std::string in_python(const SourceFile& file) {
  const Operation& operation = file.operation;
  const Dialect dialect{"fg.", "complex", "plan=plan.inner"};
  std::string code;
  for (const std::string& line : preamble(file)) code += python_comment(line);
  code += python_imports(file.definition);

  // A user's operation is called through an object with its name.
  std::set<std::string> objects;
  if (!is_built_in(usual_operation(operation))) objects.insert(operation.name);
  std::vector<std::string> statements;
  for (const Call& update : file.updates()) {
    CallCode call = update_code(update, file.invariant.thirds, dialect);
    call.function = is_built_in(*update.operation) ? dialect.library + call.function
                                                   : *objects.insert(update.operation->name).first;
    statements.push_back(call.text());
  }
  if (!objects.empty()) code += "\n";
  for (const std::string& name : objects) {
    if (!is_python_name(name)) reject("'{}' is not a name in Python", name);
    code += fmt::format("{0} = fg.operation(\"{0}\")\n", name);
  }

  code += fmt::format("\n\n@fg.variant(\"{}\")\ndef {}({}{}{}{}):\n", operation.name, file.function,
                      operation.attributes.empty() ? "" : "call, ", takes_alpha(operation) ? "alpha, " : "",
                      operand_list(operation, ""),
                      !file.blocked ? ""
                      : file.filled ? ", plan"
                                    : ", nb");
  if (file.scaffold) code += file.scaffold->python_before;
  code += python_loop(file, sweep_code(file, dialect, file.filled ? "plan.block" : "nb"));
  code += file.filled ? with_formulas(statements, file.invariant, 8, "#") : "        pass  # The update goes here.\n";
  return code + (file.scaffold ? file.scaffold->python_after : "");
}

}  // namespace flag::tools::loops
