// The level-3 routines and Cholesky against the reference. Each has one body, whatever the API, plan or size.
#include "support/operand.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

using namespace test;

namespace {

struct Problem {
  Dim m, n, k;
  std::string plan{};
  bool from_c = false;
  bool whole_grid = true;  // every combination of the options, or else one at random
};

class Options {
 public:
  Options(Trial& trial, const Problem& problem) : trial_(trial), problem_(problem) {}

  bool flag(const char* name) const { return problem_.whole_grid ? trial_.both(name) : trial_.either(name); }
  Part triangle() const { return flag("upper") ? upper_part : lower_part; }

  Form input(const std::vector<FLAG_Trans>& choices = transpositions, Part part = whole) const {
    return {problem_.whole_grid ? trial_.each("trans", choices) : trial_.any("trans", choices), part, reversed()};
  }
  // C has no options for an output.
  Form output(Part part = whole) const {
    return {problem_.from_c ? FLAG_NO_TRANSPOSE : trial_.any("output_trans", transpositions), part, reversed()};
  }
  // Trivial scalars would waste a large problem.
  Number alpha() const {
    return problem_.whole_grid ? trial_.scalar("alpha") : trial_.any<Number>("alpha", {1, -1, trial_.number()});
  }

 private:
  bool reversed() const {
    return !problem_.from_c && problem_.whole_grid && trial_.between("reversed_if_0", 0, 5) == 0;
  }

  Trial& trial_;
  const Problem& problem_;
};

// With a scalar of zero, the operand that it scales must not be read.
Dense unless_unread(Number scalar, const Dense& A) { return scalar == 0.0 ? Dense(A.m(), A.n(), NaN) : A; }

void check_gemm(Trial& t, const Problem& p) {
  const Options options(t, p);
  const Number alpha = options.alpha(), beta = t.scalar("beta");
  const Dense a = t.matrix(p.m, p.k), b = t.matrix(p.k, p.n), c = t.matrix(p.m, p.n);
  const Operand A(t, Operand::input, unless_unread(alpha, a), options.input());
  const Operand B(t, Operand::input, unless_unread(alpha, b), options.input());
  const Operand C(t, Operand::output, unless_unread(beta, c), options.output());
  const ScalarArgument Alpha(t, alpha), Beta(t, beta);
  if (p.from_c) {
    require(FLAG_Gemm(A.trans(), B.trans(), Alpha.object(), A.object(), B.object(), Beta.object(), C.object()) == 0);
  } else {
    flag::gemm(Alpha, A, B, Beta, C, p.plan);
  }
  t.require_close(C.result(), alpha * (a * b) + beta * c, norm_inf(a) * max_abs(b) + max_abs(c));
  A.require_unchanged();
  B.require_unchanged();
}

void check_rank_k(Trial& t, const Problem& p, bool hermitian) {
  const Options options(t, p);
  const auto suited = [&](Number scalar) { return hermitian ? scalar.real() : scalar; };
  const Number alpha = suited(options.alpha()), beta = suited(t.scalar("beta"));
  const Part part = options.triangle();
  const Dense a = t.matrix(p.m, p.k), c = t.matrix(p.m, p.m);
  const std::vector<FLAG_Trans> in_c{FLAG_NO_TRANSPOSE, hermitian ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE};
  const Operand A(t, Operand::input, unless_unread(alpha, a), options.input(p.from_c ? in_c : transpositions));
  const Operand C(t, Operand::output, unless_unread(beta, c), options.output(part));
  const ScalarArgument Alpha(t, alpha, hermitian), Beta(t, beta, hermitian);
  if (p.from_c) {
    require((hermitian ? FLAG_Herk : FLAG_Syrk)(C.uplo(), A.trans(), Alpha.object(), A.object(), Beta.object(),
                                                C.object()) == 0);
  } else {
    (hermitian ? flag::herk : flag::syrk)(Alpha, A, Beta, C, p.plan, {});
  }
  Dense expected = alpha * (a * (hermitian ? adjoint(a) : transpose(a))) + beta * c;
  Dense result = C.result();
  if (hermitian) {
    expected = with_real_diagonal(expected);
    // As in the BLAS, a call with nothing to do need not touch C.
    if (beta == 1.0 && (alpha == 0.0 || p.k == 0)) result = with_real_diagonal(result);
    require_equal(result, with_real_diagonal(result));
  }
  t.require_close(result, merge(part, expected, 0), norm_inf(a) * max_abs(a) + max_abs(c));
  A.require_unchanged();
}

// The triangle has order m, and B has n vectors.
void check_symmetric_product(Trial& t, const Problem& p, bool hermitian) {
  const Options options(t, p);
  const bool right = options.flag("right");
  const Part part = options.triangle();
  const Number alpha = options.alpha(), beta = t.scalar("beta");
  const Dense stored = t.matrix(p.m, p.m);
  const Dense a =
      hermitian ? with_real_diagonal(merge(part, stored, adjoint(stored))) : merge(part, stored, transpose(stored));
  const Dense b = right ? t.matrix(p.n, p.m) : t.matrix(p.m, p.n), c = t.matrix(b.m(), b.n());
  const Operand A(t, Operand::input, unless_unread(alpha, stored), options.output(part));
  const Operand B(t, Operand::input, unless_unread(alpha, b), options.input());
  const Operand C(t, Operand::output, unless_unread(beta, c), options.output());
  const ScalarArgument Alpha(t, alpha), Beta(t, beta);
  (hermitian ? flag::hemm : flag::symm)(right ? flag::right : flag::left, Alpha, A, B, Beta, C, p.plan, {});
  t.require_close(C.result(), alpha * (right ? b * a : a * b) + beta * c, norm1(a) * max_abs(b) + max_abs(c));
  A.require_unchanged();
  B.require_unchanged();
}

void check_rank_2k(Trial& t, const Problem& p, bool hermitian) {
  const Options options(t, p);
  const Number alpha = options.alpha(), beta = hermitian ? t.scalar("beta").real() : t.scalar("beta");
  const Part part = options.triangle();
  const Dense a = t.matrix(p.m, p.k), b = t.matrix(p.m, p.k), c = t.matrix(p.m, p.m);
  const Operand A(t, Operand::input, unless_unread(alpha, a), options.input());
  const Operand B(t, Operand::input, unless_unread(alpha, b), options.output());
  const Operand C(t, Operand::output, unless_unread(beta, c), options.output(part));
  const ScalarArgument Alpha(t, alpha), Beta(t, beta, hermitian);
  (hermitian ? flag::her2k : flag::syr2k)(Alpha, A, B, Beta, C, p.plan, {});
  const auto flipped = [&](const Dense& x) { return hermitian ? adjoint(x) : transpose(x); };
  const Dense half = alpha * (a * flipped(b));
  Dense expected = half + flipped(half) + beta * c;
  Dense result = C.result();
  if (hermitian) {
    expected = with_real_diagonal(expected);
    if (beta == 1.0 && (alpha == 0.0 || p.k == 0)) result = with_real_diagonal(result);
    require_equal(result, with_real_diagonal(result));
  }
  t.require_close(result, merge(part, expected, 0), 2 * norm_inf(a) * max_abs(b) + max_abs(c));
  A.require_unchanged();
  B.require_unchanged();
}

// The triangle has order m, and there are n right-hand sides.
void check_triangular(Trial& t, const Problem& p, bool solve) {
  const Options options(t, p);
  const bool right = options.flag("right");
  Part part = options.triangle();
  part.diagonal = !options.flag("unit");
  const Number alpha = options.alpha();
  const Dense a = triangular(part, t.well_conditioned(p.m));
  const Dense b = right ? t.matrix(p.n, p.m) : t.matrix(p.m, p.n);
  const Operand A(t, Operand::input, unless_unread(alpha, a), options.input(transpositions, part));
  const Operand B(t, Operand::output, unless_unread(alpha, b), options.output());
  const ScalarArgument Alpha(t, alpha);
  const FLAG_Side side = right ? FLAG_RIGHT : FLAG_LEFT;
  if (!p.from_c) {
    (solve ? flag::trsm : flag::trmm)(right ? flag::right : flag::left, Alpha, A, B, p.plan, {});
  } else if (p.plan == "default") {
    require((solve ? FLAG_Trsm : FLAG_Trmm)(side, A.uplo(), A.trans(), A.diag(), Alpha.object(), A.object(),
                                            B.object()) == 0);
  } else {
    require((solve ? FLAG_Trsm_with_plan : FLAG_Trmm_with_plan)(side, A.uplo(), A.trans(), A.diag(), Alpha.object(),
                                                                A.object(), B.object(), p.plan.c_str()) == 0);
  }
  const auto times_a = [&](const Dense& x) { return right ? x * a : a * x; };
  const double norm = right ? norm1(a) : norm_inf(a);
  const Dense x = B.result();
  if (solve) {
    t.require_close(times_a(x), alpha * b, norm * max_abs(x));
  } else {
    t.require_close(x, alpha * times_a(b), norm * max_abs(b));
  }
  A.require_unchanged();
}

void check_chol(Trial& t, const Problem& p) {
  const Options options(t, p);
  const Part part = options.triangle();
  const Dense a = t.positive_definite(p.m);
  const Dense ignored = Number(0, flag::is_complex(t.type) ? 5 : 0) * identity(p.m);
  const Operand A(t, Operand::output, a + ignored, {options.output().trans, part});
  if (!p.from_c) {
    require(flag::chol(A, p.plan) == 0);
  } else if (p.plan == "default") {
    require(FLAG_Chol(A.uplo(), A.object()) == 0);
  } else {
    require(FLAG_Chol_with_plan(A.uplo(), A.object(), p.plan.c_str()) == 0);
  }
  const Dense L = part.below ? A.result() : adjoint(A.result());
  require_equal(L, with_real_diagonal(L));
  t.require_close(L, cholesky(a), std::sqrt(norm1(a)));
}

struct Level3Routine {
  std::string name;
  void (*check)(Trial&, const Problem&);
  bool takes_plan_in_c;
};

const Level3Routine gemm_routine{"gemm", check_gemm, false};
const Level3Routine herk_routine{"herk", [](Trial& t, const Problem& p) { check_rank_k(t, p, true); }, false};
const Level3Routine syrk_routine{"syrk", [](Trial& t, const Problem& p) { check_rank_k(t, p, false); }, false};
const Level3Routine hemm_routine{"hemm", [](Trial& t, const Problem& p) { check_symmetric_product(t, p, true); },
                                 false};
const Level3Routine symm_routine{"symm", [](Trial& t, const Problem& p) { check_symmetric_product(t, p, false); },
                                 false};
const Level3Routine her2k_routine{"her2k", [](Trial& t, const Problem& p) { check_rank_2k(t, p, true); }, false};
const Level3Routine syr2k_routine{"syr2k", [](Trial& t, const Problem& p) { check_rank_2k(t, p, false); }, false};
const Level3Routine trsm_routine{"trsm", [](Trial& t, const Problem& p) { check_triangular(t, p, true); }, true};
const Level3Routine trmm_routine{"trmm", [](Trial& t, const Problem& p) { check_triangular(t, p, false); }, true};
const Level3Routine chol_routine{"chol", check_chol, true};

void every_case_and_variant(const Level3Routine& routine, int rounds) {
  Trials().rounds(rounds).run([&](Trial& t) {
    const std::string plan = t.each("plan", plans_of(routine.name, t.any<Dim>("block", {2, 3, 5, 8, 16})));
    // Cut finely in all three dimensions, a problem becomes very many calls.
    const Dim most = plan.starts_with("recursive:") && !t.device.on_host() ? 12 : 100;
    // The products' twelve variants only pass their options on.
    const bool whole_grid = t.device.on_host() || plan.find("var") == std::string::npos ||
                            flag::operation(routine.name).variants.size() < 12;
    routine.check(t, {std::min(t.size("m"), most), std::min(t.size("n"), most), std::min(t.size("k"), most), plan,
                      false, whole_grid});
  });
}

void every_case_from_c(const Level3Routine& routine) {
  FLAG_Init();
  Trials().rounds(4).run([&](Trial& t) {
    const bool planned = routine.takes_plan_in_c && t.either("planned");
    const std::string plan = planned ? t.any("plan", plans_of(routine.name, 4)) : "default";
    routine.check(t, {t.size("m"), t.size("n"), t.size("k"), plan, true});
  });
  FLAG_Finalize();
}

// Sizes that cross the host kernels' register tiles and cache blocks, their paths for vectors, and threading.
void large(const Level3Routine& routine, const std::vector<Problem>& problems) {
  Trials().on_host().run([&](Trial& t) {
    std::vector<std::size_t> indices(problems.size());
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = i;
    Problem problem = problems[t.each("problem", indices)];
    problem.whole_grid = false;
    const bool ours = t.device.backend_name() == "cpu";
    flag::set_threads(ours ? t.each<int>("threads", {1, 2, 3}) : 2);
    routine.check(t, problem);
  });
}

const std::vector<Problem> rank_k_problems{{70, 0, 600}, {301, 0, 70}, {600, 0, 9},
                                           {301, 0, 1},  {1, 0, 4500}, {9, 0, 4500}};
const std::vector<Problem> triangular_problems{{70, 301, 0},
                                               {301, 70, 0},
                                               {600, 13, 0},
                                               {301, 1, 0},
                                               {1, 600, 0},
                                               {19, 4500, 0},
                                               {150, 150, 0},
                                               {301, 50, 0, "var1:128"},
                                               {301, 50, 0, "var2:128"}};

}  // namespace

Test(level3, gemm) { every_case_and_variant(gemm_routine, 4); }
Test(level3, herk) { every_case_and_variant(herk_routine, 4); }
Test(level3, syrk) { every_case_and_variant(syrk_routine, 4); }
Test(level3, hemm) { every_case_and_variant(hemm_routine, 1); }
Test(level3, symm) { every_case_and_variant(symm_routine, 1); }
Test(level3, her2k) { every_case_and_variant(her2k_routine, 1); }
Test(level3, syr2k) { every_case_and_variant(syr2k_routine, 1); }
Test(level3, trsm) { every_case_and_variant(trsm_routine, 2); }
Test(level3, trmm) { every_case_and_variant(trmm_routine, 2); }
Test(level3, chol) { every_case_and_variant(chol_routine, 16); }

Test(level3, from_c) {
  for (const Level3Routine& routine :
       {gemm_routine, herk_routine, syrk_routine, trsm_routine, trmm_routine, chol_routine})
    every_case_from_c(routine);
}

Test(level3, random_nested_plans) {
  Trials().rounds(16).run([](Trial& t) {
    const Level3Routine routine =
        std::array{trsm_routine, trmm_routine, chol_routine}.at(t.each<int>("routine", {0, 1, 2}));
    const auto blocked = [&](Dim least, Dim most) {
      return t.any<std::string>("level", {"var1:", "var2:", "var3:"}) + std::to_string(t.between("block", least, most));
    };
    std::string plan = blocked(6, 20);
    if (routine.name == "chol") plan += "{trsm=" + blocked(1, 5) + "}";
    plan += "/" + blocked(1, 5) + "/" + t.any<std::string>("last", {"leaf", "unb_var1", "unb_var2", "recursive:1"});
    routine.check(t, {t.size("m"), t.size("n"), 0, t.noted("plan", plan), false, false});
  });
}

// The cpu back end picks its kernel by the shape. Here each size is tiny, moderate or long, whatever the others are.
Test(large, any_shape) {
  Trials().on_host().rounds(6).run([](Trial& t) {
    if (t.device.backend_name() != "cpu") return;
    const std::array routines{gemm_routine, gemm_routine,  gemm_routine,  herk_routine, hemm_routine,
                              symm_routine, her2k_routine, syr2k_routine, trsm_routine, trmm_routine};
    const Level3Routine& routine = routines.at(t.each<int>("routine", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
    const bool has_square = routine.name != "gemm";
    std::array<Dim, 3> sizes{t.between("tiny", 2, t.any<Dim>("most", {4, 9, 26})), t.between("moderate", 5, 70),
                             t.between("long", 100, has_square ? 290 : 1400)};
    for (Dim turns = t.between("order", 0, 5); turns > 0; --turns) std::ranges::next_permutation(sizes);
    flag::set_threads(t.any<int>("threads", {1, 3}));
    routine.check(t, {t.noted("m", sizes[0]), t.noted("n", sizes[1]), t.noted("k", sizes[2]), "", false, false});
  });
}

Test(large, gemm) {
  large(gemm_routine, {{70, 70, 600},
                       {301, 130, 70},
                       {2500, 9, 301},
                       {9, 600, 301},
                       {50, 4500, 9},
                       {4500, 9, 20},
                       {600, 1, 301},
                       {1, 600, 301},
                       {301, 600, 1},
                       {1, 1, 4500}});
}
Test(large, herk) { large(herk_routine, rank_k_problems); }
Test(large, syrk) { large(syrk_routine, rank_k_problems); }
Test(large, hemm) { large(hemm_routine, {{301, 20, 0}, {301, 1, 0}}); }
Test(large, her2k) { large(her2k_routine, {{301, 0, 20}, {301, 0, 1}}); }
Test(large, trsm) { large(trsm_routine, triangular_problems); }
Test(large, trmm) { large(trmm_routine, triangular_problems); }
Test(large, chol) { large(chol_routine, {{70, 0, 0}, {130, 0, 0}, {301, 0, 0}, {600, 0, 0}, {301, 0, 0, "var2:128"}}); }
