// Back ends, operations and observers from outside the library.
#include "api/api.hpp"

using namespace test;
using flag::lower, flag::Matrix, flag::View;

namespace {

FLAG_Backend table_on(const char* name, const char* base) {
  FLAG_Backend table{};
  table.size = sizeof table;
  table.name = name;
  table.base = base;
  return table;
}

double multiply_adds_offered = 0;

FLAG_Error counts_and_declines(FLAG_Queue* /*queue*/, const FLAG_Gemm_args* args) {
  multiply_adds_offered += static_cast<double>(args->m * args->n * args->k);
  return FLAG_DECLINED;
}

// B := B + A², an operation with nothing but a PME and a leaf for 1 x 1 operands.
void add_square(const View& A, const View& B) { flag::submit({&flag::operation("add_square"), {A, B}}); }

void add_square_pme(flag::Quadrants A, flag::Quadrants B) {
  add_square(A.TL, B.TL);
  add_square(A.BR, B.BR);
  for (const auto& [X, Y, Z] : {std::tuple{A.TR, A.BL, B.TL},
                                {A.TL, A.TR, B.TR},
                                {A.TR, A.BR, B.TR},
                                {A.BL, A.TL, B.BL},
                                {A.BR, A.BL, B.BL},
                                {A.BL, A.TR, B.BR}}) {
    flag::gemm(1, X, Y, 1, Z);
  }
}

bool add_square_leaf(const flag::Call& call) {
  const View& A = call.operands[0];
  if (A.length() == 1) flag::gemm(1, A, A, 1, call.operands[1]);
  return A.length() == 1;
}

}  // namespace

Test(plug_ins, a_gemm_on_any_base_is_offered_most_of_the_arithmetic) {
  const auto body = [](Trial& t) {
    const std::string base = t.device.backend_name(), name = "over_" + base;
    FLAG_Backend table = table_on(name.c_str(), base.c_str());
    table.gemm = counts_and_declines;
    table.leaf_size = 4;
    require(FLAG_Backend_register(&table) == 0 && FLAG_Set_backend(name.c_str()) == 0);
    constexpr Dim n = 48;
    for (const std::string operation : {"chol", "trsm", "trmm"}) {
      for (const char* plan : {"default", "recursive", "var1:8", "var2:8", "var3:24"}) {
        const Matrix A = flag::copy_of(to_device(t, min_matrix(n)), flag::Device(name)), B = flag::copy_of(A);
        const Matrix old = flag::copy_of(A);
        const flag::Call call{.operation = &flag::operation(operation), .operands = {lower(A), B}, .plan = plan};
        multiply_adds_offered = 0;
        require(flag::submit(call) == 0);
        require(2 * multiply_adds_offered > 0.7 * call.operation->flops(call), operation + " " + plan);
        require(call.operation->residual({call.operation, {lower(old), old}}, call) < flag::residual_limit);
      }
    }
  };
  in_c(body, Trials().of_double().once());
}

Test(plug_ins, a_routines_failure_is_reported_with_its_text) {
  FLAG_Backend table = table_on("broken", "cpu");
  table.gemm = [](FLAG_Queue*, const FLAG_Gemm_args*) -> FLAG_Error { return FLAG_ERROR_BACKEND; };
  table.error_text = [] { return "a bead fell off"; };
  flag::register_backend(table);
  const auto body = [](Trial& t) {
    const Matrix A = to_device(t, min_matrix(9));
    THROWN_BY(flag::chol(lower(A), "var2:3"))
        .is(FLAG_ERROR_BACKEND, "chol", {"back end 'broken' failed while running gemm: a bead fell off"});
    require(flag::chol(lower(failing_at(t, 3, 2))) == 2);
  };
  in_cpp(body, Trials().on({flag::Device("broken")}).of_double());
}

Test(plug_ins, a_bad_table_is_refused_and_leaves_its_name_free) {
  const auto body = [](Trial&) {
    const auto refused = [](const FLAG_Backend& table, FLAG_Error code, const char* why) {
      THROWN_BY(flag::register_backend(table)).is(code, "register_backend", {why});
    };
    refused(FLAG_Backend{}, FLAG_ERROR_ARGUMENT, "needs a name");
    refused(table_on("cpu", "cpu"), FLAG_ERROR_ARGUMENT, "'cpu' already");
    refused(table_on("mine", nullptr), FLAG_ERROR_BACKEND, "neither a base nor a runtime");
    refused(table_on("mine", "abacus"), FLAG_ERROR_BACKEND, "its base, 'abacus', is unknown");
    refused(table_on("mine", "mine"), FLAG_ERROR_BACKEND, "its own base");

    FLAG_Backend table = mock::table();
    table.name = "mine";
    FLAG_Runtime runtime = *table.runtime;
    table.runtime = &runtime;
    runtime.is_pinned = nullptr;
    refused(table, FLAG_ERROR_BACKEND, "no is_pinned");
    runtime.size = 0;
    refused(table, FLAG_ERROR_BACKEND, "no device_count");

    table = table_on("mine", "cpu");
    table.start = [] {
      flag::register_backend(table_on("helper", "cpu"));
      return "the abacus is unplugged";
    };
    refused(table, FLAG_ERROR_BACKEND, "'mine' cannot start: the abacus is unplugged");
    require(flag::Device("helper").on_host());
    flag::register_backend(table_on("mine", "helper"));
    require(flag::Device("mine").on_host());
  };
  in_cpp(body, on_mock().once());
}

Test(plug_ins, a_table_from_an_older_header_is_not_read_past_its_size) {
  FLAG_Backend table = table_on("old", "cpu");
  table.size = offsetof(FLAG_Backend, gemm);
  table.gemm = [](FLAG_Queue*, const FLAG_Gemm_args*) -> FLAG_Error { return FLAG_ERROR_BACKEND; };
  flag::register_backend(table);
  const auto body = [](Trial& t) {
    const Matrix A = to_device(t, {{1, 2}, {3, 4}}), C = zeros(t, 2, 2);
    flag::gemm(1, A, A, 0, C);
    require_equal(to_host(C), {{7, 10}, {15, 22}});
  };
  in_cpp(body, Trials().on({flag::Device("old")}).of_double());
}

Test(plug_ins, a_module_is_loaded_by_its_path) {
  device_or_skip("blas");
  const flag::Device module(built("lib/flamegpu/blas.so").string());
  in_cpp([](Trial& t) { require_usable(t); }, Trials().on({module}).of_double());
}

Test(plug_ins, a_file_that_is_no_module_is_refused) {
  const auto body = [](Trial&) {
    const Scratch scratch;
    const std::string text = scratch.write("text.so", "not a library"), library = built("lib/libflamegpu.so.0");
    THROWN_BY(flag::Device(text).name()).is(FLAG_ERROR_BACKEND, "Device", {text, "cannot start"});
    THROWN_BY(flag::Device(library).name()).is(FLAG_ERROR_BACKEND, "Device", {"flag_backend_v1"});
  };
  in_cpp(body, on_mock());
}

Test(plug_ins, a_users_operation_gets_checks_and_plans_from_its_description) {
  flag::register_operation({.name = "add_square",
                            .parameters = {{'A', flag::Access::read, 'n', 'n'}, {'B', flag::Access::update, 'n', 'n'}},
                            .leaf = add_square_leaf,
                            .pmes = {{"n", add_square_pme}}});
  in_cpp([](Trial& t) {
    const Dense a = t.matrix(7, 7);
    const Matrix A = to_device(t, a), B = zeros(t, 7, 7), C = zeros(t, 7, 6);
    const flag::Operation* operation = &flag::operation("add_square");
    flag::submit(
        {.operation = operation, .operands = {A, B}, .plan = t.each<std::string>("plan", {"", "recursive:2"})});
    t.require_close(to_host(B), a * a, 7);
    THROWN_BY(flag::submit({operation, {A, C}})).is(FLAG_ERROR_SIZE, "add_square", {"B is 7 x 6"});
  });
}

Test(plug_ins, an_observer_sees_loop_steps_and_can_stop_calls) {
  struct Recorder : flag::Observer {
    std::vector<Dim> steps;
    bool entering(const flag::Call& /*call*/, int /*depth*/) override { return false; }
    void repartitioned(const flag::Exposure& step, const flag::Site& /*site*/) override { steps.push_back(step.i); }
    void continued(const flag::Exposure& step, const flag::Site& /*site*/) override { steps.push_back(-step.m); }
  };
  in_c([](Trial& t) {
    const Matrix A = zeros(t, 5, 2);
    {
      Recorder recorder;
      for (auto [A0, A1, A2] : sweep(rows(A), flag::backward, 3)) flag::set(1, A1);
      FLAG_Obj AT, AB, A0, A1, A2;
      FLAG_Part_2x1(A, &AT, &AB, 1, FLAG_TOP);
      FLAG_Repart_2x1_to_3x1(AT, &A0, &A1, AB, &A2, 4, FLAG_BOTTOM);
      FLAG_Cont_with_3x1_to_2x1(&AT, A0, A1, &AB, A2, FLAG_TOP);
      require(recorder.steps == std::vector<Dim>{2, -3, 0, -2, 1, -4});
    }
    require_equal(to_host(A), Dense(5, 2));
  });
}
