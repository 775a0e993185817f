// A plan's settings, on their way to a back end's routine.
#include "api/api.hpp"

using namespace test;
using flag::Matrix, flag::Plan;

namespace {

std::vector<std::vector<int>> tunings_seen;
int gemm_calls = 0;

// A back end on the cpu that computes nothing. Its GEMV, if it has one, declines more than four rows.
flag::Device watcher(const char* name, bool has_gemv) {
  FLAG_Backend table{};
  table.size = sizeof table;
  table.name = name;
  table.base = "cpu";
  table.gemm = [](FLAG_Queue*, const FLAG_Gemm_args*) -> FLAG_Error { return ++gemm_calls, FLAG_SUCCESS; };
  if (has_gemv) {
    table.gemv = [](FLAG_Queue*, const FLAG_Gemv_args* args) -> FLAG_Error {
      tunings_seen.emplace_back(args->tuning.value, args->tuning.value + 4);
      return args->m > 4 ? FLAG_Error{FLAG_DECLINED} : FLAG_Error{FLAG_SUCCESS};
    };
  }
  flag::register_backend(table);
  return flag::Device(name);
}

}  // namespace

Test(settings, print_as_they_parse) {
  const Plan plan(" var1:8 { gemv = leaf [ sum = atomic , tile = 64 ] } / leaf[blocks=3]");
  cr_expect_eq(plan.text(), "var1:8{gemv=leaf[sum=atomic,tile=64]}/leaf[blocks=3]");
  cr_expect(plan.settings().empty() && plan.inner().settings() == Plan::Settings({{"blocks", "3"}}));
}

Test(settings, bad_ones_are_named) {
  in_cpp([](Trial& t) {
    const Matrix A = zeros(t, 3, 3), x = zeros(t, 3, 1), y = zeros(t, 3, 1);
    const std::vector<std::pair<std::string, std::string>> unreadable{
        {"leaf[]", "a setting's name at character 6"},
        {"leaf[tile]", "'=' at character 10"},
        {"leaf[tile=-4]", "a word or a positive number at character 11"},
        {"leaf[tile=64", "',' or ']' at character 13"},
        {"leaf[tile=64,tile=32]", "only one value for tile"}};
    for (const auto& bad : unreadable) THROWN_BY(Plan(bad.first).text()).is(FLAG_ERROR_PLAN, "Plan", {bad.second});
    const std::vector<std::pair<std::string, std::string>> senseless{
        {"leaf[tiles=64]", "gemv has no setting 'tiles'; it has tile, columns, blocks, sum"},
        {"leaf[tile=48]", "tile must be one of 16, 32, 64"},
        {"leaf[sum=2]", "sum must be one of ordered, atomic, and not '2'"},
        {"leaf[blocks=0]", "blocks must be a number from 1 to 65535"},
        {"leaf[blocks=3x]", "and not '3x'"},
        {"leaf[blocks=99999999999]", "from 1 to 65535"},
        {"var1[tile=64]", "only leaf takes settings"},
        {"var1{trsm=leaf[tile=64]}", "trsm has no setting 'tile'; it has none"}};
    for (const auto& bad : senseless) {
      THROWN_BY(flag::gemv(1, A, x, 0, y, bad.first)).is(FLAG_ERROR_PLAN, "gemv", {bad.second});
    }
  });
}

Test(settings, reach_the_routine_from_any_level) {
  const flag::Device device = watcher("tuned", true);
  const Matrix A(flag::Type::float64, 4, 4, device), x(A.type(), 4, 1, device), y(A.type(), 4, 1, device);
  const auto expect_seen = [](std::size_t calls, const std::vector<int>& tuning) {
    cr_expect(std::exchange(tunings_seen, {}) == std::vector(calls, tuning));
  };
  flag::gemv(1, A, x, 1, y);
  expect_seen(1, {0, 0, 0, 0});
  flag::gemv(1, A, x, 1, y, "leaf[sum=atomic,blocks=5,columns=2,tile=128]");
  expect_seen(1, {128, 2, 5, FLAG_SUM_ATOMIC});
  flag::gemv(A.block(0, 0, 1, 1).with(flag::View::unit), A, x, 1, y, "var1:2/leaf[tile=16]");
  expect_seen(2, {16, 0, 0, 0});
  flag::gemm(1, A, A, 1, Matrix(A.type(), 4, 4, device), "unb_var3{gemv=leaf[sum=ordered]}");
  expect_seen(4, {0, 0, 0, FLAG_SUM_ORDERED});
}

Test(settings, of_a_product_hold_for_that_call_alone) {
  FLAG_Backend table{};
  table.size = sizeof table;
  table.name = "shaped";
  table.base = "cpu";
  static constexpr auto note = [](FLAG_Queue*, const auto* args) -> FLAG_Error {
    tunings_seen.emplace_back(args->tuning.value, args->tuning.value + 2);
    return FLAG_SUCCESS;
  };
  table.gemm = note;
  table.rank_k = note;
  flag::register_backend(table);
  const Matrix A(flag::Type::float64, 4, 4, flag::Device("shaped"));
  flag::set(1, A);
  const Matrix C = flag::copy_of(A);
  flag::gemm(1, A, A, 1, C, "leaf[columns=64]");
  flag::herk(1, A, 1, flag::lower(C), "leaf[rows=128,columns=32]");
  flag::gemm(1, A, A, 1, C);
  // These settings mean something else, and must not reach the GEMM that does the work.
  flag::gemv(1, A, A.block(0, 0, 4, 1), 1, C.block(0, 0, 4, 1), "leaf[tile=32,columns=2]");
  cr_expect(tunings_seen == std::vector<std::vector<int>>({{0, 64}, {128, 32}, {0, 0}, {0, 0}}));
}

Test(plug_ins, a_gemm_alone_gets_the_products_with_vectors) {
  const flag::Device device = watcher("only_gemm", false);
  const Matrix A(flag::Type::float64, 9, 9, device), x(A.type(), 9, 1, device), y(A.type(), 9, 1, device);
  flag::set(0, A);
  flag::gemv(1, A, x, 1, y);
  cr_expect_eq(gemm_calls, 1);
  flag::symv(1, flag::lower(A), x, 1, y);
  cr_expect_eq(gemm_calls, 2);
}

Test(plug_ins, a_gemv_that_declines_leaves_the_call_to_its_base) {
  const auto body = [](Trial& t) {
    const Matrix y = zeros(t, 5, 1);
    flag::gemv(2, to_device(t, identity(5)), to_device(t, Dense(5, 1, 3)), 0, y);
    require_equal(to_host(y), Dense(5, 1, 6));
    require(tunings_seen.size() == 1 && gemm_calls == 0);
  };
  in_cpp(body, Trials().on({watcher("declining", true)}).of_double().once());
}
