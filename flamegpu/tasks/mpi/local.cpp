#include <flamegpu/tasks/mpi/local.hpp>

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/tasks/one_thread_each.hpp>
#include <flamegpu/memory/storage.hpp>

#include <omp.h>
#include <sched.h>

namespace flag::distributed {
namespace {

struct Copy {
  Matrix on_device;
  blocks::Place on_host;
  bool written;
};

void submit_with_copies(const Call& call, const std::function<blocks::Place(const View&)>& on_host) {
  const Device device = core::checked_storage(call.operands[0]).device;
  std::vector<Copy> copies;
  blocks::submit_on_stand_ins(call, device, [&](const View& A, Access access) -> blocks::Place {
    const core::Storage& storage = core::checked_storage(A);
    const blocks::Place place = on_host(A);
    if (!place.corner) return {core::corner_of(A, storage), storage.ld};
    if (device.on_host()) return place;
    const core::Rectangle area = core::rectangle_of(A);
    copies.push_back({Matrix(storage.type, area.m, area.n, device, call.site), place, access != Access::read});
    const Matrix& copy = copies.back().on_device;
    upload_async(place.corner, place.ld, copy, call.site);
    return {static_cast<std::byte*>(copy.data()), copy.col_stride()};
  });
  for (const auto& [copy, place, written] : copies) {
    if (written) download_async(copy, place.corner, place.ld, call.site);
  }
  if (!device.on_host()) core::queue_of(device, call.site).wait(call.site);
}

}  // namespace

std::vector<core::Watch> run_locally(const Call& call, const std::function<blocks::Place(const View&)>& on_host) {
  const blocks::WatchesAside aside;
  std::vector<core::Watch> watches;
  std::exception_ptr error;
  // The cpu back end keeps to one thread in a parallel region, so that results do not depend on their number.
#pragma omp parallel num_threads(1)
  {
    core::Context& thread = core::context;
    const bool was_in_task = std::exchange(thread.in_task, true);
    ++thread.scopes;
    try {
      const core::SettleOnError guard;
      submit_with_copies(call, on_host);
      watches = core::take_watches(call.site);
    } catch (...) {
      core::forget_watches();
      error = std::current_exception();
    }
    --thread.scopes;
    thread.in_task = was_in_task;
  }
  if (error) std::rethrow_exception(error);
  return watches;
}

void roam_all_places() {
  thread_local bool roams = false;
  if (std::exchange(roams, true) || omp_get_num_places() == 0) return;
  cpu_set_t allowed{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) CPU_SET(processor, &allowed);
  }
  // OpenMP binds a thread of ours once, at its first region.
#pragma omp parallel num_threads(1)
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace flag::distributed
