// What FLAME.h does where libflame cannot be the oracle, since it is wrong or checks nothing.
#include "support/operand.hpp"
#include "support/rejection.hpp"

#include <compat/flame/FLAME.h>

using namespace test;

Test(beyond_libflame, a_reflector_in_an_array_keeps_the_norm) {
  Trials().on_host().of({flag::Type::complex128}).run([](Trial& t) {
    const double scale = t.each<double>("scale", {1, 0x1p1020, 0x1p-1040});
    dcomplex chi{0, 0}, tau{};
    std::array<dcomplex, 3> x{{{3 * scale, 0}, {7, 7}, {0, 4 * scale}}};
    require(FLA_Househ2_UT_l_opz(2, &chi, x.data(), 2, &tau) == FLA_SUCCESS);
    const auto number = [](dcomplex z) { return Number(z.real, z.imag); };
    t.require_close(column({number(chi) / scale, number(x[0]), number(x[1]), number(x[2]), number(tau)}),
                    column({-5, 0.6, {7, 7}, {0, 0.8}, 1}), 1);
  });
}

Test(beyond_libflame, bad_reflectors_and_machine_parameters_are_refused) {
  const CApi api;
  Trials().of_double().run([](Trial& t) {
    double chi = 1, tau = 0;
    std::array<double, 2> x{2, 3};
    const char* routine = "FLA_Househ2_UT_l_opd";
    handled(FLAG_Flame_Househ2_UT_l_opd(-1, &chi, x.data(), 1, &tau)).is(FLAG_ERROR_SIZE, routine, {"m_x2 is -1"});
    handled(FLAG_Flame_Househ2_UT_l_opd(2, &chi, x.data(), 0, &tau)).is(FLAG_ERROR_ARGUMENT, routine, {"inc_x2 is 0"});
    handled(FLAG_Flame_Househ2_UT_l_opd(2, &chi, nullptr, 1, &tau)).is(FLAG_ERROR_ARGUMENT, routine, {"x2 is null"});
    require(chi == 1 && x[0] == 2 && tau == 0);
    const flag::Matrix val(t.type, 1, 1), whole(flag::Type::int32, 1, 1), two(t.type, 2, 1);
    handled(FLAG_Flame_Mach_params(FLA_MACH_EPS2 + 1, val)).is(FLAG_ERROR_ARGUMENT, "FLA_Mach_params", {"1611"});
    handled(FLAG_Flame_Mach_params(FLA_MACH_EPS, whole)).is(FLAG_ERROR_TYPE, "FLA_Mach_params", {"val"});
    handled(FLAG_Flame_Mach_params(FLA_MACH_EPS, two)).is(FLAG_ERROR_SIZE, "FLA_Mach_params", {"2 x 1"});
  });
}
