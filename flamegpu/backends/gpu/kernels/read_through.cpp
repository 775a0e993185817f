// The kernels that measure the bandwidth and the cost of a launch: one only reads, and the other does nothing.
#include <flamegpu/backends/gpu/kernels/instructions.hpp>

#include <limits>

namespace flag::kernels {
namespace {

struct ReadThrough {
  static constexpr int threads = 256;
  static constexpr int blocks = 4;
  static constexpr int packets = 4;  // for each thread
  static constexpr int width = packet_size<float>;
  using Shared = NoShared;

  const void* data;
  FLAG_Dim count;  // of packets
  // The sum would go to the sink if it equalled this NaN, which keeps the compiler from dropping the loads.
  float never;
  void* sink;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    const FLAG_Dim first = FLAG_Dim{context.block_x()} * threads * packets + context.thread();
    float sum = 0;
    FLAG_UNROLL
    for (int k = 0; k < packets; ++k) {
      const FLAG_Dim i = min_of(first + FLAG_Dim{k} * threads, count - 1);
      const Packet<float, width> packet = load_input<width>(follow<float>(data) + i * width);
      FLAG_UNROLL
      for (const float number : packet.at) sum += number;
    }
    if (sum == never) *follow<float>(sink) = sum;
  }
};

struct Nothing {
  static constexpr int threads = 32;
  using Shared = NoShared;

  FLAG_DEVICE void operator()(const Context& /*context*/, Shared& /*shared*/) const {}
};

}  // namespace

FLAG_Error read_through(FLAG_Queue* base, const FLAG_Read_args* args) {
  Queue& queue = queue_of(base);
  if (args->bytes == 0) return launch(queue, {}, Nothing{});
  const auto count = static_cast<FLAG_Dim>(args->bytes / 16);
  const Grid grid{static_cast<unsigned>(ceil_div(count, FLAG_Dim{ReadThrough::threads} * ReadThrough::packets))};
  return launch(queue, grid, ReadThrough{args->data, count, std::numeric_limits<float>::quiet_NaN(), queue.workspace});
}

}  // namespace flag::kernels
