// What the tests of GEMV, SYMV and HEMV share. Entries are small integers, so every order of summation must give
// exactly the same result.
#pragma once

#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

namespace test {

inline Dense integers(Trial& t, Dim m, Dim n) {
  const Dense random = t.matrix(m, n);
  return generate(m, n, [&](Dim i, Dim j) {
    return Number(std::round(4 * random(i, j).real()), std::round(4 * random(i, j).imag()));
  });
}

inline std::string any_settings(Trial& t) {
  std::string settings;
  const auto maybe = [&](const char* name, const std::vector<std::string>& values) {
    if (t.either("sets")) settings += (settings.empty() ? "" : ",") + (name + ("=" + t.any(name, values)));
  };
  maybe("tile", {"16", "64", "256", "4096"});
  maybe("columns", {"1", "2", "8", "64"});
  maybe("blocks", {"1", "2", "7", "1000"});
  maybe("sum", {"ordered", "atomic"});
  return settings.empty() ? "" : "leaf[" + settings + "]";
}

// What a routine should make of the stored matrix `a`.
struct Routine {
  std::string name;
  Part part;

  Routine(Trial& t, std::string chosen) : name(std::move(chosen)), part(name == "gemv" ? whole : each_triangle(t)) {}

  Dense meaning(const Dense& a) const {
    if (name == "gemv") return a;
    return name == "hemv" ? with_real_diagonal(merge(part, a, adjoint(a))) : merge(part, a, transpose(a));
  }
  void operator()(const flag::Scalar& alpha, const flag::View& A, const flag::View& x, const flag::Scalar& beta,
                  const flag::View& y, const flag::Plan& plan, flag::Site site = {}) const {
    (name == "gemv" ? flag::gemv : name == "hemv" ? flag::hemv : flag::symv)(alpha, A, x, beta, y, plan, site);
  }
};

inline Routine each_routine(Trial& t) { return {t, t.each<std::string>("routine", {"gemv", "symv", "hemv"})}; }

inline flag::View named(const flag::View& A, Part part) {
  return part == whole ? A : part == lower_part ? flag::lower(A) : flag::upper(A);
}

}  // namespace test
