// GEMV, SYMV and HEMV at the sizes and settings where their kernels change paths.
#include "numerics/matrix_vector.hpp"

#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

using namespace test;

namespace {

// In any form that a view can have.
void check_product(Trial& t, const Routine& routine, Dim m, Dim n, const flag::Plan& plan) {
  const Number alpha = t.any<Number>("alpha", {1, -2, flag::is_complex(t.type) ? Number(1, 2) : 3});
  const Number beta = t.any<Number>("beta", {0, 1, flag::is_complex(t.type) ? Number(2, -1) : -2});
  const Dense a = integers(t, m, n), x = integers(t, n, 1), y = integers(t, m, 1);
  const auto any_form = [&](Part part) { return Form{t.any("trans", transpositions), part, t.either("reversed")}; };
  const Operand A(t, Operand::input, a, any_form(routine.part));
  const Operand X(t, Operand::input, x, any_form(whole));
  const Operand Y(t, Operand::output, beta == 0.0 ? Dense(m, 1, NaN) : y, any_form(whole));
  routine(ScalarArgument(t, alpha), A, X, ScalarArgument(t, beta), Y, plan);
  require_equal(Y.result(), alpha * (routine.meaning(a) * x) + beta * y);
}

}  // namespace

Test(matrix_vector, is_exact_with_any_settings) {
  Trials().rounds(24).run([](Trial& t) {
    const Routine routine = each_routine(t);
    const Dim m = t.between("m", 1, 150);
    check_product(t, routine, m, routine.name == "gemv" ? t.between("n", 1, 150) : m, any_settings(t));
  });
}

// The default tile is 512 floats high, and two threads need 256 KiB.
Test(matrix_vector, is_exact_over_several_strips_and_threads) {
  flag::set_threads(3);
  Trials().of({flag::Type::float64, flag::Type::complex64}).run([](Trial& t) {
    const Dim n = t.between("n", 520, 540);
    check_product(t, each_routine(t), n, n, {});
  });
}

Test(matrix_vector, is_exact_for_long_and_thin_matrices) {
  flag::set_threads(3);
  Trials().of({flag::Type::float32, flag::Type::complex128}).rounds(4).run([](Trial& t) {
    const Dim few = t.between("few", 1, 5), many = t.between("many", 8200, 9000);
    const bool tall = t.both("tall");
    check_product(t, {t, "gemv"}, tall ? many : few, tall ? few : many, {});
  });
}

// One vector register then holds several columns.
Test(matrix_vector, is_exact_for_short_columns_with_no_gaps) {
  Trials().on({flag::Device("cpu")}).rounds(3).run([](Trial& t) {
    const Dim m = t.each<Dim>("m", {2, 3, 4, 5, 8, 9}), n = t.between("n", 129, 300);
    const Dense a = integers(t, m, n), x = integers(t, n, 1), y = integers(t, m, 1);
    std::vector<std::byte> elements(m * n * flag::size_of(t.type));
    const flag::Matrix A = flag::Matrix::attach(t.type, m, n, elements.data(), 1, m, t.device), Y = to_device(t, y);
    flag::copy(to_device(t, a), A);
    flag::gemv(1, A, to_device(t, x), 1, Y);
    require_equal(to_host(Y), a * x + y);
  });
}

Test(matrix_vector, reads_only_its_view_at_every_offset_in_a_line) {
  Trials().run([](Trial& t) {
    const Routine routine = each_routine(t);
    const auto line = static_cast<Dim>(128 / flag::size_of(t.type));
    const Dim n = 41;
    const Dense a = integers(t, n, n), x = integers(t, n, 1);
    const flag::Matrix X = to_device(t, x), Y(t.type, n, 1), parent(t.type, n + line, n);
    const flag::Matrix stored = to_device(t, merge(routine.part, a, NaN));
    for (Dim offset = 0; offset < line; offset += line > 8 ? 3 : 1) {
      const flag::View A = parent.block(offset, 0, n, n);
      flag::set(NaN, parent);
      flag::copy(stored, A);
      routine(1, named(A, routine.part), X, 0, Y, "leaf[tile=32]");
      require(to_host(Y) == routine.meaning(a) * x, "wrong at offset " + std::to_string(offset));
    }
  });
}

// An element that is left out must not count as a zero, since 0 × ∞ is NaN.
Test(matrix_vector, an_infinity_in_x_stays_one) {
  Trials().of_double().run([](Trial& t) {
    const Routine routine = each_routine(t);
    const Dim n = 70;
    Dense x(n, 1, 1);
    x(t.between("place", 0, n - 1), 0) = HUGE_VAL;
    const flag::Matrix A = to_device(t, Dense(n, n, 1)), Y(t.type, n, 1);
    routine(1, named(A, routine.part), to_device(t, x), 0, Y, {});
    require_equal(to_host(Y), Dense(n, 1, HUGE_VAL));
  });
}

Test(matrix_vector, on_the_cpu_rounds_alike_wherever_the_matrix_lies) {
  flag::set_threads(2);
  Trials().on({flag::Device("cpu")}).run([](Trial& t) {
    const Routine routine = each_routine(t);
    const bool transposed = t.both("transposed");
    const Dim n = 400;
    const flag::Matrix stored = to_device(t, t.matrix(n, n)), X = to_device(t, t.matrix(n, 1));
    const auto product_at = [&](Dim offset) {
      const flag::Matrix parent(t.type, n + offset, n), Y(t.type, n, 1);
      const flag::View A = named(parent.block(offset, 0, n, n), routine.part);
      flag::copy(stored, flag::general(A));
      routine(1, transposed ? flag::transpose(A) : A, X, 0, Y, {});
      return to_host(Y);
    };
    const Dense aligned = product_at(0);
    for (const Dim offset : {0, 1, 3, 6}) require_equal(product_at(offset), aligned);
  });
}

Test(matrix_vector, takes_a_plan_from_c) {
  const CApi api;
  Trials().of({flag::Type::complex128}).run([](Trial& t) {
    const Routine routine = each_routine(t);
    const Dense a = integers(t, 9, 9), x = integers(t, 9, 1);
    const flag::Matrix A = to_device(t, a), X = to_device(t, x), Y(t.type, 9, 1);
    const FLAG_Uplo uplo = routine.part == lower_part ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
    const char* plan = "recursive:4/leaf[sum=atomic]";
    if (routine.name == "gemv") FLAG_Gemv_with_plan(FLAG_NO_TRANSPOSE, FLAG_ONE, A, X, FLAG_ZERO, Y, plan);
    if (routine.name == "symv") FLAG_Symv_with_plan(uplo, FLAG_ONE, A, X, FLAG_ZERO, Y, plan);
    if (routine.name == "hemv") FLAG_Hemv_with_plan(uplo, FLAG_ONE, A, X, FLAG_ZERO, Y, plan);
    require_equal(to_host(Y), routine.meaning(a) * x);
  });
}
