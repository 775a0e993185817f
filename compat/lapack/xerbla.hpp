#pragma once

namespace flag::fortran {

// Tells the program's xerbla_ that a routine's argument is not valid. The handler may not return; R's does not.
void report_bad_argument(const char* symbol, int position);

}  // namespace flag::fortran
