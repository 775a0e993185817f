// One kernel runs a list of steps, which travels in its arguments. A narrow step runs on the first thread block, and a
// wide one on all of them. In a batch, each block runs the whole list for one member.
#include <flamegpu/backends/common/steps.hpp>
#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/backends/gpu/kernels/steps/encoded.hpp>
#include <flamegpu/backends/gpu/kernels/steps/team.hpp>

#include <cstring>
#include <span>

namespace flag::kernels {
namespace {

// Large arguments make a launch slower. CUDA 12.1 raised their limit from 4 KB to 32 KB, and SYCL's may be 2 KB.
constexpr int short_list = 14;
#if defined(SYCL_LANGUAGE_VERSION)
constexpr int long_list = short_list;
#elif defined(__HIPCC__) || (defined(__CUDACC__) && CUDART_VERSION < 12010)
constexpr int long_list = 28;
#else
constexpr int long_list = FLAG_MOST_STEPS;
#endif

// One for each operand of a batch, one for its workspace, and two that stand for no address and no stride.
constexpr int max_strides = 12;

struct ListHeader {
  int count, log_threads, log_blocks;  // the last is 0 unless there is a wide step
  Exchange exchange;
  int* info;  // null outside a batch
  FLAG_Dim info_stride;
  bool continues;  // an earlier launch of the batch has set the info
  FLAG_Dim strides[max_strides];
};

struct StepMemory {
  static constexpr int capacity = 32;

  EncodedStep steps[capacity + 1];  // the last is read ahead, and never used
  Partial partials[step_threads];
  Exchange exchange;
};

// Runs the steps from `next` on for as long as they have this type, and returns the first that it has not run.
template <class T>
FLAG_DEVICE const EncodedStep* run_of_type(const Context& context, const ListHeader& list, StepMemory& shared,
                                           const EncodedStep* next, int* info) {
  EncodedStep::Header upcoming = load(&next->header);
  FLAG_ROLLED
  for (bool goes_on = true; goes_on; ++next) {
    DeviceStep<T> step{context, upcoming, *next, info};
    const std::uint32_t flags = upcoming.flags;
    upcoming = load(&next[1].header);
    goes_on = (flags & EncodedStep::ends_run) == 0;
    StepTeam team(context, list.log_threads, shared.partials, &shared.exchange);
    if (__builtin_expect((flags & (EncodedStep::in_grid | EncodedStep::guarded)) != 0, 0)) {
      if ((flags & EncodedStep::waits) != 0) sync_grid();
      const bool wide = (flags & EncodedStep::wide) != 0;
      if (wide) team.widen(list.log_blocks);
      const bool is_idle = !wide && (flags & EncodedStep::in_grid) != 0 && context.block_x() > 0;
      if (is_idle || ((flags & EncodedStep::guarded) != 0 && *next->guard != 0)) step.header.kind = steps::no_step;
    }
    steps::run(team, step);
    context.barrier();
  }
  return next;
}

template <int Capacity>
struct StepList {
  static constexpr int threads = step_threads;
  using Shared = StepMemory;

  ListHeader list;
  EncodedStep steps[Capacity];

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    int* info = list.info ? follow<int>(list.info) + context.block_x() * list.info_stride : nullptr;
    if (context.thread() == 0) {
      if (info && !list.continues) *info = 0;
      shared.exchange = {follow<Partial>(list.exchange.partials),
                         list.exchange.counter ? follow<unsigned>(list.exchange.counter) : nullptr};
    }
    FLAG_ROLLED
    for (int first = 0; first < list.count; first += Shared::capacity) {
      const int end = min_of(list.count - first, Shared::capacity);
      fetch(context, shared, first, end);
      context.barrier();
      FLAG_ROLLED
      for (const EncodedStep* next = shared.steps; next < shared.steps + end;) {
        // No lambda shortens these, as nvcc may make it a call, and then copies the whole list to the stack.
        switch (next->header.kind >> 16U) {
          case FLAG_DOUBLE: next = run_of_type<double>(context, list, shared, next, info); break;
          case FLAG_FLOAT: next = run_of_type<float>(context, list, shared, next, info); break;
          case FLAG_COMPLEX: next = run_of_type<Complex<float>>(context, list, shared, next, info); break;
          case FLAG_DOUBLE_COMPLEX: next = run_of_type<Complex<double>>(context, list, shared, next, info); break;
          default: next = run_of_type<int>(context, list, shared, next, info);
        }
      }
    }
  }

  // Brings steps to shared memory, with the addresses of this block's member.
  FLAG_DEVICE void fetch(const Context& context, Shared& shared, int first, int count) const {
    using Unit = EncodedStep::Scalar;
    FLAG_ROLLED
    for (int k = context.thread(); k < count * EncodedStep::units; k += 1 << list.log_threads) {
      const EncodedStep& code = steps[first + k / EncodedStep::units];
      const unsigned place = k % EncodedStep::units, stride = code.strides >> (4 * place) & 15U;
      Unit unit = reinterpret_cast<const Unit*>(&code)[place];
      if (stride != 0) {
        unit.bits[0] = same_bits<std::uint64_t>(follow<char>(same_bits<void*>(unit.bits[0])) +
                                                context.block_x() * list.strides[stride]);
      }
      reinterpret_cast<Unit*>(shared.steps)[k] = unit;
    }
  }
};

// What a step needs in order to run on several blocks.
enum class Sharing { nothing, last_block, grid_barrier, impossible };

Sharing sharing_of(const FLAG_Step& step) {
  switch (step.function) {
    case FLAG_STEP_SEARCH:
    case FLAG_STEP_NORM:
    case FLAG_STEP_MAX_ABS: return Sharing::last_block;
    case FLAG_STEP_HOUSEHOLDER:
    case FLAG_STEP_SOLVE:
    case FLAG_STEP_MULTIPLY:
    case FLAG_STEP_SWAP_SYMMETRIC: return Sharing::grid_barrier;
    case FLAG_STEP_CHOL:
    case FLAG_STEP_LU:
    case FLAG_STEP_FIND_ZERO: return Sharing::impossible;
    default: return Sharing::nothing;
  }
}

// In elements of a sum. A thread waits for four of those at a time, but for each of the others alone.
double work_of(const FLAG_Step& step) {
  const auto m = static_cast<double>(step.m), n = static_cast<double>(step.n), k = static_cast<double>(step.k);
  const double outputs = m * n * (step.uplo == FLAG_FULL_MATRIX ? 1 : 0.5);
  switch (step.function) {
    case FLAG_STEP_PRODUCT:
    case FLAG_STEP_RANK_2K: return outputs * k;
    case FLAG_STEP_SYMMETRIC_PRODUCT: return outputs * m;
    case FLAG_STEP_SWAP_ROWS: return 4 * n;
    case FLAG_STEP_SWAP_SYMMETRIC: return 4 * m;
    case FLAG_STEP_MAP:
    case FLAG_STEP_CONVERT:
    case FLAG_STEP_SELECT:
    case FLAG_STEP_ROTATE: return 4 * outputs;
    default: return outputs;
  }
}

class Encoder {
 public:
  Encoder(Queue& queue, const FLAG_Steps_args& args) : queue_(queue), args_(args) {
    header_.log_threads = std::countr_zero(unsigned{step_threads});
    header_.exchange.partials = static_cast<Partial*>(queue.workspace);
    header_.info = args.info;
    header_.info_stride = args.info_stride;
    if (args.members == 0) return;
    FLAG_Dim largest = 1;
    for (const FLAG_Step& step : std::span(args.steps, args.count)) largest = std::max({largest, step.m, step.n});
    header_.log_threads = largest <= 32 ? 5 : largest <= 64 ? 7 : header_.log_threads;
  }

  FLAG_Error run() {
    for (std::span rest(args_.steps, args_.count); !rest.empty();) {
      const std::span list = rest.first(std::min<std::size_t>(rest.size(), long_list));
      rest = rest.subspan(list.size());
      FLAG_Error error = FLAG_DECLINED;
      if (list.size() > 1 || sharing_of(list[0]) == Sharing::grid_barrier) error = run_together(list);
      if (error == FLAG_DECLINED) error = run_apart(list);
      if (error != FLAG_SUCCESS) return error;
      header_.continues = true;
    }
    return FLAG_SUCCESS;
  }

 private:
  using Steps = std::span<const FLAG_Step>;

  // Up to this much work, one block is done sooner than two barriers of the grid, or than two more launches. Time means
  // nothing on the simulated device, whose limit keeps its counts of launches close to CUDA's.
#ifdef FLAG_GRID_BARRIER
  static constexpr double narrow_limit = 0x1p14;
#elif defined(__HIPCC__) || defined(SYCL_LANGUAGE_VERSION)
  static constexpr double narrow_limit = 0x1p15;
#else
  static constexpr double narrow_limit = 0x1p17;
#endif

  bool is_wide(const FLAG_Step& step, Sharing available) const {
    return args_.members == 0 && queue_.units > 1 && sharing_of(step) <= available && work_of(step) > narrow_limit;
  }

  // As one launch, whose blocks wait for each other around the wide steps.
  FLAG_Error run_together([[maybe_unused]] Steps list) {
#ifdef FLAG_GRID_BARRIER
    const auto wide = [&](const FLAG_Step& step) { return is_wide(step, Sharing::grid_barrier); };
    if (std::ranges::any_of(list, wide)) return launch_list(list, Sharing::grid_barrier);
#endif
    return FLAG_DECLINED;
  }

  // Each wide step is a launch of its own.
  FLAG_Error run_apart(Steps list) {
    while (!list.empty()) {
      const auto wide =
          std::ranges::find_if(list, [&](const FLAG_Step& step) { return is_wide(step, Sharing::last_block); });
      const std::size_t count = std::max<std::ptrdiff_t>(wide - list.begin(), 1);
      if (const FLAG_Error error = launch_list(list.first(count), Sharing::last_block)) return error;
      list = list.subspan(count);
    }
    return FLAG_SUCCESS;
  }

  FLAG_Error launch_list(Steps list, Sharing available) {
    return list.size() <= short_list ? launch_as<short_list>(list, available) : launch_as<long_list>(list, available);
  }

  template <int Capacity>
  FLAG_Error launch_as(Steps list, Sharing available) {
    const bool together = available == Sharing::grid_barrier;
    StepList<Capacity> kernel{};
    const auto wide = [&](const FLAG_Step& step) { return is_wide(step, available); };
    const bool in_grid = std::ranges::any_of(list, wide);
    const unsigned blocks = in_grid ? std::bit_floor(static_cast<unsigned>(std::min(queue_.units, step_threads))) : 1;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const bool is_last = i + 1 == list.size();
      kernel.steps[i] = encode(list[i]);
      std::uint32_t& flags = kernel.steps[i].header.flags;
      if (in_grid) flags |= EncodedStep::in_grid;
      if (wide(list[i])) flags |= EncodedStep::wide;
      if (i > 0 && (wide(list[i]) || wide(list[i - 1]))) flags |= EncodedStep::waits;
      if (is_last || (i + 1) % StepMemory::capacity == 0 || list[i + 1].type != list[i].type)
        flags |= EncodedStep::ends_run;
    }
    kernel.list = header_;
    kernel.list.count = static_cast<int>(list.size());
    kernel.list.log_blocks = std::countr_zero(blocks);
    kernel.list.exchange.counter = together ? nullptr : static_cast<unsigned*>(queue_.counter);
#ifdef FLAG_GRID_BARRIER
    if (together) return launch_together(queue_, blocks, kernel);
#endif
    return launch(queue_,
                  {args_.members > 0 ? static_cast<unsigned>(args_.members) : blocks, 1, 1 << header_.log_threads},
                  kernel);
  }

  unsigned stride_index(const void* address) {
    if (!address) return 0;
    const FLAG_Dim stride = steps::member_stride(args_, address);
    unsigned index = 1;
    while (index < strides_ && header_.strides[index] != stride) ++index;
    if (index == strides_) header_.strides[strides_++] = stride;
    return index;
  }

  EncodedStep encode(const FLAG_Step& step) {
    const steps::Part part = steps::part_of(step.uplo, step.skip_diagonal);
    EncodedStep code{};
    code.header = {
        steps::function_of(step) | static_cast<unsigned>(step.option) << 8U | static_cast<unsigned>(step.type) << 16U,
        0, static_cast<int>(step.m), static_cast<int>(step.n)};
    const auto set = [&](std::uint32_t flag, bool wanted) { code.header.flags |= wanted ? flag : 0; };
    set(EncodedStep::below, part.below);
    set(EncodedStep::diagonal, part.diagonal);
    set(EncodedStep::above, part.above);
    set(EncodedStep::hermitian, step.hermitian);
    set(EncodedStep::guarded, step.guard != nullptr);
    code.k = static_cast<int>(step.k);
    code.guard = step.guard;
    code.strides = stride_index(step.guard) << 4U;
    constexpr FLAG_Dim low_bits = (FLAG_Dim{1} << 31U) - 1;
    const FLAG_Strided report{step.status, step.position & low_bits, step.position >> 31U, 0};
    for (unsigned i = 0; const FLAG_Strided& a : {step.a, step.b.data ? step.b : report, step.c, step.d}) {
      code.operands[i] = {a.data, static_cast<int>(a.row_stride), static_cast<int>(a.col_stride)};
      set(EncodedStep::conjugated << i, a.conjugated);
      code.strides |= stride_index(a.data) << (4 * (2 + i++));
    }
    for (unsigned i = 0; const FLAG_Scalar& given : {step.alpha, step.beta}) {
      if (given.address) {
        code.scalars[i].bits[0] = same_bits<std::uint64_t>(given.address);
        set(EncodedStep::by_address << i, true);
        set(EncodedStep::is_real << i, given.type != step.type);
        set(EncodedStep::conjugated << (4 + i), given.conjugated);
      } else {
        with_floating_or_int(step.type, [&](auto zero) {
          const auto value = make<decltype(zero)>(given.re, given.im);
          std::memcpy(&code.scalars[i], &value, sizeof value);
        });
      }
      code.strides |= stride_index(given.address) << (4 * (6 + i++));
    }
    return code;
  }

  Queue& queue_;
  const FLAG_Steps_args& args_;
  ListHeader header_{};
  unsigned strides_ = 2;
};

}  // namespace

FLAG_Error run_steps(FLAG_Queue* queue, const FLAG_Steps_args* args) {
  const FLAG_Error code = factor_small_members(queue_of(queue), *args);
  return code == FLAG_DECLINED ? Encoder(queue_of(queue), *args).run() : code;
}

}  // namespace flag::kernels
