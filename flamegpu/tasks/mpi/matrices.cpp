// Making, filling and measuring distributed matrices, with no rank ever holding more than its own tiles.
#include <flamegpu/backends/common/fill.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/tasks/mpi/block_cyclic.hpp>

#include <cmath>
#include <numeric>

namespace flag::distributed {
namespace {

constexpr Dim default_tile = 384;

Signature signature_for(std::string_view purpose, const View& A, const Site& site) {
  A.require_alive("A", site);
  const BlockCyclic* tiles = block_cyclic_of(A);
  if (!tiles) core::fail(FLAG_ERROR_OBJECT, site, "A ({}) is not a distributed matrix", core::shape_of(A));
  const FLAG_Obj& a = A.object();
  Signature signature(purpose, a.flags & ~View::owner, a.row, a.col, a.m, a.n);
  tiles->describe(signature);
  core::drain_tasks();
  return signature;
}

void move_with_rank_0(bool uploading, const View& A, std::byte* host, Dim ld, const Site& site) {
  collective_check(signature_for(uploading ? "scatter" : "gather", A, site), site, [&] {
    if (A.is(View::transposed | View::conjugated | View::reversed)) {
      core::fail(FLAG_ERROR_ARGUMENT, site, "A ({}) is a transposed, conjugated or reversed view; use a copy of it",
                 core::shape_of(A));
    }
    if (rank() == 0 && !A.empty()) core::require_host_array(A, host, ld, site);
  });
  block_cyclic_of(A)->move(uploading, core::rectangle_of(A), host, ld, 0);
}

void visit_own_tiles(const View& A, const std::function<void(const View&, Dim, Dim)>& visit, const Site& site) {
  const FLAG_Obj& a = A.object();
  const auto show = [&](core::Rectangle part, int, const core::Place& own) {
    if (!own.corner) return;
    const Matrix memory = Matrix::attach(A.type(), part.m, part.n, own.corner, 1, own.ld, core::cpu_device(), site);
    const bool is_transposed = A.is(View::transposed);
    if (is_transposed) part = {part.col, part.row, part.n, part.m};
    const View tile =
        (is_transposed ? transpose(memory) : View(memory)).with(a.flags & (View::conjugated | View::reversed));
    visit(tile, A.is(View::rows_reversed) ? a.row + a.m - part.row - part.m : part.row - a.row,
          A.is(View::cols_reversed) ? a.col + a.n - part.col - part.n : part.col - a.col);
  };
  block_cyclic_of(A)->for_each_part(core::rectangle_of(A), show);
}

// Adds the moduli of each column of the tile to that column's total, or takes their maximum.
void fold_columns(const View& tile, std::span<double> totals, bool adds) {
  const Dim down = tile.row_stride();
  const Dim across = tile.col_stride();
  elementwise::with_floating_or_int(FLAG_Datatype(tile.type()), [&]<class T>(T) {
    const T* data = static_cast<const T*>(tile.data());
    for (Dim j = 0; j < tile.width(); ++j) {
      double total = totals[j];
      for (Dim i = 0; i < tile.length(); ++i) {
        const double size = elementwise::modulus(data[i * down + j * across]);
        total = adds ? total + size : elementwise::max_or_nan(total, size);
      }
      totals[j] = total;
    }
  });
}

}  // namespace

Layout completed(Layout layout, Site site) {
  const int count = ranks(site);
  tasks::require_in_range("tile size", layout.tile, 0, site);
  if (layout.grid_rows < 0 || (layout.grid_rows > 0 && count % layout.grid_rows != 0)) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "a grid with {} rows does not suit {} rank{}", layout.grid_rows, count,
               count == 1 ? "" : "s");
  }
  if (layout.tile == 0) layout.tile = default_tile;
  if (layout.grid_rows > 0) return layout;
  layout.grid_rows = static_cast<int>(std::sqrt(count));
  while (count % layout.grid_rows != 0) --layout.grid_rows;
  return layout;
}

Matrix create(Type type, Dim m, Dim n, const Layout& layout, Site site) {
  return create(type, m, n, layout, default_device(site), site);
}

Matrix create(Type type, Dim m, Dim n, const Layout& layout, Device device, Site site) {
  site = site.in("create");
  Matrix A;
  collective_check(Signature("create", type, m, n, layout.tile, layout.grid_rows), site, [&] {
    core::free_storage(core::create_without_buffer(type, m, n, device, site), site);
    auto tiles = std::make_unique<BlockCyclic>(type, m, n, completed(layout, site), site);
    static_cast<View&>(A) = core::create_tiled(type, m, n, device, std::move(tiles), site);
  });
  // The memory is touched only now, because the other ranks on this machine were still checking how much is free.
  block_cyclic_of(A)->clear();
  return A;
}

Matrix BlockCyclic::create_like(const View& A, const Site& site) const {
  return create(A.type(), A.length(), A.width(), layout_, A.device(), site);
}

bool is_distributed(const View& A) { return core::find_storage(A) && block_cyclic_of(A); }

void scatter(const void* host, Dim ld, const View& A, Site site) {
  move_with_rank_0(true, A, static_cast<std::byte*>(const_cast<void*>(host)), ld, site.in("scatter"));
}

void gather(const View& A, void* host, Dim ld, Site site) {
  move_with_rank_0(false, A, static_cast<std::byte*>(host), ld, site.in("gather"));
}

void for_each_own_tile(const View& A, const std::function<void(const View&, Dim, Dim)>& visit, Site site) {
  site = site.in("for_each_own_tile");
  collective_check(signature_for("visit", A, site), site, [&] {
    const core::ContextGuard untiled(core::untiled_context());
    visit_own_tiles(A, visit, site);
  });
}

void BlockCyclic::fill_randomly(const View& A, const FLAG_Random& random, const Site& site) const {
  const auto draw = [&](const View& tile, Dim row, Dim col) {
    const FLAG_Strided elements = core::strided(tile);
    const auto type = FLAG_Datatype(tile.type());
    for (Dim j = 0; j < tile.width(); ++j) {
      for (Dim i = 0; i < tile.length(); ++i) {
        elementwise::write_any(type, elements, i, j, elementwise::random_element(random, row + i, col + j));
      }
    }
  };
  for_each_own_tile(A, draw, site);
}

double BlockCyclic::measure(FLAG_Reduce_function function, const View& A, const Site& site) const {
  const bool adds = function == FLAG_REDUCE_NORM1;
  std::vector<double> totals;
  collective_check(signature_for(adds ? "column sums" : "column maxima", A, site), site, [&] {
    totals.resize(A.width());
    visit_own_tiles(
        A, [&](const View& tile, Dim, Dim j) { fold_columns(tile, std::span(totals).subspan(j), adds); }, site);
  });
  const auto largest = [&] {
    return std::accumulate(totals.begin(), totals.end(), 0.0, elementwise::max_or_nan<double>);
  };
  if (!adds) {
    const double own = largest();
    totals.assign(ranks(), 0);
    totals[rank()] = own;
  }
  runtime(site).add_up(totals);
  return largest();
}

}  // namespace flag::distributed
