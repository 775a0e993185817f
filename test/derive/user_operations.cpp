// The tools as a library, on operations that they cannot know by name.
#include "support/support.hpp"

#include "tools/check/trial.hpp"
#include "tools/derive/derive.hpp"
#include "tools/derive/source.hpp"
#include "tools/show/algorithm.hpp"
#include "tools/trace/trace.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

void use_cpu() { set_default_device(test::device_or_skip("cpu")); }

// Records each column's largest modulus in s and its row in p, and then doubles the column.
void peaks(View s, View A, View p) {
  for (Dim j = 0; j < A.width(); ++j) {
    const View column = A.block(0, j, A.length(), 1);
    max_abs(column, s.block(0, j, 1, 1));
    amax(column, p.block(0, j, 1, 1));
    scal(2, column);
  }
}

template <int Wrong>
void peaks_by_columns(View s, View A, View p, Plan plan) {
  for (auto [x, a, q] : sweep(columns(s), columns(A), columns(p), forward, plan.block())) {
    peaks(x[1], a[1], q[1]);
    if (Wrong == 1) scal(3, x[1]);
    if (Wrong == 2) set(99, q[1]);
  }
}

double peaks_residual(const Call& before, const Call& after) {
  const Sample right(before);
  peaks(right.call().operands[0], right.call().operands[1], right.call().operands[2]);
  const auto same = [](const View& A, const View& B) { return equal(A, B); };
  return std::ranges::equal(operands_of(right.call()), operands_of(after), same) ? 0 : HUGE_VAL;
}

const Operation& define_peaks() {
  const auto one_row = [](const Call& call) { return Parameter::Shape{1, call.operands[1].width()}; };
  const Pme left_done{"n", +[](Columns s, Columns A, Columns p) { peaks(s.L, A.L, p.L); }};
  return register_operation(
      {.name = "peaks",
       .parameters = {{.name = 's',
                       .access = Access::write,
                       .rows = '1',
                       .cols = 'n',
                       .elements = Elements::real,
                       .shape = one_row},
                      {'A', Access::update, 'm', 'n'},
                      {.name = 'p',
                       .access = Access::write,
                       .rows = '1',
                       .cols = 'n',
                       .elements = Elements::pivots,
                       .shape = one_row}},
       .leaf = [](const Call& call) { return peaks(call.operands[0], call.operands[1], call.operands[2]), true; },
       .variants = {{"var1", peaks_by_columns<0>, "AL = 2 ÂL", left_done}},
       .residual = peaks_residual});
}

// The formulas of the calls that `code` makes on the operands A, B and C of a product.
std::string formulas_of(void (*code)(View, View, View)) {
  const Sample sample(operation("gemm"), Type::complex128, std::array<Dim, 1>{4});
  Operation writable = operation("gemm");
  for (Parameter& parameter : writable.parameters) parameter.access = Access::update;
  Call call = sample.call();
  call.operation = &writable;
  const Recording recording = watch({"code", code}, call);
  cr_assert(!recording.fault, "%s", recording.fault ? recording.fault->message.c_str() : "");
  std::string text;
  for (const Line& line : lines_of(recording.before, {call})) text += line.text + "; ";
  return text;
}

}  // namespace

TestSuite(user_operations, .init = use_cpu);

Test(user_operations, secondary_outputs_may_be_several_anywhere_and_of_any_type) {
  const Operation& defined = define_peaks();
  const Verdict right = check({&defined, defined.variants[0]});
  cr_expect(right.ok && right.invariant == "AL = 2 ÂL", "%s", right.message.c_str());
  const Verdict first = check({&defined, {"first", peaks_by_columns<1>}}, {.type = Type::complex128});
  cr_expect(first.block == "s1" && first.iteration == 1 && !first.fix.empty(), "%s", first.message.c_str());
  const Verdict last = check({&defined, {"last", peaks_by_columns<2>}}, {.find_fix = false});
  cr_expect(last.block == "p1" && last.kind == "invariant", "%s", last.message.c_str());

  cr_expect(test::contains(as_text(show({&defined})), "p1 has b columns"));
  cr_expect(test::contains(skeleton({&defined}, "1").source, "sweep(columns(s), columns(A), columns(p), forward"));
  cr_expect(as_json(trace({&defined}, {.n = 6}))[0]["residual"] == 0);
}

Test(user_operations, a_loop_may_capture_state) {
  int runs = 0;
  const Variant& own = operation("chol").variants[0];
  const auto counting = [&](const Call& call, const Cuts&) { ++runs, own.body(call); };
  const Verdict verdict =
      check({&operation("chol"), {"counting", {counting, 1, false, true}}}, {.type = Type::float64});
  cr_expect(verdict.ok && runs == 10 && as_json(verdict)["invariant_name"] == "var1", "%d: %s", runs,
            verdict.message.c_str());
}

Test(user_operations, formulas_follow_sides_triangles_and_transposed_outputs) {
  const std::string found = formulas_of([](View A, View B, View C) {
    gemm(-1, A, adjoint(B), 2, transpose(C));
    hemm(right, 1, lower(A), B, 0, C);
    her2k(1, A, B, 1, lower(C));
    trsm(right, -1, transpose(upper(A)), C);
    ttmm(upper(C));
    inv_scal(-2, C);
    axpy(-1, transpose(A), transpose(C));
    set(0, C);
    apply_diagonal(right, A.block(0, 0, 4, 1), C);
  });
  cr_expect(found ==
                "C := 2 C − conj(B) Aᵀ; C := B tril(A); tril(C) := tril(C) + A Bᴴ + B Aᴴ; C := −C triu(A)⁻ᵀ; "
                "triu(C) := triu(C) triu(C)ᴴ; C := C / −2; C := C − A; C := 0; C := C diag(A(1:4, 1:1))ᵀ; ",
            "%s", found.c_str());
}

Test(user_operations, notation_and_syntax_give_the_formulas_and_the_code) {
  Operation definition = operation("trsm");
  definition.name = "solve";
  definition.notation = "α inverse(A) B";
  definition.syntax = "my::solve(B, A, side, 7)";
  definition.variants.clear();
  definition.pmes = {{"n", +[](View L, Columns B) {
                        for (const View& part : {B.L, B.R}) submit({&operation("solve"), {L, part}});
                      }}};
  const Operation& defined = register_operation(definition);
  const Derived derived = derive({&defined}, Type::float64);
  const std::string code = in_cpp({defined, derived.invariants.at(0), "loop", true, true});
  cr_expect(test::contains(code, "my::solve(B1, L, left, 7, plan.inner());  // B1 := inverse(L) B1"), "%s",
            code.c_str());

  definition.notation = "α Z B";
  cr_expect_throw(terms_of(definition), std::invalid_argument);
}

Test(user_operations, a_pme_that_passes_on_a_multiple_of_alpha_gets_no_loop) {
  Operation definition = operation("gemm");
  definition.name = "in_two_halves";
  definition.variants.clear();
  definition.pmes = {{"m", +[](Scalar alpha, Rows A, View B, Rows C) {
                        gemm(alpha, A.T, B, 1, C.T);
                        for (int half = 0; half < 2; ++half) gemm(0.5 * alpha.value(), A.B, B, 1, C.B);
                      }}};
  std::string message;
  try {
    derive({&register_operation(definition)}, Type::float64);
  } catch (const std::exception& error) {
    message = error.what();
  }
  cr_expect(test::contains(message, "takes a multiple of alpha"), "%s", message.c_str());
}

Test(user_operations, a_loop_that_drops_an_attribute_fails_its_check) {
  const auto weight = [](const Call& call) { return std::get<double>(attribute_of(call, "weight")); };
  const Operation& weigh =
      register_operation({.name = "weigh",
                          .parameters = {{'A', Access::update, 'm', 'n'}},
                          .leaf = [=](const Call& call) { return scal(weight(call), call.operands[0]), true; },
                          .residual =
                              [=](const Call& before, const Call& after) {
                                const Matrix error = copy_of(after.operands[0]);
                                axpy(-weight(before), before.operands[0], error);
                                return scaled_norm(error, norm1(after.operands[0]));
                              },
                          .attributes = {{"weight", 2.0}}});
  for (const bool passes_it_on : {true, false}) {
    const auto loop = [=](const Call& call, const Cuts&) {
      for (auto [A0, A1, A2] : sweep(columns(call.operands[0]), forward, call.plan.block())) {
        submit({.operation = call.operation,
                .operands = {A1},
                .attributes = {passes_it_on ? call.attributes[0] : AttributeValue()}});
      }
    };
    const Verdict verdict = check({&weigh, {"by_columns", {loop, 1, false, true}}}, {.type = Type::float64});
    cr_expect_eq(verdict.ok, passes_it_on, "%s", verdict.message.c_str());
  }
}
