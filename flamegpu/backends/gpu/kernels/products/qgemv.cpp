// y := W x + bias for quantized weights, which are unpacked inside the dot product.
//
// A sub-group takes a few rows, and each lane a packet of codes from every one of them, so that one read of x serves
// them all. x comes through shared memory as floats, a tile at a time.
#include <flamegpu/backends/common/low_bit.hpp>
#include <flamegpu/backends/gpu/kernels/instructions.hpp>
#include <flamegpu/backends/gpu/kernels/native_sum.hpp>

namespace flag::kernels {
namespace {

using namespace low_bit;

constexpr int max_threads = 256;
constexpr int together = 4;  // rows
constexpr int tile = 8192;   // a multiple of what the widest sub-group takes in a step

// What a lane loads of one row. It stays as bits until it is used, so that all loads are in flight at once.
template <int Words>
struct Piece {
  Packet<std::uint32_t, Words> codes;
  std::uint32_t scale, zero;
};

// A packet lies within one group, so the smallest groups of 4-bit weights take packets of two words and not four.
template <int Bits, int Words, int Unroll>
struct Qgemv {
  static constexpr int threads = max_threads;
  static constexpr int blocks = Unroll * Words > (FLAG_SM == 700 ? 2 : 8) ? 1 : 2;  // sm_70 needs more registers
  static constexpr int in_word = 32 / Bits, in_packet = Words * in_word;
  static constexpr int padded_packet = in_packet + 4;  // so that neighbouring lanes read different banks
  struct Shared {
    alignas(16) float x[tile / in_packet * padded_packet];
    float sums[together][threads];
  };

  FLAG_Qgemv_args args;
  int block_size;
  int group_shift;  // from a packet's place to its group's

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const int width = context.width(), lane = context.thread() % width;
    const int block_rows = block_size / width * together;
    const int packets = static_cast<int>(ceil_div(args.k, in_packet));
    for (FLAG_Dim top = FLAG_Dim{context.block_x()} * block_rows; top < args.m;
         top += FLAG_Dim{context.grid_x()} * block_rows) {
      const FLAG_Dim first = top + FLAG_Dim{context.thread() / width} * together;
      float sums[together] = {};
      FLAG_ROLLED
      for (int start = 0; start < packets; start += Unroll * width) {
        Piece<Words> loaded[Unroll][together];
        load_pieces(loaded, first, start + lane, width, packets);
        // The loads of the codes are in flight while x is staged.
        if (start % (tile / in_packet) == 0) stage_x(context, shared, FLAG_Dim{start} * in_packet);
        FLAG_UNROLL
        for (int step = 0; step < Unroll; ++step) {
          const int packet = start + step * width + lane;
          if (packet < packets) {
            add_products(sums, loaded[step], &shared.x[packet % (tile / in_packet) * padded_packet],
                         packet >> group_shift);
          }
        }
      }
      reduce(context, shared, sums);
      store_rows(sums, first, lane);
    }
  }

  // Lanes beyond the row repeat its last packet, and rows beyond the matrix its last row.
  FLAG_DEVICE void load_pieces(Piece<Words> (&to)[Unroll][together], FLAG_Dim first, int start, int width,
                               int packets) const {
    const auto each = [&](const FLAG_Packed_rows& array, const auto& load_one) {
      FLAG_UNROLL
      for (int step = 0; step < Unroll; ++step) {
        const unsigned packet = min_of(start + step * width, packets - 1);
        FLAG_UNROLL
        for (int r = 0; r < together; ++r) {
          load_one(to[step][r], follow<char>(array.data) + min_of(first + r, args.m - 1) * array.pitch, packet);
        }
      }
    };
    const auto each_group = [&](const FLAG_Packed_rows& array, std::uint32_t Piece<Words>::* member, auto element,
                                int shift) {
      each(array, [&](Piece<Words>& piece, const char* row, unsigned packet) {
        piece.*member = load(reinterpret_cast<const decltype(element)*>(row) + (packet >> shift));
      });
    };
    const auto each_number = [&](const FLAG_Packed_rows& array, std::uint32_t Piece<Words>::* member) {
      args.type == FLAG_FLOAT ? each_group(array, member, std::uint32_t{}, group_shift)
                              : each_group(array, member, std::uint16_t{}, group_shift);
    };
    each(args.codes, [](Piece<Words>& piece, const char* row, unsigned packet) {
      piece.codes = reinterpret_cast<const Packet<std::uint32_t, Words>*>(row)[packet];
      piece.zero = 0;
    });
    each_number(args.scales, &Piece<Words>::scale);
    if (args.zero_kind == FLAG_UNPACKED_ZERO_POINTS) each_number(args.zero_points, &Piece<Words>::zero);
    if (args.zero_kind == FLAG_PACKED_ZERO_POINTS) {
      each_group(args.zero_points, &Piece<Words>::zero, std::uint8_t{}, group_shift + (Bits == 4 ? 1 : 0));
    }
  }

  FLAG_DEVICE void stage_x(const Context& context, Shared& shared, FLAG_Dim start) const {
    context.barrier();
    if (args.type == FLAG_FLOAT) stage_x<FLAG_FLOAT>(context.thread(), shared, start);
    if (args.type == FLAG_HALF) stage_x<FLAG_HALF>(context.thread(), shared, start);
    if (args.type == FLAG_BFLOAT16) stage_x<FLAG_BFLOAT16>(context.thread(), shared, start);
    context.barrier();
  }

  // The last packet is filled with zeros.
  template <FLAG_Datatype Type>
  FLAG_DEVICE void stage_x(int thread, Shared& shared, FLAG_Dim start) const {
    constexpr int in_flight = 8;
    const int given = static_cast<int>(min_of(args.k - start, tile));
    const void* x = follow<char>(args.x.data);
    const FLAG_Dim from_step = block_size * args.x.step;
    const int to_step = block_size / in_packet * padded_packet;
    FLAG_Dim from = (start + thread) * args.x.step;
    float* to = &shared.x[thread / in_packet * padded_packet + thread % in_packet];
    int done = 0;
    FLAG_ROLLED
    for (; done + in_flight * block_size <= given; done += in_flight * block_size) {
      float numbers[in_flight];
      FLAG_UNROLL
      for (int j = 0; j < in_flight; ++j, from += from_step) numbers[j] = number_at(Type, x, from);
      FLAG_UNROLL
      for (int j = 0; j < in_flight; ++j, to += to_step) *to = numbers[j];
    }
    FLAG_ROLLED
    for (int i = done + thread; i < ceil_div(given, in_packet) * in_packet;
         i += block_size, from += from_step, to += to_step) {
      *to = i < given ? number_at(Type, x, from) : 0;
    }
  }

  FLAG_DEVICE void add_products(float (&sums)[together], const Piece<Words> (&from)[together], const float* x,
                                int group) const {
    float zeros[together], dots[together];
    FLAG_UNROLL
    for (int r = 0; r < together; ++r) {
      zeros[r] = middle_code(Bits);
      dots[r] = 0;
    }
    if (args.zero_kind == FLAG_PACKED_ZERO_POINTS) {
      FLAG_UNROLL
      for (int r = 0; r < together; ++r)
        zeros[r] = static_cast<float>(from[r].zero >> group % (8 / Bits) * Bits & ((1U << Bits) - 1));
    } else if (args.zero_kind == FLAG_UNPACKED_ZERO_POINTS) {
      split_zeros(zeros, dots, from, x);
    }
    FLAG_UNROLL
    for (int word = 0; word < Words; ++word) {
      FLAG_UNROLL
      for (int quad = 0; quad < in_word; quad += 4) {
        const Packet<float, 4> factors = load_packet<4>(x + (word * in_word + quad));
        FLAG_UNROLL
        for (int r = 0; r < together; ++r) {
          FLAG_UNROLL
          for (int j = 0; j < 4; ++j) dots[r] += code_less(from[r].codes.at[word], quad + j, zeros[r]) * factors.at[j];
        }
      }
    }
    FLAG_UNROLL
    for (int r = 0; r < together; ++r) sums[r] += from_bits(args.type, from[r].scale) * dots[r];
  }

  // Takes the nearest code for each zero point, and starts the dot product with what that leaves out. Neither part is
  // more than twice the weight's distance from the zero point, so nothing cancels.
  FLAG_DEVICE void split_zeros(float (&zeros)[together], float (&dots)[together], const Piece<Words> (&from)[together],
                               const float* x) const {
    float total = 0;
    FLAG_UNROLL
    for (int quad = 0; quad < in_packet; quad += 4) {
      const Packet<float, 4> part = load_packet<4>(x + quad);
      total += (part.at[0] + part.at[1]) + (part.at[2] + part.at[3]);
    }
    FLAG_UNROLL
    for (int r = 0; r < together; ++r) {
      const float zero = from_bits(args.type, from[r].zero);
      zeros[r] = (min_of(zero > 0 ? zero : 0, (1 << Bits) - 1) + 0x1p23F) - 0x1p23F;
      dots[r] = (zeros[r] - zero) * total;
    }
  }

  // Code j of the word, less a whole number.
  FLAG_DEVICE static float code_less(std::uint32_t word, int j, float whole) {
    const int field = j % (in_word / 2);
    const std::uint32_t half = j < in_word / 2 ? word : word >> 16U;
    const std::uint32_t mask = field_mask(Bits, field), exponent = mask & 0xffff0000U;
    return same_bits<float>(masked_or(half, mask - exponent, exponent)) - (field_base(Bits, field) + whole);
  }

  // Leaves the sub-group's totals in at least its first `together` lanes.
  FLAG_DEVICE void reduce(const Context& context, Shared& shared, float (&sums)[together]) const {
    const int width = context.width(), thread = context.thread(), lane = thread % width;
    const int method = args.tuning.value[FLAG_TUNE_REDUCE];
    if (method == FLAG_SUM_NATIVELY) {
      FLAG_UNROLL
      for (float& sum : sums) sum = native_sum(context, sum);
    } else if (method == FLAG_SUM_IN_SHARED) {
      FLAG_UNROLL
      for (int r = 0; r < together; ++r) shared.sums[r][thread] = sums[r];
      for (int half = width / 2; half > 0; half /= 2) {
        context.barrier();
        if (lane >= half) continue;
        FLAG_UNROLL
        for (int r = 0; r < together; ++r) shared.sums[r][thread] += shared.sums[r][thread + half];
      }
      context.barrier();
      FLAG_UNROLL
      for (int r = 0; r < together; ++r) sums[r] = shared.sums[r][thread - lane];
      context.barrier();
    } else {
      for (int half = width / 2; half > 0; half /= 2) {
        FLAG_UNROLL
        for (float& sum : sums) sum += context.shuffle(sum, lane ^ half);
      }
    }
  }

  FLAG_DEVICE void store_rows(const float (&sums)[together], FLAG_Dim first, int lane) const {
    const FLAG_Dim i = first + lane;
    if (lane >= together || i >= args.m) return;
    float sum = sums[0];
    FLAG_UNROLL
    for (int r = 1; r < together; ++r) sum = lane == r ? sums[r] : sum;
    if (args.bias.data) sum += number_at(args.type, follow<char>(args.bias.data), i * args.bias.step);
    set_number(args.type, follow<char>(args.y.data), i * args.y.step, sum);
  }
};

template <int Bits, int Words>
FLAG_Error launch_with(Queue& queue, const FLAG_Qgemv_args& args) {
  constexpr int usual_width = 32, max_width = 64;
  const auto blocks_with = [&](FLAG_Dim threads) { return ceil_div(args.m, threads / usual_width * together); };
  // Large blocks share each tile of x among more rows, and small ones let few rows fill the device.
  int threads = max_threads;
  while (threads > max_width && 4 * blocks_with(threads) < 3 * queue.units) threads /= 2;
  const Grid grid{static_cast<unsigned>(min_of(blocks_with(threads), 1 << 30)), 1, threads};
  const int group_shift = std::countr_zero(static_cast<std::uint64_t>(args.group_size / (Words * 32 / Bits)));
  switch (args.tuning.value[FLAG_TUNE_UNROLL]) {
    case 1: return launch(queue, grid, Qgemv<Bits, Words, 1>{args, threads, group_shift});
    case 4: return launch(queue, grid, Qgemv<Bits, Words, 4>{args, threads, group_shift});
    default: return launch(queue, grid, Qgemv<Bits, Words, 2>{args, threads, group_shift});
  }
}

}  // namespace

FLAG_Error qgemv(FLAG_Queue* queue, const FLAG_Qgemv_args* args) {
  // The kernel counts a row's packets in an int.
  if (args->k > FLAG_Dim{1} << 34)
    return fail(FLAG_ERROR_BACKEND, "multiplying by quantized weights", "a row has more than 2^34 weights");
  if (args->bits == 8) return launch_with<8, 4>(queue_of(queue), *args);
  return (args->group_size == 16 ? launch_with<4, 2> : launch_with<4, 4>)(queue_of(queue), *args);
}

}  // namespace flag::kernels
