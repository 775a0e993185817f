// The factorization of cholesky.c in C++, where one `sweep` partitions, repartitions and continues.
// The same loop serves any element type and any back end.
#include <flamegpu/flag.hpp>

#include <complex>
#include <iostream>
#include <vector>

using namespace flag;

// Overwrites the lower triangle of A with L, where A = L Lᴴ.
// Invariant: ATL = LTL, ABL = LBL, ABR = ÂBR − LBL LBLᴴ.
// clang-format off
void cholesky(View A, Dim block_size) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, block_size)) {
    chol(lower(A11));                            // A11 := chol(A11)
    trsm(right, 1, adjoint(lower(A11)), A21);    // A21 := A21 L11⁻ᴴ
    herk(-1, A21, 1, lower(A22));                // A22 := A22 − A21 A21ᴴ
  }
}
// clang-format on

int main() {
  // A Hermitian matrix whose diagonal dominates is positive definite. Arrays are column-major.
  constexpr Dim n = 200;
  std::vector<std::complex<double>> a(n * n);
  for (Dim j = 0; j < n; ++j) {
    for (Dim i = 0; i < n; ++i) a[i + j * n] = i == j ? n : std::polar(1.0, static_cast<double>(i - j));
  }

  const Matrix A(Type::complex128, n, n);  // on a GPU if there is one
  upload(a.data(), n, A);
  const Matrix L = copy_of(A);

  // Inside a scope no call waits for the device. Its end tells of the first pivot that was not positive.
  Scope scope;
  cholesky(L, 48);
  const Dim info = scope.end();

  // ‖A − L Lᴴ‖ / (n ‖A‖ ε), still on the device.
  const double scale = n * norm1(A);
  triangularize(lower(L));
  gemm(-1, L, adjoint(L), 1, A);
  const double residual = scaled_norm(A, scale);

  download(L, a.data(), n);
  std::cout << "Cholesky of order " << n << " on " << L.device().backend_name() << ": info " << info << ", residual "
            << residual << ", L(0, 0) = " << a[0] << '\n';
  return info == 0 && residual < residual_limit ? 0 : 1;
}
