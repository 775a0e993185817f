// Running a batch: in lanes where that is faster, and else member after member.
#include <flamegpu/backends/cpu/steps.hpp>

#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/backends/cpu/batch/interleaving.hpp>
#include <flamegpu/backends/cpu/level3.hpp>

#include <bit>
#include <numeric>

namespace flag::cpu {
namespace {

constexpr Dim arena_bytes = 768 * kib;

// A list of steps that can run on any one member.
class MemberSteps {
 public:
  explicit MemberSteps(const FLAG_Steps_args& args) : list_(args.steps, args.count) {
    for (const FLAG_Step& step : list_) {
      steps::for_addresses(step, [&](const void* address) { strides_.push_back(steps::member_stride(args, address)); });
    }
  }

  FLAG_Error run(FLAG_Queue* queue, Dim member, int* info) const {
    auto stride = strides_.begin();
    for (FLAG_Step step : list_) {
      steps::for_addresses(step, [&](auto*& address) { steps::advance(address, member * *stride++); });
      if (const FLAG_Error code = run_step(queue, step, info); code != FLAG_SUCCESS) return code;
    }
    return FLAG_SUCCESS;
  }

 private:
  std::span<const FLAG_Step> list_;
  std::vector<Dim> strides_;
};

// A rough count, in flops, of one member's time.
double work_of_member(std::span<const FLAG_Step> list) {
  return std::accumulate(list.begin(), list.end(), 0.0, [](double sum, const FLAG_Step& step) {
    constexpr double overhead = 200;
    const bool is_cubic = step.function == FLAG_STEP_CHOL || step.function == FLAG_STEP_LU ||
                          step.function == FLAG_STEP_SOLVE || step.function == FLAG_STEP_MULTIPLY;
    const auto elements = static_cast<double>(step.m) * static_cast<double>(std::max<Dim>(step.n, 1));
    return sum + overhead + elements * static_cast<double>(16 + (is_cubic ? step.m : step.k));
  });
}

// The type for the lanes, if the list suits them. This depends on the list alone, so that a member's result does not
// depend on the size of its batch.
std::optional<FLAG_Datatype> type_for_lanes(std::span<const FLAG_Step> list) {
  const auto first = std::ranges::find_if(list, [](const FLAG_Step& step) { return step.type != FLAG_INT; });
  if (first == list.end() || (first->type != FLAG_FLOAT && first->type != FLAG_DOUBLE)) return std::nullopt;
  // The kernels for a single matrix keep a larger one in the first-level cache, which a group would leave.
  constexpr Dim max_order = 64;
  const bool are_large = std::ranges::all_of(list, [](const FLAG_Step& step) { return step.m > max_order; });
  return are_large || lane_kernel(first->type).lanes == 0 ? std::nullopt : std::optional(first->type);
}

}  // namespace

FLAG_Error run_batch(FLAG_Queue* queue, const FLAG_Steps_args& args) {
  const std::span list(args.steps, args.count);
  const int threads = static_cast<int>(std::min<Dim>(
      args.members, threads_for(work_of_member(list) * static_cast<double>(args.members), flops_per_thread)));
  // Each thread has an arena, and the workspace of a queue of its own.
  constexpr Dim bytes_each = arena_bytes + ThreadTeam::max_bytes_each;
  std::byte* memory = workspace(queue, threads * bytes_each);
  if (!memory) return FLAG_ERROR_MEMORY;

  const MemberSteps alone(args);
  const std::optional type = type_for_lanes(list);
  const LaneKernel kernel = type ? lane_kernel(*type) : LaneKernel{};
  const std::optional plan = type ? interleave(args, *type, kernel.lanes, memory, arena_bytes) : std::nullopt;
  const Dim group = plan ? kernel.lanes : 1;

  std::atomic<FLAG_Error> result = FLAG_SUCCESS;
  in_parallel(threads, 4 * threads, [&](const Chunk& chunk) {
    std::byte* arena = memory + chunk.thread * bytes_each;
    Queue own;
    own.room = arena + arena_bytes;
    own.room_bytes = bytes_each - arena_bytes;
    const auto [begin, end] = chunk.of(args.members, group);
    for (Dim first = begin; first < end; first += group) {
      const Dim count = std::min(group, end - first);
      for (Dim member = first; member < first + count; ++member) args.info[member * args.info_stride] = 0;
      for (unsigned left =
               plan ? kernel.run(*plan, arena, first, count, first + 2 * group < end ? first + 2 * group : first) : 1;
           left != 0; left &= left - 1) {
        const Dim member = first + std::countr_zero(left);
        const FLAG_Error code = alone.run(&own, member, args.info + member * args.info_stride);
        if (code != FLAG_SUCCESS) result = code;
      }
    }
  });
  return result;
}

}  // namespace flag::cpu
