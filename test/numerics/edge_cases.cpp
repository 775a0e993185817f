// Kinds of fault that other dense linear algebra libraries have had, each with a small input and its exact answer.
#include "support/operand.hpp"

#include <sys/mman.h>

#include <flamegpu/flag.hpp>

#include <thread>

using namespace test;
using flag::left, flag::lower, flag::right;

namespace {

const Dense S{{4, 2, 2}, {2, 5, 3}, {2, 3, 6}};

Dense with(Dense A, Dim i, Dim j, Number value) {
  A(i - 1, j - 1) = A(j - 1, i - 1) = value;
  return A;
}

std::string each_plan(Trial& t, const char* operation, Dim block) { return t.each("plan", plans_of(operation, block)); }

// Large orders take long where the device is simulated, so two types stand for the four.
Trials of_two_types() { return Trials().of({flag::Type::float64, flag::Type::complex64}); }

// Whether c² M(n), lower, has exactly the factor of all c.
bool factors_exactly(const Trial& t, Dim n, double c, const std::string& plan = {}) {
  const flag::Matrix A = to_device(t, c * c * min_matrix(n));
  return flag::chol(lower(A), plan) == 0 && to_host(A) == merge(lower_part, Dense(n, n, c), c * c * min_matrix(n));
}

// Address space with memory only behind the pages that are touched.
class SparseMapping {
 public:
  explicit SparseMapping(std::size_t bytes)
      : bytes_(bytes),
        data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) skip("this system grants no sparse mapping of " + std::to_string(bytes) + " bytes");
  }
  SparseMapping(const SparseMapping&) = delete;
  SparseMapping& operator=(const SparseMapping&) = delete;
  ~SparseMapping() { munmap(data_, bytes_); }
  void* data() const { return data_; }

 private:
  std::size_t bytes_;
  void* data_;
};

// Rows and diagonals take the longest steps.
void check_helpers(Trial& t, const flag::View& A, const flag::View& B) {
  const Dim n = A.length();
  const Dense m = min_matrix(n), ones = merge(lower_part, Dense(n, n, 1), 0);
  flag::transfer(to_device(t, ones), A);
  flag::transfer(to_device(t, m), B);
  flag::swap_elements(A, B);
  require_equal(to_host(A), m);
  flag::transpose_in_place(B);
  require_equal(to_host(B), transpose(ones));

  const flag::View row = A.block(n - 1, 0, 1, n);
  flag::copy_diagonal(B, row);
  flag::scale_diagonal(static_cast<double>(-n), A);
  const flag::Matrix index(flag::Type::int32, 1, 1, t.device), norm(flag::real_type(t.type), 1, 1, t.device);
  flag::amax(row, index);
  require(to_host(index)(0, 0) == static_cast<double>(n - 1));
  flag::asum(row, norm);
  require(flag::value_of(norm) == static_cast<double>(2 * n - 1));
  flag::norm_frobenius(B, norm);
  const double expected = std::sqrt(static_cast<double>(n * (n + 1)) / 2);
  t.require_close(to_host(norm), Dense(1, 1, expected), expected);

  flag::transfer(to_device(t, m), A);
  require(flag::spdinv(lower(A)) == 0);
  flag::symmetrize(lower(A));
  require_equal(to_host(A) * m, identity(n));
}

// Three n x n matrices, one above the other in a buffer with a huge leading dimension.
void check_far_apart(Trial& t, void* buffer, Dim n, Dim ld) {
  const flag::Matrix all = flag::Matrix::attach(t.type, 3 * n, n, buffer, 1, ld, t.device);
  const flag::View A = all.block(0, 0, n, n), B = all.block(n, 0, n, n), C = all.block(2 * n, 0, n, n);
  const Dense m = min_matrix(n), ones = merge(lower_part, Dense(n, n, 1), 0);
  flag::set(3, all);
  require_equal(to_host(all), Dense(3 * n, n, 3));
  flag::transfer(to_device(t, m), A);
  flag::copy(flag::transpose(A), B);
  require(flag::norm1(B) == norm1(m) && flag::max_abs(B) == max_abs(m));
  require(flag::chol(lower(A), t.any("plan", plans_of("chol", 2))) == 0);
  flag::triangularize(lower(A));
  require_equal(to_host(A), ones);
  flag::trsm(left, 1, lower(A), B);
  require_equal(to_host(B), transpose(ones));
  flag::gemm(1, A, B, 0, C);
  require_equal(to_host(C), m);
  flag::trmm(left, 1, lower(A), B);
  require_equal(to_host(B), m);
  flag::herk(1, A, 1, lower(C));
  flag::symmetrize(lower(C));
  flag::axpy(-1, B, C);
  require_equal(to_host(C), m);
  flag::gemv(1, A, B.block(0, 0, 1, n), 0, C.block(0, 0, 1, n));
  require_equal(to_host(C.block(0, 0, 1, n)), m.block(n - 1, 0, 1, n));
  require(flag::value_of(B.block(n - 1, n - 1, 1, 1)) == m(n - 1, n - 1));

  // A first row that is halved has to be swapped down, and all stays exact.
  const flag::Matrix p = flag::pivots_for(B);
  flag::scal(0.5, B.block(0, 0, 1, n));
  require(flag::lu(B, p) == 0 && to_host(p)(0, 0) == 1.0);
  flag::transfer(to_device(t, m), C);
  flag::scal(0.5, C.block(0, 0, 1, n));
  flag::lu_solve(left, B, p, C);
  require_equal(to_host(C), identity(n));
  const flag::Matrix T = flag::triangles_for(A);
  flag::qr(A, T);
  flag::form_q(A, T, C);
  t.require_close(to_host(C) * triangular(upper_part, to_host(A)), ones, static_cast<double>(n));
  check_helpers(t, A, B);
}

}  // namespace

Test(edge_cases, info_is_the_first_pivot_that_is_not_positive) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan(t, "chol", 2);
    const Form form{.part = each_triangle(t)};
    const auto info = [&](const Dense& a) { return flag::chol(Operand(t, Operand::output, a, form), plan); };
    require(info(with(S, 2, 2, NaN)) == 2);
    require(info(with(S, 3, 1, NaN)) == 3);
    require(info(-1.0 * S) == 1);
    require(info(with(S, 2, 2, 1)) == 2);
    require(info(S) == 0);
  });
}

Test(edge_cases, info_is_not_local_to_a_block) {
  of_two_types().run([](Trial& t) {
    const std::string plan = each_plan(t, "chol", 48);
    // A simulated device takes long over a thousand launches. The next case has these variants at small orders.
    if (plan.starts_with("unb_") && !t.device.on_host() && !full()) return;
    const Operand A(t, Operand::output, with(with(identity(300), 200, 200, -1), 260, 260, -1),
                    {.part = each_triangle(t)});
    require(flag::chol(A, plan) == 200);
    A.result();
  });
}

Test(edge_cases, info_is_right_for_any_pivot_of_any_view) {
  Trials().rounds(8).run([](Trial& t) {
    const std::string plan = each_plan(t, "chol", t.between("block", 1, 9));
    const Dim n = t.size("n") + 1, pivot = t.between("pivot", 1, n);
    const Form form{t.any("trans", transpositions), either_triangle(t)};
    const Dense a = with(t.positive_definite(n), pivot, pivot, t.any<double>("value", {0, -1, NaN}));
    const Dim info = flag::chol(Operand(t, Operand::output, a, form), plan);
    require(info == pivot, "info is " + std::to_string(info));
  });
}

Test(edge_cases, cholesky_leaves_the_other_triangle_alone) {
  of_two_types().run([](Trial& t) {
    const auto n = t.each<Dim>("n", {3, 33, 300});
    const auto other = t.each<double>("other", {-7, NaN});
    const std::string plan = n == 300 && !t.device.on_host() ? "default" : each_plan(t, "chol", n / 4 + 1);
    const flag::Matrix A = to_device(t, merge(lower_part, min_matrix(n), other));
    require(flag::chol(lower(A), plan) == 0);
    require_equal(to_host(A), merge(lower_part, Dense(n, n, 1), other));
  });
}

Test(edge_cases, products_leave_the_other_triangle_alone) {
  Trials().run([](Trial& t) {
    const flag::Matrix A = to_device(t, merge(lower_part, S, NaN)), x = to_device(t, column({1, 2, 3}));
    flag::trmm(left, 1, lower(A), x, each_plan(t, "trmm", 2));
    require_equal(to_host(x), column({4, 12, 26}));
  });
}

Test(edge_cases, offsets_past_2_to_the_31_on_the_host) {
  Trials().on_host().of({flag::Type::float32, flag::Type::complex128}).run([](Trial& t) {
    // The first leading dimension passes 2^31 itself; the others only when multiplied.
    const auto n = t.each<Dim>("n", {3, 9, 70});
    const Dim ld = n == 3 ? (Dim{1} << 31) + 5 : (Dim{1} << 32) / (n - 1) + 5;
    const SparseMapping mapping(n * ld * flag::size_of(t.type));
    check_far_apart(t, mapping.data(), n, ld);
  });
}

Test(edge_cases, offsets_past_2_to_the_31_on_a_device) {
  std::vector<flag::Device> roomy = devices();
  std::erase_if(
      roomy, [](const flag::Device& device) { return device.on_host() || device.available_memory() < 20'000'000'000; });
  if (roomy.empty()) skip("no device with 20 GB of its own memory is under test");
  Trials().on(roomy).of({flag::Type::float32, flag::Type::float64}).run([](Trial& t) {
    // The largest order passes the leaves', and so reaches the tiled kernels.
    const auto n = flag::is_single(t.type) ? t.each<Dim>("n", {2, 9}) : 140;
    const Dim ld = (Dim{1} << 31) / (n - 1) + 5;
    const flag::Matrix memory(t.type, (n - 1) * ld + 3 * n, 1, t.device);
    check_far_apart(t, memory.data(), n, ld);
  });
}

Test(edge_cases, empty_operands) {
  Trials().run([](Trial& t) {
    require(flag::chol(lower(to_device(t, Dense(0, 0))), each_plan(t, "chol", 2)) == 0);
    const flag::Matrix C = to_device(t, S);
    flag::gemm(1, to_device(t, Dense(3, 0)), to_device(t, Dense(0, 3)), 2, C);
    require_equal(to_host(C), 2.0 * S);
  });
}

Test(edge_cases, beta_zero_does_not_read_the_output) {
  Trials().rounds(4).run([](Trial& t) {
    const flag::Matrix A = to_device(t, {{1, 2}, {3, 4}}), C = to_device(t, Dense(2, 2, NaN));
    flag::gemm(1, A, A, ScalarArgument(t, 0), C, each_plan(t, "gemm", 1));
    require_equal(to_host(C), {{7, 10}, {15, 22}});
  });
}

Test(edge_cases, alpha_zero_does_not_read_the_inputs) {
  Trials().rounds(4).run([](Trial& t) {
    const bool solve = t.both("solve");
    const flag::Matrix A = to_device(t, Dense(3, 3, NaN)), B = to_device(t, Dense(3, 3, NaN));
    const std::string plan = each_plan(t, solve ? "trsm" : "trmm", 2);
    (solve ? flag::trsm : flag::trmm)(t.both("right") ? right : left, ScalarArgument(t, 0), lower(A), B, plan, {});
    require_equal(to_host(B), Dense(3, 3));
  });
}

Test(edge_cases, a_unit_diagonal_is_not_read) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan(t, "trsm", 1);
    const flag::Matrix A = to_device(t, {{NaN, NaN}, {3, 0}}), x = to_device(t, column({1, 5}));
    flag::trsm(left, 1, flag::unit(lower(A)), x, plan);
    require_equal(to_host(x), column({1, 2}));
    flag::trmm(left, 1, flag::unit(lower(A)), x, plan);
    require_equal(to_host(x), column({1, 5}));
  });
}

Test(edge_cases, a_hermitian_diagonal_has_no_imaginary_part) {
  Trials().of({flag::Type::complex64, flag::Type::complex128}).run([](Trial& t) {
    const flag::Matrix C = to_device(t, Dense(1, 1, {1, 5}));
    flag::herk(1, to_device(t, Dense(1, 1, {1, 2})), 1, lower(C));
    require_equal(to_host(C), {{6}});
    const flag::Matrix A = to_device(t, S + Number(0, 5) * identity(3));
    require(flag::chol(lower(A), each_plan(t, "chol", 2)) == 0);
    require_equal(merge(lower_part, to_host(A), 0), {{2, 0, 0}, {1, 2, 0}, {1, 1, 2}});
  });
}

// Multiplying by an inverse, even of a small block, would give an error near ε times the condition number.
Test(edge_cases, trsm_is_backward_stable_on_ill_conditioned_triangles) {
  Trials().run([](Trial& t) {
    const Dim n = flag::is_single(t.type) ? 20 : 48;
    const Dense l = triangular(lower_part, merge(diagonal_part, identity(n), t.matrix(n, n) - Dense(n, n, 1)));
    require(norm1(solve_lower(l, identity(n))) > 1e4, "the triangle is too well conditioned to tell");
    const bool on_right = t.both("right");
    const flag::Matrix L = to_device(t, l), B = to_device(t, l * t.matrix(n, 9));
    const Dense b = to_host(B);
    const flag::Matrix Bt = to_device(t, transpose(b));
    const std::string plan = each_plan(t, "trsm", 16);
    on_right ? flag::trsm(right, 1, flag::transpose(lower(L)), Bt, plan) : flag::trsm(left, 1, lower(L), B, plan);
    const Dense x = on_right ? transpose(to_host(Bt)) : to_host(B);
    t.require_close(l * x, b, norm_inf(l) * max_abs(x));
  });
}

Test(edge_cases, a_tiny_pivot_does_not_overflow) {
  Trials().run([](Trial& t) {
    const double tiny = flag::is_single(t.type) ? 0x1p-130 : 0x1p-1030;
    const bool on_right = t.both("right");
    const auto count = t.each<Dim>("right_hand_sides", {1, 19});
    const Dense x = column({1, 2}) * Dense(1, count, 1), expected = on_right ? transpose(x) : x;
    const flag::Matrix A = to_device(t, tiny * identity(2)), B = to_device(t, tiny * expected);
    flag::trsm(on_right ? right : left, 1, t.both("upper") ? flag::upper(A) : lower(A), B, each_plan(t, "trsm", 1));
    require_equal(to_host(B), expected);
  });
}

Test(edge_cases, calls_from_the_users_threads) {
  of_two_types().run([](Trial& t) {
    const std::string plan = t.each<std::string>("plan", {"default", "var3:16"});
    const Dim n = t.device.on_host() ? 150 : 40;
    std::array<bool, 4> exact{};
    const auto factor = [&](int user) {
      const flag::Matrix bad = to_device(t, with(identity(8), user + 1, user + 1, -1));
      exact.at(user) = factors_exactly(t, n, 1 << user, plan) && flag::chol(lower(bad), plan) == user + 1;
    };
    // OpenMP's threads outlive the case, and would keep what their queues have yet to release.
    const auto work = [&](int user) {
      factor(user);
      flag::sync();
    };
    if (t.both("openmp")) {
#pragma omp parallel for num_threads(4)
      for (int user = 0; user < 4; ++user) work(user);
    } else {
      const std::array users{std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2),
                             std::jthread(work, 3)};
    }
    require(exact == std::array{true, true, true, true});
  });
}

Test(edge_cases, work_does_not_overtake_a_copy) {
  of_two_types().run([](Trial& t) {
    const flag::Matrix A = to_device(t, Dense(200, 200, NaN));
    HostArray in(t.type, 4.0 * min_matrix(200)), out(t.type, Dense(200, 200, NaN));
    flag::Scope scope;
    flag::upload_async(in.data(), in.ld(), A);
    flag::chol(lower(A));
    flag::download_async(A, out.data(), out.ld());
    flag::sync();
    require_equal(out.values(), merge(lower_part, Dense(200, 200, 2), in.values()));
    require(scope.end() == 0);
  });
}

// Pivots of 1 would hide a missing barrier.
Test(edge_cases, the_diagonal_kernel_gives_the_same_factor_every_time) {
  of_two_types().rounds(16).run([](Trial& t) { require(factors_exactly(t, 200, 4)); });
}

Test(edge_cases, symv_and_hemv_read_one_triangle_and_hemv_no_imaginary_diagonal) {
  Trials().run([](Trial& t) {
    const bool hermitian = t.both("hermitian");
    const Dense ignored = Number(0, hermitian && flag::is_complex(t.type) ? 5 : 0) * identity(3);
    const Operand A(t, Operand::input, S + ignored, {.part = each_triangle(t)});
    const flag::Matrix y = to_device(t, Dense(3, 1, NaN));
    (hermitian ? flag::hemv : flag::symv)(1, A, to_device(t, column({1, 2, 3})), 0, y, {}, {});
    require_equal(to_host(y), column({14, 21, 26}));
  });
}
