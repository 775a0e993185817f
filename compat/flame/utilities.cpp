// libflame's random matrices, measures and scalar calls, where they differ from FLAG's.
#include "algorithms/solve/linear_system.hpp"
#include "compat/flame/flame.hpp"

#include <chrono>
#include <cstdlib>

using namespace flag;
using namespace flag::flame;

namespace {

// ---- Random matrices. A program gets the same ones as from libflame, so each number is drawn in the same order. ----

// Each part lies in [-1, 1].
template <class T>
T draw() {
  if constexpr (std::is_arithmetic_v<T>) {
    // NOLINTNEXTLINE(misc-predictable-rand, concurrency-mt-unsafe): programs choose their numbers with srand
    return static_cast<T>(std::rand() / (RAND_MAX / 2.0)) - 1;
  } else {
    return {draw<typename T::value_type>(), draw<typename T::value_type>()};
  }
}

// A triangle's diagonal dominates the rest.
template <class T>
T draw_element(const View& shape, Dim i, Dim j, FLAG_Diag diag) {
  using Real = decltype(std::abs(T{}));
  if (!shape.is(View::lower) && !shape.is(View::upper)) return draw<T>();
  if (i == j && diag == FLAG_NONUNIT_DIAG) return std::abs(draw<T>()) + 1;
  if (i == j) return diag == FLAG_UNIT_DIAG ? 1 : 0;
  if (shape.is(View::lower) != (i > j)) return 0;
  return draw<T>() * (1 / static_cast<Real>(std::max(shape.length(), shape.width())));
}

// A matrix like A, which is triangular if A names a triangle. It is drawn in the order of A's memory, but a FLASH
// object is always drawn by columns.
Matrix drawn_like(const View& A, FLAG_Diag diag, const Site& site) {
  const Type type = core::elements_of(A, "A", true, site).type;
  require_option("A's datatype", FLAG_Datatype(type), {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX},
                 site, FLAG_ERROR_TYPE);
  const bool by_rows = A.is(View::transposed) && depth_of(A) == 0;
  const View shape = by_rows ? transpose(A) : A;
  Matrix result(type, A.length(), A.width(), A.device(), site);
  with_element(type, [&]<class T>(T) {
    std::vector<T> values;
    values.reserve(A.length() * A.width());
    for (Dim j = 0; j < shape.width(); ++j) {
      for (Dim i = 0; i < shape.length(); ++i) values.push_back(draw_element<T>(shape, i, j, diag));
    }
    if (!values.empty()) upload(values.data(), shape.length(), by_rows ? transpose(result) : View(result), site);
  });
  return result;
}

void fill_randomly(const View& A, FLAG_Diag diag, const Site& site) {
  copy(drawn_like(A, diag, site), general(with_depth(A, 0)), site);
}

// ---- Measures ----

// The real parts of a complex A, and the imaginary ones to their right.
Matrix parts_of(const View& A, const Site& site) {
  const Dim m = A.length(), n = A.width();
  Matrix parts(real_type(A.type()), m, 2 * n, A.device(), site);
  real_part(A, parts.block(0, 0, m, n), site);
  imag_part(A, parts.block(0, n, m, n), site);
  return parts;
}

void norm1_by_parts(const View& A, const View& norm, Site site) {
  if (!is_complex(A.type(site))) return norm1(A, norm, site);
  norm1(algorithms::magnitudes(A, site), norm, site);
}

// `take` computes a real result, but the caller's `result` may have a complex type.
void measure(const View& A, const View& result, const Site& site, void (*take)(const View&, const View&, Site)) {
  const Type type = core::storage_of(result, "the result", site).type;
  if (!is_complex(type)) return take(A, result, site);
  const Matrix real(real_type(type), 1, 1, result.device(), site);
  take(A, real, site);
  convert(real, result, site);
}

// Hides calls from the tools, so that the tools show only the statements that the user's loop contains.
auto unobserved(const auto& calls) {
  const core::ContextGuard restore;
  core::context.observer = nullptr;
  return calls();
}

}  // namespace

// Programs time a call between two of these, so the device must have finished. The clock starts near 0, because some
// programs keep the time in a float.
FLAG_DEFINE(double, FLAG_Flame_Clock, .needs_init = false) {
  using namespace std::chrono;
  static const auto start = floor<seconds>(steady_clock::now());
  if (initialized) sync(site);
  return duration<double>(steady_clock::now() - start).count();
}

FLAG_DEFINE(void, FLAG_Flame_Random_matrix) { fill_randomly(general(A), FLAG_NONUNIT_DIAG, site); }

FLAG_DEFINE(void, FLAG_Flame_Random_tri_matrix) {
  diag.check_for_setting();
  fill_randomly(uplo(A), diag, site);
}

FLAG_DEFINE(void, FLAG_Flame_Random_symm_matrix) {
  fill_randomly(uplo(A), FLAG_NONUNIT_DIAG, site);
  symmetrize(uplo(A), site);
}

FLAG_DEFINE(void, FLAG_Flame_Random_herm_matrix) {
  fill_randomly(uplo(A), FLAG_NONUNIT_DIAG, site);
  hermitianize(uplo(A), site);
}

FLAG_DEFINE(void, FLAG_Flame_Random_spd_matrix) {
  const Matrix factor = drawn_like(uplo(A), FLAG_NONUNIT_DIAG, site);
  herk(1, uplo == FLAG_LOWER_TRIANGULAR ? View(factor) : adjoint(factor), 0, uplo(with_depth(A, 0)), {},
       site.in(nullptr, "AA"));
}

FLAG_DEFINE(void, FLAG_Flame_Random_unitary_matrix) {
  const auto tall = [&](const View& X) { return A.m >= A.n ? X : transpose(X); };
  const Matrix B = drawn_like(general(A), FLAG_NONUNIT_DIAG, site), T = triangles_for(B, site);
  flame_qr(tall(B), T, site);
  form_q(tall(B), T, tall(general(A)), site);
}

FLAG_DEFINE(double, FLAG_Flame_Max_elemwise_diff) {
  const Matrix difference = copy_of(B, site);
  axpy(-1, general(A), difference, site);
  return is_complex(difference.type()) ? max_abs(parts_of(difference, site), site) : max_abs(difference, site);
}

FLAG_DEFINE(void, FLAG_Flame_Norm1) { measure(A, norm, site, norm1_by_parts); }
FLAG_DEFINE(void, FLAG_Flame_Norm_inf) { measure(transpose(A), norm, site, norm1_by_parts); }
FLAG_DEFINE(void, FLAG_Flame_Max_abs_value) { measure(A, amax, site, max_abs); }
FLAG_DEFINE(void, FLAG_Flame_Asum) { measure(x, asum_x, site, asum); }

FLAG_DEFINE(Dim, FLAG_Flame_Sqrt) {
  const Type type = core::storage_of(alpha, "alpha", site).type;
  if (!is_complex(type) && View(alpha).device().on_host()) return square_root(alpha, site);
  // FLAG's square root drops the imaginary part, and on a GPU it leaves NaN if it fails. So alpha is saved first.
  const Matrix before = unobserved([&] { return copy_of(alpha, site); });
  const Dim info = square_root(alpha, site);
  unobserved([&] {
    if (info != 0) return copy(before, alpha, site);
    if (!is_complex(type)) return;
    const Matrix imaginary(real_type(type), 1, 1, before.device(), site);
    imag_part(before, imaginary, site);
    set_imag_part(imaginary, alpha, site);
  });
  return info;
}

FLAG_DEFINE(void, FLAG_Flame_Inv_scalc, .routine = "FLA_Inv_scal") {
  // Reading alpha waits for the device, and no call may wait inside one of FLAG's scopes.
  const bool checks = error_level == FLAG_FULL_ERROR_CHECKING && core::context.scope.depth == 0;
  if (checks && !View(A).empty() && value_of(alpha, site) == 0.0) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "alpha is 0, so A ({}) cannot be divided by it", core::shape_of(A));
  }
  inv_scal(scalar(conj(alpha)), general(A), site.in(nullptr, "A"));
}
