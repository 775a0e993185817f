// A step in the form in which a kernel's arguments carry it.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/gpu/kernels/context.hpp>

namespace flag::kernels {

// Each 16 bytes after the first may start with an address.
struct alignas(16) EncodedStep {
  enum Flag : std::uint32_t {
    below = 1U << 0U,
    diagonal = 1U << 1U,
    above = 1U << 2U,
    hermitian = 1U << 3U,
    guarded = 1U << 4U,
    in_grid = 1U << 5U,  // the launch has a wide step
    wide = 1U << 6U,
    waits = 1U << 7U,     // for the whole grid, before it starts
    ends_run = 1U << 9U,  // the next step has another type, or is not yet in shared memory
    // The first of a bit for each scalar, and of one for each operand and then each scalar.
    by_address = 1U << 10U,
    is_real = 1U << 12U,
    conjugated = 1U << 14U,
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

  struct alignas(16) Header {
    std::uint32_t kind;  // the function, the option and the type, a byte each
    std::uint32_t flags;
    int m, n;
  } header;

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
  EncodedStep::Header header;  // in registers
  const EncodedStep& code;
  int* info;  // a member's, or null outside a batch

  FLAG_DEVICE unsigned function() const { return header.kind & 255U; }
  FLAG_DEVICE int option() const { return static_cast<int>(header.kind >> 8U & 255U); }
  FLAG_DEVICE int m() const { return header.m; }
  FLAG_DEVICE int n() const { return header.n; }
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
  FLAG_DEVICE bool has(std::uint32_t flag) const { return (header.flags & flag) != 0; }

  template <class U>
  FLAG_DEVICE steps::Operand<U, int> operand(unsigned which) const {
    const EncodedStep::Operand given = load(&code.operands[which]);
    return {static_cast<U*>(given.data), given.row_stride, given.col_stride, has(EncodedStep::conjugated << which)};
  }

  FLAG_DEVICE T scalar(unsigned which) const {
    const EncodedStep::Scalar given = load(&code.scalars[which]);
    if (!has(EncodedStep::by_address << which)) return same_bits<T>(given);
    const steps::Operand<T, int> held{same_bits<T*>(given.bits[0]), 0, 0, has(EncodedStep::conjugated << (4 + which))};
    if (!is_complex<T> || !has(EncodedStep::is_real << which)) return held();
    return make<T>(*reinterpret_cast<const RealOf<T>*>(held.data));
  }
};

}  // namespace flag::kernels
