// Matrices that are spread over GPUs, and captured calls.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/api/spread.hpp>
#include <flamegpu/tasks/gpu/capture.hpp>

using namespace flag;
using namespace flag::c;

struct FLAG_Capture {
  std::shared_ptr<blocks::Capture> calls;
};

FLAG_Error FLAG_Obj_create_spread(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Dim block, int count,
                                  const int* devices, FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) {
    FLAG_Obj& result = required(obj, "obj", site);
    if (count < 1) core::fail(FLAG_ERROR_ARGUMENT, site, "the count of devices is {}", count);
    required(devices, "devices", site);
    result = spread_matrix(Type(datatype), m, n, block, {devices, devices + count}, site).release();
  });
}

FLAG_Error FLAG_Obj_spread_part(FLAG_Obj obj, int index, FLAG_Obj* part) {
  return enter(__func__, [&](const Site& site) {
    FLAG_Obj& result = required(part, "part", site);
    const std::optional<Spread> spread = spread_of(obj, site);
    if (!spread) core::fail(FLAG_ERROR_OBJECT, site, "the object ({}) is not spread", core::shape_of(obj));
    if (index < 0 || index >= std::ssize(spread->parts)) {
      core::fail(FLAG_ERROR_ARGUMENT, site, "there is no part {}; the object has {}", index, spread->parts.size());
    }
    result = spread->parts[index];
  });
}

FLAG_Error FLAG_Capture_begin() {
  return enter(__func__, [](const Site& site) {
    core::resources().capture = std::make_shared<blocks::Capture>(default_device(site), site);
  });
}

FLAG_Error FLAG_Capture_end(FLAG_Capture** capture) {
  return enter(__func__, [&](const Site& site) {
    std::shared_ptr<blocks::Capture> ended = std::move(core::resources().capture);
    if (!ended) core::fail(FLAG_ERROR_STATE, site, "there was no FLAG_Capture_begin");
    FLAG_Capture*& result = required(capture, "capture", site);
    ended->end(site);
    result = new FLAG_Capture{std::move(ended)};
  });
}

FLAG_Error FLAG_Replay(const FLAG_Capture* capture) {
  return enter(__func__, [&](const Site& site) { return required(capture, "capture", site).calls->replay(site); });
}

FLAG_Error FLAG_Capture_free(FLAG_Capture** capture) {
  return enter(__func__, [&](const Site& site) { delete std::exchange(required(capture, "capture", site), nullptr); });
}
