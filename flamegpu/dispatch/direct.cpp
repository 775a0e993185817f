#include <flamegpu/dispatch/direct.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/tuned.hpp>

namespace flag::core {

DirectRoute direct_route(Dim order) {
  static const Device cpu("cpu");
  if (order >= tuning::smallest_size && (order >= smallest_tiled || tuning::may_serve(order))) return {};
  return {&cpu.backend()->table, queue_of(cpu, {}).handle()};
}

}  // namespace flag::core
