// The level-3 operations on blocks, to which the routines' cases reduce.
#pragma once

#include <flamegpu/backends/cpu/cpu.hpp>
#include <flamegpu/backends/cpu/kernels.hpp>

namespace flag::cpu {

// The threads that an operation may use, and the workspace of each.
struct ThreadTeam {
  // A workspace starts with this much room for micro-panels. The rest is for a copy of the other factor's panels.
  static constexpr Dim micro_panel_room = Dim{2} << 20U;
  static constexpr double flops_per_thread = 5e5;

  std::byte* memory;
  Dim bytes_each;
  int size;

  Dim panel_bytes() const { return bytes_each - micro_panel_room; }
  template <class T>
  T* micro_panels() const {
    return reinterpret_cast<T*>(memory);
  }
  template <class T>
  T* panels() const {
    return reinterpret_cast<T*>(memory + micro_panel_room);
  }

  int threads_worth(double flops) const {
    return size == 1 ? 1 : static_cast<int>(std::clamp<double>(flops / flops_per_thread, 1, size));
  }

  // Runs work(member, alone) on each thread, where `alone` is a team of just that thread, with its workspace.
  void split(int threads, const auto& work) const {
    in_parallel(threads, [&](const TeamMember& member) {
      work(member, ThreadTeam{memory + member.rank * bytes_each, bytes_each, 1});
    });
  }
};

template <class T>
double flops_of(Dim m, Dim n, Dim k) {
  return (is_complex<T> ? 8.0 : 2.0) * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

// Calls work(team, zero of the type) for a job of about m n k multiplications.
FLAG_Error with_team(FLAG_Queue* queue, FLAG_Datatype type, Dim m, Dim n, Dim k, const auto& work) {
  return elementwise::with_floating(type, [&]<class T>(T zero) -> FLAG_Error {
    const int threads = threads_for(flops_of<T>(m, n, k), ThreadTeam::flops_per_thread);
    const Dim bytes_each = ThreadTeam::micro_panel_room * (threads <= 2 ? 4 : 2);
    std::byte* memory = workspace(queue, threads * bytes_each);
    if (!memory) return FLAG_ERROR_MEMORY;
    work(ThreadTeam{memory, bytes_each, threads}, zero);
    return FLAG_SUCCESS;
  });
}

// Within the band, C := alpha A B + beta C.
template <class T>
struct Product {
  T alpha;
  Block<const T> a, b;
  T beta;
  Block<T> c;
  Band band = {};
  bool in_tiles = false;  // use the tile kernel even if C is one row or column

  Product transposed() const {
    return {alpha, b.transposed(), a.transposed(), beta, c.transposed(), band.transposed(), in_tiles};
  }

  Product part(Dim i, Dim j, Dim m, Dim n) const {
    return {alpha,   a.part(i, 0, m, a.cols), b.part(0, j, b.rows, n), beta, c.part(i, j, m, n), band.from(i, j),
            in_tiles};
  }
};

// X := alpha X A^-1 or X := alpha X A, for a triangular A.
template <class T>
struct Triangular {
  bool solves;
  T alpha;
  Block<const T> a;
  bool upper, unit;
  Block<T> x;

  // A solve needs the columns that a column depends on finished, and a product needs them untouched.
  bool runs_forwards() const { return upper == solves; }
  double flops() const { return flops_of<T>(x.rows, x.cols, x.cols) / 2; }
};

template <class T>
void run(const ThreadTeam& team, Product<T> product);
template <class T>
void run(const ThreadTeam& team, const Triangular<T>& triangular);

}  // namespace flag::cpu
