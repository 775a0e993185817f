// The PMEs of the element-wise operations, through which they run by blocks.
#include "primitives.hpp"

namespace flag::core {
namespace {

// The same call on one block of each operand. The triangle and unit flags go only with a block that holds the diagonal.
void on_block(const Call& call, Dim i, Dim j, Dim m, Dim n, bool diagonal) {
  Call part{.operation = call.operation, .alpha = call.alpha, .site = call.site, .attributes = call.attributes};
  for (std::size_t k = 0; k < call.operation->parameters.size(); ++k) {
    const View& A = call.operands[k];
    part.operands[k] = general(A.block(i, j, m, n)).with(diagonal ? A.object().flags & View::structure : 0U);
  }
  submit(part);
}

template <bool DiagonalOnly>
void on_quadrants(const Call& call, const Cuts& cuts) {
  const View& B = call.operands[call.operation->output()];
  auto [m, n] = cuts[0];
  if (DiagonalOnly || B.is(View::structure)) {
    const Dim cut = m < B.length() ? m : n;
    std::tie(m, n) = std::pair(std::min(cut, B.length()), std::min(cut, B.width()));
  }
  const Dim below = B.length() - m;
  const Dim beside = B.width() - n;
  on_block(call, 0, 0, m, n, true);
  if (!DiagonalOnly && !B.is(View::upper)) on_block(call, m, 0, below, n, false);
  if (!DiagonalOnly && !B.is(View::lower)) on_block(call, 0, n, m, beside, false);
  on_block(call, m, n, below, beside, true);
}

}  // namespace

std::vector<Pme> element_pmes(std::size_t operands, Reach reach) {
  const Body body(reach == Reach::diagonal ? on_quadrants<true> : on_quadrants<false>, operands, true, false);
  return {{"n", body}, {"m", body}};
}

}  // namespace flag::core
