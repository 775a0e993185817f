// FLAME's partition, repartition and continue, as one range, and the ways to cut and join blocks inside a loop.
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

// One step of a loop over `whole`: the m x n block that it moves past starts at (i, j), and comes out of a quadrant or
// side.
struct Exposure {
  View whole;
  Dim i, j, m, n;
  int taken_from;
};

// The sizes of the blocks that one iteration exposes, in the order of the sweep, and how many the loop moves past.
template <std::size_t Count>
struct Exposed {
  std::array<Dim, Count> sizes;
  int passed = 1;

  // The same blocks, for a loop that moves past the first `blocks` of them.
  constexpr Exposed advancing(int blocks) const { return {sizes, blocks}; }
};

// In place of a block size: exposes several blocks, and moves past the first. Two give a 4 x 4 partitioning, and three
// a 5 x 5. A block that reaches beyond the operand's end is smaller, or empty.
template <std::integral... Sizes>
constexpr Exposed<sizeof...(Sizes)> exposing(Sizes... sizes) {
  return {{static_cast<Dim>(sizes)...}};
}

namespace core {

// Where the blocks along a side of this length begin and end, if all but the last in the direction have these sizes.
template <std::size_t Count>
constexpr std::array<Dim, Count + 2> edges_of(Dim length, Direction direction, const std::array<Dim, Count>& sizes) {
  std::array<Dim, Count + 2> edges{};
  Dim done = 0;
  for (std::size_t k = 0; k < Count; ++k) {
    done += std::min(sizes[k], length - done);
    edges[direction == forward ? k + 1 : Count - k] = direction == forward ? done : length - done;
  }
  edges.back() = length;
  return edges;
}

// The blocks between the edges, row by row. A side that is not cut contributes one block.
template <bool CutRows, bool CutCols, std::size_t Edges>
constexpr auto blocks_between(const View& A, const std::array<Dim, Edges>& top, const std::array<Dim, Edges>& side) {
  constexpr int down = CutRows ? Edges - 1 : 1;
  constexpr int across = CutCols ? Edges - 1 : 1;
  const auto at = [&](int i, int j) {
    return A.unchecked_block(top[i], side[j], CutRows ? top[i + 1] - top[i] : A.length(),
                             CutCols ? side[j + 1] - side[j] : A.width());
  };
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return std::array{at(K / across, K % across)...};
  }(std::make_integer_sequence<int, down * across>{});
}

}  // namespace core

// An operand of a sweep, and which way it is cut.
template <bool CutRows, bool CutCols>
struct Swept {
  View whole;
  Site site;  // of the loop, since a function with any number of operands can have no default argument after them
  bool is_shorter = false;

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

  // The sizes are those of all the blocks but the last, in the order of the sweep.
  template <std::size_t Count>
  constexpr auto blocks(Direction direction, const std::array<Dim, Count>& sizes) const {
    return core::blocks_between<CutRows, CutCols>(whole, core::edges_of(whole.length(), direction, sizes),
                                                  core::edges_of(whole.width(), direction, sizes));
  }
};

// The ways in which sweep() can cut an operand. The first gives A00, A01, A02, A10 ... A22, and the others A0, A1, A2
// from the top or the left.
constexpr Swept<true, true> diagonal(const View& A, Site site = {}) { return {A, site}; }
constexpr Swept<true, false> rows(const View& A, Site site = {}) { return {A, site}; }
constexpr Swept<false, true> columns(const View& A, Site site = {}) { return {A, site}; }

// Marks an operand that may have less to sweep than the others, such as n − 1 or the width of a panel. The loop ends
// with the shortest.
template <bool CutRows, bool CutCols>
constexpr Swept<CutRows, CutCols> shorter(const Swept<CutRows, CutCols>& operand) {
  return {operand.whole, operand.site, true};
}

// An operand of sweep_2d, whose rows and columns each go their own way, and stand still once they are used up.
template <bool CutRows, bool CutCols>
struct Crossed {
  View whole;
  Direction down, across;
  Site site{};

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

  template <std::size_t Count>
  constexpr auto blocks(Direction /*of the sweep*/, const std::array<Dim, Count>& sizes) const {
    return core::blocks_between<CutRows, CutCols>(whole, core::edges_of(whole.length(), down, sizes),
                                                  core::edges_of(whole.width(), across, sizes));
  }
};

// The ways in which sweep_2d() can cut an operand: in both dimensions, by rows, or by columns.
constexpr Crossed<true, true> grid(const View& A, Direction down, Direction across, Site site = {}) {
  return {A, down, across, site};
}
constexpr Crossed<true, false> rows(const View& A, Direction down, Site site = {}) { return {A, down, forward, site}; }
constexpr Crossed<false, true> columns(const View& A, Direction across, Site site = {}) {
  return {A, forward, across, site};
}

namespace core {

template <class T>
concept Sweepable = requires(const T& operand) { operand.expose(forward, 0, 0); };

// What check_sweep must know of an operand.
struct SweptExtent {
  View whole;
  Dim extent;
  bool is_shorter;
};

// Returns how far the loop goes.
FLAG_API Dim check_sweep(std::span<const SweptExtent> operands, const Site& site);
FLAG_API void check_step(const View& first, std::span<const Dim> sizes, int passed, const Site& site);
[[noreturn]] FLAG_API void reject_partition(const View& A, Dim size, const Site& site);
FLAG_API bool is_observed();
FLAG_API void note_repartition(const Exposure& step, const Site& site);
FLAG_API void note_continue(const Exposure& step, const Site& site);

// A step in its one form.
constexpr Exposed<1> as_exposed(Dim block) { return {{block}}; }
template <std::size_t Count>
constexpr Exposed<Count> as_exposed(const Exposed<Count>& step) {
  return step;
}

// A view, in a form that depends on the operand, as nvcc needs it in order to expand a pack.
template <class Operand>
using ViewFor = const decltype(Operand::whole)&;

// The step itself, or what it returns if it is a function.
template <class Step, class... Operands>
// NOLINTNEXTLINE(readability-redundant-typename): a user's clang 15 or older needs it
using Chosen = typename std::conditional_t<std::invocable<Step&, ViewFor<Operands>...>,
                                           std::invoke_result<Step&, ViewFor<Operands>...>, std::decay<Step>>::type;

}  // namespace core

// The range that sweep() returns, which is also its own iterator. It yields the blocks of one operand, or a tuple of
// those of several.
template <class Step, class... Operands>
class Sweep {
  static constexpr bool chooses = std::invocable<Step&, core::ViewFor<Operands>...>;

 public:
  Sweep(Direction direction, const Step& step, const Site& site, const Operands&... operands)
      : operands_(operands...), direction_(direction), step_(step), site_(site.in("sweep")) {
    const auto described = [longest = std::max({operands.extent()...})](const auto& operand) {
      if constexpr (requires { operand.down; }) {
        return core::SweptExtent{operand.whole, longest, false};
      } else {
        return core::SweptExtent{operand.whole, operand.extent(), operand.is_shorter};
      }
    };
    extent_ = core::check_sweep(std::array{described(operands)...}, site_);
    if constexpr (!chooses) take(step_);
  }

  Sweep begin() const {
    Sweep first = *this;
    first.choose();
    return first;
  }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return remaining() == 0; }

  auto operator*() const {
    if (observed_) report(core::note_repartition);
    std::array<Dim, std::tuple_size_v<decltype(exposed_.sizes)> + 1> sizes{done_};
    std::ranges::copy(exposed_.sizes, sizes.begin() + 1);
    sizes[1] = std::min(sizes[1], remaining());
    return std::apply(
        [&](const auto&... operand) {
          if constexpr (sizeof...(operand) == 1) {
            return (operand.blocks(direction_, sizes), ...);
          } else {
            return std::tuple{operand.blocks(direction_, sizes)...};
          }
        },
        operands_);
  }

  Sweep& operator++() {
    if (observed_) report(core::note_continue);
    done_ += distance();
    choose();
    return *this;
  }

 private:
  Dim remaining() const { return extent_ - done_; }

  // How far this iteration moves.
  Dim distance() const {
    Dim sum = 0;
    for (int k = 0; k < exposed_.passed; ++k) sum += std::min(exposed_.sizes[k], remaining() - sum);
    return sum;
  }

  void take(const auto& step) {
    exposed_ = core::as_exposed(step);
    core::check_step(std::get<0>(operands_).whole, exposed_.sizes, exposed_.passed, site_);
  }

  void choose() {
    if constexpr (chooses) {
      const auto rest = [&](const auto& operand) {
        const auto parts = operand.blocks(direction_, std::array{done_});
        return direction_ == forward ? parts.back() : parts.front();
      };
      if (remaining() > 0) take(std::apply([&](const auto&... each) { return step_(rest(each)...); }, operands_));
    }
  }

  void report(void (*note)(const Exposure&, const Site&)) const {
    std::apply([&](const auto&... each) { (note(each.expose(direction_, done_, distance()), site_), ...); }, operands_);
  }

  std::tuple<Operands...> operands_;
  Direction direction_;
  Step step_;
  decltype(core::as_exposed(std::declval<core::Chosen<Step, Operands...>>())) exposed_{};
  Dim extent_ = 0;
  Dim done_ = 0;
  Site site_;
  bool observed_ = core::is_observed();
};

namespace core {

// Calls `make` with the operands that the arguments start with, as a tuple, and then with the other arguments.
template <class Make, class... Arguments>
auto with_operands_first(const Make& make, const Arguments&... arguments) {
  constexpr std::size_t count = (Sweepable<Arguments> + ...);
  const auto all = std::tie(arguments...);
  return [&]<std::size_t... I, std::size_t... J>(std::index_sequence<I...>, std::index_sequence<J...>) {
    return make(std::tie(std::get<I>(all)...), std::get<count + J>(all)...);
  }(std::make_index_sequence<count>{}, std::make_index_sequence<sizeof...(Arguments) - count>{});
}

}  // namespace core

// sweep(operands..., direction, step) is a range over the iterations of a loop, each of which yields the blocks of its
// operands. The step is one of:
//   a block size
//   exposing(sizes...)
//   a function that returns one of those. It is called before each iteration, with the part of each operand that is
//   still to be swept, such as ABR, and it may work on those parts.
// A Site may follow. Throws unless the sizes are positive and the operands have the same extent, or are marked as
// shorter.
template <core::Sweepable First, class... Rest>
auto sweep(const First& first, const Rest&... rest) {
  const auto make = [&]<class Step>(const auto& operands, Direction direction, const Step& step, const auto&... site) {
    const Site caller = std::array<Site, sizeof...(site) + 1>{first.site, site...}.back();
    return std::apply(
        [&]<class... Operands>(const Operands&... each) {
          return Sweep<std::decay_t<Step>, Operands...>(direction, step, caller, each...);
        },
        operands);
  };
  return core::with_operands_first(make, first, rest...);
}

// sweep_2d(operands..., block) is for a loop that moves through two dimensions at once. It ends when the longer one is
// used up.
template <core::Sweepable First, class... Rest>
auto sweep_2d(const First& first, const Rest&... rest) {
  const auto make = [](const auto& operands, Dim block, const auto&... site) {
    return std::apply([&](const auto&... each) { return sweep(each..., forward, block, site...); }, operands);
  };
  return core::with_operands_first(make, first, rest...);
}

// ---- Cutting once, and joining ----

// ATL, ATR, ABL, ABR of diagonal(A); AT, AB of rows(A); or AL, AR of columns(A). The part at which a sweep in that
// direction starts has the size, or as much as there is. Throws if the size is negative.
template <bool CutRows, bool CutCols>
constexpr auto partition(const Swept<CutRows, CutCols>& A, Dim size, Direction direction = forward) {
  if (size < 0) core::reject_partition(A.whole, size, A.site);
  return A.blocks(direction, std::array{std::min(size, A.extent())});
}

// The first element of a row or a column, and the others. Throws if x is no vector, or has no element.
FLAG_API std::array<View, 2> split_first(const View& x, Site site = {});

// One view of blocks that lie directly below one another, such as the panel [A11; A21]. Throws if they do not.
FLAG_API View stacked(const View& top, const View& bottom, Site site = {});
inline View stacked(const View& top, const View& middle, const View& bottom, Site site = {}) {
  return stacked(stacked(top, middle, site), bottom, site);
}

// The same for blocks that lie next to one another, such as [A10, A11].
FLAG_API View side_by_side(const View& first, const View& second, Site site = {});
inline View side_by_side(const View& first, const View& second, const View& third, Site site = {}) {
  return side_by_side(side_by_side(first, second, site), third, site);
}

// The same for four quadrants, such as ABR = [A11, A12; A21, A22]. It names the triangle that TL and BR both name.
FLAG_API View merged(const View& TL, const View& TR, const View& BL, const View& BR, Site site = {});

}  // namespace flag
