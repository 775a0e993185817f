// The TRSM and TRMM leaves, in every case, at the sizes where their layouts change. The answers are exact.
#include "exact.hpp"

using namespace test;

namespace {

struct TriangularCase {
  Dim order, count;
  bool right, lower, unit;
  FLAG_Trans trans;
};

void expect_exact(Queue& on, Integers& numbers, const TriangularCase& at, bool solve) {
  Part part = at.lower ? lower_part : upper_part;
  part.diagonal = !at.unit;
  const Dense diagonal = generate(at.order, at.order, [&](Dim i, Dim) {
    return i % 3 == 0 ? numbers.scalar(1, 1) : i % 3 == 1 ? 2.0 : -4.0;
  });
  const Dense stored = merge(diagonal_part, diagonal, numbers.matrix(at.order, at.order));
  const Dense a = apply(at.trans, triangular(part, stored));
  const Dense x = at.right ? numbers.matrix(at.count, at.order) : numbers.matrix(at.order, at.count);
  const Dense b = at.right ? x * a : a * x;
  const Number alpha = numbers.scalar(2, -1);
  const bool aligned = at.order % 2 == 0;
  const Placed A(on, numbers.type, merge(part, stored, NaN), aligned), B(on, numbers.type, solve ? b : x, aligned, 7);
  const FLAG_Triangular_args args{numbers.datatype(),
                                  at.right ? FLAG_RIGHT : FLAG_LEFT,
                                  at.lower ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR,
                                  at.unit ? FLAG_UNIT_DIAG : FLAG_NONUNIT_DIAG,
                                  x.m(),
                                  x.n(),
                                  by_value(alpha),
                                  A.input(at.trans),
                                  B.output()};
  on.must((solve ? on.backend.trsm : on.backend.trmm)(on.queue, &args));
  cr_expect(B.holds(alpha * (solve ? x : b)), "%s, %s: order %ld, %ld sides, right %d, lower %d, unit %d, trans %d",
            on.backend.name, flag::name_of(numbers.type), at.order, at.count, at.right, at.lower, at.unit, at.trans);
}

// Sizes are an order, where 0 is the largest leaf, and a number of right-hand sides.
void expect_every_case(bool solve, const std::vector<std::pair<Dim, Dim>>& sizes) {
  on_each(kernels_or_skip(), [&](Queue& on) {
    for (const flag::Type type : floating_types) {
      Integers numbers(type);
      const Dim leaf = type == flag::Type::complex128 ? 64 : 128;
      for (int turn = 0; const auto& [order, count] : sizes) {
        for (const FLAG_Trans trans : numbers.transpositions()) {
          for (const int corner : {0, 1, 2, 3}) {
            expect_exact(on, numbers,
                         {order > 0 ? order : leaf, count, corner >= 2, corner % 2 == 0, ++turn % 3 == 0, trans},
                         solve);
          }
        }
      }
    }
  });
}

const std::vector<std::pair<Dim, Dim>> leaves{{1, 17}, {15, 1}, {17, 16}, {49, 35}, {0, 3}};

}  // namespace

Test(triangular_kernels, solve_in_every_case) { expect_every_case(true, leaves); }
Test(triangular_kernels, solve_a_larger_triangle_for_a_few_vectors) { expect_every_case(true, {{129, 1}, {192, 2}}); }
Test(triangular_kernels, multiply_in_every_case) { expect_every_case(false, leaves); }
Test(triangular_kernels, multiply_a_larger_triangle_as_one_product) { expect_every_case(false, {{131, 9}}); }

// Only sim's workspace is small enough for this to be quick.
Test(triangular_kernels, multiply_more_than_the_workspace_holds) {
  Queue on(device_or_skip("sim"));
  Integers numbers(flag::Type::complex128);
  for (const bool right : {false, true})
    expect_exact(on, numbers, {130, 350, right, true, false, FLAG_NO_TRANSPOSE}, false);
}

// These go through the library, which halves them down to the leaves.
Test(triangular_kernels, large_triangles_are_halved) {
  Trials().on(kernels_or_skip()).of_double().run([](Trial& t) {
    constexpr Dim n = 420;
    const flag::Side side = t.both("right") ? flag::right : flag::left;
    const Dense ones = merge(lower_part, Dense(n, n, 1), 0);
    const flag::Matrix A = to_device(t, min_matrix(n));
    require(flag::chol(lower(A)) == 0);
    require_equal(merge(lower_part, to_host(A), 0), ones);
    const Dense x = side == flag::right ? Integers(t.type).matrix(9, n) : Integers(t.type).matrix(n, 9);
    const flag::Matrix B = to_device(t, x);
    flag::trmm(side, 2, lower(A), B);
    require_equal(to_host(B), 2.0 * (side == flag::right ? x * ones : ones * x));
    flag::trsm(side, 0.5, lower(A), B);
    require_equal(to_host(B), x);
  });
}
