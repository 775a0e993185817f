// The sample in docs/internals/testing.md.
#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

using namespace test;

Test(level3, chol_in_brief) {
  Trials().rounds(4).run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("chol", 8));
    const Dense a = t.positive_definite(t.size("n"));
    const Operand A(t, Operand::output, a, {.part = lower_part});
    require(flag::chol(A, plan) == 0);
    t.require_close(A.result(), cholesky(a), norm1(a));
  });
}
