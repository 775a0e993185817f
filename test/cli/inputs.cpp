// Rectangles, generated matrices, comparisons of stability, and users' kernels.
#include <flamegpu/api/tuning.hpp>
#include <flamegpu/flag.hpp>

#include "flag.hpp"
#include "loops/browser.hpp"

using namespace test;

namespace {

// Cholesky QR, which loses κ² ε of orthogonality and then fails, beside the library's Householder QR.
const char* const thin_qr_source = R"(#include <flamegpu/flag.hpp>
using namespace flag;
void gram(View A, View R) {
  set(0, R);
  herk(1, adjoint(A), 0, upper(R));
  chol(upper(R));
  trsm(right, 1, upper(R), A);
}
void stable(View A, View R) {
  const Matrix F = copy_of(A), T = triangles_for(F);
  qr(F, T);
  set(0, R);
  copy(F.block(0, 0, R.width(), R.width()), upper(R));
  form_q(F, T, A);
}
void fussy(View A, View R) {
  stable(A, R);
  if (!R.empty() && std::abs(value_of(R.block(R.width() - 1, R.width() - 1, 1, 1))) < 1e-11)
    throw Error(FLAG_ERROR_ARGUMENT, "<too small>");
}
double residual(const Call& before, const Call& after) {
  const Matrix E = copy_of(before.operands[0]);
  gemm(-1, after.operands[0], after.operands[1], 1, E);
  return scaled_norm(E, norm1(before.operands[0])) / std::max<Dim>(E.length(), 1);
}
std::map<std::string, double> errors(const Call&, const Call& after) {
  const Matrix G = copy_of(after.operands[1]);
  gemm(1, adjoint(after.operands[0]), after.operands[0], 0, G);
  shift_diagonal(-1, G);
  return {{"loss of orthogonality", norm1(G)}};
}
Operation define_thin() {
  return {.name = "thin", .parameters = {{'A', Access::update, 'm', 'n'}, {'R', Access::write, 'n', 'n'}},
          .leaf = [](const Call& call) { return stable(call.operands[0], call.operands[1]), true; },
          .variants = {{"unb_gram", gram}, {"unb_fussy", fussy}},
          .flops = [](const Call&) { return 1e3; }, .residual = residual,
          .constraints = {"m >= n"}, .errors = errors,
          .test_matrices = {{"mild", [](const View& A) { randomize_with_condition(A, Structure::general, 3, 1); }}},
          .default_plan = [](const Call&) { return Plan("leaf"); }};
}
FLAG_OPERATION(define_thin);
)";

const nlohmann::json& row_at(const nlohmann::json& report, const std::string& name, double condition) {
  for (const nlohmann::json& row : report["rows"]) {
    if (row["name"] == name && row["cond"] == condition) return row;
  }
  throw std::logic_error("there is no row for " + name);
}

}  // namespace

Test(stability, an_unstable_or_failing_loop_is_a_point_of_the_table_and_of_the_plot) {
  const Student student;
  student.write("thin.cpp", thin_qr_source);
  const nlohmann::json report = student.json({"compare", "thin.cpp", "--n", "60x12", "--cond", "1e14,1e2,1e6",
                                              "--backend", "cpu", "--csv", "a.csv", "--html", "a.html"});
  const auto loss = [&](const char* name, double condition) -> double {
    return row_at(report, name, condition)["errors"]["loss of orthogonality"];
  };
  cr_expect(report["rows"].size() == 9 && report["rows"][0]["m"] == 60 && report["rows"][0]["n"] == 12);
  cr_expect(loss("default", 1e14) < 1e-13 && loss("unb_gram", 1e2) < 1e-10);
  cr_expect(loss("unb_gram", 1e6) > 1e-7 && loss("unb_gram", 1e6) < 1e-2);
  cr_expect(row_at(report, "unb_gram", 1e14)["ok"] == false && row_at(report, "unb_fussy", 1e6)["ok"] == true);
  cr_expect(contains(row_at(report, "unb_fussy", 1e14)["refusal"].get<std::string>(), "<too small>"));
  cr_expect(contains(read_file(student / "a.csv"), ",cond,refusal,loss_of_orthogonality\n"));
  cr_expect_not(contains(read_file(student / "a.html"), "<too small>"));

  const nlohmann::json page =
      in_browser(student, "a.html",
                 "return {captions: all('#stability figcaption'), ticks: all('#stability .axis text'), tips: "
                 "all('#stability .mark title'),"
                 "sound: !document.getElementById('stability').innerHTML.match(/NaN|Infinity/)};");
  cr_expect(page["captions"].size() == 2 && page["tips"].size() == 18 && page["sound"] == true, "%s",
            page.dump().c_str());
  expect_parts(page.dump(), {"Loss of orthogonality at n = 60x12", "\"failed\"", "\"1e6\"", "<too small>"});
}

Test(stability, the_text_has_a_table_for_each_error) {
  const Student student;
  expect_parts(student.output({"compare", "qr", "--n", "30x8", "--cond", "10,1e12", "--backend", "cpu"}),
               {"The scaled residual at n = 30x8", "The loss of orthogonality at n = 30x8", "1e+12", "unb_var1"});
  expect_parts(student.output({"compare", "chol", "--type", "s", "--n", "40", "--cond", "1e30", "--backend", "cpu"}),
               {"pivot "});
}

Test(inputs, a_generated_matrix_has_its_rank_and_spectrum) {
  const Student student;
  const auto info = [&](Words words, int status) {
    words.insert(words.begin(),
                 {"compare", "chol", "--n", "3", "--plan", "default", "--rounds", "1", "--backend", "cpu"});
    return student.json(words, status)["rows"][0]["info"];
  };
  cr_expect(info({"--rank", "3"}, 0) == 0 && info({"--rank", "0"}, 1) == 1);
  cr_expect(info({"--spectrum", "4,2,1"}, 0) == 0 && info({"--spectrum", "0"}, 1) == 1);
  // The other triangle of the first operand is zero, so a solve would fail if the wrong one had been generated.
  for (const char* trans : {"n", "c"}) {
    const nlohmann::json report = student.json({"compare", "trsm", "--n", "9x4", "--upper", "--trans", trans, "--cond",
                                                "100", "--spectrum", "one-small", "--plan", "default"});
    cr_expect(report["rows"][0]["ok"] == true && contains(report["matrix"].get<std::string>(), "one-small"));
  }
}

Test(inputs, bad_sizes_and_generators_are_refused_by_check_and_compare) {
  const Student student;
  const std::vector<std::pair<Words, std::string>> cases{{{"qr", "--n", "50x"}, "5000x40"},
                                                         {{"qr", "--n", "50x0"}, "at least 1"},
                                                         {{"qr", "--n", "99999999999999999999"}, "--n"},
                                                         {{"chol", "--n", "50x4"}, "the only dimension of chol is n"},
                                                         {{"qr_gs", "--n", "4x50"}, "m >= n"},
                                                         {{"qr", "--n", "3000000x2000000"}, "memory"},
                                                         {{"qr", "--cond", "0.5"}, "at least 1"},
                                                         {{"qr", "--cond", "inf"}, "finite"},
                                                         {{"qr", "--cond", "10,nan"}, "--cond"},
                                                         {{"qr", "--n", "9x4", "--rank", "5"}, "between 0 and 4"},
                                                         {{"qr", "--spectrum", "1,two"}, "geometric"},
                                                         {{"qr", "--spectrum", "one-large"}, "needs --cond"},
                                                         {{"qr", "--spectrum", "1,-2"}, "negative"},
                                                         {{"qr", "--n", "2", "--spectrum", "3,2,1"}, "3 values"},
                                                         {{"qr", "--spectrum", "2,1", "--rank", "1"}, "--rank"},
                                                         {{"qr", "--matrix", "a.csv", "--cond", "10"}, "--matrix"}};
  for (const char* subcommand : {"check", "compare"}) {
    for (auto [words, part] : cases) {
      words.insert(words.begin(), subcommand);
      student.expect_failure(words, 2, {part});
    }
  }
  student.expect_failure({"compare", "chol", "--batch", "4", "--tile", "8"}, 2, {"--batch"});
  student.expect_failure({"compare", "chol", "--batch", "-4"}, 2, {"--batch"});
}

Test(inputs, check_takes_a_file_a_generator_and_a_test_matrix) {
  const Student student;
  student.write("thin.cpp", thin_qr_source);
  student.write("singular.csv", "1,1\n1,1\n1,1\n");
  // Only the variants that cannot take that matrix fail.
  const nlohmann::json report = student.json({"check", "thin.cpp", "--matrix", "singular.csv"}, 1);
  cr_expect(contains(report["variants"][1]["message"].get<std::string>(), "singular.csv"));
  student.json({"check", "thin.cpp", "--matrix", "mild", "--n", "30x5", "--type", "z"});

  student.write("upper.csv", "4,2-4i\n0,14\n");
  student.write("indefinite.csv", "1,2\n2,1\n");
  student.json({"check", "chol", "--matrix", "upper.csv"});
  student.json({"check", "qr", "--n", "20x6", "--cond", "1e5", "--rank", "4", "--type", "d"});
  student.expect_failure({"check", "chol", "--matrix", "indefinite.csv"}, 2, {"not positive definite"});
  student.expect_failure({"check", "chol", "--cond", "1e12"}, 2, {"in float", "not positive definite"});
  student.expect_failure({"check", "chol", "--matrix", "singular.csv"}, 2, {"square"});
}

Test(inputs, trace_and_tune_take_a_rectangle) {
  const Student student;
  student.output({"trace", "qr", "--n", "40x12", "--plan", "var1", "--html", "a.html"});
  cr_expect(contains(read_file(student / "a.html"), "\"n\":\"40x12\""));
  const Outcome tuned =
      student.flag({"tune", "qr", "--n", "260x32", "--seconds", "2", "--backend", "cpu", "--threads", "1"},
                   {"FLAG_TUNING=" + (student / "tuning.json").string()});
  cr_expect(tuned.status == 0 && (contains(tuned.out, "(sides 8:1)") || contains(tuned.out, "Too little time")), "%s%s",
            tuned.out.c_str(), tuned.err.c_str());
  student.expect_failure({"tune", "--n", "260x32"}, 2, {"name of an operation"});
}

Test(inputs, a_tuned_rectangle_serves_only_calls_of_its_proportions) {
  const flag::Device cpu = device_or_skip("cpu");
  const auto with_call = [&](flag::Dim m, flag::Dim n, const auto& function) {
    const flag::Matrix A(flag::Type::float64, m, n, cpu), p = pivots_for(A);
    return function(flag::Call{.operation = &flag::operation("lu"), .operands = {A, p}});
  };
  const auto entry = [&](flag::Dim m, flag::Dim n, const char* plan) {
    return flag::tuning::Entry{with_call(m, n, flag::tuning::key_of), 400, 800, {plan}};
  };
  flag::tuning::use({.plans = {entry(600, 40, "var3:8"), entry(40, 600, "var4:8"), entry(600, 600, "var5:8")}});
  const auto plan = [&](flag::Dim m, flag::Dim n) {
    return with_call(m, n, flag::tuning::choice_for).value_or(flag::tuning::Choice()).plan;
  };
  cr_expect(plan(700, 50) == "var3:8" && plan(50, 700) == "var4:8" && plan(700, 400) == "var5:8");
  cr_expect(plan(700, 100) == "default" && plan(1400, 100) == "default" && plan(480, 30) == "default");
}

Test(own_kernel, one_source_keeps_its_invariant_on_sim_the_host_and_a_card) {
  const Session session;
  for (const std::string& backend : backends()) {
    if (backend != "cpu" && backend != "sim" && backend != "cuda") continue;
    const nlohmann::json report = session.json({"check", source("examples/own_kernel.cu"), "--backend", backend, "--n",
                                                "7,70", "--type", "z", "--timeout", "60"});
    cr_expect(report["invariant_name"] == "var3", "%s", report.dump().c_str());
  }
}

Test(own_kernel, it_runs_as_a_task_on_an_upper_triangle) {
  device_or_skip("sim");
  const nlohmann::json report =
      Session().json({"compare", source("examples/own_kernel.cu"), "--backend", "sim,cpu", "--n", "20", "--tile", "8",
                      "--upper", "--type", "z", "--plan", "var3:8/unb_own_kernel", "--rounds", "1"});
  cr_expect(report["rows"][0]["ok"] == true && report["rows"][1]["ok"] == true &&
            report["rows"][1]["backend"] == "cpu");
}

Test(own_kernel, a_missing_barrier_fails_on_sim_which_needs_no_nvcc) {
  device_or_skip("sim");
  const Session session;
  // A thread then reads an element of a21 that one of the other sub-group has yet to scale.
  session.write("a.cu", replaced(read_file(source("examples/own_kernel.cu")), "context.barrier();", ""));
  const Outcome outcome =
      session.flag({"check", "a.cu", "--n", "70", "--type", "d"}, {"NVCC=/absent", "FLAG_BACKEND="});
  cr_expect(outcome.status == 1 && contains(outcome.out, "FAILED: own_kernel"), "%s%s", outcome.out.c_str(),
            outcome.err.c_str());
}

Test(own_kernel, plain_cuda_is_told_what_it_lacks) {
  const Session session;
  session.write("a.cu", "__global__ void nothing() {}\n");
  const Outcome outcome = session.flag({"check", "a.cu"}, {"NVCC=/absent"});
  cr_expect(outcome.status == 2 && contains(outcome.err, "a.cu needs nvcc"), "%s", outcome.err.c_str());
  session.expect_failure({"check", "a.cu", "--backend", "sim"}, 2, {"plain CUDA", "kernel.hpp"});
}

Test(own_kernel, a_host_access_to_device_memory_is_told_from_another_crash) {
  device_or_skip("sim");
  const Session session;
  session.write(
      "a.c",
      "#include <flamegpu/FLAG.h>\n"
      "void peeks(FLAG_Obj A) {\n  FLAG_Chol(FLAG_LOWER_TRIANGULAR, A);\n"
      "  *(volatile double*)FLAG_Obj_buffer_at_view(A) *= 1;\n}\nFLAG_VARIANT(chol, peeks);\n"
      "void crashes(FLAG_Obj A) { *(volatile long*)(FLAG_Obj_length(A) * 8) = 1; }\nFLAG_VARIANT(chol, crashes);\n");
  const nlohmann::json variants = session.json({"check", "a.c", "--backend", "sim", "--type", "d"}, 1)["variants"];
  cr_expect(variants[0]["kind"] == "host_access" && variants[0]["source"] == "a.c:3", "%s", variants.dump().c_str());
  cr_expect(variants[1]["kind"] == "crash");
  session.expect_failure({"compare", "a.c", "--backend", "sim", "--n", "8"}, 1, {"memory from the host"});
}
