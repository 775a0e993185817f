// y := W x + b, where W is quantized. It is one kernel, and so has no PME and no variants.
#include "../common/checks.hpp"

#include <flamegpu/flag.hpp>

namespace flag {
namespace {

double flops(const Call& call) {
  return 2 * static_cast<double>(call.operands[0].length()) * static_cast<double>(call.operands[0].width());
}

// A peer takes W as an ordinary matrix.
double bytes(const Call& call) {
  const auto& [W, x, b, y] = call.operands;
  const std::size_t elements = x.length() + b.length() * b.width() + y.length();
  if (W.type() != Type::quantized) return static_cast<double>((W.length() * W.width() + elements) * size_of(y.type()));
  const auto [codes, scales, zero_points] = packed_sizes(W.length(), W.width(), quantization_of(W));
  return static_cast<double>(codes + scales + zero_points + elements * size_of(y.type()));
}

Parameter operand(char name, Access access, char rows, char cols) {
  return {name, access, rows, cols, Structure::general, Elements::unrelated};
}

View column(const View& x) { return x.width() != 1 && x.length() == 1 ? transpose(x) : x; }

void multiply(const View& W, const View& x, const View& bias, const View& y, const Plan& plan, const Site& site) {
  static const Operation& definition = library_operation("qgemv");
  submit({.operation = &definition, .operands = {W, x, bias, y}, .plan = plan, .site = site.in("qgemv")});
}

}  // namespace

void qgemv(const View& W, const View& x, const View& y, const Plan& plan, Site site) {
  // With a y that is not an object, its own error should come before the bias's.
  y.require_alive("y", site.in("qgemv"));
  multiply(W, column(x), column(y).unchecked_block(0, 0, W.length(), 0), column(y), plan, site);
}

void qgemv(const View& W, const View& x, const View& bias, const View& y, const Plan& plan, Site site) {
  multiply(W, column(x), column(bias), column(y), plan, site);
}

namespace algorithms {

double qgemv_residual(const Call& before, const Call& after);
TestCase qgemv_test_case(const TestCase::Request& request);

// A bias with no columns is no bias.
Operation define_qgemv() {
  return {.name = "qgemv",
          .summary = "product of 4-bit or 8-bit weights and a vector, y := W x + b",
          .parameters = {operand('W', Access::read, 'm', 'k'), operand('x', Access::read, 'k', '1'),
                         operand('b', Access::read, 'm', 'c'), operand('y', Access::write, 'm', '1')},
          .check = backend::check_qgemv,
          .leaf = backend::qgemv,
          .flops = flops,
          .residual = qgemv_residual,
          .bytes = bytes,
          .settings = {{"unroll", "loads of each row that a GPU thread has in flight", {"1", "2", "4"}},
                       {"reduce", "how a GPU's threads add their sums", {"shuffle", "shared", "native"}}},
          .kind = Operation::Kind::matrix_vector,
          .peer = {"gemv"},
          .test_case = qgemv_test_case,
          .test_options = {{"bits", "4|8", "the bits of a weight (default: 4)"},
                           {"group", "G", "the weights that share a scale (default: 128)"},
                           {"activations",
                            "float|half|bfloat16",
                            "the type of the vectors and the scales (default: float, or half with a GPU)",
                            {"half", "float"}},
                           {"zero-points", "none|packed|unpacked", "their kind (default: none)"}}};
}

}  // namespace algorithms
}  // namespace flag
