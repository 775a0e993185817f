// On the host, a failed Cholesky factorization stops at its bad pivot.
#include "support/operand.hpp"

#include <flamegpu/backends/backend.h>
#include <flamegpu/flag.hpp>

#include <atomic>

using namespace test;
using flag::Matrix, flag::Scope, flag::View;

namespace {

std::atomic<Dim> multiplications = 0;

FLAG_Error count(Dim some) {
  multiplications += some;
  return FLAG_DECLINED;
}

// It counts the work of the products, and leaves it to `cpu`. Its leaves are so small that nearly all work is in those.
Trials on_counting_back_end() {
  FLAG_Backend table{};
  table.size = sizeof table;
  table.name = "counting";
  table.base = "cpu";
  table.leaf_size = 4;
  table.gemm = [](FLAG_Queue*, const FLAG_Gemm_args* x) { return count(x->m * x->n * x->k); };
  table.gemv = [](FLAG_Queue*, const FLAG_Gemv_args* x) { return count(x->m * x->n); };
  flag::register_backend(table);
  return Trials().on({flag::Device("counting")}).of_double();
}

// Its factor is all ones as far as the pivot, which counts from 1.
Dense failing_at(Dim n, Dim pivot) {
  Dense a = min_matrix(n);
  a(pivot - 1, pivot - 1) = 0;
  return a;
}

// In no scope, in a plain one, or in one with tiles of that order.
Dim in_scope(Trial& t, int tile, const std::function<Dim()>& calls) {
  if (tile < 0) return calls();
  const flag::Blocks blocks{.tile = tile,
                            .threads = static_cast<int>(t.between("threads", 1, 3)),
                            .shuffle = static_cast<std::uint64_t>(t.between("shuffle", 0, 99))};
  Scope scope = tile == 0 ? Scope() : Scope(blocks);
  calls();
  return scope.end();
}

}  // namespace

Test(early_exit, the_work_ends_at_the_bad_pivot_and_the_rows_before_it_hold_the_factor) {
  on_counting_back_end().run([](Trial& t) {
    constexpr Dim n = 100, pivot = 6;
    const std::string name = t.each<std::string>("operation", {"chol", "spdinv"});
    const std::string plan = t.each("plan", plans_of(name, 4));
    // Tiles of 2 fill more than one window of tasks.
    const int tile = t.each<int>("tile", {-1, 0, 2, 8});
    const Matrix A = to_device(t, failing_at(n, pivot));
    const View L = t.either("upper") ? transpose(A) : View(A);
    multiplications = 0;
    require(in_scope(t, tile, [&] { return (name == "chol" ? flag::chol : flag::spdinv)(lower(L), plan, {}); }) ==
            pivot);
    // The whole factorization has n³/6.
    require(multiplications <= pivot * n * n / 2, std::to_string(multiplications) + " multiplications");
    if (name != "chol") return;
    const Dense l = to_host(L);
    for (Dim i = 0; i < pivot; ++i) {
      for (Dim j = 0; j <= i && j < pivot - 1; ++j) require(l(i, j) == 1.0);
    }
  });
}

Test(early_exit, later_calls_on_the_matrix_run_in_full) {
  on_counting_back_end().run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("chol", 4));
    const Matrix A = to_device(t, failing_at(20, 3)), good = to_device(t, min_matrix(20));
    const auto try_twice = [&] {
      chol(lower(A), plan);
      copy(good, A);
      return chol(lower(A), plan);
    };
    require(in_scope(t, t.each<int>("tile", {0, 3}), try_twice) == 3);
    require_equal(merge(lower_part, to_host(A), 1), Dense(20, 20, 1));
  });
}

Test(early_exit, a_variant_that_takes_the_info_may_try_again) {
  const auto shift_if_need_be = [](const View& A) {
    const Matrix original = copy_of(general(A));
    chol(A, "var3:2");
    if (take_info(A) == 0) return;
    copy(original, general(A));
    shift_diagonal(4, general(A));
    chol(A, "var3:2");
  };
  flag::register_variant("chol", {"unb_shifted", +shift_if_need_be});
  on_counting_back_end().run([](Trial& t) {
    const Matrix A = to_device(t, Dense(9, 9));
    require(in_scope(t, t.each<int>("tile", {-1, 3}), [&] { return chol(lower(A), "unb_shifted"); }) == 0);
    require(value_of(A.block(8, 8, 1, 1)) == 2.0);
  });
}

Test(early_exit, what_is_left_does_not_depend_on_the_order_of_the_tasks) {
  on_counting_back_end().rounds(4).run([](Trial& t) {
    const Dense a = failing_at(30, t.between("pivot", 1, 30));
    const Matrix A = to_device(t, a), B = to_device(t, a);
    require(in_scope(t, 4, [&] { return chol(lower(A)); }) == in_scope(t, 4, [&] { return chol(lower(B)); }));
    require_equal(to_host(A), to_host(B));
  });
}
