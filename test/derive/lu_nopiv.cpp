#include "support/support.hpp"

#include <flamegpu/flag.hpp>

using namespace flag;

namespace {

std::pair<Dim, std::vector<double>> factored(std::vector<double> columns, Dim m, Device device, const Plan& plan) {
  const Matrix A(Type::float64, m, std::ssize(columns) / m, device);
  upload(columns.data(), m, A);
  const Dim info = lu_nopiv(A, plan);
  download(A, columns.data(), m);
  return {info, columns};
}

}  // namespace

Test(lu_nopiv, factors_squares_and_rectangles_and_reports_the_first_zero_pivot) {
  using Result = std::pair<Dim, std::vector<double>>;
  for (const Device& device : test::devices()) {
    for (const char* plan : {"default", "var1:2", "var5:2/unb_var4", "unb_var3"}) {
      cr_expect((factored({-2, 4, 1, 6}, 2, device, plan) == Result{0, {-2, -2, 1, 8}}), "%s", plan);
      cr_expect((factored({-2, 4, 1, 6, 3, 1}, 2, device, plan) == Result{0, {-2, -2, 1, 8, 3, 7}}), "%s", plan);
      cr_expect((factored({-2, 4, 2, 1, 6, 3}, 3, device, plan) == Result{0, {-2, -2, -1, 1, 8, 0.5}}), "%s", plan);
      cr_expect_eq(factored({1, 2, 1, 2, 4, 1, 1, 1, 0}, 3, device, plan).first, 2, "%s", plan);
      cr_expect_eq(factored({1, 0, 1, 0, 1, 1, 1, 1, 2}, 3, device, plan).first, 3, "%s", plan);
    }
  }
}
