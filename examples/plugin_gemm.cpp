// Your own GEMM under every variant of every operation, from outside the library.
#include <flamegpu/backends/backend.h>
#include <flamegpu/flag.hpp>

#include <cstdio>
#include <string>

using namespace flag;

// ---- The plug-in ----

static long gemm_calls = 0;

// Element (i, j) of op(X).
static double element(const FLAG_Input& x, Dim i, Dim j) {
  const auto* data = static_cast<const double*>(x.data);
  return x.trans == FLAG_NO_TRANSPOSE ? data[i + j * x.ld] : data[j + i * x.ld];
}

// C := alpha op(A) op(B) + beta C
static FLAG_Error my_gemm(FLAG_Queue* /*queue*/, const FLAG_Gemm_args* args) {
  if (args->type != FLAG_DOUBLE) return FLAG_DECLINED;  // the base back end takes the call
  ++gemm_calls;
  for (Dim j = 0; j < args->n; ++j) {
    for (Dim i = 0; i < args->m; ++i) {
      double sum = 0;
      for (Dim p = 0; p < args->k; ++p) sum += element(args->a, i, p) * element(args->b, p, j);
      double& c = static_cast<double*>(args->c.data)[i + j * args->c.ld];
      c = args->alpha.re * sum + (args->beta.re == 0 ? 0 : args->beta.re * c);  // with beta = 0, C may hold NaN
    }
  }
  return FLAG_SUCCESS;
}

static void plug_in() {
  FLAG_Backend mine{};
  mine.size = sizeof mine;
  mine.name = "mine";
  mine.base = "cpu";  // gives memory, and all that is left out here
  mine.gemm = my_gemm;
  register_backend(mine);
  set_default_device(Device("mine"));
}

// ---- Trying it ----

// Runs one variant on a random problem, and checks it with the operation's own residual.
static bool passes(const Operation& op, const std::string& variant) {
  const Dim n = 200;
  const Matrix A(Type::float64, n, n), B(Type::float64, n, n);
  randomize(A, op.parameters[0].structure, 1);
  randomize(B, Structure::general, 2);
  const Matrix old_A = copy_of(A), old_B = copy_of(B);

  const Call before{.operation = &op, .operands = {lower(old_A), old_B}};
  const Call call{.operation = &op, .operands = {lower(A), B}, .plan = variant};
  gemm_calls = 0;
  const Dim info = submit(call);
  std::printf("%s %-9s %6ld calls of my_gemm, ", op.name.c_str(), variant.c_str(), gemm_calls);
  const bool used = gemm_calls > 0;

  const double residual = op.residual(before, call);
  std::printf("residual %.2g\n", residual);
  return info == 0 && used && residual < residual_limit;
}

int main() {
  plug_in();
  bool all_pass = true;
  for (const char* name : {"chol", "trsm", "trmm"}) {
    const Operation& op = operation(name);
    for (const Variant& variant : op.variants) all_pass &= passes(op, variant.name);
    all_pass &= passes(op, "recursive");
  }
  return all_pass ? 0 : 1;
}
