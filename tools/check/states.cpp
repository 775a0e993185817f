#include "tools/check/states.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <fstream>

#include "tools/derive/greek.hpp"
#include "tools/derive/source.hpp"
#include "tools/load/interpreter.hpp"

namespace flag::tools::loops {

std::optional<std::size_t> other_triangle_read(const Trial& trial, std::optional<std::size_t> index,
                                               const View& block) {
  const Partitioning uncut{trial.recording().whole};
  const std::size_t owner = uncut.operand_of(block).value_or(0);
  const View& whole = uncut.whole.operands[owner];
  const Rectangle box = rectangle_of(block);
  const auto state_of = [&](const Trial& run) -> std::optional<Snapshot> {
    const std::vector<Iteration>& iterations = run.recording().iterations;
    return !index                       ? Snapshot(run.recording().whole)
           : *index < iterations.size() ? iterations[*index].after
                                        : std::nullopt;
  };
  for (std::size_t k = 0; k < operands_of(uncut.whole).size(); ++k) {
    if (!uncut.whole.operands[k].is(View::triangle)) continue;
    Problem problem = trial.setting();
    problem.disturbed = k;
    const std::optional<Snapshot> one = state_of(trial), other = state_of(Trial(trial.loop(), problem));
    for (Dim j = box.col; one && other && j < box.col + box.n; ++j) {
      for (Dim i = box.row; i < box.row + box.m; ++i) {
        if (is_in_other_triangle(whole, i, j)) continue;
        if (one->first_wrong(*other, owner, {i, j, 1, 1}) && std::isfinite(std::abs(one->at(owner, i, j)))) return k;
      }
    }
  }
  return {};
}

std::vector<std::string> equivalent_updates(const Trial& trial, const Invariant& invariant, std::size_t index,
                                            const Cell& cell) {
  const Iteration& found = trial.recording().iterations[index];
  if (!invariant.has_loop() || !found.after) return {};
  Loop derived{trial.loop().operation, loop_of(*trial.loop().operation, invariant), trial.loop().takes_alpha};
  Problem problem = trial.setting();
  const Edges& first = trial.recording().iterations[0].blocks.cuts.at(invariant.axes[0].dimension);
  problem.block = first[2] - first[1];
  const std::vector<Edit> edits = candidate_edits(Trial(derived, problem));
  for (const Edit& edit : edits) {
    if (edit.kind == Edit::Kind::insert) continue;
    derived.edits = {edit};
    const Trial edited(derived, problem);
    if (edited.recording().iterations.size() <= index) continue;
    const Iteration& made = edited.recording().iterations[index];
    if (!made.after || made.blocks.cuts != found.blocks.cuts) continue;
    if (made.after->first_wrong(*found.after, cell.operand, rectangle_of(found.blocks.block(cell)))) continue;
    // The order of the updates matters only among all of them.
    std::vector<std::string> updates;
    for (const Step& step : made.steps) {
      if (edit.kind >= Edit::Kind::swap || writes(step.call, made.blocks.block(cell)))
        updates.push_back(Notation(made.blocks).statement(step.call));
    }
    return updates;
  }
  return {};
}

std::optional<std::pair<Site, std::string>> assignment_to(const std::string& block, const Site& from) {
  constexpr int longest_body = 60;
  const std::string subscript = block.substr(1);
  if (!from.file) return {};
  std::ifstream file(from.file);
  std::string line;
  std::optional<std::pair<Site, std::string>> other;  // a block of that place under another letter, such as Q
  for (int number = 1; number < from.line; ++number) std::getline(file, line);
  for (Site site = from; site.line < from.line + longest_body; ++site.line) {
    if (!file.is_open() && interpreter.cell_line) {
      line = interpreter.cell_line(site);
    } else if (!std::getline(file, line)) {
      break;
    }
    boost::trim(line);
    if (site.line > from.line && line.find("ont_with") != std::string::npos) break;
    // The name of a row ends in t.
    const std::size_t digits = line.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    const std::size_t equals = line.find('='), end = line.find_first_not_of("0123456789", digits);
    if (digits == 0 || equals == std::string::npos || line.substr(digits, end - digits) != subscript) continue;
    const bool goes_on = std::isalpha(static_cast<unsigned char>(line[end + (line[end] == 't' ? 1 : 0)]));
    if (goes_on || line.find(',') < std::min(equals, line.find_first_of("[("))) continue;
    const std::string name = line.substr(0, digits);
    if (boost::iequals(name, block.substr(0, 1)) || name == element_name(block[0])) return {{site, line}};
    if (!other && !subscript.empty()) other = {site, line};
  }
  return other;
}

}  // namespace flag::tools::loops
