// GEMM after Nath, Tomov and Dongarra's kernel for Fermi: sums in registers, both operands through shared memory, and
// the next k-tile fetched into registers while this one is multiplied. Shared memory holds two k-tiles, which saves one
// of their two barriers. A k-tile has the same layout whatever the operand's, so one kernel serves every transposition.
#pragma once

#include <flamegpu/backends/gpu/kernels/products/product.hpp>

namespace flag::kernels {

// One thread's part in moving `Extent` x `Depth` k-tiles of a factor to shared memory.
template <class T, int Extent, int Depth, int Threads>
class Fetcher {
 public:
  static constexpr int pitch = Extent + 4;  // the padding spreads a transposing store over the banks

  // It starts with the `rest` of k that does not fill a k-tile, completed with zeros, so that no later k-tile has an
  // edge.
  FLAG_DEVICE Fetcher(const Factor& factor, int thread, FLAG_Dim first, FLAG_Dim first_k, int extent, int depth) {
    const int rest = depth % Depth;
    FLAG_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      // Along k, two neighbouring threads read one 32-byte sector.
      const unsigned index = thread + pass * Threads;
      const int i = static_cast<int>(factor.along_k ? index / 2 % Extent : index % (Extent / size) * size);
      const int k =
          static_cast<int>(factor.along_k ? (index % 2 + index / (2 * Extent) * 2) * size : index / (Extent / size));
      Slot& slot = slots_[pass];
      slot.from = factor.at<T>(first + i, first_k + k);
      slot.to = k * pitch + i;
      slot.inside = factor.along_k && i < extent ? size : min_of(extent - i, size);
      if (slot.inside == size && is_aligned(slot.from, factor.ld)) slot.inside = whole_packet;

      const T* last = slot.from + (depth - rest) * (factor.along_k ? 1 : factor.ld);
      FLAG_UNROLL
      for (int e = 0; e < size; ++e) {
        const bool wanted = e < slot.inside && k + (factor.along_k ? e : 0) < rest;
        slot.packet.at[e] = wanted ? load_input<1>(last + e).at[0] : T{};
      }
    }
  }

  // Rows past the matrix's edge stay 0.
  FLAG_DEVICE void fetch_next(const Factor& factor) {
    FLAG_UNROLL
    for (Slot& slot : slots_) {
      if (slot.inside == whole_packet) {
        slot.packet = load_input<size>(slot.from);
      } else {
        FLAG_UNROLL
        for (int e = 0; e < size; ++e) {
          if (e < slot.inside) slot.packet.at[e] = load_input<1>(slot.from + e).at[0];
        }
      }
      slot.from += Depth * (factor.along_k ? 1 : factor.ld);
    }
  }

  FLAG_DEVICE void put(const Factor& factor, T* k_tile) const {
    FLAG_UNROLL
    for (const Slot& slot : slots_) {
      Packet<T, size> packet = slot.packet;
      FLAG_UNROLL
      for (int e = 0; e < size; ++e) packet.at[e] = conjugate_if(factor.conjugated, packet.at[e]);
      if (factor.along_k) {
        FLAG_UNROLL
        for (int e = 0; e < size; ++e) store(k_tile + slot.to + e * pitch, packet.at[e]);
      } else {
        store_packet(k_tile + slot.to, packet);
      }
    }
  }

 private:
  static constexpr int size = packet_size<T>;
  static constexpr int whole_packet = size + 1;
  static constexpr int passes = Extent * Depth / (size * Threads);
  static_assert(passes * size * Threads == Extent * Depth && Depth % (2 * size) == 0,
                "the threads must cover a k-tile");

  struct Slot {
    const T* from;
    int to;
    int inside;  // how many of the packet's elements exist, or whole_packet if they are aligned as well
    Packet<T, size> packet;
  };
  Slot slots_[passes];
};

// The tile is Rows x Cols, and each thread has OwnRows x OwnCols of it, in packets distributed cyclically.
template <class T, int Rows, int Cols, int Depth, int OwnRows, int OwnCols, int Blocks>
struct FermiGemm {
  static constexpr int size = packet_size<T>;
  static constexpr int down = Rows / OwnRows;
  static constexpr int across = Cols / OwnCols;
  static constexpr int threads = down * across;
  static constexpr int blocks = Blocks;

  using A = Fetcher<T, Rows, Depth, threads>;
  using B = Fetcher<T, Cols, Depth, threads>;
  struct KTiles {
    alignas(16) T a[Depth * A::pitch];
    alignas(16) T b[Depth * B::pitch];
  };
  struct Shared {
    KTiles k_tiles[2];
  };

  Product product;
  Tiling tiling;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Tile<T, Rows, Cols> tile(context, product, tiling);
    if (tile.cols <= 0) return;
    const ThreadPosition<down> position(context.thread());
    A a(product.a, context.thread(), tile.row, tile.first_k, tile.rows, tile.depth);
    B b(product.b, context.thread(), tile.col, tile.first_k, tile.cols, tile.depth);
    if (tile.depth > 0 && tile.depth % Depth == 0) {
      a.fetch_next(product.a);
      b.fetch_next(product.b);
    }
    prefetch_output<threads>(context, product, tile);

    T sums[OwnCols][OwnRows] = {};
    FLAG_ROLLED
    for (int left = ceil_div(tile.depth, Depth); left > 0; --left) {
      KTiles& now = shared.k_tiles[left & 1];
      a.put(product.a, now.a);
      b.put(product.b, now.b);
      context.barrier();
      if (left > 1) {
        a.fetch_next(product.a);
        b.fetch_next(product.b);
      }
      FLAG_UNROLL
      for (int k = 0; k < Depth; ++k) {
        add_outer_product(sums, now.a + k * A::pitch + position.row * size, now.b + k * B::pitch + position.col * size);
      }
    }

    const Output<T> output(context, product, tile, position.row * size, position.col * size);
    const auto sum = [&](int i, int j) { return sums[j][i]; };
    const auto row = [](int i) { return i / size * size * down + i % size; };
    const auto col = [](int j) { return j / size * size * across + j % size; };
    if (size > 1 && output.takes_packets()) {
      output.template store<OwnRows, OwnCols, size>(sum, row, col);
    } else {
      output.template store<OwnRows, OwnCols, 1>(sum, row, col);
    }
  }

  FLAG_DEVICE static void add_outer_product(T (&sums)[OwnCols][OwnRows], const T* column, const T* row) {
    Packet<T, size> left[OwnRows / size];
    Packet<T, size> right[OwnCols / size];
    FLAG_UNROLL
    for (int i = 0; i < OwnRows; i += size) left[i / size] = load_packet<size>(column + i * down);
    FLAG_UNROLL
    for (int j = 0; j < OwnCols; j += size) right[j / size] = load_packet<size>(row + j * across);
    FLAG_UNROLL
    for (int j = 0; j < OwnCols; ++j) {
      FLAG_UNROLL
      for (int i = 0; i < OwnRows; ++i) {
        sums[j][i] = plus_product(sums[j][i], left[i / size].at[i % size], right[j / size].at[j % size]);
      }
    }
  }
};

template <class T, int Rows, int Cols, int Depth, int OwnRows, int OwnCols, int Blocks>
GemmKernel fermi_kernel(double rate, double overhead) {
  using Kernel = FermiGemm<T, Rows, Cols, Depth, OwnRows, OwnCols, Blocks>;
  return {kernel_name("fermi", {Rows, Cols, Depth}, {OwnRows, OwnCols}),
          FLAG_FLOAT + letter_index<T>,
          false,
          Rows,
          Cols,
          sizeof(typename Kernel::Shared),
          rate,
          overhead,
          [](Queue& queue, const Product& product) {
            const Tiling tiling(product, Rows, Cols);
            return launch(queue, tiling.grid(product), Kernel{product, tiling});
          }};
}

}  // namespace flag::kernels
