// Instructions that only some devices have, each beside a portable form with the same meaning.
#pragma once

#include <flamegpu/backends/gpu/kernels/context.hpp>

#ifdef __CUDA_ARCH__
#define FLAG_SM __CUDA_ARCH__
#else
#define FLAG_SM 0
#endif

namespace flag::kernels {

// ---- Copies from global to shared memory that bypass the registers ----

// Both addresses are aligned to the size of the copy. If it is not `wanted`, neither is used.
template <int Count, class T>
FLAG_DEVICE void copy_async(T* to, const T* from, bool wanted = true) {
#if FLAG_SM >= 800
  // The predicate stays inside, as a branch would keep the copies from being spread among the multiplications.
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int flag = wanted;
  if constexpr (Count * sizeof(T) == 16) {
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(shared),
                 "l"(from), "r"(flag));
  } else {
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3; }" ::"r"(shared),
                 "l"(from), "r"(flag), "n"(Count * sizeof(T)));
  }
#else
  if (wanted) store_packet(to, load_packet<Count>(from));
#endif
}

// Closes a group of the thread's copies, which may be empty.
FLAG_DEVICE void commit_copies() {
#if FLAG_SM >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Waits for all but the thread's newest groups. Other threads see the data only after a barrier.
template <int Pending>
FLAG_DEVICE void await_copies() {
#if FLAG_SM >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

FLAG_DEVICE void prefetch([[maybe_unused]] const void* address) {
#if FLAG_SM > 0
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// From global memory that the kernel does not write.
template <int Count, class T>
FLAG_DEVICE Packet<T, Count> load_input(const T* from) {
#if FLAG_SM > 0
  constexpr std::size_t bytes = Count * sizeof(T);
  using Word = std::conditional_t<bytes == 4, float, std::conditional_t<bytes == 8, double, double2>>;
  using SingleWord = std::conditional_t<bytes == 4, float, std::conditional_t<bytes == 8, float2, float4>>;
  const auto word = __ldg(reinterpret_cast<const std::conditional_t<sizeof(RealOf<T>) == 4, SingleWord, Word>*>(from));
  Packet<T, Count> packet;
  __builtin_memcpy(&packet, &word, bytes);
  return packet;
#else
  return load_packet<Count>(from);
#endif
}

// (word & mask) | bits, as one instruction. With two constants the compiler would make it two.
FLAG_DEVICE std::uint32_t masked_or(std::uint32_t word, std::uint32_t mask, std::uint32_t bits) {
#if FLAG_SM > 0
  asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(word) : "r"(mask), "r"(bits));
  return word;
#else
  return (word & mask) | bits;
#endif
}

// Good to about 20 bits, for a normal number.
FLAG_DEVICE double rough_reciprocal_root(double x) {
#if FLAG_SM > 0
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#else
  return reciprocal_root(x);
#endif
}

// Counts this block as arrived, and returns how many arrived before it. The earlier writes of those blocks are then
// visible to this one. The last block resets the counter to 0.
FLAG_DEVICE unsigned arrive(const Context& context, unsigned* counter) {
  unsigned earlier = 0;
#if FLAG_SM > 0
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(counter), "r"(context.grid_x() - 1)
               : "memory");
#else
  context.fence();
  earlier = context.atomic_add(counter, 1);
  context.fence();
  if (earlier + 1 == context.grid_x()) context.atomic_add(counter, 0U - context.grid_x());
#endif
  return earlier;
}

// Two teams of whole warps go through the same steps, each with its own code, with a barrier after each step. On
// devices where one barrier can be reached from two places, each team has its own loop, and so needs no registers for
// the other's code.
template <class First, class Second>
FLAG_DEVICE void in_two_teams([[maybe_unused]] const Context& context, bool in_first, int steps, First first,
                              Second second) {
  const auto loop = [&](auto body) {
    int step = 0;
    FLAG_ROLLED
    do {
      body(step);
#if FLAG_SM > 0
      asm volatile("barrier.sync 0;" ::: "memory");
#else
      context.barrier();
#endif
    } while (++step < steps);
  };
#if FLAG_SM > 0
  in_first ? loop(first) : loop(second);
#else
  loop([&](int step) { in_first ? first(step) : second(step); });
#endif
}

// Flips the sign if `mask` is the sign bit, without taking a turn of the floating-point unit.
FLAG_DEVICE double flip_sign(double x, std::uint64_t mask) {
  return same_bits<double>(same_bits<std::uint64_t>(x) ^ mask);
}

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;

// ---- The FP64 tensor cores' C += A B, where C is 16 x 8 ----

namespace mma {

// A team of this many neighbouring threads holds the operands. A sub-group is one team or several.
inline constexpr int lanes = 32;
inline constexpr int rows = 16;
inline constexpr int cols = 8;

struct Place {
  int row, col;
};

// The fragment maps: which element is in a lane's register i.
FLAG_HOST_DEVICE constexpr Place in_a(int lane, int i) { return {lane / 4 + 8 * (i % 2), lane % 4 + 4 * (i / 2)}; }
FLAG_HOST_DEVICE constexpr Place in_b(int lane, int i) { return {lane % 4 + 4 * i, lane / 4}; }
FLAG_HOST_DEVICE constexpr Place in_c(int lane, int i) { return {lane / 4 + 8 * (i / 2), 2 * (lane % 4) + i % 2}; }

// The lane that has an element of A, or of B's transpose.
FLAG_HOST_DEVICE constexpr int lane_with(int row, int k) { return row % 8 * 4 + k % 4; }

// Every lane of the sub-group must take part. A has 4 columns.
FLAG_DEVICE void multiply([[maybe_unused]] const Context& context, double (&c)[4], const double (&a)[2],
                          const double (&b)[1]) {
#if FLAG_SM >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#elif FLAG_SM >= 800
  FLAG_UNROLL
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[2 * half]), "+d"(c[2 * half + 1])
        : "d"(a[half]), "d"(b[0]));
  }
#else
  const int lane = context.thread() % lanes;
  const int team = context.thread() % context.width() - lane;
  for (int k = 0; k < 4; ++k) {
    double left[2];
    double right[2];
    for (int i = 0; i < 2; ++i) {
      left[i] = context.shuffle(a[i], team + lane_with(in_c(lane, 2 * i).row, k));
      right[i] = context.shuffle(b[0], team + lane_with(in_c(lane, i).col, k));
    }
    for (int i = 0; i < 4; ++i) c[i] += left[i / 2] * right[i % 2];
  }
#endif
}

// A has 8 columns.
FLAG_DEVICE void multiply([[maybe_unused]] const Context& context, double (&c)[4], const double (&a)[4],
                          const double (&b)[2]) {
#if FLAG_SM >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  const double left[2][2] = {{a[0], a[1]}, {a[2], a[3]}};
  const double right[2][1] = {{b[0]}, {b[1]}};
  multiply(context, c, left[0], right[0]);
  multiply(context, c, left[1], right[1]);
#endif
}

}  // namespace mma
}  // namespace flag::kernels
