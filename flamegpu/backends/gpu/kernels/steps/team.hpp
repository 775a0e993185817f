// The team of common/steps/team.hpp on a GPU: one thread block, or for a wide step the whole grid. Both sizes are
// powers of two, so a thread finds its place with shifts.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/gpu/kernels/steps/warp_solve.hpp>

#ifdef FLAG_GRID_BARRIER
#include <cooperative_groups.h>
#endif

namespace flag::kernels {

inline constexpr int step_threads = 256;

// What a thread hands to the others in a reduction. The largest is a sum of squares.
struct Partial {
  double words[3];
};

// The exponent of the smallest power of two that covers a count, or 32 if that is 0.
FLAG_DEVICE int log2_above(int count) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(count - 1);
#else
  return count == 1 ? 0 : 32 - __builtin_clz(count - 1);
#endif
}

FLAG_DEVICE int max_of(int a, int b) { return a < b ? b : a; }

FLAG_DEVICE void sync_grid() {
#ifdef FLAG_GRID_BARRIER
  cooperative_groups::this_grid().sync();
#endif
}

// How a wide step's blocks add up their results.
struct Exchange {
  Partial* partials;  // one for each block
  unsigned* counter;  // null if the blocks can wait for each other; if not, the last to arrive finishes the step
};

// Joins term(i) for i = first, first + stride and so on, below `end`. Several terms are found at a time, so that their
// loads overlap.
template <class Value, class Term, class Join>
FLAG_DEVICE Value join_own(int first, int end, int stride, Value none, const Term& term, const Join& join) {
  constexpr int count = sizeof(Value) > sizeof(double) ? 2 : 4;
  Value total = none, run = none;
  FLAG_ROLLED
  for (int i = first, done = 0; i < end; i += count * stride) {
    Value terms[count];
    FLAG_UNROLL
    for (int u = 0; u < count; ++u) terms[u] = term(i + u * stride < end ? i + u * stride : i);
    FLAG_UNROLL
    for (int u = 0; u < count; ++u) run = join(run, u == 0 || i + u * stride < end ? terms[u] : none);
    done += count;
    if (done % steps::terms_in_a_run == 0) total = join(total, run), run = none;
  }
  return join(total, run);
}

class StepTeam {
 public:
  // The threads whose indices differ only in the bits from `low` up to `high` share the places of one sum.
  struct Slice {
    const StepTeam& team;
    int low, high, first, length;

    FLAG_DEVICE bool leads() const { return first == 0; }
    FLAG_DEVICE void clear() { first = 1, length = 0; }
    template <class Visit>
    FLAG_DEVICE void each(const Visit& visit) const {
      FLAG_ROLLED
      for (int p = first; p < length; p += 1 << (high - low)) visit(p);
    }
    template <class Term>
    FLAG_DEVICE auto sum(const Term& term) const {
      const auto own = join_own(first, length, 1 << (high - low), decltype(term(0)){}, term, steps::Add{});
      return team.join_bits(low, high, own, steps::Add{});
    }
  };

  FLAG_DEVICE StepTeam(const Context& context, int log_threads, Partial* shared, const Exchange* exchange)
      : context_(context), log_threads_(log_threads), rank_(context.thread()), shared_(shared), exchange_(exchange) {}

  // Makes it the whole grid.
  FLAG_DEVICE void widen(int log_blocks) {
    log_blocks_ = log_blocks;
    block_ = static_cast<int>(context_.block_x());
    rank_ += block_ << log_threads_;
  }

  FLAG_DEVICE bool leads() const { return rank_ == 0; }
  FLAG_DEVICE void sync() const { log_blocks_ > 0 ? sync_grid() : context_.barrier(); }

  template <class Visit>
  FLAG_DEVICE void each(int m, int n, steps::Part part, const Visit& visit) const {
    each_row(m, n, part, [&](int i, int first, int end, int width) {
      FLAG_ROLLED
      for (int j = first; j < end; j += width) visit(i, j);
    });
  }

  template <class Visit>
  FLAG_DEVICE void each(int m, const Visit& visit) const {
    FLAG_ROLLED
    for (int i = rank_; i < m; i += 1 << (log_threads_ + log_blocks_)) visit(i);
  }

  // A thread takes four elements at a time, so that their loads overlap. Past the end of its row it takes the first of
  // the four again, which needs no branch.
  template <class OfRow>
  FLAG_DEVICE void update(int m, int n, steps::Part part, const OfRow& of_row) const {
    constexpr int count = 4;
    each_row(m, n, part, [&](int i, int first, int end, int width) {
      const auto [find, write] = of_row(i);
      FLAG_ROLLED
      for (int j = first; j < end; j += count * width) {
        decltype(find(j)) found[count];
        const auto column = [&](int u) { return u > 0 && j + u * width < end ? j + u * width : j; };
        FLAG_UNROLL
        for (int u = 0; u < count; ++u) found[u] = find(column(u));
        FLAG_UNROLL
        for (int u = 0; u < count; ++u) write(column(u), found[u]);
      }
    });
  }

  template <class Value, class Term, class Join>
  FLAG_DEVICE Value reduce(int m, int n, Value none, const Term& term, const Join& join) const {
    const Layout at = layout(m);
    Value total = none;
    FLAG_ROLLED
    for (int j = at.col; j < n; j += at.width) {
      total = join(total, join_own(at.row, m, at.height, none, [&](int i) { return term(i, j); }, join));
    }
    // The second round joins the blocks' totals.
    FLAG_ROLLED
    for (int round = 0;; ++round) {
      total = join_bits(0, log_threads_, total, join);
      if (log_blocks_ == 0 || round > 0 || !exchange(total, none)) break;
    }
    if (log_blocks_ > 0 ? !exchange_->counter : log_threads_ <= log_warp) sync();
    return total;
  }

  template <class Body>
  FLAG_DEVICE void groups(int count, int length, bool along, const Body& body) const {
    const int log_count = log2_above(count), log_length = log2_above(max_of(length, 1));
    // Spare threads share a sum, and so do enough of them to read whole sectors.
    const int spare = min_of(log_threads_ + log_blocks_ - log_count, log_length - 2);
    const int wanted = along ? max_of(spare, min_of(log_length - 3, log_warp)) : spare;
    const int bits = max_of(0, min_of(wanted, along ? log_threads_ : log_threads_ - min_of(log_count, 4)));
    const int log_groups = log_threads_ - bits, low = along ? 0 : log_groups, thread = context_.thread();
    const int group = along ? thread >> bits : thread & ((1 << log_groups) - 1);
    FLAG_ROLLED
    for (int first = block_ << log_groups; first < count; first += 1 << (log_groups + log_blocks_)) {
      Slice slice{*this, low, low + bits, (thread >> low) & ((1 << bits) - 1), length};
      if (first + group >= count) slice.clear();
      body(min_of(first + group, count - 1), slice);
    }
  }

  template <class Operand>
  FLAG_DEVICE bool solve(int m, int n, bool unit, const Operand& l, const Operand& x) const {
    const int warps = 1 << (log_threads_ - log_warp);
    if (m > max_warp_solve || n > 4 * warps || log_blocks_ > 0) return false;
    const Warp warp(context_);
    FLAG_ROLLED
    for (int j = warp.index(); j < n; j += warps) warp_solve(warp, m, unit, l, x.from(0, j));
    return true;
  }

 private:
  static constexpr int log_warp = 5;

  struct Layout {
    int row, col, height, width;
  };

  // A thread keeps to its rows, and as many threads share a row as there are to spare.
  FLAG_DEVICE Layout layout(int m) const {
    const int log_size = log_threads_ + log_blocks_, log_height = min_of(log2_above(m), log_size);
    return {rank_ & ((1 << log_height) - 1), rank_ >> log_height, 1 << log_height, 1 << (log_size - log_height)};
  }

  // Calls visit(i, first, end, width) for each of the thread's rows, with its columns there.
  template <class Visit>
  FLAG_DEVICE void each_row(int m, int n, steps::Part part, const Visit& visit) const {
    const Layout at = layout(m);
    FLAG_ROLLED
    for (int i = at.row; i < m; i += at.height) {
      visit(i, part.transposed().top(i) + at.col, part.transposed().bottom(i, n), at.width);
    }
  }

  // The join must be commutative, so that both partners of a shuffle get the same bits.
  template <class Value, class Join>
  FLAG_DEVICE Value join_bits(int low, int high, Value value, const Join& join) const {
    static_assert(sizeof(Value) <= sizeof(Partial));
    using Word = std::conditional_t<sizeof(Value) % sizeof(double) == 0, unsigned long long, unsigned>;
    struct Words {
      Word at[sizeof(Value) / sizeof(Word)];
    };
    const Warp warp(context_);
    FLAG_ROLLED
    for (int bit = low; bit < min_of(high, log_warp); ++bit) {
      auto other = same_bits<Words>(value);
      FLAG_UNROLL
      for (Word& word : other.at) word = warp.shuffle(word, warp.lane() ^ (1 << bit));
      value = join(value, same_bits<Value>(other));
    }
    low = max_of(low, log_warp);
    if (high <= low) return value;
    auto* partials = reinterpret_cast<Value*>(shared_);
    const int thread = context_.thread(), first = thread & ~((1 << high) - (1 << low));
    partials[thread] = value;
    context_.barrier();
    value = partials[first];
    FLAG_ROLLED
    for (int other = 1; other < 1 << (high - low); ++other) value = join(value, partials[first + (other << low)]);
    context_.barrier();
    return value;
  }

  // Replaces a block's total by that of the block with the thread's index. False if another block will finish the step.
  template <class Value>
  FLAG_DEVICE bool exchange(Value& total, Value none) const {
    const int thread = context_.thread(), blocks = 1 << log_blocks_;
    auto* totals = reinterpret_cast<Value*>(exchange_->partials);
    if (thread == 0) totals[block_] = total;
    if (unsigned* counter = exchange_->counter) {
      bool is_last = false;
      if (thread == 0) {
        context_.fence();
        is_last = context_.atomic_add(counter, 1U) + 1 == static_cast<unsigned>(blocks);
        if (is_last) context_.atomic_store(counter, 0U);
        context_.fence();
      }
      rank_ = is_last ? 0 : 1;
      if (join_bits(0, log_threads_, is_last ? 1 : 0, steps::Add{}) == 0) return false;
    } else {
      sync_grid();
    }
    total = thread < blocks ? totals[thread] : none;
    return true;
  }

  const Context& context_;
  int log_threads_, log_blocks_ = 0, block_ = 0;
  mutable int rank_;  // the last block to finish a reduction takes the lead
  Partial* shared_;
  const Exchange* exchange_;
};

}  // namespace flag::kernels
