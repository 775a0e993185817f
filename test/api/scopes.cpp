// Scopes, and how a failed factorization's info reaches the caller.
#include "api/api.hpp"

#include <thread>

using namespace test;
using flag::chol, flag::lower;

Test(scopes, only_the_outermost_gives_info) {
  in_c([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("chol", 4));
    const flag::Matrix A = failing_at(t, 11, 10), B = failing_at(t, 11, 6);
    require(FLAG_Begin() == 0);
    require(FLAG_Begin() == 0);
    require(FLAG_Chol_with_plan(FLAG_UPPER_TRIANGULAR, A, plan.c_str()) == 0);
    require(FLAG_End() == 0);
    require(FLAG_End() == 10);

    flag::Scope outer, inner;
    require(chol(lower(B), plan) == 0 && inner.end() == 0 && outer.end() == 6);
    require_usable(t);
  });
}

Test(scopes, a_users_loop_gets_info_relative_to_its_view) {
  const auto body = [](Trial& t) {
    const Dim n = t.between("n", 1, 20), pivot = t.between("pivot", 1, n);
    Dense a = t.positive_definite(n);
    a(pivot - 1, pivot - 1) = -1;
    const Operand A(t, Operand::output, a, {t.each("trans", transpositions)});
    flag::Scope scope;
    for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] :
         sweep(diagonal(A.view()), flag::forward, t.between("block", 1, 6))) {
      chol(lower(A11));
      flag::trsm(flag::right, 1, adjoint(lower(A11)), A21);
      flag::herk(-1, A21, 1, lower(A22));
    }
    require(scope.end() == pivot);
  };
  in_cpp(body, Trials().rounds(8));
}

Test(scopes, the_first_matrix_that_fails_decides_on_any_device) {
  in_cpp([](Trial& t) {
    const flag::Matrix good = to_device(t, identity(9)), second = failing_at(t, 9, 2);
    const flag::Matrix first = flag::copy_of(failing_at(t, 9, 8), t.both("elsewhere") ? elsewhere(t) : t.device);
    flag::Scope scope;
    for (const flag::Matrix* A : {&good, &first, &second}) chol(lower(*A));
    require(scope.end() == 8);
  });
}

Test(scopes, info_outlives_its_matrix_and_not_its_scope) {
  in_cpp([](Trial& t) {
    flag::Scope scope;
    chol(lower(failing_at(t, 9, 4)));
    chol(lower(to_device(t, identity(9))));
    require(scope.end() == 4);

    const flag::Matrix A = failing_at(t, 9, 3);
    {
      const flag::Scope dropped;
      chol(lower(A));
    }
    flag::set(0, A);
    flag::set_diagonal(1, A);
    require(chol(lower(A)) == 0);
  });
}

Test(scopes, misuse_leaves_a_scope_as_it_was) {
  in_c([](Trial& t) {
    const flag::Matrix A = failing_at(t, 9, 4), B = zeros(t, 2, 3);
    FLAG_Begin();
    FLAG_Chol(FLAG_LOWER_TRIANGULAR, A);
    handled(FLAG_Chol(FLAG_LOWER_TRIANGULAR, B)).is(FLAG_ERROR_SIZE, "FLAG_Chol", {});
    require(FLAG_End() == 4);
    handled(FLAG_End()).is(FLAG_ERROR_STATE, "FLAG_End", {"no FLAG_Begin"});
    flag::Scope scope;
    scope.end();
    THROWN_BY(scope.end()).is(FLAG_ERROR_STATE, "Scope::end", {"ended already"});
  });
}

Test(scopes, finalize_closes_those_left_open) {
  in_c([](Trial& t) {
    FLAG_Begin();
    FLAG_Chol(FLAG_LOWER_TRIANGULAR, failing_at(t, 9, 4));
    FLAG_Finalize();
    FLAG_Init();
    require_usable(t);
  });
}

Test(scopes, belong_to_one_thread) {
  in_cpp([](Trial& t) {
    const flag::Matrix A = failing_at(t, 9, 4);
    flag::Scope scope;
    Dim info = 0;
    std::thread([&] { info = chol(lower(A)); }).join();
    require(info == 4 && scope.end() == 0);
  });
}

Test(scopes, no_variant_waits_inside_its_loop) {
  const auto body = [](Trial& t) {
    const auto name = t.each<std::string>("operation", {"chol", "trsm", "trmm"});
    const std::string plan = t.each("plan", plans_of(name, 3));
    const flag::Matrix A = to_device(t, t.positive_definite(14)), B = to_device(t, t.matrix(14, 14));
    const flag::View triangle = t.both("upper") ? flag::upper(A) : lower(A);
    const long before = mock::state.waits;
    flag::Scope scope;
    flag::submit({.operation = &flag::operation(name), .operands = {triangle, B}, .plan = plan});
    require(mock::state.waits == before);
    require(scope.end() == 0 && mock::state.waits == before + (name == "chol" ? 1 : 0));
  };
  in_cpp(body, on_mock().of({flag::Type::complex128}));
}
