// What every C function does on the way in and out, and how its options become views.
#pragma once

#define FLAG_NO_CALL_MACROS
#include <flamegpu/FLAG.h>
#include <flamegpu/dispatch/scope.hpp>
#include <flamegpu/flag.hpp>
#include <flamegpu/memory/storage.hpp>

#include <atomic>

namespace flag::c {

extern std::atomic<bool> initialized;

// A stack, because a call's arguments may hold other calls. Very deep nesting overwrites the oldest entries.
struct Callers {
  static constexpr unsigned capacity = 16;
  struct Place {
    const char* file;
    int line;
  };
  std::array<Place, capacity> places;
  unsigned count;
};

extern constinit thread_local Callers callers;

// The file and line that the function's macro left, if it was called through one.
inline Site caller(const char* routine) {
  Callers& stack = callers;
  if (stack.count == 0) return {nullptr, 0, routine};
  const Callers::Place& place = stack.places[--stack.count % Callers::capacity];
  return {place.file, place.line, routine};
}

// Keeps the exception in flight for report(), which runs outside any catch block since a handler may not return.
void keep_error(const Site& site) noexcept;
FLAG_Error report();

// Runs `body` with no exception escaping. It gives the result, or nothing for a success.
template <class Result = FLAG_Error, bool NeedsInit = true, class Body>
Result enter(const char* routine, const Body& body) {
  const Site site = caller(routine);
  try {
    if (NeedsInit && !initialized.load(std::memory_order_relaxed)) {
      core::fail(FLAG_ERROR_STATE, site, "called before FLAG_Init, or after FLAG_Finalize");
    }
    if constexpr (std::is_void_v<decltype(body(site))>) {
      body(site);
      return FLAG_SUCCESS;
    } else {
      return static_cast<Result>(body(site));
    }
  } catch (...) {
    keep_error(site);
  }
  const FLAG_Error code = report();
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else if constexpr (std::is_floating_point_v<Result>) {
    return std::numeric_limits<Result>::quiet_NaN();
  } else {
    return code;
  }
}

template <class T>
T& required(T* pointer, const char* name, const Site& site) {
  if (!pointer) core::fail(FLAG_ERROR_ARGUMENT, site, "the pointer {} is null", name);
  return *pointer;
}

// An option's name, such as "FLAG_TL", or its number if it is none.
std::string option_name(int option);
[[noreturn]] void reject_option(FLAG_Error code, const char* kind, int option, std::initializer_list<int> allowed,
                                const Site& site);

inline void require_option(const char* kind, int option, std::initializer_list<int> allowed, const Site& site,
                           FLAG_Error code = FLAG_ERROR_ARGUMENT) {
  if (std::ranges::find(allowed, option) == allowed.end()) reject_option(code, kind, option, allowed, site);
}

// A constant becomes its number here, which spares dispatch a copy of the call.
inline Scalar scalar(const FLAG_Obj& alpha) {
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

// The input of an element-wise call, which may be its output too, or the conjugate of that.
inline void with_input(const View& A, const View& B, const Site& site, const auto& call) {
  is_same_view(A.with(0, View::conjugated), B.with(0, View::conjugated), site) ? call(copy_of(A, site)) : call(A);
}

// Copies B into X, unless it is X, having checked that X suits a solve with the triangle. Returns X.
View start_solution(const View& triangle, const View& B, const View& X, const Site& site);

}  // namespace flag::c
