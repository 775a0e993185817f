#include "table.hpp"

#include <compat/flame/FLAME.h>

#include "calls.hpp"

test::Library test::flame_over_flag() { return {list_rows, run_row}; }
