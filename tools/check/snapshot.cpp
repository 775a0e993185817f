#include "tools/check/snapshot.hpp"

#include <bit>

namespace flag::tools::loops {
namespace {

// All of an untransposed operand's rectangle, column by column.
std::vector<std::complex<double>> values_of(const View& A) {
  const Matrix copy = A.device().on_host() ? Matrix() : copy_of(general(A), Device("cpu"));
  const View on_host = A.device().on_host() ? A : copy;
  std::vector<std::complex<double>> values(A.length() * A.width());
  with_element(A.type(), [&]<class T>(T) {
    const T* data = static_cast<const T*>(on_host.data());
    const Dim stride = on_host.col_stride();
    for (Dim j = 0; j < A.width(); ++j) std::copy_n(data + j * stride, A.length(), values.data() + j * A.length());
  });
  return values;
}

// NaN equals nothing, so its bits count.
bool is_same_number(std::complex<double> a, std::complex<double> b) {
  using Bits = std::array<std::uint64_t, 2>;
  return a == b || std::bit_cast<Bits>(a) == std::bit_cast<Bits>(b);
}

}  // namespace

Snapshot::Snapshot(const Call& call) : output_(call.operation->output()) {
  for (const View& A : operands_of(call)) {
    const bool is_secondary = operands_.size() != output_ && call.operation->parameters[operands_.size()].shape;
    Operand& operand =
        operands_.emplace_back(Operand{{0, 0, A.length(), A.width()}, is_secondary, epsilon(A.type()), values_of(A)});
    for (const std::complex<double> value : operand.values) {
      operand.largest = std::max({operand.largest, std::abs(value.real()), std::abs(value.imag())});
    }
  }
}

std::optional<std::pair<Dim, Dim>> Snapshot::first_wrong(const Snapshot& right, std::size_t operand,
                                                         const Rectangle& box) const {
  const Operand& expected = right.operands_[operand];
  for (Dim j = box.col; j < box.col + box.n; ++j) {
    for (Dim i = box.row; i < box.row + box.m; ++i) {
      const std::complex<double> value = at(operand, i, j), wanted = right.at(operand, i, j);
      // A secondary output starts as zeros, and may be filled in after the loop. The residual then judges it.
      if (expected.is_secondary && value == 0.0) continue;
      // Its elements may be of any size, so a huge one must not hide errors in the others.
      const double scale =
          expected.is_secondary ? std::max(right.operands_[output_].largest, std::abs(wanted)) : expected.largest;
      const double limit = 500 * expected.epsilon * scale;
      const std::complex<double> error = value - wanted;
      if (!(error.real() * error.real() + error.imag() * error.imag() <= limit * limit)) return {{i, j}};
    }
  }
  return {};
}

bool Snapshot::differs(const Snapshot& right) const {
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (first_wrong(right, k, operands_[k].box)) return true;
  }
  return false;
}

bool Snapshot::equals(const Snapshot& other, std::size_t operand, const Rectangle& box) const {
  for (Dim j = box.col; j < box.col + box.n; ++j) {
    for (Dim i = box.row; i < box.row + box.m; ++i) {
      if (!is_same_number(at(operand, i, j), other.at(operand, i, j))) return false;
    }
  }
  return true;
}

bool Snapshot::equals(const Snapshot& other) const {
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (!equals(other, k, operands_[k].box)) return false;
  }
  return true;
}

std::optional<View> forbidden_change(const Call& whole, const Snapshot& original) {
  for (std::size_t k = 0; k < operands_of(whole).size(); ++k) {
    const View& A = whole.operands[k];
    const bool input = !is_written(whole, k);
    if (!input && !A.is(View::triangle)) continue;
    const std::vector<std::complex<double>> now = values_of(A);
    for (Dim j = 0; j < A.width(); ++j) {
      for (Dim i = 0; i < A.length(); ++i) {
        const bool forbidden = input || is_in_other_triangle(A, i, j);
        if (forbidden && !is_same_number(now[i + j * A.length()], original.at(k, i, j))) return A.block(i, j, 1, 1);
      }
    }
  }
  return {};
}

}  // namespace flag::tools::loops
