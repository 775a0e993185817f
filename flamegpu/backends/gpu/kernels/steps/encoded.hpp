// A step in the form in which a kernel's arguments carry it.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/gpu/kernels/context.hpp>

namespace flag::kernels {

// Each 16 bytes after the first may start with an address.
struct alignas(16) EncodedStep {
  // The last two ask for a barrier of the whole grid.
  enum Flag : std::uint8_t {
    below = 1,
    diagonal = 2,
    above = 4,
    hermitian = 8,
    wide = 16,
    waits_before = 32,
    waits_after = 64
  };
  static constexpr int units = 8;

  struct alignas(16) Operand {
    void* data;
    int row_stride, col_stride;
  };
  // An element of the step's type, or an address.
  struct alignas(16) Scalar {
    std::uint64_t bits[2];
  };

  std::uint8_t function, option, type, flags;
  std::uint8_t conjugated;           // a bit for each operand, and then for each scalar
  std::uint8_t by_address, is_real;  // a bit for each scalar
  int m, n;

  const int* guard;
  int k;
  // Four bits for each unit: 0 if it has no address, and otherwise the index of that address's stride between members.
  std::uint32_t strides;

  // A step that reports has no B, and keeps there the status word and the two halves of the position.
  Operand operands[4];
  Scalar scalars[2];
};

static_assert(sizeof(EncodedStep) == std::size_t{16} * EncodedStep::units);

// The step of common/steps/team.hpp, once its addresses can be dereferenced.
template <class T>
struct DeviceStep {
  using Element = T;
  using Index = int;

  const Context& context;
  const EncodedStep& code;
  int* info;  // a member's, or null outside a batch

  FLAG_DEVICE int function() const { return code.function; }
  FLAG_DEVICE int option() const { return code.option; }
  FLAG_DEVICE int m() const { return code.m; }
  FLAG_DEVICE int n() const { return code.n; }
  FLAG_DEVICE int k() const { return code.k; }
  FLAG_DEVICE steps::Part part() const {
    return {has(EncodedStep::below), has(EncodedStep::diagonal), has(EncodedStep::above)};
  }
  FLAG_DEVICE bool hermitian() const { return is_complex<T> && has(EncodedStep::hermitian); }
  FLAG_DEVICE auto a() const { return operand<T>(0); }
  FLAG_DEVICE auto b() const { return operand<T>(1); }
  FLAG_DEVICE auto c() const { return operand<T>(2); }
  FLAG_DEVICE auto d() const { return operand<T>(3); }
  FLAG_DEVICE auto int_c() const { return operand<int>(2); }
  FLAG_DEVICE auto int_d() const { return operand<int>(3); }
  FLAG_DEVICE T alpha() const { return scalar(0); }
  FLAG_DEVICE T beta() const { return scalar(1); }

  FLAG_DEVICE void report(int i, int sign = 1) const {
    const auto [status, low, high] = code.operands[1];
    const FLAG_Dim position = (FLAG_Dim{high} << 31U) + low + i;
    if (info && *info == 0) *info = sign * static_cast<int>(position + 1);
    if (status) context.atomic_min(static_cast<unsigned long long*>(status), position);
  }
  FLAG_DEVICE void report_bad_pivot(int i) const { report(i, -1); }

 private:
  FLAG_DEVICE bool has(EncodedStep::Flag flag) const { return (code.flags & flag) != 0; }

  template <class U>
  FLAG_DEVICE steps::Operand<U, int> operand(unsigned which) const {
    const EncodedStep::Operand given = code.operands[which];
    return {static_cast<U*>(given.data), given.row_stride, given.col_stride, (code.conjugated >> which & 1U) != 0};
  }

  FLAG_DEVICE T scalar(unsigned which) const {
    const EncodedStep::Scalar& given = code.scalars[which];
    const void* address = (code.by_address >> which & 1U) != 0 ? same_bits<const void*>(given.bits[0]) : &given;
    if (!is_complex<T> || (code.is_real >> which & 1U) != 0) return make<T>(*static_cast<const RealOf<T>*>(address));
    return conjugate_if((code.conjugated >> (4 + which) & 1U) != 0, *static_cast<const T*>(address));
  }
};

}  // namespace flag::kernels
