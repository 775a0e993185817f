// Unblocked Cholesky in which a kernel of our own does two of the three updates. To check it, with or without a card:
//   flag check own_kernel.cu
#include <flamegpu/kernel.hpp>

using namespace flag;
using namespace flag::kernels;

// a21 := a21 / alpha11, and then A22 := A22 − a21 a21ᴴ in the lower triangle, by one block of threads.
template <class T>
struct ScaleAndUpdate {
  static constexpr int threads = 64;
  using Shared = NoShared;

  DeviceView<T> alpha11, a21, A22;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    for (Dim i = context.thread(); i < a21.length(); i += threads) a21(i) = a21(i) / alpha11(0);
    context.barrier();
    for (Dim i = context.thread(); i < a21.length(); i += threads) {
      for (Dim j = 0; j <= i; ++j) A22(i, j) = A22(i, j) - a21(i) * conjugate_if(true, a21(j));
    }
  }
};

void own_kernel(View A) {
  for (auto [A00, a01, A02, a10, alpha11, a12, A20, a21, A22] : sweep(diagonal(A), forward, 1)) {
    square_root(alpha11);
    with_floating(A.type(), [&]<class T>(T) { launch(A.device(), Grid{1}, ScaleAndUpdate<T>{alpha11, a21, A22}); });
  }
}
FLAG_VARIANT(chol, own_kernel);
