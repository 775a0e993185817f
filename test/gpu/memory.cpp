// Device memory, transfers and several devices, through the public API.
#include "module.hpp"

#include <criterion/hooks.h>
#include <criterion/options.h>

#include <numeric>
#include <span>

using namespace flag;

namespace {

// The source and the target are m x n with a leading dimension of m + 1, and their last rows must not be touched.
void expect_round_trip(const Device& gpu, std::span<double> source, std::span<double> target, Dim m, Dim n) {
  std::iota(source.begin(), source.end(), 1);
  std::ranges::fill(target, -1);
  const Matrix whole(Type::float64, m + 3, n + 1, gpu);
  const View A = whole.block(3, 1, m, n);
  upload_async(source.data(), m + 1, A);
  scal(2, A.block(m - 1, 0, 1, n));
  download_async(A, target.data(), m + 1);
  flag::sync();
  Dim wrong = 0;
  for (Dim index = 0; index < std::ssize(target); ++index) {
    const Dim row = index % (m + 1);
    wrong += target[index] != (row == m ? -1 : source[index] * (row == m - 1 ? 2 : 1));
  }
  cr_expect_eq(wrong, 0, "%ld elements of a %ld x %ld matrix are wrong", wrong, m, n);
}

// Each takes 40 MB, more than the staging area, and the last has columns that are longer than it too.
constexpr std::pair<Dim, Dim> large_shapes[] = {{2501, 2000}, {5'000'001, 1}};

}  // namespace

// Some cases take most of the card's memory, so none may run beside another.
ReportHook(PRE_ALL)(criterion_test_set* /*tests*/) { criterion_options.jobs = 1; }

Test(transfers, pageable_memory_larger_than_the_staging_area) {
  for (const Device& gpu : test::gpus_or_skip()) {
    for (const auto& [m, n] : large_shapes) {
      std::vector<double> source((m + 1) * n);
      std::vector<double> target(source.size());
      expect_round_trip(gpu, source, target, m, n);
    }
  }
}

Test(transfers, pinned_memory) {
  for (const Device& gpu : test::gpus_or_skip()) {
    const auto [m, n] = large_shapes[0];
    const auto size = static_cast<std::size_t>((m + 1) * n);
    const PinnedBuffer source(size * sizeof(double), gpu);
    const PinnedBuffer target(size * sizeof(double), gpu);
    expect_round_trip(gpu, {static_cast<double*>(source.data()), size}, {static_cast<double*>(target.data()), size}, m,
                      n);
  }
}

Test(device_memory, running_out_is_a_clear_error_and_not_the_end) {
  for (const Device& gpu : test::gpus_or_skip()) {
    const auto columns = static_cast<Dim>(2 * gpu.available_memory() / (1024 * sizeof(double)));
    const Error error = test::error_from([&] { const Matrix too_large(Type::float64, 1024, columns, gpu); });
    cr_expect_eq(error.code(), FLAG_ERROR_MEMORY, "%s", error.what());
    cr_expect(test::contains(error.what(), "memory") && test::contains(error.what(), "memory.cpp:"), "%s",
              error.what());
    cr_expect(test::can_factor_on(gpu));
  }
}

Test(device_memory, what_is_freed_can_be_used_again) {
  // The memory of a SYCL device may be the host's, which cannot spare so much.
  for (const Device& gpu : test::any_of_or_skip({"sim", "cuda", "cublas", "hip"})) {
    const std::uint64_t available = gpu.available_memory();
    for (const std::uint64_t percent : {55, 60, 55}) {
      const auto columns = static_cast<Dim>(available / 100 * percent / (1024 * sizeof(double)));
      const Matrix A(Type::float64, 1024, columns, gpu);
      const View last = A.block(1023, columns - 1, 1, 1);
      set(7, last);
      cr_expect_eq(value_of(last), 7.0);
      cr_expect_lt(gpu.available_memory(), available / 2);
    }
    flag::sync();
    cr_expect_gt(gpu.available_memory(), available / 4 * 3);
  }
}

Test(devices, the_second_works_like_the_first) {
  test::for_each_device(test::gpus_or_skip(),
                        [](const Device& gpu) { cr_expect(test::can_factor_on(test::second_or_skip(gpu))); });
}

Test(devices, mixing_two_in_a_call_is_an_error_and_transfer_is_not) {
  test::for_each_device(test::gpus_or_skip(), [](const Device& gpu) {
    const Matrix B(Type::float64, 30, 30, test::second_or_skip(gpu));
    const Matrix A(Type::float64, 30, 30, gpu);
    const std::vector<double> entries = test::staircase(30, 2);
    upload(entries.data(), 30, A);
    cr_expect_eq(test::error_from([&] { copy(A, B); }).code(), FLAG_ERROR_DEVICE);
    transfer(A, B);
    cr_expect(test::downloaded(B) == entries);
  });
}

Test(runtime, an_event_orders_two_queues) {
  for (const Device& gpu : test::gpus_or_skip()) {
    test::Queue first(gpu);
    const test::Queue second(gpu, 1);
    constexpr FLAG_Dim n = 5000;
    double* x = first.upload(std::vector<double>(n, 1));
    FLAG_Map_args args{FLAG_DOUBLE, FLAG_MAP_SCALE, FLAG_FULL_MATRIX, 0, n, 1, {}, {}, {x, 1, n, 0}};
    args.alpha.re = 3;
    FLAG_Event* event = nullptr;
    first.must(first.runtime.event_create(first.queue, &event));
    first.must(first.backend.map(first.queue, &args));
    first.must(first.runtime.event_record(first.queue, event));
    second.must(second.runtime.queue_follow(second.queue, event));
    args.function = FLAG_MAP_SHIFT;
    second.must(second.backend.map(second.queue, &args));
    second.must(second.runtime.event_record(second.queue, event));
    first.must(first.runtime.event_wait(event));
    first.runtime.event_destroy(event);
    cr_expect(first.download(x, n) == std::vector<double>(n, 6));
  }
}

#ifndef FLAG_HAVE_CUDA
Test(cuda, calls_of_the_users_own) { test::skip("needs a CUDA toolkit"); }
#endif
