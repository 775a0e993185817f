// GEMV, SYMV and HEMV on a spread matrix. As tasks, the block columns would all update y, and so the GPUs would take
// turns. Here each GPU has a y of its own, and the first adds them up.
#include <flamegpu/tasks/executor.hpp>
#include <flamegpu/tasks/gpu/steps.hpp>

#include "../common/matrix_vector.hpp"

#include <deque>

namespace flag::algorithms {
namespace {

using namespace tasks;

// The local parts of the devices that hold any of the rectangle, in the order of their first columns.
std::vector<LocalPart> parts_of(const Spread& layout, const core::Rectangle& area) {
  const Dim block = layout.block, count = std::ssize(layout.parts), period = count * block, end = area.col + area.n;
  std::vector<LocalPart> parts;
  for (Dim j = area.col / block; j * block < end && std::ssize(parts) < count; ++j) {
    const auto held_before = [&](Dim col) { return local_size(col, block, j % count, count); };
    const Dim first = held_before(area.col);
    parts.push_back({layout.parts[j % count].block(area.row, first, area.m, held_before(end) - first),
                     j * block - area.col, block, period});
  }
  return parts;
}

// Column i of `products` becomes part i's product with x. Both lie on the first device.
bool multiply_parts(const Call& call, const std::vector<LocalPart>& parts, const View& x, const View& products,
                    const Site& site) {
  struct Worker {
    Device device;
    View x, y;
    Matrix own_x{}, own_y{};
    Index latest = 0;
  };
  const Device home = x.device();
  const Type type = x.type();
  const Dim m = products.length(), n = x.length();
  Steps steps(site);
  const Index start = steps.start_of(home);

  // All copies of x are queued before the first device's own product, which would otherwise delay them.
  std::deque<Worker> workers;
  for (const LocalPart& part : parts) {
    Worker& worker = workers.emplace_back(part.held.device(), x, products.block(0, std::ssize(workers), m, 1));
    worker.latest = start;
    if (worker.device == home) continue;
    worker.x = worker.own_x = Matrix(type, n, 1, worker.device, site);
    worker.y = worker.own_y = Matrix(type, m, 1, worker.device, site);
    worker.latest = steps.add_copy(StreamClass::own, {home, &x, 0, 0}, {worker.device, &worker.x, 0, 0}, n, 1,
                                   size_of(type), {start});
  }
  bool accepted = true;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Worker& worker = workers[i];
    worker.latest = steps.add(stream_of(worker.device, StreamClass::own, site), {worker.latest}, [&, i] {
      const Call own{call.operation, {call.operands[0], workers[i].x, workers[i].y}, 1, 0, left, call.plan, call.site};
      accepted = accepted && multiply_local_part(own, parts[i]);
    });
  }
  for (Dim i = 0; i < std::ssize(workers); ++i) {
    const Worker& worker = workers[i];
    if (worker.device == home) continue;
    steps.add_copy(StreamClass::own, {worker.device, &worker.y, 0, 0}, {home, &products, 0, i}, m, 1, size_of(type),
                   {worker.latest});
  }
  steps.run();
  return accepted;
}

}  // namespace

bool multiply_spread(const Call& call) {
  const auto& [A, x, y] = std::tie(call.operands[0], call.operands[1], call.operands[2]);
  if (!layout_of(A)) return false;
  const Spread& layout = *layout_of(A);
  const TileRange tiles = tiles_of(A, layout.block);
  if (!takes_local_parts(A) || tiles.end_col - tiles.first_col == 1) return false;

  const Site site = core::behalf_of(call);
  const Device home = A.device();
  core::queue_of(home, site).require_uncaptured(site);
  const core::ContextGuard untiled(core::untiled_context());
  const std::vector<LocalPart> parts = parts_of(layout, core::rectangle_of(A));
  const Matrix plain_x(A.type(), x.length(), 1, home, site);
  const Matrix products(A.type(), y.length(), std::ssize(parts), home, site);
  copy(x, plain_x, site);
  if (!multiply_parts(call, parts, plain_x, products, site)) return false;

  const Matrix ones = constant(1, A.type(), products.width(), 1, home, site);
  gemv(call.alpha, products, ones, call.beta, y, "leaf", site);
  return true;
}

}  // namespace flag::algorithms
