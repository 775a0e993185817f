// Any step, by the loops that all back ends share.
#include <flamegpu/backends/cpu/steps.hpp>

#include <flamegpu/backends/common/steps.hpp>
#include <flamegpu/backends/cpu/block.hpp>

namespace flag::cpu {
namespace {

// Joins term(i) for each i below `count`.
template <class Value>
Value join_in_runs(Dim count, Value none, const auto& term, const auto& join) {
  Value total = none;
  for (Dim start = 0; start < count; start += steps::terms_in_a_run) {
    Value run = none;
    for (Dim i = start; i < std::min(count, start + steps::terms_in_a_run); ++i) run = join(run, term(i));
    total = join(total, run);
  }
  return total;
}

// The team of steps/team.hpp that is one thread.
struct Serial {
  struct Slice {
    Dim length;
    bool active = true;

    bool leads() const { return active; }
    void clear() { *this = {0, false}; }
    void each(const auto& visit) const {
      for (Dim p = 0; p < length; ++p) visit(p);
    }
    auto sum(const auto& term) const { return join_in_runs(length, decltype(term(0)){}, term, steps::Add{}); }
  };

  static bool leads() { return true; }
  static void sync() {}
  static bool solve(const auto&... /*system*/) { return false; }

  static void each(Dim m, Dim n, steps::Part part, const auto& visit) {
    for (Dim j = 0; j < n; ++j) {
      for (Dim i = part.top(j), bottom = part.bottom(j, m); i < bottom; ++i) visit(i, j);
    }
  }
  static void each(Dim m, const auto& visit) {
    for (Dim i = 0; i < m; ++i) visit(i);
  }
  static void update(Dim m, Dim n, steps::Part part, const auto& of_row) {
    each(m, n, part, [&](Dim i, Dim j) {
      const auto [find, write] = of_row(i);
      write(j, find(j));
    });
  }
  static auto reduce(Dim m, Dim n, auto none, const auto& term, const auto& join) {
    const auto column = [&](Dim j) { return join_in_runs(m, none, [&](Dim i) { return term(i, j); }, join); };
    return join_in_runs(n, none, column, join);
  }
  static void groups(Dim count, Dim length, bool /*along*/, const auto& body) {
    for (Dim index = 0; index < count; ++index) body(index, Slice{length});
  }
};

template <class T>
struct HostStep {
  using Element = T;
  using Index = Dim;

  const FLAG_Step& given;
  int* info;  // a member's, or null outside a batch

  template <class U = T>
  static steps::Operand<U, Dim> operand(const FLAG_Strided& a) {
    return {static_cast<U*>(a.data), a.row_stride, a.col_stride, a.conjugated != 0};
  }

  unsigned function() const { return steps::function_of(given); }
  int option() const { return given.option; }
  Dim m() const { return given.m; }
  Dim n() const { return given.n; }
  Dim k() const { return given.k; }
  steps::Part part() const { return steps::part_of(given.uplo, given.skip_diagonal); }
  bool hermitian() const { return given.hermitian; }
  auto a() const { return operand(given.a); }
  auto b() const { return operand(given.b); }
  auto c() const { return operand(given.c); }
  auto d() const { return operand(given.d); }
  auto int_c() const { return operand<int>(given.c); }
  auto int_d() const { return operand<int>(given.d); }
  T alpha() const { return elementwise::value_of<T>(given.alpha); }
  T beta() const { return elementwise::value_of<T>(given.beta); }

  void report(Dim i) const { cpu::report(given, info, i); }
  void report_bad_pivot(Dim i) const { cpu::report(given, info, i, -1); }
};

}  // namespace

void report(const FLAG_Step& step, int* info, FLAG_Dim i, int sign) {
  if (info && *info == 0) *info = sign * static_cast<int>(step.position + i + 1);
  if (!info && step.status) *step.status = std::min(*step.status, step.position + i);
}

void run_plainly(const FLAG_Step& step, int* info) {
  elementwise::with_floating_or_int(step.type,
                                    [&](auto zero) { steps::run(Serial{}, HostStep<decltype(zero)>{step, info}); });
}

}  // namespace flag::cpu
