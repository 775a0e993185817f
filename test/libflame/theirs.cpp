#include "table.hpp"

#include <flamegpu/libflame.h>

#include "calls.hpp"

test::Library test::libflame() { return {list_rows, run_row}; }
