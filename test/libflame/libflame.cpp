// Transfers to and from real libflame objects, and libflame as a second oracle.
#include "support/operand.hpp"
#include "support/rejection.hpp"

#include <flamegpu/libflame.h>

using namespace test;

namespace {

// A libflame view of known values, inside a buffer of ours with a band of -7 around it.
class Theirs {
 public:
  // `spacing` is 1 for columns that are contiguous.
  Theirs(flag::Type type, const Dense& values, bool by_rows = false, Dim spacing = 1)
      : m_(values.m()), n_(values.n()), by_rows_(by_rows), spacing_(spacing), memory_(type, laid_out(values)) {
    FLA_Obj_create_without_buffer(FLAG_Datatype(type), m_ + 1, n_ + 1, &whole_);
    FLA_Obj_attach_buffer(memory_.data(), by_rows ? memory_.ld() : spacing, by_rows ? spacing : memory_.ld(), &whole_);
    FLA_Obj unused;
    FLA_Part_2x2(whole_, &unused, &unused, &unused, &view_, 1, 1, FLA_TL);
  }
  Theirs(const Theirs&) = delete;
  Theirs& operator=(const Theirs&) = delete;
  ~Theirs() { FLA_Obj_free_without_buffer(&whole_); }

  operator FLA_Obj() const { return view_; }

  Dense result() const {
    const Dense all = memory_.values();
    Dense values = generate(m_, n_, [&](Dim i, Dim j) {
      return by_rows_ ? all((j + 1) * spacing_, i + 1) : all((i + 1) * spacing_, j + 1);
    });
    require_equal(all, laid_out(values));
    return values;
  }

 private:
  Dense laid_out(const Dense& values) const {
    const Dense A = by_rows_ ? transpose(values) : values;
    Dense all((A.m() + 2) * spacing_, A.n() + 2, -7);
    for (Dim j = 0; j < A.n(); ++j) {
      for (Dim i = 0; i < A.m(); ++i) all((i + 1) * spacing_, j + 1) = A(i, j);
    }
    return all;
  }

  Dim m_, n_;
  bool by_rows_;
  Dim spacing_;
  HostArray memory_;
  FLA_Obj whole_{}, view_{};
};

void with_both_libraries(const Trials& trials, const std::function<void(Trial&)>& body) {
  FLA_Init();
  const CApi api;
  trials.run(body);
  FLA_Finalize();
}

const std::vector<int> triangles{FLA_LOWER_TRIANGULAR, FLA_UPPER_TRIANGULAR};
const std::vector<int> turns{FLA_NO_TRANSPOSE, FLA_TRANSPOSE, FLA_CONJ_TRANSPOSE, FLA_CONJ_NO_TRANSPOSE};

}  // namespace

Test(libflame, views_of_any_layout_go_both_ways) {
  with_both_libraries(Trials().with_int().rounds(8), [](Trial& t) {
    const bool by_rows = t.both("by_rows");
    const auto spacing = t.each<Dim>("spacing", {1, 2});
    const Dense a = t.matrix(t.size("m"), t.size("n")), blank(a.m(), a.n());
    const Theirs from(t.type, a, by_rows, spacing), to(t.type, blank, !by_rows, spacing);
    const Operand A(t, Operand::output, blank);
    require(FLAG_Obj_set(from, A.object()) == 0);
    require_equal(A.result(), a);
    require(FLAG_Obj_get(A.object(), to) == 0);
    require_equal(to.result(), a);
  });
}

Test(libflame, objects_that_do_not_conform_are_refused) {
  with_both_libraries(Trials().of_double(), [](Trial& t) {
    const auto spacing = t.each<Dim>("spacing", {1, 2});
    const Theirs wide(t.type, Dense(2, 3), false, spacing), single(flag::Type::float32, Dense(2, 2), false, spacing);
    const flag::Matrix A(t.type, 2, 2);
    handled(FLAG_Obj_set(wide, A)).is(FLAG_ERROR_SIZE, "FLAG_Obj_set", {"2 x 3", "2 x 2"});
    handled(FLAG_Obj_get(A, single)).is(FLAG_ERROR_TYPE, "FLAG_Obj_get", {"2 x 2, double", "2 x 2, float"});
  });
}

// Both libraries get the same arguments, options included, and must leave the same matrix, other triangle included.
Test(libflame, agrees_on_cholesky) {
  with_both_libraries(Trials().rounds(2), [](Trial& t) {
    const std::string plan = t.each("plan", plans_of("chol", 7));
    const int uplo = t.each("uplo", triangles);
    const Dense a = t.positive_definite(t.size("n"));
    const Theirs theirs(t.type, a);
    const flag::Matrix ours = to_device(t, a);
    require(FLA_Chol(uplo, theirs) == FLA_SUCCESS && FLAG_Chol_with_plan(uplo, ours, plan.c_str()) == FLAG_SUCCESS);
    t.require_close(to_host(ours), theirs.result(), std::sqrt(norm1(a)));
  });
}

Test(libflame, agrees_on_trsm_and_trmm) {
  with_both_libraries(Trials().rounds(2), [](Trial& t) {
    const bool solve = t.both("solve");
    const int side = t.each<int>("side", {FLA_LEFT, FLA_RIGHT}), uplo = t.each("uplo", triangles);
    const int trans = t.each("trans", turns), diag = t.each<int>("diag", {FLA_UNIT_DIAG, FLA_NONUNIT_DIAG});
    const std::string plan = t.any("plan", plans_of(solve ? "trsm" : "trmm", 7));
    const Dense alpha{{t.number() + 2.0}}, b = t.matrix(t.size("m"), t.size("n"));
    const Dense a = t.well_conditioned(side == FLA_LEFT ? b.m() : b.n());
    const Theirs theirs(t.type, b);
    const flag::Matrix ours = to_device(t, b);
    (solve ? FLA_Trsm : FLA_Trmm)(side, uplo, trans, diag, Theirs(t.type, alpha), Theirs(t.type, a), theirs);
    (solve ? FLAG_Trsm_with_plan : FLAG_Trmm_with_plan)(side, uplo, trans, diag, to_device(t, alpha), to_device(t, a),
                                                        ours, plan.c_str());
    t.require_close(to_host(ours), theirs.result(), norm1(a) * max_abs(theirs.result()));
  });
}

Test(libflame, agrees_on_gemm) {
  with_both_libraries(Trials().rounds(2), [](Trial& t) {
    const int transa = t.each("transa", turns), transb = t.each("transb", turns);
    const Dense alpha{{t.number()}}, beta{{t.number()}}, c = t.matrix(t.size("m"), t.size("n"));
    const Dim k = t.size("k") + 1;
    const Dense a = apply(transa, t.matrix(c.m(), k)), b = apply(transb, t.matrix(k, c.n()));
    const Theirs theirs(t.type, c);
    const flag::Matrix ours = to_device(t, c);
    FLA_Gemm(transa, transb, Theirs(t.type, alpha), Theirs(t.type, a), Theirs(t.type, b), Theirs(t.type, beta), theirs);
    FLAG_Gemm(transa, transb, to_device(t, alpha), to_device(t, a), to_device(t, b), to_device(t, beta), ours);
    t.require_close(to_host(ours), theirs.result(), static_cast<double>(k));
  });
}

Test(libflame, agrees_on_herk_and_syrk) {
  with_both_libraries(Trials().rounds(2), [](Trial& t) {
    const bool hermitian = t.both("hermitian");
    const int uplo = t.each("uplo", triangles);
    const int trans = t.each<int>("trans", {FLA_NO_TRANSPOSE, hermitian ? FLA_CONJ_TRANSPOSE : FLA_TRANSPOSE});
    const Dim n = t.size("n"), k = t.size("k") + 1;
    const Dense a = apply(trans, t.matrix(n, k)), c = with_real_diagonal(t.matrix(n, n));
    const Theirs theirs(t.type, c);
    const flag::Matrix ours = to_device(t, c);
    (hermitian ? FLA_Herk : FLA_Syrk)(uplo, trans, FLA_MINUS_ONE, Theirs(t.type, a), FLA_TWO, theirs);
    (hermitian ? FLAG_Herk : FLAG_Syrk)(uplo, trans, FLAG_MINUS_ONE, to_device(t, a), FLAG_TWO, ours);
    t.require_close(to_host(ours), theirs.result(), static_cast<double>(k));
  });
}
