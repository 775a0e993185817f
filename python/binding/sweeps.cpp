// sweep() with operands and steps that are known only at run time. The cutting itself is that of api/sweep.hpp.
#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

constexpr std::size_t most_exposed = 3;

// Python's Exposed.
struct Step {
  std::vector<Dim> sizes;
  int passed = 1;
};

// Python's Swept: an operand, and which way it is cut.
struct Operand {
  std::variant<Swept<true, true>, Swept<true, false>, Swept<false, true>, Crossed<true, true>, Crossed<true, false>,
               Crossed<false, true>>
      cut;
  std::shared_ptr<Owner> owner = owner_of(whole());

  View whole() const {
    return std::visit([](const auto& own) { return own.whole; }, cut);
  }
  bool is_crossed() const { return cut.index() >= 3; }
  Dim extent() const {
    return std::visit([](const auto& own) { return own.extent(); }, cut);
  }

  // The sizes are those of all the blocks but the last, in the order of the sweep.
  template <std::size_t Count = 1>
  Views blocks(Direction direction, std::span<const Dim> sizes) const {
    if constexpr (Count <= most_exposed) {
      if (sizes.size() > Count) return blocks<Count + 1>(direction, sizes);
    }
    std::array<Dim, Count> fixed{};
    std::ranges::copy(sizes, fixed.begin());
    return std::visit([&](const auto& own) { return tuple_of(own.blocks(direction, fixed)); }, cut);
  }
};

[[noreturn]] void reject_sweep(const Site& site, const std::string& message) {
  throw Error(FLAG_ERROR_ARGUMENT, site, message);
}

class Iterations {
 public:
  Iterations(std::span<PyObject* const> operands, Direction direction, nb::handle step, bool crossed, const Site& site)
      : direction_(direction), site_(site) {
    Dim longest = 0;
    for (const nb::handle given : operands) {
      if (!nb::isinstance<Operand>(given) || nb::cast<const Operand&>(given).is_crossed() != crossed) {
        reject_sweep(site, crossed ? "each operand must be grid(A, down, across), rows(A, down) or columns(A, across)"
                                   : "each operand must be diagonal(A), rows(A) or columns(A)");
      }
      longest = std::max(longest, operands_.emplace_back(nb::cast<Operand>(given)).extent());
    }
    std::vector<core::SweptExtent> extents;
    for (const Operand& operand : operands_) {
      const auto is_shorter = [](const auto& own) {
        if constexpr (requires { own.is_shorter; }) return own.is_shorter;
        return false;
      };
      extents.push_back({operand.whole(), crossed ? longest : operand.extent(), std::visit(is_shorter, operand.cut)});
    }
    extent_ = core::check_sweep(extents, site);
    PyCallable_Check(step.ptr()) ? void(choose_ = nb::borrow(step)) : take(step);
  }

  // Asking for the next iteration ends the last one, so that a break continues nothing, as in C++.
  nb::object next() {
    if (std::exchange(is_open_, false)) {
      report(core::note_continue);
      done_ += distance();
    }
    if (done_ >= extent_) throw nb::stop_iteration();
    if (choose_.is_valid()) choose();
    report(core::note_repartition);
    is_open_ = true;
    std::array<Dim, most_exposed + 1> sizes{done_};
    std::ranges::copy(step_.sizes, sizes.begin() + 1);
    sizes[1] = std::min(sizes[1], extent_ - done_);
    const auto blocks_of = [&](const Operand& each) {
      return each.blocks(direction_, std::span(sizes).first(step_.sizes.size() + 1));
    };
    if (operands_.size() == 1) return blocks_of(operands_[0]);
    nb::list all;
    for (const Operand& operand : operands_) all.append(blocks_of(operand));
    return nb::tuple(all);
  }

 private:
  void take(nb::handle given) {
    Step step{{0}};
    if (!nb::try_cast(given, step, false) && !(PyIndex_Check(given.ptr()) && nb::try_cast(given, step.sizes[0]))) {
      throw Error(FLAG_ERROR_TYPE, site_,
                  fmt::format("the step must be an integer or exposing(...), and not {}", nb::repr(given).c_str()));
    }
    core::check_step(operands_[0].whole(), step.sizes, step.passed, site_);
    step_ = std::move(step);
  }

  void choose() {
    nb::list rests;
    for (const Operand& operand : operands_) {
      const Views parts = operand.blocks(direction_, std::array{done_});
      rests.append(parts[direction_ == forward ? parts.size() - 1 : 0]);
    }
    take(choose_(*rests));
  }

  Dim distance() const {
    Dim sum = 0;
    for (const Dim size : std::span(step_.sizes).first(step_.passed)) sum += std::min(size, extent_ - done_ - sum);
    return sum;
  }

  void report(void (*note)(const Exposure&, const Site&)) const {
    if (!core::is_observed()) return;
    const Dim size = distance();
    for (const Operand& operand : operands_)
      std::visit([&](const auto& own) { note(own.expose(direction_, done_, size), site_); }, operand.cut);
  }

  std::vector<Operand> operands_;
  Direction direction_;
  Site site_;
  Step step_;
  nb::object choose_;
  Dim extent_ = 0, done_ = 0;
  bool is_open_ = false;
};

std::span<PyObject* const> items_of(const nb::args& arguments) {
  return {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()};
}

Iterations sweep_of(const nb::args& arguments) {
  const Site site = user_site().in("sweep");
  const auto items = items_of(arguments);
  Direction direction{};
  if (items.size() < 3 || !nb::try_cast(nb::handle(items[items.size() - 2]), direction, false))
    reject_sweep(site, "give the operands, a direction and a step, as in sweep(diagonal(A), forward, 128)");
  return {items.first(items.size() - 2), direction, items.back(), false, site};
}

Iterations sweep_2d_of(const nb::args& arguments) {
  const Site site = user_site().in("sweep_2d");
  const auto items = items_of(arguments);
  if (items.size() < 2) reject_sweep(site, "give the operands and a block size");
  return {items.first(items.size() - 1), forward, items.back(), true, site};
}

// What `cut` makes of a view or an array.
template <class Cut>
auto cutting(Like<View> A, const Cut& cut) {
  Entry entry;
  return cut(take(entry, A), entry.site);
}

void bind_operands(nb::module_& m) {
  const nb::class_<Operand> swept(m, "Swept", "An operand of a sweep, and which way it is cut.");
  m.def(
      "diagonal", [](Like<View> A) { return cutting(A, [](const View& own, Site) { return Operand{diagonal(own)}; }); },
      "A"_a, "Cuts A along its diagonal, into A00, A01, A02, A10 ... A22.");
  m.def(
      "rows",
      [](Like<View> A, std::optional<Direction> down) {
        return cutting(A, [&](const View& own, Site) { return down ? Operand{rows(own, *down)} : Operand{rows(own)}; });
      },
      "A"_a, or_none("down"), "Cuts A by rows, into A0, A1, A2. With a direction it is for sweep_2d.");
  m.def(
      "columns",
      [](Like<View> A, std::optional<Direction> across) {
        return cutting(
            A, [&](const View& own, Site) { return across ? Operand{columns(own, *across)} : Operand{columns(own)}; });
      },
      "A"_a, or_none("across"), "Cuts A by columns, into A0, A1, A2. With a direction it is for sweep_2d.");
  m.def(
      "grid",
      [](Like<View> A, Direction down, Direction across) {
        return cutting(A, [&](const View& own, Site) { return Operand{grid(own, down, across)}; });
      },
      "A"_a, "down"_a, "across"_a, "For sweep_2d: cuts A's rows and its columns, each in its own direction.");
  m.def(
      "shorter",
      [](Operand operand) {
        if (operand.is_crossed()) reject_sweep(user_site().in("shorter"), "it is not for the operands of sweep_2d");
        const auto mark = [](auto& own) {
          if constexpr (requires { own.is_shorter; }) own.is_shorter = true;
        };
        std::visit(mark, operand.cut);
        return operand;
      },
      "operand"_a, "Marks an operand that may have less to sweep than the others. The loop ends with the shortest.");

  nb::class_<Step>(m, "Exposed", "The blocks that one iteration exposes.")
      .def(
          "advancing", [](const Step& self, int blocks) { return Step{self.sizes, blocks}; }, "blocks"_a,
          "The same blocks, for a loop that moves past the first so many.");
  m.def(
      "exposing",
      [](const nb::args& sizes) {
        Step step;
        if (sizes.empty() || sizes.size() > most_exposed || !nb::try_cast(sizes, step.sizes))
          reject_sweep(user_site().in("exposing"), "give from one to three sizes, as integers");
        return step;
      },
      nb::sig("def exposing(*sizes: int) -> Exposed"),
      "In place of a block size: two sizes give a 4 x 4 partitioning, and three a 5 x 5.");
}

void bind_joins(nb::module_& m) {
  m.def(
      "partition",
      [](const Operand& A, Dim size, Direction direction) {
        if (A.is_crossed()) reject_sweep(user_site().in("partition"), "give diagonal(A), rows(A) or columns(A)");
        if (size < 0) core::reject_partition(A.whole(), size, user_site());
        return A.blocks(direction, std::array{std::min(size, A.extent())});
      },
      "A"_a, "size"_a, "direction"_a = forward,
      "ATL, ATR, ABL, ABR of diagonal(A), AT, AB of rows(A), or AL, AR of columns(A).");
  m.def(
      "split_first",
      [](Like<View> x) {
        return cutting(x, [](const View& own, Site site) { return tuple_of(split_first(own, site)); });
      },
      "x"_a, "The first element of a row or a column, and the others.");
  using OfTwo = View(const View&, const View&, Site);
  using OfThree = View(const View&, const View&, const View&, Site);
  m.def("stacked", bound(static_cast<OfTwo*>(stacked)), "top"_a, "bottom"_a,
        "One view of two or three blocks that lie directly below one another.");
  m.def("stacked", bound(static_cast<OfThree*>(stacked)), "top"_a, "middle"_a, "bottom"_a);
  m.def("side_by_side", bound(static_cast<OfTwo*>(side_by_side)), "first"_a, "second"_a,
        "One view of two or three blocks that lie next to one another.");
  m.def("side_by_side", bound(static_cast<OfThree*>(side_by_side)), "first"_a, "second"_a, "third"_a);
  m.def("merged", bound(merged), "TL"_a, "TR"_a, "BL"_a, "BR"_a, "One view of four quadrants.");
}

}  // namespace

void bind_sweeps(nb::module_& m) {
  nb::enum_<Direction>(m, "Direction", "A forward sweep starts at the top or the left.")
      .value("forward", forward)
      .value("backward", backward)
      .export_values();
  bind_operands(m);
  bind_joins(m);
  nb::class_<Iterations>(m, "Sweep", "The iterations of one loop.")
      .def(
          "__iter__", [](nb::object self) { return self; }, nb::sig("def __iter__(self) -> Sweep"))
      .def("__next__", &Iterations::next, nb::sig("def __next__(self) -> tuple[typing.Any, ...]"));
  m.def("sweep", sweep_of, nb::sig("def sweep(*operands_direction_and_step: object) -> Sweep"),
        "sweep(operands..., direction, step) gives the blocks of each iteration of a loop.\n\n"
        "An operand is diagonal(A), rows(A) or columns(A). With several, an iteration has a tuple of blocks for each. "
        "The step is a block size, exposing(...), or a function that gets the part of each operand that is still to "
        "be swept and returns one of those.");
  m.def("sweep_2d", sweep_2d_of, nb::sig("def sweep_2d(*operands_and_block: object) -> Sweep"),
        "sweep_2d(operands..., block) is for a loop that moves through two dimensions at once.");
}

}  // namespace flag::python
