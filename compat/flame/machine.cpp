// The machine parameters, which are those of LAPACK's DLAMCH.
#include "algorithms/common/checks.hpp"
#include "compat/flame/flame.hpp"

using namespace flag;

namespace {

template <class Real>
double machine_parameter(int machval, const Site& site) {
  using Limits = std::numeric_limits<Real>;
  constexpr int first = 1600;  // FLA_MACH_EPS
  constexpr double unit_roundoff = Limits::epsilon() / 2;
  constexpr std::array<double, 11> values{unit_roundoff,
                                          Limits::min(),
                                          Limits::radix,
                                          Limits::epsilon(),
                                          Limits::digits,
                                          1,
                                          Limits::min_exponent,
                                          Limits::min(),
                                          Limits::max_exponent,
                                          Limits::max(),
                                          unit_roundoff * unit_roundoff};
  if (machval < first || machval >= first + std::ssize(values)) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "machval is {}, and must be one of the FLA_MACH_ constants", machval);
  }
  return values[machval - first];
}

}  // namespace

FLAG_DEFINE(void, FLAG_Flame_Mach_params) {
  const Type type = core::elements_of(val, "val", true, site).type;
  c::require_option("val's datatype", FLAG_Datatype(type), {FLAG_FLOAT, FLAG_DOUBLE}, site, FLAG_ERROR_TYPE);
  if (val.m != 1 || val.n != 1) algorithms::reject_shape("val", val, "be 1 x 1", site);
  const auto parameter = is_single(type) ? machine_parameter<float> : machine_parameter<double>;
  set(parameter(machval, site), general(val), site);
}

FLAG_DEFINE(double, FLAG_Flame_Mach_params_ops, .needs_init = false) { return machine_parameter<float>(machval, site); }

FLAG_DEFINE(double, FLAG_Flame_Mach_params_opd, .needs_init = false) {
  return machine_parameter<double>(machval, site);
}
