// Any step, by the loops that all back ends share.
#include <flamegpu/backends/cpu/steps.hpp>

#include <flamegpu/backends/common/steps.hpp>
#include <flamegpu/backends/cpu/block.hpp>

namespace flag::cpu {
namespace {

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
    auto sum(const auto& term) const {
      return steps::join_in_runs(Dim{0}, length, Dim{1}, decltype(term(0)){}, term, steps::Add{});
    }
  };

  static bool leads() { return true; }
  static void sync() {}

  static void each(Dim m, Dim n, steps::Part part, const auto& visit) {
    for (Dim j = 0; j < n; ++j) {
      for (Dim i = part.top(j), bottom = part.bottom(j, m); i < bottom; ++i) visit(i, j);
    }
  }
  static void update(Dim m, Dim n, steps::Part part, const auto& find, const auto& write) {
    each(m, n, part, [&](Dim i, Dim j) { write(i, j, find(i, j)); });
  }
  static auto reduce(Dim m, Dim n, auto none, const auto& term, const auto& join) {
    const auto column = [&](Dim j) {
      return steps::join_in_runs(Dim{0}, m, Dim{1}, none, [&](Dim i) { return term(i, j); }, join);
    };
    return steps::join_in_runs(Dim{0}, n, Dim{1}, none, column, join);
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

  int function() const { return given.function; }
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
