#include "tools/trace/steps.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/trim.hpp>

#include <fstream>

#include "tools/check/trial.hpp"
#include "tools/load/program.hpp"

namespace flag::tools::loops {
namespace {

// The limits of the page for one plan. A longer run shows evenly spaced iterations, and its totals still count them
// all.
constexpr std::size_t max_calls = 600;
constexpr std::size_t max_iterations = 160;

// The library's own files are named from the top of its tree.
std::string short_name(const Site& site) {
  const std::string file = site.file ? site.file : "";
  return file.substr(file.rfind("/algorithms/") + 1);
}

// The line of code that made a call, without its indentation. Empty if it cannot be read.
std::string source_line(const Site& site) {
  std::string file = site.file ? site.file : "", line;
  std::error_code missing;
  if (file.starts_with(FLAG_CHECKOUT "/algorithms/") || !std::filesystem::exists(file, missing)) {
    file = own_sources() / short_name(site);
  }
  if (std::filesystem::is_regular_file(file, missing)) {
    std::ifstream in(file);
    for (int number = 0; number < site.line; ++number) {
      if (!std::getline(in, line)) return "";
    }
  } else if (interpreter.cell_line && site.file) {
    line = interpreter.cell_line(site);
  }
  // The library's comments only repeat the formula, as it is for complex numbers.
  if (short_name(site).starts_with("algorithms/")) line = line.substr(0, line.find("  // "));
  boost::trim(line);
  return line.substr(0, std::min<std::size_t>(line.find('\r'), 200));
}

void add_pieces(std::vector<std::string>& pieces, const std::string& formula) {
  for (const Token& token : tokens_of(formula)) {
    pieces.back() += token.bracket ? token.text + token.bracket : token.stem();
    add_pieces(pieces, token.inside);
    if (token.bracket) pieces.back() += token.stem().back();
    if (!token.subscript.empty()) pieces.insert(pieces.end(), {token.subscript, ""});
    pieces.back() += token.power;
  }
}

class RunSteps {
 public:
  // `kept` is the invariant that the loop is known to keep, or null.
  RunSteps(const Recording& recording, const States& states, const Invariant* kept, Texts& texts)
      : recording_(recording), states_(states), kept_(kept), texts_(texts) {
    for (const Step& step : recording.before) count(step);
    for (const Iteration& iteration : recording.iterations) {
      firsts_.push_back(calls_);
      flops_.push_back(0);
      for (const Step& step : iteration.steps) flops_.back() += count(step);
    }
    for (const Step& step : recording.after) count(step);
  }

  // The index of a formula, in this loop's letters.
  std::size_t formula(const std::string& text) const { return add_once(texts_.formulas, lettering_(text)); }

  Json totals() const {
    Json kinds = Json::array();
    if (recording_.writes_directly) return kinds;
    for (const auto& [name, total] : totals_) {
      kinds.push_back({{"name", name}, {"calls", total.calls}, {"flops", total.flops}, {"seconds", total.seconds}});
    }
    return kinds;
  }

  Json iterations() const {
    Json list = Json::array();
    const Partitioning uncut{recording_.whole};
    if (has_room_for_numbers(recording_.whole)) list.push_back(scene("At the start", {uncut}));
    if (!recording_.before.empty()) list.push_back(scene("Before the loop", {uncut, {}, recording_.before}));
    std::size_t previous = no_iteration;
    for (const std::size_t index : iterations_shown(recording_)) {
      const Iteration& iteration = recording_.iterations[index];
      const std::string title = fmt::format("Iteration {} of {}", index + 1, recording_.iterations.size());
      list.push_back(scene(iteration.axes.empty() ? "No loop" : title,
                           {iteration.blocks, iteration.axes, iteration.steps, firsts_[index], index, previous}));
      list.back()["flops"] = flops_[index];
      previous = index;
    }
    if (!recording_.after.empty())
      list.push_back(scene("After the loop", {uncut, {}, recording_.after, calls_ - recording_.after.size()}));
    return list;
  }

 private:
  static constexpr std::size_t no_iteration = -1;

  // An iteration, or the calls on one side of the loop.
  struct Scene {
    const Partitioning& blocks;
    std::span<const Axis> axes{};
    std::span<const Step> steps{};
    std::size_t first_call = 0;
    std::size_t iteration = no_iteration, previous = no_iteration;  // the latter is the one shown before it
  };

  struct Total {
    std::size_t calls = 0;
    double flops = 0, seconds = 0;
  };

  double count(const Step& step) {
    const Call& call = step.call;
    for (std::size_t k = 0; k < operands_of(call).size() && !is_idle(call); ++k) {
      if (is_written(call, k)) writes_.emplace_back(calls_, call.operands[k]);
    }
    ++calls_;
    Total& total = totals_[call.operation->name];
    ++total.calls;
    total.seconds += step.seconds;
    total.flops += step.flops;
    return step.flops;
  }

  // The call from which on the page marks a block as wrong, if it does. A block that the scene is going to make wrong
  // is marked once the scene has finished with it.
  std::optional<Dim> wrong_from(const Cell& cell, const Scene& scene, std::optional<Dim> last_write) const {
    const View A = scene.blocks.block(cell);
    if (!states_.is_wrong_after(scene.iteration, A))
      return last_write && states_.ends_wrong(cell, scene.blocks) ? last_write : std::nullopt;
    if (states_.is_wrong_after(scene.previous, A)) return -1;
    const auto last =
        std::find_if(scene.steps.rbegin(), scene.steps.rend(), [&](const Step& step) { return writes(step.call, A); });
    return (last != scene.steps.rend() ? scene.steps.rend() - last : std::ssize(scene.steps)) - 1;
  }

  // [operand, i, j, name, first write, last write, wrong from], where calls count from the scene's first, and null is
  // never. A block that the operation leaves out has no name, unless the loop has spoilt it.
  Json block(const Cell& cell, const Scene& scene) const {
    const auto hits = [A = scene.blocks.block(cell)](const auto& write) { return overlap(write.second, A); };
    std::optional<Dim> first, last;
    if (const auto found = std::ranges::find_if(writes_, hits); found != writes_.end()) {
      first = static_cast<Dim>(found->first - scene.first_call);
      last = static_cast<Dim>(std::find_if(writes_.rbegin(), writes_.rend(), hits)->first - scene.first_call);
    }
    const std::optional<Dim> wrong = wrong_from(cell, scene, last);
    Json entry{cell.operand, cell.i, cell.j};
    if (is_left_out(cell, scene.blocks) && !wrong) return entry;
    entry.push_back(formula(name_of(cell, scene.blocks)));
    for (const std::optional<Dim>& call : {first, last, wrong}) entry.push_back(call ? Json(*call) : Json());
    while (entry.back().is_null()) entry.erase(entry.size() - 1);
    return entry;
  }

  // What a loop has computed without a call is known only from its invariant.
  std::string statement(const Line& line, const Partitioning& blocks) const {
    const Call& call = line.steps[0].call;
    const auto cell = line.steps.size() == 1 && is_direct_write(call) ? blocks.cell_of(output_of(call)) : std::nullopt;
    if (!cell) return line.text;
    const bool is_known = kept_ && kept_->iterate && blocks.cuts.size() == kept_->axes.size();
    return name_of(*cell, blocks) + (is_known ? " = " + kept_->iterate->after.in_full(*cell) : " has changed");
  }

  // [index, statement, place, source line, areas, idle, numbers after it], where an area is [operand, written, row,
  // col, m, n, triangle].
  Json call(const Line& line, const Scene& scene) const {
    const std::span<const Step> steps = line.steps;
    const Partitioning& blocks = scene.blocks;
    const Site& site = steps[0].call.site;
    Json areas = Json::array();
    for (const Step& step : steps) {
      for (std::size_t k = 0; k < operands_of(step.call).size() && !is_idle(step.call); ++k) {
        const View A = as_stored(step.call.operands[k]);
        const auto operand = blocks.operand_of(A);
        if (!operand) continue;
        // An inner loop is drawn as the blocks that it touches.
        for (const Cell& cell : steps.size() > 1 ? blocks.cells() : std::vector<Cell>(1)) {
          const View part = steps.size() > 1 ? blocks.block(cell) : A;
          if (!overlap(part, A)) continue;
          const auto [row, col, m, n] = rectangle_of(part);
          const Json area{*operand, int{is_written(step.call, k)}, row, col, m, n, triangle_of(part)};
          if (std::find(areas.begin(), areas.end(), area) == areas.end()) areas.push_back(area);
        }
      }
    }
    const std::string place = place_of({short_name(site).c_str(), site.line, nullptr});
    const std::size_t index = &steps.back() - scene.steps.data();
    // The place of a direct write is only that of the call before it.
    const bool has_line = !is_direct_write(steps[0].call);
    Json entry{index,
               formula(statement(line, blocks)),
               add_once(texts_.plain, has_line ? place : ""),
               add_once(texts_.plain, has_line ? source_line(site) : ""),
               areas,
               int{steps.size() == 1 && is_idle(steps[0].call)}};
    if (const Json numbers = states_.numbers_after(scene.first_call + index + 1); !numbers.is_null())
      entry.push_back(numbers);
    return entry;
  }

  Json scene(const std::string& title, const Scene& shown) const {
    const Partitioning& blocks = shown.blocks;
    Json scene{{"title", title}, {"edges", Json::array()}, {"blocks", Json::array()}, {"calls", Json::array()}};
    if (const Json numbers = states_.numbers_after(shown.first_call); !numbers.is_null()) scene["numbers"] = numbers;
    for (std::size_t k = 0; k < operands_of(blocks.whole).size(); ++k) {
      const auto [down, across] = directions_of(blocks.whole.operation->parameters[k], shown.axes);
      const auto boundary = [](Way way) { return !way ? 0 : way == forward ? 1 : 2; };
      scene["edges"].push_back({blocks.row_edges(k), blocks.col_edges(k), boundary(down), boundary(across)});
    }
    for (const Cell& cell : blocks.cells()) {
      if (!blocks.block(cell).empty()) scene["blocks"].push_back(block(cell, shown));
    }
    for (const Line& line : lines_of(shown.steps, blocks)) {
      if (scene["calls"].size() == max_calls / 3) break;
      scene["calls"].push_back(call(line, shown));
    }
    return scene;
  }

  const Recording& recording_;
  const States& states_;
  const Invariant* kept_;
  Texts& texts_;
  Lettering lettering_ = lettering_of(recording_, *typical_iteration(recording_));
  std::size_t calls_ = 0;
  std::vector<std::size_t> firsts_;
  std::vector<double> flops_;
  std::vector<std::pair<std::size_t, View>> writes_;  // each output, with the index of its call
  std::map<std::string, Total> totals_;
};

}  // namespace

std::vector<std::string> pieces_of(const std::string& formula) {
  std::vector<std::string> pieces{""};
  add_pieces(pieces, formula);
  return pieces;
}

std::set<std::size_t> iterations_shown(const Recording& recording) {
  const auto lines = [](const std::vector<Step>& steps) { return std::ranges::count(steps, 0, &Step::inner_loop); };
  std::size_t calls = lines(recording.before) + lines(recording.after);
  for (const Iteration& iteration : recording.iterations) calls += lines(iteration.steps);
  const std::size_t all = recording.iterations.size(), fitting = all * max_calls / std::max<std::size_t>(calls, 1);
  const std::size_t count = std::min(all, std::clamp<std::size_t>(fitting, 3, max_iterations));
  std::set<std::size_t> shown;
  for (std::size_t k = 0; k < count; ++k) shown.insert(count > 1 ? k * (all - 1) / (count - 1) : 0);
  return shown;
}

Json steps_of(const Recording& recording, const States& states, const Verdict& verdict, Texts& texts) {
  const Invariant* kept = verdict.ok ? invariant_in(verdict, *recording.whole.operation) : nullptr;
  const RunSteps steps(recording, states, kept, texts);
  return {{"kinds", steps.totals()},
          {"sampled", iterations_shown(recording).size() < recording.iterations.size()},
          {"formula", steps.formula(verdict.invariant)},
          {"iterations", steps.iterations()}};
}

}  // namespace flag::tools::loops
