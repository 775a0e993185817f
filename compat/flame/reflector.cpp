// One of libflame's reflectors, in a program's own arrays. Those are on the host, whatever the back end is.
#include <flamegpu/backends/common/panel.hpp>

#include "compat/flame/flame.hpp"

namespace {

template <class T>
void reflector_in_array(bool on_right, int count, void* chi_1, void* x2, flag::Dim step, void* tau_1,
                        const flag::Site& site) {
  using namespace flag::elementwise;
  using R = RealOf<T>;
  if (count < 0) flag::core::fail(FLAG_ERROR_SIZE, site, "m_x2 is {}, and must not be negative", count);
  if (count > 1 && step < 1) flag::core::fail(FLAG_ERROR_ARGUMENT, site, "inc_x2 is {}, and must be positive", step);
  T& chi = flag::c::required(static_cast<T*>(chi_1), "chi_1", site);
  T& tau = flag::c::required(static_cast<T*>(tau_1), "tau", site);
  T* x = count > 0 ? &flag::c::required(static_cast<T*>(x2), "x2", site) : nullptr;

  R largest = 0;
  for (int i = 0; i < count; ++i) largest = max_or_nan(largest, largest_part(x[i * step]));
  if (largest == 0) {
    chi = scaled(make<T>(-1), chi);
    tau = make<T>(0.5);
    return;
  }
  const R scale = unit_scale(max_or_nan(largest, largest_part(chi)));
  double squares = 0;  // a long sum in float would drift
  for (int i = 0; i < count; ++i) squares += squared_modulus(scaled(make<T>(scale), x[i * step]));
  // libflame treats −0 as +0.
  const Reflection<T> found = reflection_of(scaled(make<T>(scale), chi) + T{}, static_cast<R>(squares), true);
  chi = scaled(make<T>(1 / scale), found.beta);
  tau = found.tau;
  for (int i = 0; i < count; ++i) {
    x[i * step] = conjugate_if(on_right, scaled(found.factor, scaled(make<T>(scale), x[i * step])));
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define FLAG_DEFINE_REFLECTORS(letter, T)                                      \
  FLAG_DEFINE(void, FLAG_Flame_Househ2_UT_l_op##letter, .needs_init = false) { \
    reflector_in_array<T>(false, m_x2, chi_1, x2, inc_x2, tau, site);          \
  }                                                                            \
  FLAG_DEFINE(void, FLAG_Flame_Househ2_UT_r_op##letter, .needs_init = false) { \
    reflector_in_array<T>(true, m_x2, chi_1, x2, inc_x2, tau, site);           \
  }
// NOLINTEND(bugprone-macro-parentheses)

FLAG_DEFINE_REFLECTORS(s, float)
FLAG_DEFINE_REFLECTORS(d, double)
FLAG_DEFINE_REFLECTORS(c, flag::elementwise::Complex<float>)
FLAG_DEFINE_REFLECTORS(z, flag::elementwise::Complex<double>)
