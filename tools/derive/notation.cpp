#include "tools/derive/notation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace flag::tools::loops {
namespace {

std::string index_text(std::size_t index, std::size_t edges, const char* halves) {
  return edges == 2 ? "" : edges == 3 ? std::string(1, halves[index]) : std::to_string(index);
}

std::string subscript(const Cell& cell, const Partitioning& blocks) {
  return index_text(cell.i, blocks.row_edges(cell.operand).size(), "TB") +
         index_text(cell.j, blocks.col_edges(cell.operand).size(), "LR");
}

// "3", "2:5" or "2:end", counted from 1 along a side of that size.
std::string range_text(Dim first, Dim count, Dim size) {
  if (count == 1) return std::to_string(first + 1);
  return count == size ? ":"
                       : fmt::format("{}:{}", first + 1, first + count == size ? "end" : std::to_string(first + count));
}

// What follows a block's name to give a part of it: "(2:end)" for a vector, or "" for all. None if it is no part of it.
std::optional<std::string> part_text(const Rectangle& part, const Rectangle& block) {
  const Dim i = part.row - block.row, j = part.col - block.col;
  if (part == block) return "";
  if (i < 0 || j < 0 || i + part.m > block.m || j + part.n > block.n || part.m * part.n == 0) return {};
  const std::string down = range_text(i, part.m, block.m), across = range_text(j, part.n, block.n);
  return "(" + (block.n == 1 ? down : block.m == 1 ? across : down + ", " + across) + ")";
}

// The subscript of the block of a swept workspace that holds A, such as "21". Empty if there is no one block.
std::string subscript_in(const Exposure& step, const View& A) {
  const auto [down, across] = directions_of(step.taken_from);
  const Edges rows = down ? row_edges_of(step) : Edges{0, step.whole.length()};
  const Edges cols = across ? col_edges_of(step) : Edges{0, step.whole.width()};
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    for (std::size_t j = 0; j + 1 < cols.size(); ++j) {
      const View block = step.whole.block(rows[i], cols[j], rows[i + 1] - rows[i], cols[j + 1] - cols[j]);
      if (const auto part = same_storage(A, block) ? part_text(footprint_of(A), footprint_of(block)) : std::nullopt) {
        return index_text(i, rows.size(), "") + index_text(j, cols.size(), "") + *part;
      }
    }
  }
  return "";
}

std::string in_triangle(const View& A, const std::string& text) {
  if (!A.is(View::triangle)) return text;
  return fmt::format("{}{}({})", A.is(View::unit) ? "unit_" : "", A.is(View::lower) ? "tril" : "triu", text);
}

// The letter of the factor, such as L, that this triangle of a diagonal block of the result holds. Empty if none.
std::string factor_letter(const View& A, const Operation& operation) {
  const std::string& result = operation.result;
  const std::size_t bar = result.find('\\');
  if (bar == std::string::npos) {
    const Parameter& output = operation.parameters[operation.output()];
    const bool own =
        output.structure != Structure::general && structure_of(A) == (output.upper ? View::upper : View::lower);
    return own ? result : "";
  }
  if (structure_of(A) == (View::lower | View::unit)) return result.substr(0, bar);
  return structure_of(A) == View::upper ? result.substr(bar + 1) : "";
}

}  // namespace

char letter_of(const Operation& operation, std::size_t operand) {
  return operation.operand_names.empty() ? operation.parameters[operand].name : operation.operand_names[operand];
}

// Editors save a letter with a hat as one character where Unicode has one, so this does too.
std::string hatted(char letter) {
  const std::size_t index = std::string_view("ACEGHIJOSUWYZ").find(letter);
  if (index == std::string_view::npos) return letter + std::string("\u0302");
  return std::string("ÂĈÊĜĤÎĴÔŜÛŴŶẐ").substr(2 * index, letter == 'Z' ? 3 : 2);
}

std::string name_of(const Cell& cell, const Partitioning& blocks) {
  return letter_of(*blocks.whole.operation, cell.operand) + subscript(cell, blocks);
}

bool is_left_out(const Cell& cell, const Partitioning& blocks) {
  return is_in_other_triangle(blocks.whole.operands[cell.operand], static_cast<Dim>(cell.i), static_cast<Dim>(cell.j));
}

std::size_t add_once(std::vector<std::string>& list, const std::string& text) {
  const std::size_t index = std::ranges::find(list, text) - list.begin();
  if (index == list.size()) list.push_back(text);
  return index;
}

std::size_t columns_in(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

std::string describe(std::span<const Axis> axes) {
  std::string text;
  for (const auto& [dimension, direction] : axes) {
    text += fmt::format("{}{} through {}", text.empty() ? "" : ", ", direction == forward ? "forward" : "backward",
                        dimension);
  }
  return text;
}

std::string Notation::workspace_name(const View& A) {
  auto found = std::ranges::find_if(workspaces_, [&](const View& W) { return same_storage(A, W); });
  if (found == workspaces_.end()) found = workspaces_.insert(found, A);
  const auto number = static_cast<std::size_t>(found - workspaces_.begin());
  // Where numbers name blocks, letters tell the workspaces apart.
  std::string letters = "WVUYZXSMN";
  for (std::size_t k = 0; k < operands_of(blocks_.whole).size(); ++k)
    std::erase(letters, letter_of(*blocks_.whole.operation, k));
  if (blocks_.workspaces.empty()) return number == 0 ? "W" : fmt::format("W{}", number + 1);
  std::string name = letters[number % letters.size()] + std::string(number / letters.size(), '\'');
  for (const Exposure& step : blocks_.workspaces) {
    if (const std::string place = subscript_in(step, A); !place.empty()) return name + place;
  }
  return name;
}

std::string Notation::name(const View& A) {
  const auto operand = blocks_.operand_of(A);
  if (!operand) return workspace_name(A);
  if (const auto cell = blocks_.cell_of(A)) return name_of(*cell, blocks_);
  if (A.is(View::along_diagonal)) return "diag(" + name(core::around_diagonal(A)) + ")";

  const Rectangle box = rectangle_of(A);
  const char letter = letter_of(*blocks_.whole.operation, *operand);
  if (box == rectangle_of(blocks_.whole.operands[*operand])) return {letter};
  std::string joined;
  Dim area = 0;
  std::size_t row = 0;
  for (const Cell& cell : blocks_.cells()) {
    const Rectangle part = rectangle_of(blocks_.block(cell));
    if (!overlap(blocks_.block(cell), A)) continue;
    if (const auto text = part_text(box, part); text && !subscript(cell, blocks_).empty())
      return name_of(cell, blocks_) + *text;
    joined += (area == 0 ? "[" : cell.i == row ? " " : "; ") + name_of(cell, blocks_);
    area += part.m * part.n;
    row = cell.i;
  }
  if (area > 0 && area == box.m * box.n) return joined + "]";
  return fmt::format("{}({}:{}, {}:{})", letter, box.row + 1, box.row + box.m, box.col + 1, box.col + box.n);
}

std::string Notation::operand(const View& A) {
  const auto cell = blocks_.cell_of(A);
  if (!cell || !A.is(View::triangle)) return in_triangle(A, name(A));
  const Operation& operation = *blocks_.whole.operation;
  const std::string letter = cell->operand == operation.output() ? factor_letter(A, operation) : "";
  if (!letter.empty() && cell->i == cell->j) return letter + subscript(*cell, blocks_);
  return structure_of(A) == structure_of(blocks_.block(*cell)) ? name(A) : in_triangle(A, name(A));
}

std::string Notation::statement(const Call& call) {
  // Transposing every operand keeps an equation true, but not the call of a routine that is known only by its name.
  const bool as_called = call.operation->pmes.empty() && call.operation->notation.empty();
  const Call equation = as_called ? call : plain(call);
  const std::string target = factor_text(output_of(equation), [&](const View& output) {
    const auto cell = blocks_.cell_of(output);
    const bool as_usual = cell && structure_of(output) == structure_of(blocks_.block(*cell));
    return as_usual ? name(output) : in_triangle(output, name(output));
  });
  std::vector<std::string> targets;
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    if (!is_written(call, k) || is_placeholder(call, k)) continue;
    targets.push_back(k == call.operation->output() ? target : name(equation.operands[k]));
  }
  const std::string value = formula(equation, [&](const View& A) { return operand(A); }, target);
  return fmt::format("{} := {}", fmt::join(targets, ", "), value);
}

Contents::Contents(Partitioning blocks, std::span<const Call> all, std::span<const Call> done)
    : blocks_(std::move(blocks)) {
  const auto cell_of = [&](const View& A) { return blocks_.cell_of(A).value_or(Cell{}); };
  const auto targets = [&](const Call& step) {
    std::vector<Cell> cells;
    for (std::size_t k = 0; k < operands_of(step).size(); ++k) {
      if (is_written(step, k)) cells.push_back(cell_of(step.operands[k]));
    }
    return cells;
  };
  for (const Call& step : all) {
    for (const Cell& cell : targets(step)) ++steps_left_[cell];
  }
  for (const Call& step : done) {
    const std::string value = formula(step, [&](const View& A) { return text(A); }, of(cell_of(output_of(step))));
    const std::vector<Cell> cells = targets(step);
    for (const Cell& cell : cells) {
      formulas_[cell] = value;
      together_[cell] = cells;
      --steps_left_[cell];
    }
  }
}

// Among several outputs the first has the result's name, if there is one. A finished block of another goes by its own.
std::string Contents::result_in(const Cell& cell) const {
  const Operation& operation = *blocks_.whole.operation;
  if (!has_several_outputs(operation)) return operation.result;
  std::size_t first = 0;
  while (!is_written(blocks_.whole, first) || (operation.parameters[first].shape && first != operation.output()))
    ++first;
  return cell.operand == first && !operation.result.empty() ? operation.result
                                                            : std::string{letter_of(operation, cell.operand)};
}

std::string Contents::text(const View& A) const {
  const Operation& operation = *blocks_.whole.operation;
  const Cell cell = blocks_.cell_of(A).value_or(Cell{});
  const std::string result = result_in(cell);
  const bool as_usual = structure_of(A) == structure_of(blocks_.block(cell));
  if (result.empty() || !formulas_.contains(cell) || steps_left_.at(cell) > 0) {
    return as_usual ? in_full(cell) : in_triangle(A, in_full(cell));
  }
  const std::string place = subscript(cell, blocks_);
  if (const std::size_t bar = result.find('\\'); bar != std::string::npos && cell.i != cell.j) {
    return (cell.i > cell.j ? result.substr(0, bar) : result.substr(bar + 1)) + place;
  }
  if (as_usual) return result + place;
  const std::string letter = factor_letter(A, operation);
  return letter.empty() ? in_triangle(A, result + place) : letter + place;
}

std::string Contents::in_full(const Cell& cell) const {
  if (const auto found = formulas_.find(cell); found != formulas_.end()) return found->second;
  if (!is_written(blocks_.whole, cell.operand)) return name_of(cell, blocks_);
  return hatted(letter_of(*blocks_.whole.operation, cell.operand)) + subscript(cell, blocks_);
}

std::vector<std::string> Contents::equations() const {
  std::vector<std::string> lines;
  for (const auto& [cell, value] : formulas_) {
    const std::string name = name_of(cell, blocks_);
    if (of(cell) != name) {
      lines.push_back(name + " = " + of(cell));
      continue;
    }
    std::vector<std::string> names;
    for (const Cell& each : together_.at(cell)) names.push_back(steps_left_.at(each) == 0 ? of(each) : "·");
    add_once(lines, fmt::format(fmt::runtime(names.size() > 1 ? "[{}] = {}" : "{} = {}"),
                                fmt::to_string(fmt::join(names, ", ")), value));
  }
  return lines;
}

}  // namespace flag::tools::loops
