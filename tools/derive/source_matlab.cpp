// Loops in MATLAB, with FLAME@lab's partitioning functions.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/derive/greek.hpp"
#include "tools/derive/source_parts.hpp"

namespace flag::tools::loops {
namespace {

using Grid = std::vector<std::vector<std::string>>;

// An operand's names in MATLAB.
struct Operand {
  Operand(const SourceFile& file, std::size_t index, const View& sample)
      : parameter(file.operation.parameters[index]),
        letter(letter_of(file.operation, index)),
        has_one_row(sample.length() == 1),
        has_one_column(sample.width() == 1) {
    std::tie(down, across) = directions_of(parameter, file.invariant.axes);
    name = has_one_row && has_one_column ? element_name(letter) : std::string{letter};
  }

  Grid halves() const {
    return grid("TB", "LR", [&](const std::string& place) { return letter + place; });
  }

  // In an unblocked loop a name tells its block's shape: alpha11, a21, and a12t for a row.
  Grid thirds(bool blocked) const {
    return grid("012", "012", [&](const std::string& place) {
      const bool is_row = down ? !blocked && place.front() == '1' : has_one_row;
      const bool is_column = across ? !blocked && place.back() == '1' : has_one_column;
      if (is_row && is_column) return element_name(letter) + place;
      return (is_row || is_column ? static_cast<char>(std::tolower(letter)) : letter) + place + (is_row ? "t" : "");
    });
  }

  Grid grid(std::string_view rows, std::string_view cols,
            const std::function<std::string(const std::string&)>& named) const {
    Grid names(down ? rows.size() : 1);
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t j = 0; j < (across ? cols.size() : 1); ++j)
        names[i].push_back(named(fmt::format("{}{}", rows.substr(i, down ? 1 : 0), cols.substr(j, across ? 1 : 0))));
    }
    return names;
  }

  // "2x2" or "3x1"
  std::string shape(int parts) const { return fmt::format("{}x{}", down ? parts : 1, across ? parts : 1); }

  // The part that is done, or the one that is to do, as in "TL" or "B".
  std::string side(bool done) const {
    return fmt::format("{}{}",
                       !down                       ? ""
                       : (down == forward) == done ? "T"
                                                   : "B",
                       !across                       ? ""
                       : (across == forward) == done ? "L"
                                                     : "R");
  }

  std::string option(bool done) const {
    static const std::map<std::string, std::string> sides{{"T", "TOP"}, {"B", "BOTTOM"}, {"L", "LEFT"}, {"R", "RIGHT"}};
    return fmt::format("'FLA_{}'", down && across ? side(done) : sides.at(side(done)));
  }

  std::string sizes(const std::string& size) const { return down && across ? size + ", " + size : size; }

  const Parameter& parameter;
  char letter;
  bool has_one_row, has_one_column;
  Way down, across;
  std::string name;
};

// The names row by row, with each new line starting in that column.
std::string listed(const Grid& names, std::size_t column, const char* end_of_row = ", ...") {
  std::vector<std::string> rows;
  for (const auto& row : names) rows.push_back(fmt::to_string(fmt::join(row, ", ")));
  return fmt::to_string(fmt::join(rows, fmt::format("{}\n{:{}}", end_of_row, "", column)));
}

std::string partitioning_call(std::size_t indent, const Grid& results, const std::string& function, const Grid& blocks,
                              const std::string& rest) {
  const std::size_t column = indent + 4 + function.size() + 2;
  return fmt::format("{0:{1}}[ {2} ] = ...\n{0:{1}}    {3}( {4}, ...\n{0:{5}}{6} );\n\n", "", indent,
                     listed(results, indent + 2), function, listed(blocks, column), column, rest);
}

// The size of an output that the function makes.
std::string size_code(char dimension, bool is_one, const std::vector<Operand>& operands) {
  for (const Operand& each : operands) {
    if (each.parameter.access == Access::write || dimension == '1') continue;
    if (each.parameter.rows == dimension) return fmt::format("size( {}, 1 )", each.name);
    if (each.parameter.cols == dimension) return fmt::format("size( {}, 2 )", each.name);
  }
  return is_one ? "1" : fmt::format("min( size( {} ) )", operands[0].name);
}

}  // namespace

std::string in_matlab(const SourceFile& given) {
  // MATLAB code has no need of a workspace in an operand's place.
  SourceFile file = given;
  file.scaffold.reset();
  const Operation& operation = file.operation;
  if (is_crossed(file.invariant))
    reject("this loop of {} moves through two dimensions, which FLAME@lab cannot; give --lang cpp", operation.name);
  const Sample sample = probe_of(operation);
  std::vector<Operand> operands;
  operands.reserve(operation.parameters.size());
  for (std::size_t k = 0; k < operation.parameters.size(); ++k)
    operands.emplace_back(file, k, sample.call().operands[k]);

  std::vector<std::string> inputs, results;
  if (takes_alpha(operation) &&
      !std::ranges::any_of(operands, [](const Operand& each) { return each.name.size() > 1; }))
    inputs.emplace_back("alpha");
  std::string made, part, repart, cont_with, returned;
  for (const Operand& each : operands) {
    const bool is_cut = each.down || each.across;
    if (each.parameter.access != Access::write) {
      inputs.push_back(each.name);
    } else {
      made += fmt::format("  {} = zeros( {}, {} );\n\n", each.name,
                          size_code(each.parameter.rows, each.has_one_row, operands),
                          size_code(each.parameter.cols, each.has_one_column, operands));
    }
    if (each.parameter.access != Access::read) {
      const std::string start = fmt::format("  {} = ", results.emplace_back(each.name + "_out"));
      returned += start + (is_cut ? "[ " + listed(each.halves(), start.size() + 2, "") + " ]" : each.name) + ";\n";
    }
    if (!is_cut) continue;
    const Grid halves = each.halves(), thirds = each.thirds(file.blocked);
    part += partitioning_call(2, halves, "FLA_Part_" + each.shape(2), {{each.name}},
                              each.sizes("0") + ", " + each.option(true));
    repart += partitioning_call(4, thirds, fmt::format("FLA_Repart_{}_to_{}", each.shape(2), each.shape(3)), halves,
                                each.sizes(file.blocked ? "b" : "1") + ", " + each.option(false));
    cont_with += partitioning_call(4, halves, fmt::format("FLA_Cont_with_{}_to_{}", each.shape(3), each.shape(2)),
                                   thirds, each.option(true));
  }

  const Operand& first = *std::ranges::find_if(operands, [](const Operand& each) { return each.down || each.across; });
  const int along = first.down ? 1 : 2;
  const bool is_rectangle = first.down && first.across && first.parameter.rows != first.parameter.cols;
  const auto size_of = [&](const std::string& name) {
    return is_rectangle ? fmt::format("min( size( {} ) )", name) : fmt::format("size( {}, {} )", name, along);
  };
  if (file.blocked) inputs.emplace_back("nb_alg");
  std::string code =
      fmt::format("function [ {} ] = {}( {} )\n", fmt::join(results, ", "), file.function, fmt::join(inputs, ", "));
  for (const std::string& line : preamble(file)) code += line.empty() ? "%\n" : "% " + in_real_terms(line) + "\n";
  code += fmt::format("%\n% FLAG_VARIANT({}, {})\n\n{}{}  while ( {} < {} )\n\n", operation.name, file.function, made,
                      part, size_of(first.letter + first.side(true)), size_of(first.name));
  if (file.blocked) code += fmt::format("    b = min( {}, nb_alg );\n\n", size_of(first.letter + first.side(false)));
  return code + fmt::format("{}    % The update goes here.\n\n{}  end\n\n{}\nend\n", repart, cont_with, returned);
}

}  // namespace flag::tools::loops
