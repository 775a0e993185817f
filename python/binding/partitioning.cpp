// FLAME/C's Part, Repart, Cont_with and Merge. _partitioning.py gives each its name and its arguments.
#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

// Python's Where.
enum class Where : int {
  TL = FLAG_TL,
  TR = FLAG_TR,
  BL = FLAG_BL,
  BR = FLAG_BR,
  TOP = FLAG_TOP,
  BOTTOM = FLAG_BOTTOM,
  LEFT = FLAG_LEFT,
  RIGHT = FLAG_RIGHT
};

// A loop that forgets Cont_with, or drops its result, passes the same objects for ever.
void require_progress(const std::vector<Like<View>>& parts, const Site& site) {
  constexpr int most_repeats = 100;
  int repeats = most_repeats + 1;
  for (const Like<View>& part : parts) {
    Handle* handle = nullptr;
    repeats = std::min(repeats, nb::try_cast(part.object, handle, false) && handle ? ++handle->repartitions : 0);
  }
  if (repeats <= most_repeats) return;
  throw Error(
      FLAG_ERROR_PARTITION, site,
      fmt::format("the loop makes no progress: it has repartitioned the same parts {} times. End each iteration "
                  "by assigning the result of cont_with to them",
                  most_repeats));
}

// The routines' names are constants of Python code, and so outlive any recording that points at them.
template <bool CutRows, bool CutCols>
void bind_cut(nb::module_& m, const char* name) {
  using Parts = core::Parts<CutRows, CutCols>;
  using Given = const std::vector<Like<View>>&;
  nb::class_<Parts>(m, name)
      .def_static("part",
                  [](const char* routine, Like<View> A, Dim mb, Dim nb, Where where) {
                    Entry entry;
                    return tuple_of(Parts::part(take(entry, A), mb, nb, int(where), entry.site.in(routine)));
                  })
      .def_static(
          "repart",
          [](const char* routine, Given parts, const std::vector<Dim>& mb, const std::vector<Dim>& nb, int passed,
             Where where) {
            Entry entry;
            require_progress(parts, entry.site.in(routine));
            return tuple_of(Parts::repart(take(entry, parts), mb, nb, passed, int(where), entry.site.in(routine)));
          })
      .def_static("cont_with",
                  [](const char* routine, Given blocks, Where where) {
                    Entry entry;
                    return tuple_of(Parts::cont_with(take(entry, blocks), int(where), entry.site.in(routine)));
                  })
      .def_static("merge", [](const char* routine, Given parts) {
        Entry entry;
        return Handle{Parts::merge(take(entry, parts), entry.site.in(routine))};
      });
}

}  // namespace

void bind_partitioning(nb::module_& m) {
  nb::enum_<Where>(m, "Where", "A quadrant or a side, for FLAME/C's partitioning calls.")
      .value("TL", Where::TL)
      .value("TR", Where::TR)
      .value("BL", Where::BL)
      .value("BR", Where::BR)
      .value("TOP", Where::TOP)
      .value("BOTTOM", Where::BOTTOM)
      .value("LEFT", Where::LEFT)
      .value("RIGHT", Where::RIGHT)
      .export_values();
  bind_cut<true, true>(m, "_Both");
  bind_cut<true, false>(m, "_ByRows");
  bind_cut<false, true>(m, "_ByColumns");
}

}  // namespace flag::python
