// What an operation's definition can say: many operands, outputs with shape rules, attributes, and hooks with state.
#include "api/api.hpp"

#include <set>

using namespace test;
using flag::Access, flag::Call, flag::Elements, flag::Matrix, flag::Operation, flag::Parameter, flag::View;

namespace {

// H := H + A + ... + G
void sum_by_columns(const Call& call, flag::Columns A, flag::Columns B, flag::Columns C, flag::Columns D,
                    flag::Columns E, flag::Columns F, flag::Columns G, flag::Columns H) {
  flag::submit({.operation = call.operation,
                .operands = {A.L, B.L, C.L, D.L, E.L, F.L, G.L, H.L},
                .attributes = call.attributes});
  flag::submit({.operation = call.operation,
                .operands = {A.R, B.R, C.R, D.R, E.R, F.R, G.R, H.R},
                .attributes = call.attributes});
}

const Operation& weighted_sum() {
  Operation sum{.name = "weighted_sum",
                .parameters = {},
                .leaf =
                    [](const Call& call) {
                      const double weight = std::get<double>(flag::attribute_of(call, "weight"));
                      for (int i = 0; i < 7; ++i) flag::axpy(weight, call.operands[i], call.operands[7]);
                      return true;
                    },
                .pmes = {{"n", sum_by_columns}},
                .attributes = {{"weight", 1.0}}};
  for (const char name : std::string("ABCDEFGH")) {
    sum.parameters.push_back({name, name == 'H' ? Access::update : Access::read, 'm', 'n'});
  }
  static const Operation& registered = flag::register_operation(sum);
  return registered;
}

Parameter shaped(char name, char rows, Elements elements, Dim fewer) {
  return {.name = name,
          .access = Access::write,
          .rows = rows,
          .cols = '1',
          .elements = elements,
          .shape = [fewer](const Call& call) { return Parameter::Shape{flag::extent(call, 'n') - fewer, 1}; }};
}

// It has the outputs of a tridiagonal reduction: a real diagonal, a subdiagonal of n − 1 elements, and an int.
const Operation& three_outputs() {
  static const Operation& registered =
      flag::register_operation({.name = "three_outputs",
                                .parameters = {{'A', Access::update, 'n', 'n'},
                                               shaped('d', 'k', Elements::real, 0),
                                               shaped('e', 'j', Elements::floating, 1),
                                               {'r', Access::write, '1', '1', {}, Elements::pivots}},
                                .leaf = [](const Call& call) {
                                  flag::set(7, call.operands[3]);
                                  return true;
                                }});
  return registered;
}

}  // namespace

Test(definitions, eight_operands_and_an_attribute_reach_every_task) {
  in_cpp([](Trial& t) {
    const Matrix A = to_device(t, Dense(3, 10, 1)), H = zeros(t, 3, 10);
    Call call{.operation = &weighted_sum(), .operands = {A, A, A, A, A, A, A, H}};
    if (t.both("recursive")) call.plan = "recursive:3";
    const bool weighted = t.both("weighted");
    if (weighted) call.attributes = {2.0};
    flag::Scope scope = t.both("tiled") ? flag::Scope({.tile = 4}) : flag::Scope();
    flag::submit(call);
    scope.end();
    require_equal(to_host(H), Dense(3, 10, weighted ? 14 : 7));
  });
}

Test(definitions, an_attribute_must_have_its_type_and_name) {
  const Matrix A(flag::Type::float64, 2, 2), H = flag::copy_of(A);
  const Call call{.operation = &weighted_sum(), .operands = {A, A, A, A, A, A, A, H}, .attributes = {Dim{2}}};
  const Rejection mistyped = THROWN_BY(flag::submit(call)), unknown = THROWN_BY(flag::attribute_of(call, "seed"));
  cr_expect(mistyped.message.ends_with("the attribute 'weight' is a signed integer, and must be a double"));
  cr_expect(unknown.message.ends_with("the operation has no attribute 'seed'"));
}

Test(definitions, outputs_are_made_and_checked_by_their_shape_rules) {
  const auto body = [](Trial& t) {
    const Matrix A = zeros(t, 5, 5);
    Call call{.operation = &three_outputs(), .operands = {A}};
    const Matrix d = flag::output_for(call, 1), e = flag::output_for(call, 2), r = flag::output_for(call, 3);
    require(d.length() == 5 && d.type() == flag::real_type(t.type) && e.length() == 4 && e.type() == t.type);
    call.operands = {A, d, e, r};
    flag::submit(call);
    require(r.type() == flag::Type::int32 && flag::value_of(r) == 7.0);
    call.operands[2] = e.block(0, 0, 3, 1);
    const Rejection short_one = THROWN_BY(flag::submit(call));
    require(short_one.code == FLAG_ERROR_SIZE && short_one.message.ends_with("e needs 4 rows, not 3"));
  };
  in_cpp(body, Trials());
}

Test(definitions, the_calls_of_a_task_run_on_the_queue_that_it_was_given) {
  const flag::Device device("sim");
  std::set<void*> streams;
  const Operation note_stream{.name = "note_stream",
                              .parameters = {{'A', Access::update, 'm', 'n'}},
                              .leaf = [&](const Call&) { return streams.insert(device.stream()), true; }};
  const Matrix A(flag::Type::float64, 4, 80, device);
  void* own = device.stream();
  flag::Scope scope({.tile = 4, .shuffle = 1});
  for (Dim j = 0; j < 80; j += 4) flag::submit({&note_stream, {A.block(0, j, 4, 4)}});
  scope.end();
  cr_expect_gt(streams.size(), 1U);
  cr_expect_eq(device.stream(), own);
}

Test(definitions, a_back_end_refuses_the_types_that_it_does_not_list) {
  FLAG_Backend table{};
  table.size = sizeof table;
  table.name = "single_only";
  table.base = "cpu";
  table.types = FLAG_TYPE_BIT(FLAG_FLOAT) | FLAG_TYPE_BIT(FLAG_INT);
  flag::register_backend(table);
  const flag::Device device(table.name);
  cr_expect(device.supports(flag::Type::float32) && flag::Device("cpu").supports(flag::Type::float64));
  cr_expect_eq(Matrix(flag::Type::float32, 2, 2, device).length(), 2);
  const Rejection refused = THROWN_BY(const Matrix A(flag::Type::float64, 2, 2, device));
  refused.is(FLAG_ERROR_TYPE, "Matrix", {"single_only does not support double matrices"});
}
