// One job in a process of its own, so that a test can count what it asks of a GPU.
//
//   gpu_workload JOB TYPES N [PLAN]
//
// It runs on the default back end, makes its operands there, and prints "info", the back end and whether cuBLAS is
// loaded. If the back end has counters, a second line gives them. The jobs tiled:TILE:DEVICES, spread:TILE:DEVICES and
// replay:TILE:TIMES are Cholesky by blocks. The job "qgemv BITS GROUP K OFFSET" is a low-bit product.
#include <flamegpu/FLAG.h>

#include <flamegpu/api/counters.hpp>
#include <flamegpu/flag.hpp>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

extern "C" int chol_in_c_scope(FLAG_Obj A);

namespace {

using namespace flag;

// The job starts with "gemv", "gemv-t", "hemv" or "hemv-upper". Only the traffic matters, so the operands are not set.
void multiply(const std::string& job, const View& A, const View& x, const View& y, const Plan& plan) {
  if (job.starts_with("gemv")) return gemv(1, job.starts_with("gemv-t") ? transpose(A) : A, x, 0, y, plan);
  hemv(1, job.starts_with("hemv-upper") ? upper(A) : lower(A), x, 0, y, plan);
}

// The job ends in "@" and the offset of the view in its parent.
void times_vector(const std::string& job, Type type, Dim n, const Plan& plan) {
  const Dim offset = std::stoll(job.substr(job.find('@') + 1));
  const Matrix parent(type, n + offset, n + offset), vectors(type, n + offset, 2);
  multiply(job, parent.block(offset, offset, n, n), vectors.block(offset, 0, n, 1), vectors.block(offset, 1, n, 1),
           plan);
}

// The job ends in "/BLOCK/DEVICES".
void spread_times_vector(const std::string& job, Type type, Dim n, const Plan& plan) {
  std::vector<int> devices(std::stoi(job.substr(job.rfind('/') + 1)));
  std::iota(devices.begin(), devices.end(), 0);
  const Matrix A = spread_matrix(type, n, n, std::stoll(job.substr(job.find('/') + 1)), devices);
  multiply(job, A, Matrix(type, n, 1), Matrix(type, n, 1), plan);
}

// In half, on n x k weights that start at row `offset` of their matrix. Only the loads matter, so all codes are 0.
void low_bit_times_vector(int bits, Dim group_size, Dim n, Dim k, Dim offset, const Plan& plan) {
  const Quantization format{bits, group_size, Type::float16};
  const auto [codes, scales, zero_points] = packed_sizes(n + offset, k, format);
  const std::vector<std::byte> zeros(std::max<std::size_t>(codes, 2 * (k + offset)));
  const Matrix W =
      upload_quantized(n + offset, k, format, {{zeros.data(), codes}, {zeros.data(), scales}, {}}, default_device());
  const Matrix x(format.type, k + offset, 1), y(format.type, n + offset, 1);
  upload(zeros.data(), x.length(), x);
  qgemv(W.block(offset, 0, n, k), x.block(offset, 0, k, 1), y.block(offset, 0, n, 1), plan);
}

Dim by_blocks(const std::string& job, Type type, Dim n, const Plan& plan) {
  const Dim tile = std::stoll(job.substr(job.find(':') + 1));
  const int count = std::stoi(job.substr(job.rfind(':') + 1));
  std::vector<int> devices(job.starts_with("replay") ? 1 : count);
  std::iota(devices.begin(), devices.end(), 0);
  const Matrix A = job.starts_with("spread") ? spread_matrix(type, n, n, tile, devices) : Matrix(type, n, n);
  const auto factor = [&] {
    set(0.25, A);
    shift_diagonal(n, A);
    Scope scope({.tile = tile, .devices = devices});
    chol(lower(A), plan);
    return scope.end();
  };
  if (!job.starts_with("replay")) return factor();
  const Replay again(A.device(), factor);
  Dim info = 0;
  for (int i = 0; i < count; ++i) info += again();
  return info;
}

// Each step is the first of a thread, which has chosen no device.
Dim on_device_1(Type type, Dim n) {
  FLAG_Set_device(1);
  std::optional<PinnedBuffer> pinned;
  Dim info = 0;
  std::thread([&] { pinned.emplace(64, default_device()); }).join();
  std::thread([&] { pinned.reset(); }).join();
  std::thread([&] {
    const Matrix A(type, n, n);
    randomize(A, Structure::positive_definite, 1);
    Scope scope({.tile = 16});
    chol(lower(A));
    info = scope.end();
  }).join();
  return info;
}

// False if the job is none of these.
bool on_vectors(const std::string& job, const View& A, const View& B) {
  const Dim n = A.length();
  const View x = B.block(0, 0, n, 1), y = B.block(0, 1, n, 1), tau = B.block(0, 2, 1, 1);
  const std::map<std::string, std::function<void()>> jobs{
      {"nrm2", [&] { nrm2(x, tau); }},
      {"swap_elements", [&] { swap_elements(x, y); }},
      {"her2", [&] { her2(1, x, y, lower(A)); }},
      {"householder", [&] { householder(A.block(0, 0, 1, 1), x, tau); }},
      {"reflect", [&] { reflect(tau, x, y, A); }}};
  return jobs.contains(job) && (jobs.at(job)(), true);
}

Dim work(const std::string& job, Type type, Dim n, const Plan& plan) {
  if (job.starts_with("qgemv")) {
    int bits = 0;
    Dim group_size = 0, k = 0, offset = 0;
    std::istringstream(job.substr(job.find(' '))) >> bits >> group_size >> k >> offset;
    return low_bit_times_vector(bits, group_size, n, k, offset, plan), 0;
  }
  if (job == "device-1") return on_device_1(type, n);
  if (job.find(':') != std::string::npos) return by_blocks(job, type, n, plan);
  if (job.find('@') != std::string::npos) return times_vector(job, type, n, plan), 0;
  if (job.find('/') != std::string::npos) return spread_times_vector(job, type, n, plan), 0;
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
  if (job == "nothing" || (n > 2 && on_vectors(job, A, B))) return 0;
  if (job == "chol-batch") {
    chol_batch(lower(A.block(0, 0, n / 2, n)), Matrix(Type::int32, 2, 1), plan);
  } else if (job == "qr") {
    qr(A, triangles_for(A), plan);
  } else if (job == "trsm") {
    trsm(left, 2, lower(A), B, plan);
  } else if (job == "trsv") {
    trsm(left, 2, lower(A), B.block(0, 0, n, 1), plan);
  } else if (job == "trmm") {
    trmm(right, 2, adjoint(lower(A)), B, plan);
  } else if (job == "gemm") {
    // Each transposition of each factor.
    const Matrix C(type, n, n);
    for (const View& first : {View(A), transpose(A)}) {
      for (const View& second : {View(B), transpose(B)}) gemm(2, first, second, 1, C);
    }
  } else if (job == "own-kernels") {
    for (const char* sum : {"leaf[tile=64,blocks=2]", "leaf[sum=atomic]"}) {
      const Matrix y(type, n, 1);
      gemv(1, A, B.block(0, 0, n, 1), 0, y, sum);
      gemv(1, adjoint(A), B.block(0, 0, n, 1), 1, y, sum);
      hemv(1, lower(A), B.block(0, 0, n, 1), 1, y, sum);
    }
    for (const char* sum : {"leaf[reduce=shuffle]", "leaf[reduce=shared]", "leaf[reduce=native]"}) {
      if (type == Type::float32) low_bit_times_vector(4, 32, n, n, 1, sum);
    }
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
  } else if (job == "tall-lu" || job == "tall-qr") {
    const Matrix panel(type, n, 16);
    randomize(panel, Structure::general, 1);
    if (job == "tall-lu") return lu(panel, pivots_for(panel));
    qr(panel, triangles_for(panel));
  } else if (job == "fill") {
    const Matrix ints(Type::int32, n, n);
    randomize(A, Structure::positive_definite, 1);
    convert(A, ints);
    return equal(ints, ints) ? 0 : -1;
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
  const Device device = default_device();
  FLAG_Finalize();
  if (const std::optional<Counters> counters = counters_of(device)) {
    for (const auto count : {counters->launches, counters->host_waits, counters->allocations, counters->releases,
                             counters->bytes_to_device, counters->bytes_to_host, counters->bytes_between_devices}) {
      std::cout << count << ' ';
    }
  }
  return info == 0 ? 0 : 1;
}
