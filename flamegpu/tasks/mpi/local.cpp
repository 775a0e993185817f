// Running one task on this rank's back end.
#include <flamegpu/backends/cpu/team.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/stages.hpp>
#include <flamegpu/tasks/mpi/block_cyclic.hpp>

namespace flag::distributed {
namespace {

void execute_with_copies(const Call& call, const std::function<core::Place(const View&)>& on_host) {
  const Device device = core::checked_storage(call.operands[0]).device;
  std::vector<std::tuple<Matrix, core::Place, Access>> copies;
  const core::ProxyCall proxy(call, device, [&](const View& A, Access access) -> core::Place {
    const core::Storage& storage = core::checked_storage(A);
    const core::Place place = on_host(A);
    if (!place.corner) return {core::corner_of(A, storage), storage.ld};
    if (device.on_host()) return place;
    const core::Rectangle area = core::rectangle_of(A);
    const auto& copy =
        std::get<Matrix>(copies.emplace_back(Matrix(storage.type, area.m, area.n, device, call.site), place, access));
    upload_async(place.corner, place.ld, copy, call.site);
    return {static_cast<std::byte*>(copy.data()), copy.col_stride()};
  });
  core::Queue& queue = core::queue_of(device, call.site);
  core::execute(proxy.call(), call.plan, queue);
  for (const auto& [copy, place, access] : copies) {
    if (access != Access::read) download_async(copy, place.corner, place.ld, call.site);
  }
  if (!device.on_host()) queue.wait(call.site);
}

}  // namespace

std::vector<core::StatusSlot> run_locally(const Call& call, const std::function<core::Place(const View&)>& on_host) {
  std::vector<core::StatusSlot> slots;
  std::exception_ptr error;
  // The cpu back end uses one thread inside a chunk, so that results do not depend on the thread count.
  cpu::run_chunks(1, 1, [&](const cpu::Chunk&) {
    core::StatusSlots status;
    const core::ContextGuard executing(core::task_context(&status));
    try {
      const core::FlushOnError guard;
      execute_with_copies(call, on_host);
      slots = status.take_all(call.site);
    } catch (...) {
      status.clear();
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
  return slots;
}

}  // namespace flag::distributed
