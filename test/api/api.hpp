#pragma once

#include "support/mock.hpp"
#include "support/operand.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

namespace test {

// Runs the body on every back end, in double precision unless the trials say otherwise.
inline void in_cpp(const std::function<void(Trial&)>& body, const Trials& trials = Trials().of_double()) {
  trials.run(body);
}

inline void in_c(const std::function<void(Trial&)>& body, const Trials& trials = Trials().of_double()) {
  const CApi api;
  trials.run(body);
}

inline Trials on_mock() { return Trials().on({mock::device()}).of_double(); }

// A device other than the trial's.
inline flag::Device elsewhere(const Trial& t) { return mock::device(t.device == mock::device(0) ? 1 : 0); }

inline flag::Matrix zeros(const Trial& t, Dim m, Dim n) { return to_device(t, Dense(m, n)); }

// The identity, but for -1 at a 1-based pivot.
inline flag::Matrix failing_at(const Trial& t, Dim n, Dim pivot) {
  Dense a = identity(n);
  a(pivot - 1, pivot - 1) = -1;
  return to_device(t, a);
}

// The default device can still do a whole job.
inline void require_usable(const Trial& t, flag::Site site = {}) {
  const flag::Matrix A = to_device(t, 4.0 * min_matrix(20));
  require(flag::chol(flag::lower(A), "var3:8") == 0, "a factorization fails", site);
  require_equal(merge(lower_part, to_host(A), 2), Dense(20, 20, 2), site);
  require(flag::chol(flag::lower(failing_at(t, 9, 7))) == 7, "info is lost", site);
}

}  // namespace test
