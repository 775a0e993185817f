// FLAME's partition, repartition and continue, as one range.
#pragma once

#include <flamegpu/api/view.hpp>

#include <array>
#include <iterator>
#include <span>
#include <tuple>

namespace flag {

// A forward sweep starts at the top or the left, and a backward one at the bottom or the right.
enum class Direction { forward, backward };
inline constexpr Direction forward = Direction::forward;
inline constexpr Direction backward = Direction::backward;

// One step of a loop over `whole`: its m x n middle block starts at (i, j), and comes out of a quadrant or side.
struct Exposure {
  View whole;
  Dim i, j, m, n;
  int taken_from;
};

// The blocks around the middle one, row by row. A side that is not cut contributes one block, not three.
template <bool CutRows, bool CutCols>
constexpr auto blocks_around(const Exposure& step) {
  constexpr int down = CutRows ? 3 : 1;
  constexpr int across = CutCols ? 3 : 1;
  const std::array<Dim, 4> top{0, CutRows ? step.i : step.m, step.i + step.m, step.whole.length()};
  const std::array<Dim, 4> side{0, CutCols ? step.j : step.n, step.j + step.n, step.whole.width()};
  const auto at = [&](int i, int j) {
    return step.whole.unchecked_block(top[i], side[j], top[i + 1] - top[i], side[j + 1] - side[j]);
  };
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return std::array{at(K / across, K % across)...};
  }(std::make_integer_sequence<int, down * across>{});
}

// An operand of a sweep, and which way it is cut.
template <bool CutRows, bool CutCols>
struct Swept {
  View whole;

  constexpr Dim extent() const {
    if constexpr (CutRows && CutCols) return std::min(whole.length(), whole.width());
    return CutRows ? whole.length() : whole.width();
  }

  constexpr Exposure expose(Direction direction, Dim done, Dim size) const {
    const bool ahead = direction == forward;
    const auto start = [&](Dim total) { return ahead ? done : total - done - size; };
    const int behind = CutRows && CutCols ? int{FLAG_TL} : CutRows ? int{FLAG_TOP} : int{FLAG_LEFT};
    const int in_front = CutRows && CutCols ? int{FLAG_BR} : CutRows ? int{FLAG_BOTTOM} : int{FLAG_RIGHT};
    return {whole,
            CutRows ? start(whole.length()) : 0,
            CutCols ? start(whole.width()) : 0,
            CutRows ? size : whole.length(),
            CutCols ? size : whole.width(),
            ahead ? in_front : behind};
  }

  static constexpr auto blocks(const Exposure& step) { return blocks_around<CutRows, CutCols>(step); }
};

// The ways in which sweep() can cut an operand.
constexpr Swept<true, true> diagonal(const View& A) { return {A}; }  // gives A00, A01, A02, A10 ... A22
constexpr Swept<true, false> rows(const View& A) { return {A}; }     // gives A0, A1, A2, from the top
constexpr Swept<false, true> columns(const View& A) { return {A}; }  // gives A0, A1, A2, from the left

// An operand of sweep_2d, whose rows and columns each go their own way, and stand still once they are used up.
template <bool CutRows, bool CutCols>
struct Crossed {
  View whole;
  Direction down, across;

  constexpr Dim extent() const { return std::max(CutRows ? whole.length() : 0, CutCols ? whole.width() : 0); }

  constexpr Exposure expose(Direction /*of the sweep*/, Dim done, Dim size) const {
    const auto along = [&](const auto& side, Direction direction) {
      const Dim behind = std::min(done, side.extent());
      return side.expose(direction, behind, std::min(size, side.extent() - behind));
    };
    const Exposure i = along(rows(whole), down);
    const Exposure j = along(columns(whole), across);
    if (!CutRows || !CutCols) return CutRows ? i : j;
    const int quadrant =
        down == forward ? (across == forward ? FLAG_BR : FLAG_BL) : (across == forward ? FLAG_TR : FLAG_TL);
    return {whole, i.i, j.j, i.m, j.n, quadrant};
  }

  static constexpr auto blocks(const Exposure& step) { return blocks_around<CutRows, CutCols>(step); }
};

// The ways in which sweep_2d() can cut an operand: in both dimensions, by rows, or by columns.
constexpr Crossed<true, true> grid(const View& A, Direction down, Direction across) { return {A, down, across}; }
constexpr Crossed<true, false> rows(const View& A, Direction down) { return {A, down, forward}; }
constexpr Crossed<false, true> columns(const View& A, Direction across) { return {A, forward, across}; }

namespace core {
FLAG_API void check_sweep(std::span<const View> operands, std::span<const Dim> extents, Dim block, const Site& site);
FLAG_API bool is_observed();
FLAG_API void note_repartition(const Exposure& step, const Site& site);
FLAG_API void note_continue(const Exposure& step, const Site& site);
}  // namespace core

// The range that sweep() returns, which is also its own iterator. It yields the blocks of one operand, or a tuple of
// those of several.
template <class... Operands>
class Sweep {
 public:
  Sweep(Direction direction, Dim block, const Site& site, const Operands&... operands)
      : operands_(operands...),
        direction_(direction),
        block_(block),
        extent_(std::max({operands.extent()...})),
        site_(site.in("sweep")) {
    constexpr bool in_step = (!requires { operands.down; } && ...);
    core::check_sweep(std::array{operands.whole...}, std::array{(in_step ? operands.extent() : extent_)...}, block,
                      site_);
  }

  Sweep begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return remaining() == 0; }

  auto operator*() const {
    if (observed_) report(core::note_repartition);
    return std::apply(
        [&](const auto&... operand) {
          if constexpr (sizeof...(operand) == 1) {
            return (operand.blocks(expose(operand)), ...);
          } else {
            return std::tuple{operand.blocks(expose(operand))...};
          }
        },
        operands_);
  }

  Sweep& operator++() {
    if (observed_) report(core::note_continue);
    done_ += step();
    return *this;
  }

 private:
  Dim remaining() const { return extent_ - done_; }
  Dim step() const { return std::min(block_, remaining()); }
  Exposure expose(const auto& operand) const { return operand.expose(direction_, done_, step()); }
  void report(void (*note)(const Exposure&, const Site&)) const {
    std::apply([&](const auto&... operand) { (note(expose(operand), site_), ...); }, operands_);
  }

  std::tuple<Operands...> operands_;
  Direction direction_;
  Dim block_;
  Dim extent_;
  Dim done_ = 0;
  Site site_;
  bool observed_ = core::is_observed();
};

// A range over the iterations of a loop that exposes `block` rows or columns at a time. Each iteration yields the
// blocks of its operands. Throws unless the block size is positive and all the operands have the same extent.
template <class A>
Sweep<A> sweep(const A& a, Direction direction, Dim block, Site site = {}) {
  return {direction, block, site, a};
}

template <class A, class B>
Sweep<A, B> sweep(const A& a, const B& b, Direction direction, Dim block, Site site = {}) {
  return {direction, block, site, a, b};
}

template <class A, class B, class C>
Sweep<A, B, C> sweep(const A& a, const B& b, const C& c, Direction direction, Dim block, Site site = {}) {
  return {direction, block, site, a, b, c};
}

// For a loop that moves through two dimensions at once. It ends when the longer one is used up.
template <class A>
Sweep<A> sweep_2d(const A& a, Dim block, Site site = {}) {
  return {forward, block, site, a};
}

template <class A, class B>
Sweep<A, B> sweep_2d(const A& a, const B& b, Dim block, Site site = {}) {
  return {forward, block, site, a, b};
}

template <class A, class B, class C>
Sweep<A, B, C> sweep_2d(const A& a, const B& b, const C& c, Dim block, Site site = {}) {
  return {forward, block, site, a, b, c};
}

}  // namespace flag
