// The peers that an operation names, its outputs of any type, and batches.
#include <nlohmann/json.hpp>

#include <thread>

#include "support/support.hpp"
#include "tools/compare/compare.hpp"

// The namespace keeps this directive from the other files of the unit.
namespace peer_tests {

using namespace flag;

namespace {

std::string with_peer(const char* original, const char* name, const Peer& peer) {
  Operation definition = operation(original);
  definition.name = name;
  definition.peer = peer;
  return register_operation(definition).name;
}

compare::Report compared(compare::Request request) {
  set_threads(1);
  request.rounds = 1;
  if (request.sizes.empty()) request.sizes = {20};
  if (request.plans.empty() && request.batch == 0) request.plans = {"default"};
  if (request.backends.empty()) request.backends = {"cpu"};
  compare::Report report = compare::run(std::move(request));
  if (!report.peers.front().missing.empty()) test::skip("there is no LAPACK");
  return report;
}

bool has_passing_peer(const compare::Report& report) {
  return report.rows.back().candidate.is_peer() && std::ranges::all_of(report.rows, &compare::Row::passed);
}

bool has_note(const compare::Report& report, const char* part) {
  return std::ranges::any_of(report.notes, [&](const std::string& note) { return test::contains(note, part); });
}

Dim inverse_by_lapack(const Call& call, Lapack& lapack) {
  const View& A = call.operands[0];
  const Dim info = lapack("potrf", Lapack::uplo(A), A.length(), A, Lapack::ld(A), Lapack::info);
  return info != 0 ? info : lapack("potri", Lapack::uplo(A), A.length(), A, Lapack::ld(A), Lapack::info);
}

// The eigenvalues w of a Hermitian A, which only the peer can compute, and the order of A in an int.
Operation eigenvalues() {
  const auto residual = [](const Call& before, const Call& after) {
    const Matrix A = copy_of(before.operands[0]), norms(real_type(A.type()), 2, 1, A.device());
    hermitianize(lower(A));
    norm_frobenius(A, norms.block(0, 0, 1, 1));
    nrm2(after.operands[1], norms.block(1, 0, 1, 1));
    const double ratio = std::abs(value_of(norms.block(1, 0, 1, 1)) / value_of(norms.block(0, 0, 1, 1)));
    return value_of(after.operands[2]) == 20.0 ? std::abs(ratio - 1) / epsilon(A.type()) / 20 : HUGE_VAL;
  };
  const auto heevd = [](const Call& call, Lapack& lapack) {
    const auto& [A, w, order, none] = call.operands;
    set(A.length(), order);
    const auto run = [&](auto... workspaces) {
      return lapack("heevd", 'V', 'L', A.length(), A, Lapack::ld(A), w, workspaces..., Lapack::info);
    };
    return is_complex(A.type()) ? run(Lapack::work, Lapack::rwork, Lapack::iwork) : run(Lapack::work, Lapack::iwork);
  };
  return {.name = "eigenvalues",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::hermitian},
                         {'w', Access::write, 'n', '1', Structure::general, Elements::real},
                         {'k', Access::write, '1', '1', Structure::general, Elements::pivots}},
          .leaf = [](const Call&) { return true; },
          .flops = [](const Call&) { return 1.0; },
          .residual = residual,
          .peer = {.routine = "heevd", .lapack = heevd},
          .types = {Type::float32, Type::complex128}};
}

}  // namespace

Test(peers, every_operation_that_names_one_has_a_passing_row) {
  for (const Operation* each : operations()) {
    // LAPACK has no LU without pivoting, and libflame may be missing.
    if (each->peer.routine.empty() || each->peer.routine == "getrfnp" || each->test_case) continue;
    for (const Type type : {Type::float64, Type::complex64}) {
      const compare::Report report = compared({.operation = each->name, .type = type});
      // OpenBLAS 0.3.21 has no GEMMT yet.
      const bool is_too_new = each->peer.routine == "gemmt" && has_note(report, "exports no routine");
      cr_expect(has_passing_peer(report) || is_too_new, "%s in %s", each->name.c_str(), name_of(type));
    }
  }
}

Test(peers, a_sequence_of_routines_runs_in_every_type_and_triangle) {
  const std::string name = with_peer("spdinv", "my_inverse", {.lapack = inverse_by_lapack});
  for (const Type type : {Type::float32, Type::float64, Type::complex64, Type::complex128}) {
    for (const bool upper : {false, true})
      cr_expect(has_passing_peer(compared({.operation = name, .type = type, .upper = upper})));
  }
}

Test(peers, workspaces_are_queried_and_outputs_have_their_own_types) {
  register_operation(eigenvalues());
  for (const std::optional<Type> type : {std::optional<Type>(), {Type::complex128}}) {
    const compare::Report report = compared({.operation = "eigenvalues", .type = type});
    cr_expect(report.setting.type == type.value_or(Type::float32));
    cr_expect(!report.rows.front().passed() && report.rows.back().passed(), "%g", report.rows.back().residual);
  }
  cr_expect_throw(compared({.operation = "eigenvalues", .type = Type::float64}), std::invalid_argument);
}

Test(peers, only_the_routines_are_timed) {
  constexpr std::chrono::duration<double> pause(0.25);
  const auto slowly = [&](const Call& call, Lapack& lapack) {
    std::this_thread::sleep_for(pause);
    return inverse_by_lapack(call, lapack);
  };
  const compare::Report report =
      compared({.operation = with_peer("spdinv", "slow_peer", {.lapack = slowly}), .sizes = {40}});
  cr_expect(has_passing_peer(report) && report.rows.back().seconds < pause.count());
}

Test(peers, a_function_has_a_row_of_its_own_and_is_converted) {
  const auto with_lapacks_pivots = [](const Call& call) {
    const Dim info = lu(call.operands[0], call.operands[1]);
    pivots_to_lapack(call.operands[1]);
    return info;
  };
  Peer peer{.routine = "mine", .function = with_lapacks_pivots};
  cr_expect_not(compared({.operation = with_peer("lu", "unconverted", peer)}).rows.back().passed());
  peer.convert = operation("lu").peer.convert;
  const compare::Report report = compared({.operation = with_peer("lu", "converted", peer)});
  cr_expect(has_passing_peer(report) && report.rows.size() == 2 && report.rows.back().candidate.name == "mine");
}

Test(peers, a_note_gives_the_true_reason_for_having_none) {
  const auto misspelt = [](const Call&, Lapack& lapack) { return lapack("potrff", Lapack::info); };
  const std::tuple<const char*, Peer, const char*> cases[]{
      {"no_peer", {}, "names no `peer`"},
      {"unbound", {"sytrf"}, "the arguments of sytrf are not known"},
      {"misspelt", {.lapack = misspelt}, "exports no routine dpotrff"}};
  for (const auto& [name, peer, part] : cases) {
    const compare::Report report = compared({.operation = with_peer("chol", name, peer)});
    cr_expect(report.rows.size() == 1 && report.rows[0].passed() && has_note(report, part), "%s", name);
  }
}

Test(peers, rectangles_reach_every_side_and_peer) {
  const compare::Size tall({31, 7}), wide({7, 31});
  const auto expect_flops = [](compare::Request request, double flops) {
    const compare::Report report = compared(std::move(request));
    cr_expect(has_passing_peer(report) && report.rows[0].flops == flops, "%s: %g",
              report.setting.operation->name.c_str(), report.rows[0].flops);
  };
  expect_flops({.operation = "gemm", .trans = "tn", .sizes = {compare::Size({9, 4, 13})}}, 2 * 9 * 4 * 13);
  expect_flops({.operation = "trsm", .sizes = {tall}}, 31 * 31 * 7);
  expect_flops({.operation = "trsm", .side = "right", .sizes = {tall}}, 31 * 7 * 7);
  expect_flops({.operation = "herk", .trans = "t", .sizes = {wide}}, 7 * 7 * 31);
  expect_flops({.operation = "gemv", .trans = "t", .sizes = {tall}}, 2 * 31 * 7);
  for (const compare::Size& size : {tall, wide}) {
    for (const char* name : {"lu", "qr"}) cr_expect(has_passing_peer(compared({.operation = name, .sizes = {size}})));
  }
}

Test(peers, a_batch_is_set_against_a_loop_or_nvidias_routine) {
  for (const std::string& backend : test::backends()) {
    for (const char* name : {"chol", "lu", "qr"}) {
      const compare::Report report = compared({.operation = name, .sizes = {5}, .backends = {backend}, .batch = 7});
      const compare::Report single = compared({.operation = name, .sizes = {5}});
      cr_expect(has_passing_peer(report) && report.rows[0].flops == 7 * single.rows[0].flops, "%s on %s", name,
                backend.c_str());
      cr_expect(report.rows[1].candidate.is_unblocked());
      cr_expect_eq(report.rows.back().candidate.backend() == "gpu", peers::is_nvidia(Device(backend)));
    }
  }
}

Test(peers, every_member_of_a_batch_is_checked) {
  int calls = 0;
  const auto skips_some = [&](const Call& call) { return ++calls % 7 == 0 ? 0 : chol(call.operands[0]); };
  const std::string name = with_peer("chol", "careless", {.function = skips_some});
  const compare::Report report = compared({.operation = name, .sizes = {4}, .plans = {"default"}, .batch = 7});
  cr_expect(report.rows.front().passed() && !report.rows.back().passed());
}

Test(peers, nvidias_libraries_have_the_other_routines) {
  const Device card = test::device_or_skip("cublas");
  for (const char* name :
       {"qr_gs", "tridiag", "lu_nopiv", "trinv", "ttmm", "spdinv", "symm", "hemm", "syr2k", "her2k"}) {
    for (const Type type : {Type::float64, Type::complex64}) {
      const compare::Report report =
          compared({.operation = name, .type = type, .sizes = {9}, .backends = {card.backend_name()}});
      cr_expect(has_passing_peer(report) && report.rows.back().candidate.backend() == "gpu", "%s", name);
    }
  }
}

}  // namespace peer_tests
