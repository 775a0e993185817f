// Matrices that are distributed over GPUs or machines, and captured calls.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/api/spread.hpp>
#include <flamegpu/distributed/distributed.hpp>
#include <flamegpu/tasks/gpu/capture.hpp>

using namespace flag;
using namespace flag::c;

struct FLAG_Capture {
  std::shared_ptr<tasks::Capture> calls;
};

FLAG_DEFINE(void, FLAG_Obj_create_spread) {
  if (count < 1) core::fail(FLAG_ERROR_ARGUMENT, site, "the count of devices is {}", count);
  required(devices, "devices", site);
  obj = spread_matrix(Type(datatype), m, n, block, {devices, devices + count}, site).release();
}

FLAG_DEFINE(void, FLAG_Obj_spread_part) {
  const std::optional<Spread> spread = spread_of(obj, site);
  if (!spread) core::fail(FLAG_ERROR_OBJECT, site, "the object ({}) is not spread", core::shape_of(obj));
  if (index < 0 || index >= std::ssize(spread->parts)) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "there is no part {}; the object has {}", index, spread->parts.size());
  }
  part = spread->parts[index];
}

FLAG_DEFINE(void, FLAG_Capture_begin) {
  core::resources().capture = std::make_shared<tasks::Capture>(default_device(site), site);
}

FLAG_DEFINE(void, FLAG_Capture_end) {
  std::shared_ptr<tasks::Capture> ended = std::move(core::resources().capture);
  if (!ended) core::fail(FLAG_ERROR_STATE, site, "there was no FLAG_Capture_begin");
  FLAG_Capture*& result = required(capture, "capture", site);
  ended->end(site);
  result = new FLAG_Capture{std::move(ended)};
}

FLAG_DEFINE(Dim, FLAG_Replay) { return required(capture, "capture", site).calls->replay(site); }
FLAG_DEFINE(void, FLAG_Capture_free) { delete std::exchange(required(capture, "capture", site), nullptr); }
FLAG_DEFINE(int, FLAG_Rank) { return distributed::rank(site); }
FLAG_DEFINE(int, FLAG_Ranks) { return distributed::ranks(site); }

FLAG_DEFINE(void, FLAG_Obj_create_distributed) {
  obj = distributed::create(Type(datatype), m, n, {tile, grid_rows}, site).release();
}

FLAG_DEFINE(void, FLAG_Obj_scatter) { distributed::scatter(host, ld, A, site); }
FLAG_DEFINE(void, FLAG_Obj_gather) { distributed::gather(A, host, ld, site); }

FLAG_DEFINE(void, FLAG_Obj_for_each_own_tile) {
  required(visit, "visit", site);
  distributed::for_each_own_tile(A, [&](const View& tile, Dim i, Dim j) { visit(tile, i, j, context); }, site);
}
