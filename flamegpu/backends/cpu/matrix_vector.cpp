// GEMV, SYMV and HEMV on several threads. Sums are added in a fixed order, so results repeat for a given thread count.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/arguments.hpp>
#include <flamegpu/backends/cpu/kernels.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Reading fewer bytes than this takes less time than starting a thread.
constexpr double bytes_for_a_thread = 128 << 10;

// y := alpha op(A) x + beta y. The kernels conjugate nothing, so conj(A) x is formed as conj(A conj(x)).
template <class T>
class VectorProduct {
 public:
  // Makes x contiguous, and finds room for each thread's sums.
  VectorProduct(FLAG_Queue* queue, const auto& args, Dim inputs, Dim sums, int threads)
      : alpha_(value_of<T>(args.alpha)),
        beta_(value_of<T>(args.beta)),
        conjugated_(is_conjugated(args.a)),
        x_(static_cast<const T*>(args.x.data)),
        y_(args.y),
        sums_step_(padded<T>(sums + line)) {
    const bool conjugates_x = conjugated_ != (args.x.conjugated != 0);
    const bool copies_x = args.x.step != 1 || conjugates_x;
    const Dim elements = threads * sums_step_ + (copies_x ? inputs : 0);
    T* room = reinterpret_cast<T*>(workspace(queue, elements * sizeof(T)));
    if (!room) return;
    // The sums have the same offset within a cache line as A's columns.
    sums_ = room + reinterpret_cast<std::uintptr_t>(args.a.data) / sizeof(T) % line;
    if (!copies_x) return;
    T* copy = room + threads * sums_step_;
    for (Dim i = 0; i < inputs; ++i) copy[i] = conjugate_if(conjugates_x, x_[i * args.x.step]);
    x_ = copy;
  }

  bool is_out_of_memory() const { return !sums_; }
  const T* x() const { return x_; }

  T* cleared_sums(const TeamMember& member, Dim count) const {
    T* own = sums_ + member.rank * sums_step_;
    std::fill_n(own, count, T{});
    return own;
  }

  // Writes `count` elements of y from `first` on.
  void finish(const T* sums, Dim first, Dim count) const {
    const Dim step = y_.step;
    T* y = static_cast<T*>(y_.data) + first * step;
    const T alpha = alpha_;
    const T beta = beta_;
    const auto product = [&](Dim i) { return scaled(alpha, conjugate_if(conjugated_, sums[i])); };
    if (equals(beta, 0)) {
      for (Dim i = 0; i < count; ++i) y[i * step] = product(i);
    } else {
      for (Dim i = 0; i < count; ++i) y[i * step] = product(i) + scaled(beta, y[i * step]);
    }
  }

  // For when every thread has partial sums for all of y. It adds them up and writes y.
  void finish_together(const TeamMember& member, Dim outputs) const {
    member.barrier();
    const auto [first, last] = member.part_of(outputs, line);
    for (int rank = 1; rank < member.team_size; ++rank) {
      const T* other = sums_ + rank * sums_step_;
      for (Dim i = first; i < last; ++i) sums_[i] = sums_[i] + other[i];
    }
    finish(sums_ + first, first, last - first);
  }

  static constexpr Dim line = cache_line / sizeof(T);

 private:
  T alpha_, beta_;
  bool conjugated_;
  const T* x_;
  FLAG_Vector y_;
  Dim sums_step_;
  T* sums_ = nullptr;
};

template <class T>
int threads_to_read(Dim rows, Dim cols) {
  return threads_for(static_cast<double>(rows) * static_cast<double>(cols) * sizeof(T), bytes_for_a_thread);
}

template <class T>
FLAG_Error general(FLAG_Queue* queue, const FLAG_Gemv_args& args) {
  constexpr Dim line = VectorProduct<T>::line;
  // With this many, the sums stay in the L2 cache, and a piece of a column is long enough to stream.
  constexpr Dim max_sums = (128 << 10) / sizeof(T);
  const Dim m = args.m;
  const Dim n = args.n;
  const bool transposed = is_transposed(args.a);
  const Block<const T> a{static_cast<const T*>(args.a.data), m, n, transposed ? args.a.ld : 1,
                         transposed ? 1 : args.a.ld};
  const Kernels<T>& kernel = kernels<T>();
  const auto add = [&](const Block<const T>& part, const T* x, T* sums) {
    transposed ? kernel.add_dots(part.transposed(), x, sums) : kernel.add_columns(part, x, sums);
  };
  const int threads = threads_to_read<T>(m, n);
  const VectorProduct<T> product(queue, args, n, std::min(m, max_sums), threads);
  if (product.is_out_of_memory()) return FLAG_ERROR_MEMORY;

  // Threads take whole stored columns if there are enough.
  const Dim enough = Dim{32} * threads;
  const bool splits_inputs = m <= max_sums && (transposed ? m < enough : n >= enough);
  in_parallel(threads, [&](const TeamMember& member) {
    if (splits_inputs) {
      const auto [first, last] = member.part_of(n, line);
      add(a.part(0, first, m, last - first), product.x() + first, product.cleared_sums(member, m));
      return product.finish_together(member, m);
    }
    const auto [first, last] = member.part_of(m, line);
    for (Dim i = first; i < last; i += max_sums) {
      const Dim count = std::min(max_sums, last - i);
      T* sums = product.cleared_sums(member, count);
      add(a.part(i, 0, count, n), product.x(), sums);
      product.finish(sums, i, count);
    }
  });
  return FLAG_SUCCESS;
}

template <class T>
FLAG_Error symmetric(FLAG_Queue* queue, const FLAG_Symv_args& args) {
  const Dim n = args.n;
  const bool lower = args.uplo == FLAG_LOWER_TRIANGULAR;
  const Block<const T> a{static_cast<const T*>(args.a.data), n, n, 1, args.a.ld};
  const int threads = threads_to_read<T>(n, n / 2);
  const VectorProduct<T> product(queue, args, n, n, threads);
  if (product.is_out_of_memory()) return FLAG_ERROR_MEMORY;
  in_parallel(threads, [&](const TeamMember& member) {
    const auto [first, last] = member.part_of_triangle(n, lower, VectorProduct<T>::line);
    const TrianglePart part{lower, args.hermitian != 0, first, last};
    kernels<T>().add_symmetric(a, part, product.x(), product.cleared_sums(member, n));
    product.finish_together(member, n);
  });
  return FLAG_SUCCESS;
}

}  // namespace

FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args) {
  return with_floating(args->type, [&]<class T>(T) { return general<T>(queue, *args); });
}

FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args) {
  return with_floating(args->type, [&]<class T>(T) { return symmetric<T>(queue, *args); });
}

FLAG_Error read_through(FLAG_Queue* /*queue*/, const FLAG_Read_args* args) {
  const auto bytes = static_cast<Dim>(args->bytes);
  in_parallel(threads_to_read<std::byte>(bytes, 1), [&](const TeamMember& member) {
    const auto [first, last] = member.part_of(bytes, cache_line);
    kernel_set().read(static_cast<const std::byte*>(args->data) + first, last - first);
  });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
