// What the files of qr_gs share.
#pragma once

#include <flamegpu/flag.hpp>

namespace flag::algorithms {

void cholesky_qr2(View A, View R);
void householder_qr(View A, View R);
// The first of those where it is safe, and else the second. It reads elements on the host.
void guarded_cholesky_qr2(View A, View R);

// ‖D R⁻¹‖, where D holds the norms of R's columns: a condition number that no scaling of the columns changes.
double scaled_condition(const View& R);

std::vector<Variant> qr_gs_variants();

}  // namespace flag::algorithms
