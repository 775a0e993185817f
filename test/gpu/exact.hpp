// Operands of small integers, whose products are exact in every type and in any order.
#pragma once

#include <support/operand.hpp>

#include <random>

#include "module.hpp"

namespace test {

class Integers {
 public:
  explicit Integers(flag::Type of) : type(of) {}

  Dense matrix(Dim m, Dim n) {
    return generate(m, n, [&](Dim, Dim) { return Number(part(), flag::is_complex(type) ? part() : 0); });
  }
  // Complex if the type is.
  Number scalar(double re, double im) const { return {re, flag::is_complex(type) ? im : 0}; }
  std::vector<FLAG_Trans> transpositions() const {
    if (flag::is_complex(type)) return {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_CONJ_TRANSPOSE};
    return {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE};
  }
  FLAG_Datatype datatype() const { return static_cast<FLAG_Datatype>(type); }

  const flag::Type type;

 private:
  double part() { return static_cast<double>(random_() % 7) - 3; }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): tests must repeat
};

inline FLAG_Scalar by_value(Number x) { return {x.real(), x.imag(), nullptr, FLAG_CONSTANT, 0}; }

// A matrix on a device. Its last element ends the allocation, and a band of `around` lies between its columns.
// Unless it is `aligned` to 16 bytes, its offset and its leading dimension are odd.
class Placed {
 public:
  Placed(Queue& on, flag::Type type, const Dense& values, bool aligned, Number around = NaN)
      : on_(on),
        type_(type),
        top_(aligned ? 4 : 1),
        whole_((top_ + values.m() + 3) / 4 * 4 + (aligned ? 0 : 1), values.n(), around),
        m_(values.m()) {
    whole_.set_block(top_, 0, values);
    HostArray host(type, whole_);
    const char* bytes = static_cast<const char*>(host.data());
    memory_ = on.upload(std::vector(bytes, bytes + size()));
  }

  FLAG_Output output() const { return {memory_ + top_ * flag::size_of(type_), whole_.m()}; }
  FLAG_Input input(FLAG_Trans trans) const { return {output().data, whole_.m(), trans}; }

  // Whether it now has these values, with the band as it was.
  bool holds(const Dense& values) const {
    HostArray host(type_, whole_);
    std::memcpy(host.data(), on_.download(memory_, size()).data(), size());
    Dense expected = whole_;
    expected.set_block(top_, 0, values);
    return host.values() == HostArray(type_, expected).values();
  }

 private:
  std::size_t size() const { return ((whole_.n() - 1) * whole_.m() + top_ + m_) * flag::size_of(type_); }

  Queue& on_;
  flag::Type type_;
  Dim top_;
  Dense whole_;
  Dim m_;
  char* memory_ = nullptr;
};

inline constexpr flag::Type floating_types[] = {flag::Type::float32, flag::Type::float64, flag::Type::complex64,
                                                flag::Type::complex128};

}  // namespace test
