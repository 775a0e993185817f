#pragma once

namespace flag::fortran {

// Tells the program's xerbla_ that a routine's argument is not valid. That handler may never return: R's jumps.
void report_bad_argument(const char* symbol, int position);

}  // namespace flag::fortran
