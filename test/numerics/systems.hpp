// Matrices for the tests of the solvers.
#pragma once

#include "support/dense.hpp"

namespace test {

Dense diagonal_from(Dim n, const auto& entry) {
  return generate(n, n, [&](Dim i, Dim j) { return i == j ? entry(i) : 0.0; });
}

inline Dense hilbert(Dim n) {
  return generate(n, n, [](Dim i, Dim j) { return 1 / static_cast<double>(i + j + 1); });
}

}  // namespace test
