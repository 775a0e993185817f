// MATLAB passes matrices by value, so only their elements, names and order tell which operand a call is about.
#include "tools/matlab/replay.hpp"

#include <fmt/format.h>

#include <numeric>

namespace flag::tools::matlab {
namespace {

using namespace loops;

bool same_shape(const Array& A, const Array& B) { return A.m == B.m && A.n == B.n; }

// A vector may be a row where the operand is a column, and an empty matrix may have any shape.
bool fits(const Array& A, const View& operand) {
  const bool is_turned = std::min(A.m, A.n) == 1 && A.m == operand.width() && A.n == operand.length();
  return (A.m == operand.length() && A.n == operand.width()) || is_turned ||
         (A.m >= 0 && A.values.empty() && operand.empty());
}

// Calls `visit` with each element of a view on the host, and with its row and column.
void for_each_element(const View& A, const auto& visit) {
  with_element(A.type(), [&]<class T>(T) {
    T* data = static_cast<T*>(general(A).data());
    const Dim down = A.row_stride(), across = A.col_stride();
    for (Dim j = 0; j < A.width(); ++j) {
      for (Dim i = 0; i < A.length(); ++i) visit(data[i * down + j * across], i, j);
    }
  });
}

// Where a real loop in C would make a NaN, as with the root of a negative number, MATLAB goes on in complex numbers.
template <class T>
T converted(std::complex<double> value) {
  if constexpr (std::is_integral_v<T>) {
    return std::abs(value) < std::numeric_limits<T>::max() ? static_cast<T>(value.real()) : -1;
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.imag() == 0 ? value.real() : NAN);
  } else {
    return T(value);
  }
}

// The quadrant or side that an option names, and the one opposite it.
std::pair<int, int> sides_of(const std::string& option) {
  static const std::map<std::string, std::pair<int, int>> sides{
      {"FLA_TL", {FLAG_TL, FLAG_BR}},        {"FLA_TR", {FLAG_TR, FLAG_BL}},
      {"FLA_BL", {FLAG_BL, FLAG_TR}},        {"FLA_BR", {FLAG_BR, FLAG_TL}},
      {"FLA_TOP", {FLAG_TOP, FLAG_BOTTOM}},  {"FLA_BOTTOM", {FLAG_BOTTOM, FLAG_TOP}},
      {"FLA_LEFT", {FLAG_LEFT, FLAG_RIGHT}}, {"FLA_RIGHT", {FLAG_RIGHT, FLAG_LEFT}}};
  return sides.at(option);
}

class Replay {
 public:
  Replay(const Call& call, const Signature& signature, std::span<const Array> results)
      : call_(call), names_(signature.operands) {
    for (const View& A : operands_of(call)) {
      const bool is_returned = !results.empty() && !names_[operands_.size()].result.empty();
      operands_.push_back({array_of(A), array_of(A), {}, is_returned ? &results.front() : nullptr});
      results = results.subspan(is_returned ? 1 : 0);
    }
  }

  void part(const Event& event) {
    Tracked& tracked = tracked_.emplace_back(Tracked{event.whole});
    if (std::ranges::any_of(tracked_, [](const Tracked& each) { return each.operand && each.open; })) return;
    const auto is_passed = [&](std::size_t k) { return !names_[k].parameter.empty(); };
    const auto is_free = [&](std::size_t k) { return std::ranges::count(tracked_, k, &Tracked::operand) == 0; };
    const auto find = [&](bool is_new, const auto& matches) {
      for (std::size_t k = 0; k < operands_.size() && !tracked.operand; ++k) {
        if (fits(event.whole, call_.operands[k]) && matches(k))
          std::tie(tracked.operand, tracked.is_new) = std::pair(k, is_new);
      }
    };
    find(false, [&](std::size_t k) { return is_passed(k) && event.variable == names_[k].parameter; });
    find(false, [&](std::size_t k) { return is_passed(k) && is_free(k) && event.whole == operands_[k].original; });
    const auto is_result = [&](std::size_t k) {
      return !event.variable.empty() &&
             (names_[k].result == event.variable || names_[k].result == event.variable + "_out");
    };
    // An output that is made with the wrong shape would seem never to be written.
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (is_result(k) && !fits(event.whole, call_.operands[k])) require_shape(k, event.site);
    }
    find(true, is_result);
    find(true, [&](std::size_t k) { return !is_passed(k) && is_free(k); });
  }

  // Takes the Repart calls that start an iteration, or the Cont_with calls that end it.
  void step(std::span<const Event> events) {
    const bool starts = events[0].kind == "Repart";
    std::vector<std::pair<Exposure, Site>> exposed;
    for (const Event& event : events) {
      Tracked* tracked = best_match(event, starts);
      if (!tracked) continue;
      if (!starts && sides_of(event.option).second != sides_of(tracked->source).first) {
        throw Error(FLAG_ERROR_PARTITION, event.site,
                    fmt::format("the middle block was taken from {}, so it must join the opposite part and not {}, or "
                                "the loop would never end",
                                tracked->source, event.option));
      }
      std::tie(tracked->values, tracked->open) = std::pair(event.whole, starts);
      if (starts) tracked->source = event.option;
      if (!tracked->operand) continue;
      State& state = operands_[*tracked->operand];
      (tracked->is_new ? state.made.emplace() : state.passed) = event.whole;
      const View& A = call_.operands[*tracked->operand];
      const auto middle = [](const Array& sizes) {
        const auto size = [&](std::size_t k) { return static_cast<Dim>(sizes.values.at(k).real()); };
        return sizes.values.size() == 1 ? std::pair(Dim{0}, size(0)) : std::pair(size(0), size(1));
      };
      const auto [i, m] = middle(event.heights);
      const auto [j, n] = middle(event.widths);
      // An operand that is made anew may be cut twice, as A and Q are in Gram-Schmidt.
      if (std::ranges::none_of(exposed, [&](const auto& each) { return same_storage(each.first.whole, A); }))
        exposed.push_back(
            {{event.whole.m == A.length() ? A : transpose(A), i, j, m, n, sides_of(tracked->source).first},
             event.site});
    }
    if (exposed.empty()) return;
    take_uncut(events.back().seen);
    for (std::size_t k = 0; k < operands_.size(); ++k) store(k, false);
    for (const auto& [exposure, site] : exposed)
      (starts ? core::note_repartition : core::note_continue)(exposure, site);
  }

  void finish() {
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      State& state = operands_[k];
      if (!state.result) continue;
      require_shape(k, {nullptr, 0, nullptr});
      std::tie(state.passed, state.made) = std::tie(state.original, *state.result);
      store(k, true);
    }
  }

 private:
  // A matrix that a Part call has cut.
  struct Tracked {
    Array values;
    std::optional<std::size_t> operand{};
    bool is_new = false;  // whether the function has made it, to return in the operand's place
    bool open = false;    // between its Repart and its Cont_with
    std::string source{};
  };

  struct State {
    Array original, passed;
    std::optional<Array> made;
    const Array* result;  // if the function has returned one
  };

  void require_shape(std::size_t k, const Site& site) const {
    const Array* result = operands_[k].result;
    const View& A = call_.operands[k];
    if (!result || fits(*result, A)) return;
    throw Error(
        FLAG_ERROR_SIZE, site,
        fmt::format("the result {} is {}, and must be {} x {}", names_[k].result,
                    result->m < 0 ? "no matrix" : fmt::format("{} x {}", result->m, result->n), A.length(), A.width()));
  }

  // The matrix with the same elements, else the output that has most of them, else the earliest.
  Tracked* best_match(const Event& event, bool starts) {
    Tracked* best = nullptr;
    std::tuple<bool, bool, bool, Dim> best_score;
    for (Tracked& each : tracked_) {
      if (!same_shape(each.values, event.whole) || (!starts && !each.open)) continue;
      const Dim equal = std::transform_reduce(each.values.values.begin(), each.values.values.end(),
                                              event.whole.values.begin(), Dim{0}, std::plus(), std::equal_to());
      const std::tuple score(each.open != starts, each.values == event.whole,
                             !each.operand || is_written(call_, *each.operand), equal);
      if (!best || score > best_score) std::tie(best, best_score) = std::pair(&each, score);
    }
    return best;
  }

  // An output that the loop does not partition lies in a variable with the name of its parameter, or of its result.
  void take_uncut(std::span<const Array> seen) {
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      if (names_[k].result.empty()) continue;
      const Array &result = seen[0], &parameter = seen[1];
      seen = seen.subspan(2);
      if (std::ranges::any_of(tracked_, [&](const Tracked& each) { return each.operand == k && !each.source.empty(); }))
        continue;
      State& state = operands_[k];
      if (same_shape(parameter, state.original) && parameter != state.original && !names_[k].parameter.empty()) {
        state.passed = parameter;
        state.made.reset();
      } else if (fits(result, call_.operands[k])) {
        state.made = result;
      }
    }
  }

  // The function has its own copies of the inputs, and may do with those as it likes.
  void store(std::size_t k, bool is_final) const {
    if (!is_written(call_, k)) return;
    const View& A = call_.operands[k];
    const State& state = operands_[k];
    // A sum that the function starts from zero is added to what the operand held.
    const bool adds = names_[k].parameter.empty() && adds_to(*call_.operation, k);
    for_each_element(A, [&]<class T>(T& element, Dim i, Dim j) {
      const auto at = [&](const Array& array) { return array.values[i + j * A.length()]; };
      std::complex<double> value = at(state.passed);
      // In a matrix that starts as zeros, a zero has yet to be written.
      if (state.made && (is_final || at(*state.made) != 0.0)) value = at(*state.made) + (adds ? value : 0);
      // With tril or triu, a loop clears the other triangle of its own copy, and so loses nothing.
      element = converted<T>(is_in_other_triangle(A, i, j) && value == 0.0 ? at(state.original) : value);
    });
  }

  const Call& call_;
  const std::vector<Signature::Names>& names_;
  std::vector<State> operands_;
  std::vector<Tracked> tracked_;
};

}  // namespace

Array array_of(const View& A) {
  Array array{A.length(), A.width()};
  for_each_element(A, [&](const auto& element, Dim, Dim) { array.values.emplace_back(element); });
  return array;
}

std::vector<std::string> watched_variables(const Signature& signature) {
  std::vector<std::string> names;
  for (const auto& [parameter, result, holder] : signature.operands) {
    // "y_out = y;" may just as well start a loop that then works on y_out.
    if (!result.empty())
      names.insert(names.end(), {holder == parameter ? result : holder, parameter.empty() ? result : parameter});
  }
  return names;
}

void replay(const Call& call, const Signature& signature, std::span<const Event> events,
            std::span<const Array> results) {
  int depth = std::numeric_limits<int>::max();
  for (const Event& event : events) depth = event.kind == "Repart" ? std::min(depth, event.depth) : depth;
  Replay replay(call, signature, results);
  for (std::size_t opened = 0; !events.empty();) {
    const Event& first = events.front();
    // A line that comes again starts another iteration, of a loop that lacks its Cont_with.
    const auto is_next = [&](const Event& each) {
      return first.kind == "Part" || each.kind != first.kind || each.depth != first.depth ||
             each.site.line == first.site.line;
    };
    const std::span group(events.begin(), std::find_if(events.begin() + 1, events.end(), is_next));
    if (first.kind == "Repart") opened = group.size();
    // An error in one of an iteration's Cont_with calls leaves that iteration unfinished.
    if (results.empty() && group.size() == events.size() && group.size() < opened) break;
    if (first.depth == depth) first.kind == "Part" ? replay.part(first) : replay.step(group);
    events = events.subspan(group.size());
  }
  replay.finish();
}

}  // namespace flag::tools::matlab
