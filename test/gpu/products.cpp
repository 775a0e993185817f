// Every tile shape of the GEMM kernels, on whole and edge tiles, aligned or not. The answers are exact.
#include "shapes.hpp"

using namespace test;

namespace {

void on_each_shape(const std::function<void(Queue&, Integers&, const Shape&)>& body) {
  for (const flag::Device& device : kernels_or_skip()) {
    for (const Shape& shape : shapes_of(device)) {
      setenv("FLAG_GEMM_TILE", shape.name.c_str(), 1);
      Queue on(device);
      Integers numbers(shape.type);
      body(on, numbers, shape);
    }
  }
}

struct Case {
  Dim m, n, k;
  bool aligned = true;
  bool reads_c = true;
  FLAG_Trans trans_a = FLAG_NO_TRANSPOSE, trans_b = FLAG_NO_TRANSPOSE;
};

void expect_gemm(Queue& on, Integers& numbers, const Case& at, const std::string& name) {
  const Dense a = numbers.matrix(at.m, at.k), b = numbers.matrix(at.k, at.n), c = numbers.matrix(at.m, at.n);
  const Number alpha = numbers.scalar(2, -1), beta = at.reads_c ? numbers.scalar(-3, 2) : 0;
  const Placed A(on, numbers.type, apply(at.trans_a, a), at.aligned),
      B(on, numbers.type, apply(at.trans_b, b), at.aligned);
  const Placed C(on, numbers.type, at.reads_c ? c : Dense(at.m, at.n, NaN), at.aligned, 7);
  const FLAG_Gemm_args args{
      numbers.datatype(),  at.m,       at.n, at.k, by_value(alpha), by_value(beta), A.input(at.trans_a),
      B.input(at.trans_b), C.output(), {}};
  on.must(on.backend.gemm(on.queue, &args));
  cr_expect(C.holds(alpha * (a * b) + beta * c), "%s, %s, %s: %ld x %ld x %ld, trans %d and %d, aligned %d",
            on.backend.name, flag::name_of(numbers.type), name.c_str(), at.m, at.n, at.k, at.trans_a, at.trans_b,
            at.aligned);
}

// `trans_a` says only whether A is transposed.
void expect_rank_k(Queue& on, Integers& numbers, const Case& at, bool lower, bool hermitian, const std::string& name) {
  const FLAG_Trans flip = hermitian ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  const FLAG_Trans trans = at.trans_a == FLAG_NO_TRANSPOSE ? at.trans_a : flip;
  const Dense a = numbers.matrix(at.n, at.k), c = numbers.matrix(at.n, at.n);
  const Number alpha = numbers.scalar(2, -1), beta = numbers.scalar(-3, 2);
  const Placed A(on, numbers.type, apply(trans, a), at.aligned), C(on, numbers.type, c, at.aligned, 7);
  const FLAG_Rank_k_args args{numbers.datatype(),
                              hermitian,
                              lower ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR,
                              at.n,
                              at.k,
                              by_value(alpha),
                              by_value(beta),
                              A.input(trans),
                              C.output(),
                              {}};
  on.must(on.backend.rank_k(on.queue, &args));
  const Dense product = a * apply(flip, a);
  const Dense sum =
      hermitian ? with_real_diagonal(alpha.real() * product + beta.real() * c) : alpha * product + beta * c;
  cr_expect(C.holds(merge(lower ? lower_part : upper_part, sum, c)), "%s, %s, %s: %ld x %ld, lower %d, hermitian %d",
            on.backend.name, flag::name_of(numbers.type), name.c_str(), at.n, at.k, lower, hermitian);
}

void on_each_type(const std::function<void(Queue&, Integers&)>& body) {
  on_each(kernels_or_skip(), [&](Queue& on) {
    for (const flag::Type type : floating_types) {
      Integers numbers(type);
      body(on, numbers);
    }
  });
}

}  // namespace

Test(gemm_kernels, take_every_layout_on_whole_and_edge_tiles) {
  on_each_shape([](Queue& on, Integers& numbers, const Shape& shape) {
    int turn = 0;
    for (const FLAG_Trans trans_a : numbers.transpositions()) {
      for (const FLAG_Trans trans_b : numbers.transpositions()) {
        for (const bool aligned : {true, false}) {
          // One whole tile and one edge tile, with a short slab or without, and at times more slabs than stages.
          const bool tall = ++turn % 3 == 0;
          const Dim k = shape.depth * (turn % 4 == 1 ? 4 : 1) + turn % 5;
          const Case at{
              shape.rows + (tall ? 19 : 0), shape.cols + (tall ? 0 : 9), k, aligned, turn % 7 > 1, trans_a, trans_b};
          expect_gemm(on, numbers, at, shape.name);
        }
      }
    }
    expect_gemm(on, numbers, {1, 1, 1}, shape.name);
  });
}

Test(gemm_kernels, compute_one_triangle) {
  on_each_shape([](Queue& on, Integers& numbers, const Shape& shape) {
    for (const Dim tiles : {1, 2, 3}) {
      for (const bool lower : {true, false}) {
        const bool odd = (tiles % 2 == 1) == lower;
        const Case at{0, (tiles - 1) * shape.rows + 21, 3, lower, true, odd ? FLAG_TRANSPOSE : FLAG_NO_TRANSPOSE};
        expect_rank_k(on, numbers, at, lower, flag::is_complex(numbers.type) && tiles != 2, shape.name);
      }
    }
  });
}

Test(gemm_kernels, reach_every_tile_of_a_large_grid) {
  setenv("FLAG_GEMM_TILE", "fermi-32x32x8-4x4", 1);
  on_each(kernels_or_skip(), [](Queue& on) {
    Integers numbers(flag::Type::float64);
    expect_gemm(on, numbers, {600, 70, 2}, "");
    for (const Dim n : {300, 350}) expect_rank_k(on, numbers, {0, n, 2}, n == 300, false, "");
  });
}

Test(gemm_kernels, split_a_long_inner_dimension) {
  on_each_type([](Queue& on, Integers& numbers) {
    expect_gemm(on, numbers, {1, 1, 20'011, false, false, FLAG_TRANSPOSE}, "");
    expect_gemm(on, numbers, {19, 21, 4001}, "");
    expect_rank_k(on, numbers, {0, 19, 4001}, false, flag::is_complex(numbers.type), "");
  });
}

Test(gemm_kernels, an_alpha_of_zero_on_the_device_hides_nan) {
  on_each_type([](Queue& on, Integers& numbers) {
    for (const Dim k : {40, 4001}) {
      const Dense c = numbers.matrix(5, 5);
      const Placed zero(on, numbers.type, Dense(1, 1), true), A(on, numbers.type, Dense(5, k, NaN), true),
          C(on, numbers.type, c, true);
      const FLAG_Scalar alpha{0, 0, zero.output().data, numbers.datatype(), 0};
      const FLAG_Gemm_args args{
          numbers.datatype(),      5,          5, k, alpha, by_value(2), A.input(FLAG_NO_TRANSPOSE),
          A.input(FLAG_TRANSPOSE), C.output(), {}};
      on.must(on.backend.gemm(on.queue, &args));
      cr_expect(C.holds(2.0 * c), "%s, %s, k = %ld", on.backend.name, flag::name_of(numbers.type), k);
    }
  });
}
