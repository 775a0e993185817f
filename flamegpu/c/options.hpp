// How the options and scalars of a C call become views.
#pragma once

#include <flamegpu/c/entry.hpp>

namespace flag::c {

// An option's name, such as "FLAG_TL", or its number if it has no name.
std::string option_name(int option);
[[noreturn]] void reject_option(FLAG_Error code, const char* kind, int option, std::initializer_list<int> allowed,
                                const Site& site);

inline void require_option(const char* kind, int option, std::initializer_list<int> allowed, const Site& site,
                           FLAG_Error code = FLAG_ERROR_ARGUMENT) {
  if (std::ranges::find(allowed, option) == allowed.end()) reject_option(code, kind, option, allowed, site);
}

// A constant becomes a plain number here, so that dispatch need not copy the call to replace it.
[[gnu::always_inline]] inline Scalar scalar(const FLAG_Obj& alpha) {
  const core::Storage* storage = core::find_storage(alpha);
  if (!storage || storage->type != Type::constant || storage->by_precision || alpha.m != 1 || alpha.n != 1)
    return View(alpha);
  return View(alpha).is(View::conjugated) ? std::conj(storage->value) : storage->value;
}

inline Side side_of(FLAG_Side side, const Site& site) {
  require_option("side", side, {FLAG_LEFT, FLAG_RIGHT}, site);
  return Side(side);
}

inline View with_trans(FLAG_Trans trans, const View& A, const Site& site) {
  switch (trans) {
    case FLAG_NO_TRANSPOSE: return A;
    case FLAG_TRANSPOSE: return transpose(A);
    case FLAG_CONJ_TRANSPOSE: return adjoint(A);
    case FLAG_CONJ_NO_TRANSPOSE: return conjugate(A);
    default:
      reject_option(FLAG_ERROR_ARGUMENT, "trans", trans,
                    {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_CONJ_TRANSPOSE, FLAG_CONJ_NO_TRANSPOSE}, site);
  }
}

// op(A) for an operand that is used whole.
inline View op(FLAG_Trans trans, const View& A, const Site& site) { return with_trans(trans, general(A), site); }

inline View with_conj(FLAG_Conj conj, const View& A, const Site& site) {
  require_option("conj", conj, {FLAG_NO_CONJUGATE, FLAG_CONJUGATE}, site);
  return conj == FLAG_CONJUGATE ? conjugate(A) : A;
}

inline View with_uplo(FLAG_Uplo uplo, const View& A, const Site& site) {
  require_option("uplo", uplo, {FLAG_LOWER_TRIANGULAR, FLAG_UPPER_TRIANGULAR}, site);
  return uplo == FLAG_LOWER_TRIANGULAR ? lower(general(A)) : upper(general(A));
}

inline View triangle(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, const View& A, const Site& site) {
  require_option("diag", diag, {FLAG_UNIT_DIAG, FLAG_NONUNIT_DIAG}, site);
  const View stored = with_uplo(uplo, A, site);
  return with_trans(trans, diag == FLAG_UNIT_DIAG ? unit(stored) : stored, site);
}

// Whether both show the same writable elements in the same way, so that a copy or swap has nothing to do.
inline bool is_same_view(const View& A, const View& B, const Site& site) {
  const auto identity = [](const FLAG_Obj a) {
    return std::tuple(a.slot, a.generation, a.flags, a.row, a.col, a.m, a.n);
  };
  if (identity(general(A)) != identity(general(B))) return false;
  core::elements_of(B, "B", true, site);
  return true;
}

// Runs an element-wise call on its input A, or on a copy of A if A is the output B or the conjugate of B.
inline void with_input(const View& A, const View& B, const Site& site, const auto& call) {
  is_same_view(A.with(0, View::conjugated), B.with(0, View::conjugated), site) ? call(copy_of(A, site)) : call(A);
}

// Throws whatever the calls would throw for their arguments, but runs none of them.
inline void check_only(const auto& calls) {
  struct Dropper : Observer {
    bool entering(const Call& /*call*/, int /*depth*/) override { return false; }
  } dropper;
  calls();
}

inline bool transposes(FLAG_Trans trans) { return trans == FLAG_TRANSPOSE || trans == FLAG_CONJ_TRANSPOSE; }

}  // namespace flag::c
