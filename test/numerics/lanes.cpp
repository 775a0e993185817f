// On cpu, the members of a batch share vectors. Each must still get what it would get alone, whatever its neighbours
// are.
#include "numerics/both_apis.hpp"

#include <map>

using namespace test;
using flag::Matrix, flag::View;

namespace {

// A loop on a positive definite A, a general G of the same order, right-hand sides B and pivots p.
using MemberLoop = void (*)(View A, View G, View B, View p, View shared);

// Together they reach every step that has a loop for lanes, and some that have none.
const std::map<std::string, MemberLoop> member_loops{
    {"chol", [](View A, View, View B, View, View) { chol(lower(A)), chol_solve(lower(A), B); }},
    {"upper chol", [](View A, View, View B, View, View) { chol(upper(A)), chol_solve(upper(A), B); }},
    {"chol loop 1", [](View A, View, View, View, View) { chol(lower(A), "unb_var1"); }},
    {"chol loop 2", [](View A, View, View, View, View) { chol(lower(A), "unb_var2"); }},
    {"chol loop 3", [](View A, View, View, View, View) { chol(upper(A), "unb_var3"); }},
    {"lu", [](View, View G, View B, View p, View) { lu(G, p), lu_solve(flag::left, G, p, B); }},
    {"lu loop", [](View, View G, View B, View p, View) { lu(G, p, "unb_var3"), undo_pivots(p, B); }},
    {"lu with no pivots", [](View A, View, View, View, View) { lu_nopiv(A); }},
    {"qr", [](View A, View, View, View, View) { qr(A, Matrix(A.type(), 1, A.width()), "unb_var1"); }},
    {"qr by halves", [](View A, View G, View, View, View) { qr(A, G); }},
    {"gram-schmidt", [](View A, View G, View, View, View) { qr_gs(A, G, "unb_mgs"); }},
    {"products",
     [](View A, View G, View B, View, View shared) {
       gemm(0.5, adjoint(G), shared, -1, B);
       hemm(flag::left, 0.25, upper(A), shared, 1, B);
       trmm(flag::left, 0.25, unit(lower(G)), B);
       syr2k(0.125, B, shared, 0.5, lower(A));
       herk(is_complex(A.type()) ? 2 : flag::Scalar(G.block(0, 0, 1, 1)), B, 0, upper(A));
     }},
    {"pivoting", [](View A, View G, View B, View p, View) {
       const View first = p.block(0, 0, 1, 1);
       argmax(diagonal_of(A), first);
       apply_symmetric_pivots(first, lower(A));
       column_nrm2(A, B.block(0, 0, B.length(), 1));
       swap_elements(diagonal_of(G), B.block(0, 1, B.length(), 1));
       max_elements(0.25, G);
       sqrt_elements(G);
       select_elements(G, 0.75, 2, G);
       select_elements(1, G, A, G);
     }}};

struct Member {
  Dense a, g, b, p;
  Dim info = 0;

  bool operator==(const Member&) const = default;
};

Member random_member(Trial& t, Dim n) {
  const Dense g = t.matrix(n, n) + 2 * std::sqrt(static_cast<double>(n)) * identity(n);
  const Dim shift = t.between("shift", 0, n - 1);
  return {t.positive_definite(n), generate(n, n, [&](Dim i, Dim j) { return g((i + shift) % n, j); }), t.matrix(n, 3),
          Dense(n, 1)};
}

std::vector<Member> run_members(Trial& t, MemberLoop loop, std::vector<Member> members, const View& shared,
                                bool as_batch) {
  const Dim count = std::ssize(members), n = members[0].a.m(), top = t.between("top", 0, 2);
  const std::array parts{&Member::a, &Member::g, &Member::b, &Member::p};
  std::vector<Matrix> stored;
  std::vector<View> batches;
  for (Dense Member::* part : parts) {
    const Dim width = (members[0].*part).n();
    Dense all(top + n, count * width, 7);
    for (Dim i = 0; i < count; ++i) all.set_block(top, i * width, members[i].*part);
    const flag::Type type = part == &Member::p ? flag::Type::int32 : t.type;
    upload(HostArray(type, all).data(), all.m(), stored.emplace_back(type, all.m(), all.n()));
    batches.push_back(stored.back().block(top, 0, n, all.n()));
  }
  const Matrix info(flag::Type::int32, count, 1);
  const auto run = [&](std::span<const View> one) { loop(one[0], one[1], one[2], one[3], shared); };
  if (as_batch) for_each_member(batches, info, run);
  for (Dim i = 0; i < count; ++i) {
    std::vector<View> one(batches.size());
    std::ranges::transform(batches, one.begin(), [&](const View& all) { return member_of(all, count, i); });
    members[i].info =
        as_batch ? static_cast<Dim>(value_of(info.block(i, 0, 1, 1)).real()) : flag::attempt([&] { run(one); });
    for (std::size_t k = 0; k < parts.size(); ++k) members[i].*parts.at(k) = to_host(one[k]);
  }
  for (const Matrix& all : stored)
    require_equal(to_host(all.block(0, 0, top, all.width())), Dense(top, all.width(), 7));
  return members;
}

MemberLoop each_member_loop(Trial& t) {
  std::vector<std::string> names;
  names.reserve(member_loops.size());
  for (const auto& [name, loop] : member_loops) names.push_back(name);
  return member_loops.at(t.each("loop", names));
}

Trials on_cpu() { return Trials().on({flag::Device("cpu")}); }

}  // namespace

Test(lanes, a_member_gets_what_it_would_get_alone) {
  on_cpu().run([](Trial& t) {
    const MemberLoop loop = each_member_loop(t);
    const Dim n = t.each<Dim>(
        "n", flag::is_complex(t.type) ? std::vector<Dim>{1, 9} : std::vector<Dim>{1, 2, 3, 7, 8, 14, 17, 66});
    std::vector<Member> members;
    for (Dim left = n > 60 ? 2 : t.any<Dim>("count", {1, 8, 19}); left > 0; --left)
      members.push_back(random_member(t, n));
    const Matrix shared = to_device(t, t.matrix(n, 3));
    const std::vector<Member> alone = run_members(t, loop, members, shared, false);
    for (std::size_t i = 0; const Member& found : run_members(t, loop, members, shared, true)) {
      const Member& expected = alone[i++];
      require(found.info == 0 && expected.info == 0);
      require_equal(found.p, expected.p);
      for (Dense Member::* part : {&Member::a, &Member::g, &Member::b}) {
        t.require_close(found.*part, expected.*part, static_cast<double>(n) * std::max(max_abs(expected.*part), 1.0));
      }
    }
  });
}

Test(lanes, a_bad_member_changes_no_bit_of_another) {
  on_cpu().run([](Trial& t) {
    const MemberLoop loop = each_member_loop(t);
    const Dim n = 6, count = 21, bad = t.between("bad", 0, count - 1), j = t.between("j", 0, n - 1);
    const double factor = t.each<double>("factor", {0, NaN, flag::is_single(t.type) ? 0x1p-130 : 0x1p-1030});
    std::vector<Member> members;
    std::generate_n(std::back_inserter(members), count, [&] { return random_member(t, n); });
    const Matrix shared = to_device(t, t.matrix(n, 3));
    const std::vector<Member> clean = run_members(t, loop, members, shared, true);

    for (Dense* matrix : {&members[bad].a, &members[bad].g})
      matrix->set_block(0, j, factor * matrix->block(0, j, n, 1));
    // Every member also gets another lane.
    std::ranges::rotate(members, members.begin() + 1);
    std::vector<Member> found = run_members(t, loop, members, shared, true);
    const Member& spoiled = members[(bad + count - 1) % count];
    std::ranges::rotate(found, found.end() - 1);
    for (Dim i = 0; i < count; ++i)
      require(i == bad || found[i] == clean[i], "member " + std::to_string(i) + " differs");
    require(found[bad].info == run_members(t, loop, {spoiled}, shared, false)[0].info);
  });
}

Test(lanes, results_do_not_depend_on_the_threads) {
  on_cpu().run([](Trial& t) {
    const Dim n = 12, count = 1003;
    const Matrix A(t.type, n, n * count), info(flag::Type::int32, count, 1);
    randomize(A, flag::Structure::general, 1);
    set(0, member_of(A, count, 900));
    std::vector<Dense> results;
    for (const int threads : {1, 3}) {
      flag::set_threads(threads);
      const Matrix factors = copy_of(A), p(flag::Type::int32, n, count);
      lu_batch(factors, p, info);
      results.push_back(to_host(factors));
      require_equal(to_host(info), generate(count, 1, [](Dim i, Dim) { return i == 900 ? 1 : 0; }));
    }
    flag::set_threads(0);
    require_equal(results[0], results[1]);
  });
}
