// One job in a process of its own, so that a test can count what it asks of CUDA.
//
//   gpu_workload JOB TYPES N [PLAN]
//
// It runs on the default back end, makes its operands there, and prints "info", the back end and whether cuBLAS is
// loaded.
#include <flamegpu/FLAG.h>

#include <flamegpu/flag.hpp>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>

extern "C" int chol_in_c_scope(FLAG_Obj A);

namespace {

using namespace flag;

Dim work(const std::string& job, Type type, Dim n, const Plan& plan) {
  const Matrix A(type, n, n);
  const Matrix B(type, n, n);
  set(0.25, A);
  shift_diagonal(n, A);
  set(1, B);
  if (job == "chol") return chol(lower(A), plan);
  if (job == "chol-upper") return chol(upper(A), plan);
  if (job == "chol-in-c") return chol_in_c_scope(A);
  if (job == "peek") return *static_cast<const char*>(A.data());
  if (job == "lu") return lu(A, pivots_for(A), plan);
  if (job == "qr") {
    qr(A, triangles_for(A), plan);
  } else if (job == "trsm") {
    trsm(left, 2, lower(A), B, plan);
  } else if (job == "trmm") {
    trmm(right, 2, adjoint(lower(A)), B, plan);
  } else if (job == "gemm") {
    // Each transposition of each factor.
    const Matrix C(type, n, n);
    for (const View& first : {View(A), transpose(A)}) {
      for (const View& second : {View(B), transpose(B)}) gemm(2, first, second, 1, C);
    }
  } else if (job == "own-kernels") {
    copy(adjoint(A), B);
    if (!(norm1(transpose(A)) >= max_abs(B))) return -1;
    const Dim info = chol(lower(A)) + chol(upper(B));
    const Matrix C = copy_of(B);
    trmm(left, 2, lower(A), C);
    trsm(right, 2, upper(B), C);
    // A panel that takes several blocks of threads.
    const Matrix panel(type, 3 * n, std::min<Dim>(n, 20));
    randomize(panel, Structure::general, 1);
    qr(panel, triangles_for(panel));
    if (lu(panel, pivots_for(panel)) != 0) return -1;
    return info;
  } else if (job == "device-scalars") {
    const Matrix C(type, n, n);
    for (Dim i = 0; i < n; ++i) gemm(A.block(i, i, 1, 1), A, B, 0, C);
  } else if (job == "thread") {
    std::thread([&] { randomize(Matrix(type, n, n), Structure::general, 1); }).join();
  } else {
    throw Error(FLAG_ERROR_ARGUMENT, "no such job: " + job);
  }
  return 0;
}

bool cublas_is_loaded() {
  std::stringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find("/libcublas") != std::string::npos;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  FLAG_Init();
  Dim info = 0;
  for (const char* letter = argv[2]; *letter && info == 0; ++letter) {
    const auto type = static_cast<Type>(FLAG_FLOAT + std::string_view("sdcz").find(*letter));
    info = work(argv[1], type, std::stoll(argv[3]), argc > 4 ? argv[4] : "");
  }
  flag::sync();
  std::cout << "info " << info << " on " << FLAG_Backend_name() << (cublas_is_loaded() ? " with" : " without")
            << " cuBLAS\n";
  FLAG_Finalize();
  return info == 0 ? 0 : 1;
}
