#pragma once

#include "support/operand.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

namespace test {

// Runs the body once for each API.
inline void from_both_apis(Trials trials, void (*body)(Trial& t, bool from_c)) {
  FLAG_Init();
  trials.rounds(16).run([&](Trial& t) { body(t, t.both("from_c")); });
  FLAG_Finalize();
}

// C has no options for an output.
inline Form output_form(Trial& t, bool from_c, Part part = whole) {
  if (from_c) return {FLAG_NO_TRANSPOSE, part};
  return {t.any("output_trans", transpositions), part, t.either("reversed")};
}

inline Part any_part(Trial& t) {
  if (t.either("whole")) return whole;
  Part part = either_triangle(t);
  part.diagonal = t.either("diagonal");
  return part;
}

inline Dense matrix_for(Trial& t, Part part) {
  const Dim m = t.size("m");
  return t.matrix(m, part == whole ? t.size("n") : m);
}

}  // namespace test
