#include <flamegpu/api/matrix.hpp>
#include <flamegpu/core/routine.hpp>

namespace flag {

// A diagonal of zeros and ones fails its Cholesky factorization at the first zero. So every back end can tell, on its
// device.
void backend::check_diagonal(const Call& call, const View& A) {
  const Dim most = A.device().backend()->table.leaf_size;
  for (Dim first = 0; first < A.length(); first += most) {
    const Dim n = std::min(most, A.length() - first);
    const View block = A.block(first, first, n, n);
    const Matrix marks(A.type(), n, n, A.device(), call.site);
    set(0, marks, call.site);
    const auto diagonal_of = [](const View& B) {
      return FLAG_Strided{B.data(), B.row_stride() + B.col_stride(), 0, false};
    };
    const auto type = FLAG_Datatype(A.type());
    const auto [status, position] = core::watch_pivots(block, core::queue_of(A.device(), call.site), call.site);
    const FLAG_Map_args mark{type, FLAG_MAP_NONZERO,   FLAG_FULL_MATRIX,  false, n, 1,
                             {},   diagonal_of(block), diagonal_of(marks)};
    const FLAG_Chol_args factor{type, FLAG_LOWER_TRIANGULAR, n, {marks.data(), marks.col_stride()}, status, position};
    if (!core::offer<&FLAG_Backend::map>(call, mark) || !core::offer<&FLAG_Backend::chol>(call, factor, n)) {
      core::fail(FLAG_ERROR_BACKEND, call.site, "{} declines a block of order {}", core::label(A.device()), n);
    }
  }
}

}  // namespace flag
