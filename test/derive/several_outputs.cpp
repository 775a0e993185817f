// The tools on factorizations that have several outputs, no PME, a constraint or real types only.
#include "support/support.hpp"

#include "tools/check/trial.hpp"
#include "tools/derive/derive.hpp"
#include "tools/derive/source.hpp"
#include "tools/show/algorithm.hpp"
#include "tools/trace/trace.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

void start_on_cpu() { set_default_device(test::device_or_skip("cpu")); }

void gram_schmidt(const View& A, const View& R) { submit({&operation("gram_schmidt"), {A, R}}); }

void normalize(const View& a, const View& rho) {
  const Matrix norm(real_type(a.type()), 1, 1, a.device());
  nrm2(a, norm);
  convert(norm, rho);
  inv_scal(rho, a);
}

double thin_qr_residual(const Call& before, const Call& after) {
  const Matrix E = copy_of(after.operands[0]);
  trmm(right, 1, upper(after.operands[1]), E);
  axpy(-1, before.operands[0], E);
  const Matrix G(E.type(), E.width(), E.width(), E.device());
  gemm(1, adjoint(after.operands[0]), after.operands[0], 0, G);
  shift_diagonal(-1, G);
  return scaled_norm(E, 10 * norm1(before.operands[0])) + scaled_norm(G, 1e4);
}

Operation thin_qr(const char* name) {
  return {.name = name,
          .parameters = {{'A', Access::update, 'm', 'n'}, {'R', Access::write, 'n', 'n'}},
          .residual = thin_qr_residual};
}

// It sweeps a workspace and the diagonal of R too.
template <int Sign>
void modified(View A, View R) {
  const Matrix w(A.type(), 1, A.width(), A.device());
  for (auto [a, r, ws, ds] : sweep(columns(A), diagonal(R), columns(w), rows(diagonal_of(R)), forward, 1)) {
    normalize(a[1], ds[1]);
    gemm(1, adjoint(a[1]), a[2], 0, ws[2]);
    gemm(Sign, a[1], ws[2], 1, a[2]);
    copy(ws[2], r[5]);
  }
}

// Each step is chosen by a function that factors two columns, and leaves its own loop by a break.
void by_chosen_steps(View A, View R, Plan) {
  const auto two_columns = [](View AR, View RBR) {
    for (auto [a, r] : sweep(columns(AR), diagonal(RBR), forward, 1)) {
      normalize(a[1], r[4]);
      if (a[0].width() == 1 || a[2].empty()) break;
      const View next = partition(columns(a[2]), 1)[0], rho = split_first(r[5])[0];
      gemm(1, adjoint(a[1]), next, 0, rho);
      gemm(-1, a[1], rho, 1, next);
    }
    return 2;
  };
  for (auto [a, r] : sweep(columns(A), diagonal(R), forward, two_columns)) {
    gemm(1, adjoint(a[1]), a[2], 0, r[5]);
    gemm(-1, a[1], r[5], 1, a[2]);
  }
}

std::string refusal_by(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TestSuite(several_outputs, .init = start_on_cpu);

Test(several_outputs, gram_schmidts_pme_gives_the_classical_and_the_modified_loop) {
  Operation definition = thin_qr("gram_schmidt");
  definition.leaf = [](const Call& call) {
    return call.operands[0].width() == 1 && (normalize(call.operands[0], call.operands[1]), true);
  };
  definition.pmes = {{"n", +[](Columns A, Quadrants R) {
                        gram_schmidt(A.L, R.TL);
                        gemm(1, adjoint(A.L), A.R, 0, R.TR);
                        gemm(-1, A.L, R.TR, 1, A.R);
                        gram_schmidt(A.R, R.BR);
                      }}};
  const Operation& defined = register_operation(definition);
  check_definition(defined);
  const Derived derived = derive({&defined});
  cr_assert_eq(derived.invariants.size(), 3U);
  using Texts = std::vector<std::string>;
  const Invariant &classical = derived.invariants[0], &right_looking = derived.invariants[2];
  cr_expect(classical.text == "[AL, RTL] = gram_schmidt(ÂL)", "%s", classical.text.c_str());
  cr_expect((classical.update_texts() == Texts{"R01 := A0ᴴ A1", "A1 := A1 − A0 R01", "A1, R11 := gram_schmidt(A1)"}));
  cr_expect(
      (right_looking.update_texts() == Texts{"A1, R11 := gram_schmidt(A1)", "R12 := A1ᴴ A2", "A2 := A2 − A1 R12"}));
  cr_expect(test::contains(in_cpp({defined, right_looking, "loop", true, true}), "gemm(1, adjoint(A1), A2, 0, R12);"));

  // It states no constraint, so the checker must find that a wide matrix has no result.
  const Verdict right = check({&defined, {"unb_right", modified<-1>}});
  cr_expect(right.ok && right.invariant_name == "var3", "%s", right.message.c_str());
  const Verdict wrong = check({&defined, {"unb_wrong", modified<1>}}, {.type = Type::float64});
  cr_expect(wrong.block == "A2" && wrong.iteration == 1 && wrong.fix.starts_with("flip the sign"), "%s",
            wrong.message.c_str());
}

Test(several_outputs, a_wrong_variant_with_no_pme_is_a_failed_check_that_names_it) {
  Operation definition = thin_qr("only_loops");
  definition.variants = {{"unb_wrong", modified<1>}, {"unb_right", modified<-1>}};
  definition.constraints = {"m >= n"};
  definition.types = {Type::float64, Type::float32};
  const Operation& defined = register_operation(definition);
  check_definition(defined);
  const Verdict wrong = check({&defined, defined.variants[0]}), right = check({&defined, defined.variants[1]});
  cr_expect(!wrong.ok && wrong.name == "unb_wrong" && wrong.fix.starts_with("flip the sign"), "%s",
            wrong.message.c_str());
  cr_expect(right.ok && test::contains(right.message, "on 20 problems"), "%s", right.message.c_str());
  cr_expect(test::contains(refusal_by([&] { check({&defined, defined.variants[1]}, {.type = Type::complex64}); }),
                           "takes only double or float"));

  const std::vector<Algorithm> shown = show({&defined});
  cr_assert_eq(shown.size(), 2U);
  const std::vector<std::string>& updates = shown[1].updates;
  cr_expect(updates.back().starts_with("r12ᵀ := ") && updates.back().ends_with('2'), "%s", updates.back().c_str());
  cr_expect_eq(std::ranges::count(updates, "a1 := a1 / ρ11"), 1);
  const auto traced = as_json(trace({&defined}, {.n = 6}));
  cr_expect(!traced[0]["failure"].is_null() && traced[1]["failure"].is_null());
}

Test(several_outputs, shapes_that_an_operations_own_check_refuses_are_not_tried) {
  Operation definition = thin_qr("checks_for_itself");
  definition.check = [](const Call& call) {
    if (extent(call, 'm') < extent(call, 'n')) throw Error(FLAG_ERROR_SIZE, call.site, "A must be tall");
  };
  const Loop loop{&register_operation(definition), {"unb_right", modified<-1>}};
  cr_expect(check(loop, {.type = Type::float64}).ok);
  cr_expect(test::contains(refusal_by([&] { check(loop, {.given = {{"wide", {2, 3}}}}); }), "wide: A must be tall"));
}

Test(several_outputs, given_problems_and_test_matrices_are_judged_by_the_residual) {
  Operation definition = thin_qr("has_hard_matrices");
  definition.constraints = {"m >= n"};
  definition.test_matrices = {{"zeros", [](const View& A) { set(0, A); }}};
  const Loop loop{&register_operation(definition), {"unb_right", modified<-1>}};
  const Verdict on_zeros = check(loop, {.find_fix = false});
  cr_expect(!on_zeros.ok && test::contains(on_zeros.message, "(zeros, double, m = 13, n = 11)"), "%s",
            on_zeros.message.c_str());
  for (const char* backend : {"cpu", "sim"}) {
    const Verdict tall = check(loop, {.type = Type::float64, .device = Device(backend), .given = {{"", {40, 3}}}});
    cr_expect(tall.ok && test::contains(tall.message, "on 2 problems"), "%s", tall.message.c_str());
  }
}

Test(several_outputs, the_librarys_variants_with_no_pme_pass_only_with_their_largest_update) {
  for (const Operation* each : operations()) {
    if (!each->pmes.empty() || each->kind != Operation::Kind::factorization) continue;
    for (const Variant& variant : each->variants) {
      const Verdict verdict = check({each, variant}, {.type = Type::complex128});
      cr_expect(verdict.ok, "%s %s: %s", each->name.c_str(), variant.name.c_str(), verdict.message.c_str());
      const Trial original({each, variant}, {Type::float64, {14, 12}, 3});
      const std::vector<Step>& steps = typical_iteration(original.recording())->steps;
      const auto largest = std::ranges::max_element(steps, {}, [](const Step& step) {
        return step.call.operation->scalars >= Scalars::alpha_beta ? step.flops : 0;
      });
      const Edit drop{Edit::Kind::drop, largest->call};
      cr_expect(!check({each, variant, true, {drop}}, {.type = Type::float64, .find_fix = false}).ok, "%s %s",
                each->name.c_str(), variant.name.c_str());
    }
  }
}

Test(several_outputs, the_loop_of_a_function_that_chooses_the_step_is_an_inner_one) {
  Operation definition = thin_qr("chooses_steps");
  definition.variants = {{"var1", by_chosen_steps}};
  definition.constraints = {"m >= n"};
  const Operation& defined = register_operation(definition);
  const Trial trial({&defined, defined.variants[0]}, {Type::float64, {11, 10}, 3});
  cr_expect(trial.passed() && trial.recording().before.empty());
  cr_expect_eq(trial.recording().iterations.size(), 5U);
  const std::vector<std::string> updates = show({&defined})[0].updates;
  cr_assert_eq(updates.size(), 3U);
  cr_expect(updates[0].starts_with("A1, R11 := inner loop of") || updates[0].starts_with("R11, A1 := inner loop of"));
  cr_expect(updates[2] == "A2 := A2 − A1 R12");
}

// Its first panel finds no norms, and is started again.
Test(several_outputs, a_loop_that_starts_again_is_an_inner_one) {
  const Operation& qr_piv = operation("qr_piv");
  const Trial trial({&qr_piv, qr_piv.variants[0]}, {Type::float64, {11, 10}, 3});
  cr_expect(qr_piv.variants[0].name == "classical" && trial.passed());
  cr_expect_eq(trial.recording().iterations.size(), 4U);
}

Test(several_outputs, no_suggested_edit_removes_the_search_for_a_pivot) {
  const auto swaps_too_little = +[](View A, View p) {
    set(0, p);
    for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, 1)) {
      auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
      amax(stacked(alpha11, a21), pivots[1]);
      apply_pivots(pivots[1], merged(alpha11, a12t, a21, A22));
      inv_scal(alpha11, a21);
      ger(-1, a21, a12t, A22);
    }
  };
  Operation definition = operation("lu");
  definition.name = "lu_by_its_product";
  definition.pmes = {};
  definition.residual = [](const Call& before, const Call& after) {
    const Matrix A = copy_of(before.operands[0]), product = copy_of(upper(after.operands[0]));
    apply_pivots(after.operands[1], A);
    trmm(left, 1, unit(lower(after.operands[0])), product);
    axpy(-1, product, A);
    return scaled_norm(A, 1e6);
  };
  definition.constraints = {"m == n"};
  const Verdict verdict = check({&register_operation(definition), {"unb_mine", swaps_too_little}});
  cr_expect(!verdict.ok && !test::contains(verdict.message, "remove the update"), "%s", verdict.message.c_str());
}

Test(several_outputs, a_listing_leaves_out_no_second_loop) {
  const std::vector<std::string> after = show({&operation("chol_piv")}, {.plans = {"var3"}})[0].epilogue;
  cr_expect_eq(std::ranges::count(after, "A := inner loop of apply_pivots"), 1);
}
