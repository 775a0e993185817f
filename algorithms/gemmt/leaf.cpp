#include "../common/fused.hpp"
#include "../common/product.hpp"

namespace flag::algorithms {
namespace {

// A back end in the host's memory that has steps of its own runs one of any size by its kernels, if it lies plainly.
bool run_as_host_step(const Call& call) {
  const auto [A, B, C, none] = reduced(call).operands;
  const core::Backend* backend = core::checked_storage(C).device.backend();
  if (backend->stepper != backend || !backend->runtime.on_host) return false;
  if (A.is(View::reversed) || B.is(View::reversed) || C.is(View::reversed | View::conjugated)) return false;
  FLAG_Step step = core::step_of(FLAG_STEP_PRODUCT, call, C);
  step.k = A.width();
  step.a = core::strided(A);
  step.b = core::strided(B);
  return core::run_step(call, step);
}

}  // namespace

// Failing a step, a small triangle is computed as a square. A large one is halved, so that GEMM does nearly all the
// work in place.
bool gemmt_leaf(const Call& call) {
  if ((core::may_fuse(call) && fuse_product(call)) || run_as_host_step(call)) return true;
  const auto [A, B, C, none] = reduced(call).operands;
  if (!fits_square_workspace(C)) return false;
  const Matrix room(C.type(), C.length(), C.width(), C.device());
  const View W = C.is(View::transposed) ? transpose(room) : View(room);
  gemm(call.alpha, A, B, 0, W);
  if (!call.beta.is(1)) scal(call.beta, C);
  axpy(1, W, C);
  return true;
}

}  // namespace flag::algorithms
