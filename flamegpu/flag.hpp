// FLAG's C++ API. docs/guide/programming.md is its guide.
//
// Every function throws a flag::Error, before it writes anything, if an operand has been freed or if the operands'
// sizes, types or devices do not suit each other. It also throws if memory runs out or a back end fails. A numerical
// failure, such as a zero pivot, is no error: the function returns it as LAPACK's `info`. The last parameter, a Site,
// is left to its default, which lets messages name the caller's file and line.
#pragma once

#include <flamegpu/api/annotation.hpp>
#include <flamegpu/api/batch.hpp>
#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/call.hpp>
#include <flamegpu/api/device.hpp>
#include <flamegpu/api/factorizations.hpp>
#include <flamegpu/api/gram_schmidt.hpp>
#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/pivoting.hpp>
#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/quantized.hpp>
#include <flamegpu/api/rank_revealing.hpp>
#include <flamegpu/api/refinement.hpp>
#include <flamegpu/api/replay.hpp>
#include <flamegpu/api/routines.hpp>
#include <flamegpu/api/scope.hpp>
#include <flamegpu/api/solve.hpp>
#include <flamegpu/api/spread.hpp>
#include <flamegpu/api/sweep.hpp>
#include <flamegpu/api/test_matrices.hpp>
#include <flamegpu/api/two_sided.hpp>
#include <flamegpu/api/utilities.hpp>
#include <flamegpu/api/view.hpp>
