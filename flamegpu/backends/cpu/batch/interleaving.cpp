// Finding what a batch's steps use, and moving it to an arena.
#include <flamegpu/backends/cpu/batch/interleaving.hpp>

#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/backends/common/steps/team.hpp>

#include <array>
#include <utility>

namespace flag::cpu {
namespace {

struct Extent {
  Dim rows = 1, cols = 1;
  steps::Part part{};
};

// Of the operands a, b, c and d.
std::array<Extent, 4> extents_of(const FLAG_Step& step) {
  const Dim m = step.m, n = step.n, k = step.k;
  const steps::Part part = steps::part_of(step.uplo, step.skip_diagonal);
  const Extent one, whole{m, n}, some{m, n, part}, column{m, 1}, triangle{m, m, {.above = false}};
  switch (step.function) {
    case FLAG_STEP_MAP:
    case FLAG_STEP_CONVERT:
    case FLAG_STEP_SELECT: return {some, some, some, some};
    case FLAG_STEP_SWAP:
    case FLAG_STEP_ROTATE: return {whole, whole, whole, whole};
    case FLAG_STEP_PRODUCT: return {{{m, k}, {k, n}, some, one}};
    case FLAG_STEP_RANK_2K: return {{{m, k}, {m, k}, {m, m, part}, one}};
    case FLAG_STEP_SYMMETRIC_PRODUCT:
    case FLAG_STEP_SOLVE:
    case FLAG_STEP_MULTIPLY: return {triangle, whole, whole, one};
    case FLAG_STEP_CHOL:
    case FLAG_STEP_SWAP_SYMMETRIC: return {one, one, triangle, {k, 1}};
    case FLAG_STEP_LU: return {one, one, whole, {n, 1}};
    case FLAG_STEP_SWAP_ROWS: return {one, one, whole, {k, 1}};
    case FLAG_STEP_COLUMN_NORMS: return {whole, one, {n, 1}, one};
    case FLAG_STEP_NORM:
    case FLAG_STEP_MAX_ABS: return {whole, one, one, one};
    case FLAG_STEP_HOUSEHOLDER: return {one, one, column, one};
    case FLAG_STEP_REFLECT: return {column, one, whole, {1, n}};
    case FLAG_STEP_SEARCH:
    case FLAG_STEP_FIND_ZERO: return {column, one, one, one};
    case FLAG_STEP_GIVENS:
    case FLAG_STEP_REQUIRE:
    case FLAG_STEP_TEST: break;
  }
  return {};
}

std::array<FLAG_Datatype, 4> types_of(const FLAG_Step& step) {
  const FLAG_Step_function function = step.function;
  const bool has_real_d = function == FLAG_STEP_SELECT || function == FLAG_STEP_HOUSEHOLDER ||
                          function == FLAG_STEP_REFLECT || function == FLAG_STEP_GIVENS || function == FLAG_STEP_ROTATE;
  return {function == FLAG_STEP_CONVERT ? step.option : step.type, step.type,
          function == FLAG_STEP_TEST ? FLAG_Datatype{FLAG_INT} : step.type,
          has_real_d ? step.type : FLAG_Datatype{FLAG_INT}};
}

class Planner {
 public:
  Planner(const FLAG_Steps_args& args, FLAG_Datatype type, Dim lanes, std::byte* arena, Dim arena_bytes)
      : type_(type),
        lanes_(lanes),
        cell_bytes_(lanes * steps::element_bytes(type)),
        room_(arena_bytes / cell_bytes_ - lanes) {
    plan_.arena = arena;
    // A piece reads as many cells as it has room for, so the arena has margins.
    plan_.cells = lanes;
    for (const FLAG_Region& region : std::span(args.regions, args.region_count)) {
      // The rows of a matrix would otherwise compete for a few sets of the cache.
      const Dim ld = region.rows % 8 == 0 ? region.rows + 1 : region.rows;
      const Dim cell = reserve(ld * region.cols, region.type);
      if (!suits_) return;
      homes_.push_back({region, cell, ld, std::vector<Range>(region.cols, {region.rows, 0})});
    }
  }

  void add(FLAG_Step step) {
    const std::array extents = extents_of(step);
    const std::array types = types_of(step);
    for (int i = 0; FLAG_Strided* operand : {&step.a, &step.b, &step.c, &step.d}) {
      move(*operand, extents[i], types[i]);
      ++i;
    }
    move(step.alpha.address, step.alpha.type);
    move(step.beta.address, step.beta.type);
    move(step.guard, FLAG_INT);
    plan_.steps.push_back(step);
  }

  std::optional<Interleaving> finish() {
    if (!suits_) return std::nullopt;
    for (const auto& [region, cell, ld, used] : homes_) {
      if (region.workspace) continue;
      const Dim bytes = steps::element_bytes(region.type);
      Footprint& footprint = plan_.footprints.emplace_back(Footprint{
          static_cast<std::byte*>(region.data), region.stride * bytes, region.type == FLAG_INT, region.written != 0});
      for (Dim j = 0; j < region.cols; ++j) {
        for (Dim i = used[j].first; i < used[j].end; ++i)
          append(footprint, i + j * region.ld, bytes, cell + i + j * ld);
      }
      list_lines(footprint);
    }
    return std::move(plan_);
  }

 private:
  struct Range {
    Dim first, end;
  };
  // A region's place in the arena, and the rows that are used in each of its columns.
  struct Home {
    FLAG_Region region;
    Dim cell, ld;
    std::vector<Range> used;
  };

  Dim reserve(Dim cells, FLAG_Datatype type) {
    suits_ = suits_ && (type == type_ || type == FLAG_INT) && cells <= room_ - plan_.cells;
    return suits_ ? std::exchange(plan_.cells, plan_.cells + cells) : 0;
  }

  void append(Footprint& footprint, Dim element, Dim bytes, Dim cell) const {
    Piece* last = footprint.pieces.empty() ? nullptr : &footprint.pieces.back();
    const Dim offset = element * bytes;
    if (last && last->end < lanes_ && cell == last->cell + last->end && offset == last->offset + last->end * bytes) {
      ++last->end;
      return;
    }
    // A vector that crosses a cache line takes twice as long, even if the part beyond is masked.
    const bool aligns = !footprint.is_int && footprint.stride % cell_bytes_ == 0;
    const Dim lead =
        aligns ? static_cast<Dim>(reinterpret_cast<std::uintptr_t>(footprint.data + offset) % cell_bytes_) / bytes : 0;
    footprint.pieces.push_back({offset - lead * bytes, cell - lead, lead, lead + 1});
  }

  // In the order of their addresses, which the processor can follow.
  void list_lines(const Footprint& footprint) {
    const Dim bytes = footprint.is_int ? Dim{sizeof(int)} : cell_bytes_ / lanes_;
    for (Dim lane = 0; lane < lanes_; ++lane) {
      for (const auto [offset, cell, first, end] : footprint.pieces) {
        for (const Dim element : {first, end - 1}) {
          const std::byte* address = footprint.data + lane * footprint.stride + offset + element * bytes;
          address -= reinterpret_cast<std::uintptr_t>(address) % cache_line;
          if (plan_.lines.empty() || plan_.lines.back().address != address)
            plan_.lines.push_back({address, footprint.stride});
        }
      }
    }
  }

  template <class T>
  void move(const T*& address, FLAG_Datatype type) {
    FLAG_Strided element{const_cast<T*>(address), 0, 0, false};
    move(element, {}, type);
    address = static_cast<const T*>(element.data);
  }

  void move(FLAG_Strided& operand, const Extent& extent, FLAG_Datatype type) {
    if (!suits_ || !operand.data || extent.rows == 0 || extent.cols == 0) return;
    const auto home = std::ranges::find_if(homes_, [&](const Home& h) { return steps::holds(h.region, operand.data); });
    const auto [cell, down, across] =
        home == homes_.end() ? share(operand, extent, type) : place(*home, operand, extent);
    const Dim in_a_cell = cell_bytes_ / steps::element_bytes(type);
    operand = {plan_.arena + cell * cell_bytes_, down * in_a_cell, across * in_a_cell, operand.conjugated};
  }

  // These two give the operand's first cell and its strides in cells. This is for one that all the members read.
  std::array<Dim, 3> share(const FLAG_Strided& operand, const Extent& extent, FLAG_Datatype type) {
    const auto [rows, cols, part] = extent;
    const Dim cell = reserve(rows * cols, type), bytes = steps::element_bytes(type);
    Footprint& footprint =
        plan_.footprints.emplace_back(Footprint{static_cast<std::byte*>(operand.data), 0, type == FLAG_INT, false});
    for (Dim j = 0; suits_ && j < cols; ++j) {
      for (Dim i = part.top(j); i < part.bottom(j, rows); ++i) {
        append(footprint, i * operand.row_stride + j * operand.col_stride, bytes, cell + i + j * rows);
      }
    }
    return {cell, 1, rows};
  }

  static std::array<Dim, 3> place(Home& home, const FLAG_Strided& operand, const Extent& extent) {
    const FLAG_Region& region = home.region;
    const Dim start = (static_cast<std::byte*>(operand.data) - static_cast<std::byte*>(region.data)) /
                      steps::element_bytes(region.type);
    const Dim row = start % region.ld, col = start / region.ld;
    // The rows and the columns of the region that a stride goes on by.
    const auto direction = [&](Dim stride, Dim count) {
      const Dim next = count > 1 ? start + stride : start;
      return std::pair(next % region.ld - row, next / region.ld - col);
    };
    auto down = direction(operand.row_stride, extent.rows), across = direction(operand.col_stride, extent.cols);
    const std::array<Dim, 3> placed{home.cell + row + col * home.ld, down.first + down.second * home.ld,
                                    across.first + across.second * home.ld};
    const auto use = [&](Dim i, Dim j) {
      Range& used = home.used[col + i * down.second + j * across.second];
      const Dim at = row + i * down.first + j * across.first;
      used = {std::min(used.first, at), std::max(used.end, at + 1)};
    };
    const auto [rows, cols, part] = extent;
    for (Dim j = 0; j < cols; ++j) {
      const Dim top = part.top(j), bottom = part.bottom(j, rows);
      // Within one column of the region, the ends are enough.
      for (Dim i = top; i < bottom; i += down.second == 0 ? std::max<Dim>(bottom - 1 - top, 1) : 1) use(i, j);
    }
    return placed;
  }

  FLAG_Datatype type_;
  Dim lanes_, cell_bytes_, room_;
  bool suits_ = true;
  std::vector<Home> homes_;
  Interleaving plan_{};
};

}  // namespace

std::optional<Interleaving> interleave(const FLAG_Steps_args& args, FLAG_Datatype type, Dim lanes, std::byte* arena,
                                       Dim arena_bytes) {
  Planner planner(args, type, lanes, arena, arena_bytes);
  for (const FLAG_Step& step : std::span(args.steps, args.count)) planner.add(step);
  return planner.finish();
}

}  // namespace flag::cpu
