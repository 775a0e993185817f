// Plans as text, and that the variants and block sizes they name are the ones that run.
#include "api/api.hpp"

using namespace test;
using flag::Plan, flag::View, flag::lower;

namespace {

std::string random_plan(Trial& t, int depth) {
  std::string text = t.any<std::string>("name", {"var1", "unb_var2", "recursive", "leaf", "My_9"});
  if (t.either("block")) text += ":" + std::to_string(t.any<Dim>("size", {1, 64, INT64_MAX}));
  if (depth > 0 && t.either("overrides")) {
    text += "{trsm=" + random_plan(t, depth - 1);
    text += t.either("two") ? ",gemm=" + random_plan(t, depth - 1) + "}" : "}";
  }
  return depth > 0 && t.either("inner") ? text + "/" + random_plan(t, depth - 1) : text;
}

// The calls at one depth that have something to do, each with its output's place in the storage and size.
class Trace : public flag::Observer {
 public:
  Trace(int depth, std::string only) : depth_(depth), only_(std::move(only)) {}
  std::string text;

 private:
  bool entering(const flag::Call& call, int depth) override {
    const flag::Operation& operation = *call.operation;
    const auto operands = std::span(call.operands).first(operation.parameters.size());
    if (depth != depth_ || std::ranges::any_of(operands, &View::empty)) return true;
    if (!only_.empty() && only_ != operation.name) return true;
    const FLAG_Obj& out = operands[operation.output()].object();
    std::ostringstream entry;
    entry << (text.empty() ? "" : " ") << operation.name << '@' << out.row << ',' << out.col << ':' << out.m << 'x'
          << out.n;
    text += entry.str();
    return true;
  }

  int depth_;
  std::string only_;
};

struct Run {
  const char* operation;
  const char* plan;
  Dim order;
  int depth = 1;
  const char* only = "";
};

void require_calls(const Trial& t, const Run& run, const std::string& expected, flag::Site site = {}) {
  const flag::Matrix A = to_device(t, min_matrix(run.order)), B = zeros(t, run.order, 3);
  Trace trace(run.depth, run.only);
  flag::submit({.operation = &flag::operation(run.operation), .operands = {lower(A), B}, .plan = run.plan});
  require(trace.text == expected, "the calls are " + trace.text, site);
}

std::vector<Dim> blocks_seen;

void users_variant(View A, Plan plan) {
  for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] : sweep(diagonal(A), flag::forward, plan.block())) {
    blocks_seen.push_back(A11.length());
    flag::chol(lower(A11), plan.inner());
    flag::trsm(flag::right, 1, adjoint(lower(A11)), A21);
    flag::herk(-1, A21, 1, lower(A22));
  }
}

}  // namespace

Test(plans, print_as_they_were_written) {
  const auto body = [](Trial& t) {
    const std::string text = random_plan(t, 3);
    require(Plan(text).text() == text, Plan(text).text());
    std::string spaced = " ";
    for (const char symbol : text)
      spaced += contains(":{}=,/", {&symbol, 1}) ? std::string{' ', symbol, '\t'} : std::string{symbol};
    require(Plan(spaced) == Plan(text));
  };
  in_cpp(body, Trials().on({flag::Device("cpu")}).of_double().rounds(300));
}

Test(plans, have_parts) {
  const Plan plan("var3:256{trsm=var1:64}/var2/leaf");
  cr_expect(plan.variant() == "var3" && plan.block() == 256 && plan.inner() == Plan("var2/leaf"));
  cr_expect(plan.overrides() == Plan::Overrides({{"trsm", "var1:64"}}) && !plan.inner().names_block());
  for (const char* text : {"", "  ", "default", static_cast<const char*>(nullptr)}) {
    cr_expect(Plan(text).is_default() && Plan(text).text() == "default");
  }
}

Test(plans, bad_text_is_located) {
  in_cpp([](Trial&) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"var3:0", "a block size of 1 or more at character 6"},
        {"var3:-4", "a block size of 1 or more at character 6"},
        {"var3:", "a block size of 1 or more at character 6"},
        {"var3:99999999999999999999", "a block size of 1 or more at character 6"},
        {"var3:6.5", "the end of the plan at character 7"},
        {"var3 64", "the end of the plan at character 6"},
        {"var3:64/", "a variant's name at character 9"},
        {":64", "a variant's name at character 1"},
        {"var3{}", "an operation's name at character 6"},
        {"var3{trsm}", "'=' at character 10"},
        {"var3{trsm=var1", "',' or '}' at character 15"},
        {"var3{trsm=var1,trsm=var2}", "only one plan for trsm"}};
    for (const auto& bad : cases) {
      THROWN_BY(Plan(bad.first).text()).is(FLAG_ERROR_PLAN, "Plan", {bad.first, bad.second});
    }
    std::string deep;
    for (int level = 0; level < 100000; ++level) deep += "a/";
    THROWN_BY(Plan(deep).text()).is(FLAG_ERROR_PLAN, "Plan", {"at most 32 levels"});
  });
}

Test(plans, that_make_no_sense_are_refused_before_any_work) {
  in_c([](Trial& t) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"var4", "chol has no variant 'var4'; it has var1, var2, var3"},
        {"var3:2/var9", "no variant 'var9'"},
        {"var3:2{trsm=var5}", "trsm has no variant 'var5'"},
        {"var3:2{trsn=var1}", "no operation 'trsn'"},
        {"unb_var1:4", "takes no block size"},
        {"leaf/var1", "no further level"}};
    const flag::Matrix A = to_device(t, 4.0 * identity(4));
    for (const auto& bad : cases) {
      const char* plan = bad.first;
      THROWN_BY(flag::chol(lower(A), plan)).is(FLAG_ERROR_PLAN, "chol", {bad.second});
      handled(FLAG_Chol_with_plan(FLAG_LOWER_TRIANGULAR, A, plan))
          .is(FLAG_ERROR_PLAN, "FLAG_Chol_with_plan", {bad.second});
    }
    require_equal(to_host(A), 4.0 * identity(4));
  });
}

// The expected updates are libflame's, for a 2 + 2 + 1 split.
Test(plans, run_the_blocked_variant_that_they_name) {
  in_cpp([](Trial& t) {
    require_calls(t, {"chol", "var1:2", 5},
                  "chol@0,0:2x2 trsm@2,0:2x2 herk@2,2:2x2 chol@2,2:2x2 trsm@4,0:1x4 herk@4,4:1x1 chol@4,4:1x1");
    require_calls(
        t, {"chol", "var2:2", 5},
        "chol@0,0:2x2 trsm@2,0:3x2 herk@2,2:2x2 gemm@4,2:1x2 chol@2,2:2x2 trsm@4,2:1x2 herk@4,4:1x1 chol@4,4:1x1");
    require_calls(t, {"chol", "var3:2", 5},
                  "chol@0,0:2x2 trsm@2,0:3x2 herk@2,2:3x3 chol@2,2:2x2 trsm@4,2:1x2 herk@4,4:1x1 chol@4,4:1x1");
    require_calls(t, {"trsm", "var1:2", 5}, "trsm@0,0:2x3 gemm@2,0:2x3 trsm@2,0:2x3 gemm@4,0:1x3 trsm@4,0:1x3");
    require_calls(t, {"trsm", "var2:2", 5}, "trsm@0,0:2x3 gemm@2,0:3x3 trsm@2,0:2x3 gemm@4,0:1x3 trsm@4,0:1x3");
    require_calls(t, {"trsm", "var3:2", 5}, "trsm@0,0:5x2 trsm@0,2:5x1");
    require_calls(t, {"trsm", "var4:2", 5}, "trsm@0,1:5x2 trsm@0,0:5x1");
    require_calls(t, {"trmm", "var1:2", 5}, "trmm@3,0:2x3 gemm@3,0:2x3 trmm@1,0:2x3 gemm@1,0:2x3 trmm@0,0:1x3");
    require_calls(t, {"trmm", "var2:2", 5}, "trmm@3,0:2x3 gemm@3,0:2x3 trmm@1,0:2x3 gemm@1,0:4x3 trmm@0,0:1x3");
    require_calls(t, {"trmm", "var3:2", 5}, "trmm@0,0:5x2 trmm@0,2:5x1");
    require_calls(t, {"trmm", "var4:2", 5}, "trmm@0,1:5x2 trmm@0,0:5x1");
  });
}

Test(plans, an_unblocked_variant_writes_what_the_blocked_one_does_with_blocks_of_one) {
  in_cpp([](Trial& t) {
    const auto name = t.each<std::string>("operation", {"chol", "trsm", "trmm"});
    const auto number = name == "chol" ? t.each<int>("variant", {1, 2, 3}) : t.each<int>("variant", {1, 2, 3, 4});
    const auto updates = [&](const std::string& plan) {
      const flag::Matrix A = to_device(t, min_matrix(4)), B = zeros(t, 4, 3);
      Trace trace(1, "");
      flag::submit({.operation = &flag::operation(name), .operands = {lower(A), B}, .plan = plan});
      // A row may be passed as a transposed column, so each pair of numbers is put in order.
      std::vector<Dim> numbers;
      std::istringstream text(trace.text);
      char separator = 0;
      for (Dim i = 0, j = 0, m = 0, n = 0;
           text.ignore(99, '@') >> i >> separator >> j >> separator >> m >> separator >> n;) {
        numbers.insert(numbers.end(), {std::min(i, j), std::max(i, j), std::min(m, n), std::max(m, n)});
      }
      return numbers;
    };
    const std::vector<Dim> blocked = updates("var" + std::to_string(number) + ":1");
    require(!blocked.empty() && updates("unb_var" + std::to_string(number)) == blocked);
  });
}

Test(plans, reach_inner_levels_and_called_operations) {
  in_cpp([](Trial& t) {
    require_calls(t, {"chol", "var3:3/var1:2/leaf", 6, 2, "chol"},
                  "chol@0,0:2x2 chol@2,2:1x1 chol@3,3:2x2 chol@5,5:1x1");
    require_calls(t, {"chol", "var3:3{trsm=var1:2}/leaf", 6, 2, "trsm"}, "trsm@0,3:2x3 trsm@2,3:1x3");
    require_calls(t, {"chol", "recursive:2", 8}, "chol@0,0:4x4 trsm@4,0:4x4 herk@4,4:4x4 chol@4,4:4x4");
    require_calls(t, {"chol", "recursive:2", 8, 2, "chol"}, "chol@0,0:2x2 chol@2,2:2x2 chol@4,4:2x2 chol@6,6:2x2");
    require_calls(t, {"chol", "recursive:2", 8, 3, "chol"}, "");
    require_calls(t, {"trsm", "recursive:2/var3:2", 4, 2}, "trsm@0,0:2x2 trsm@0,2:2x1 trsm@2,0:2x2 trsm@2,2:2x1");
    require_calls(t, {"trmm", "recursive:2", 4}, "trmm@2,0:2x3 gemm@2,0:2x3 trmm@0,0:2x3");
  });
}

Test(plans, take_the_back_ends_block_size_by_default) {
  in_cpp([](Trial& t) { require_calls(t, {"chol", "var3", 14, 1, "chol"}, "chol@0,0:12x12 chol@12,12:2x2"); },
         on_mock());
}

Test(plans, can_name_a_users_variant) {
  flag::register_variant("chol", {"mine", users_variant});
  const auto body = [](Trial& t) {
    const Dense a = t.positive_definite(7);
    const Operand A(t, Operand::output, a, {.part = each_triangle(t)});
    blocks_seen.clear();
    require(FLAG_Chol_with_plan(A.uplo(), A.object(), "mine:3/unb_var2") == 0 &&
            blocks_seen == std::vector<Dim>{3, 3, 1});
    t.require_close(A.uplo() == FLAG_LOWER_TRIANGULAR ? A.result() : adjoint(A.result()), cholesky(a), norm1(a));
  };
  in_c(body, Trials());
}

Test(plans, a_variant_that_could_not_be_run_is_not_registered) {
  in_cpp([](Trial&) {
    const auto refused = [](const Rejection& rejection, const char* why) {
      rejection.is(FLAG_ERROR_ARGUMENT, "register_variant", {why});
    };
    refused(THROWN_BY(flag::register_variant("chol", {"var1", users_variant})), "'var1' already");
    refused(THROWN_BY(flag::register_variant("chol", {"a:4", users_variant})), "letters, digits");
    refused(THROWN_BY(flag::register_variant("chal", {"a", users_variant})), "no operation 'chal'");
    refused(THROWN_BY(flag::register_variant("trsm", {"a", users_variant})), "trsm has 2");
  });
}
