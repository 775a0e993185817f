// One call of a BLAS or LAPACK routine with random operands, which any library that has the routine can run.
#pragma once

#include <flamegpu/api/element.hpp>

#include <boost/align/aligned_allocator.hpp>

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

namespace flag::bench {

// What FortranCall knows of a routine. Each of `letters` lists the choices for one option.
struct Signature {
  std::string real_name, complex_name;
  std::vector<std::string> letters;
  int sizes;
  std::string operation{};  // for --op, if that has a name for it
};
const std::vector<Signature>& signatures();

// The routine's first arguments, as in "dgemm", "NT", {m, n, k}.
struct Shape {
  std::string routine, letters{};
  std::vector<int> sizes{};

  // That of a square with as many elements as the largest operand.
  double order() const;
  std::string text() const;
  Type type() const;
  Shape in_type(Type other) const;
  const Signature& signature() const;
};

// Calls of every routine and type, with sizes from 2 to some thousands. They are the same on every machine.
std::vector<Shape> random_shapes(int count);

class FortranCall {
 public:
  using Routine = void();

  explicit FortranCall(const Shape& shape);

  // The shortest time of one call in each library. They take turns, for about `seconds` in all.
  std::vector<double> best_times(std::span<Routine* const> routines, double seconds);
  // The mean time of a call, over about that long.
  double mean_time(Routine* routine, double seconds);
  // Whether the two give the same output, but for rounding.
  bool agree(Routine* first, Routine* second);

 private:
  using Bytes = std::vector<std::byte, boost::alignment::aligned_allocator<std::byte, 64>>;
  enum class Kind { general, triangle };

  void add_operands(const Shape& shape);
  void add(int number) { arguments_.push_back(&numbers_.emplace_back(number)); }
  void add_one();
  void add_array(int rows, int cols, Kind kind = Kind::general);
  void add_matrix(int rows, int cols, Kind kind = Kind::general);
  void add_vector(int length);
  // The array that was added last is the output. Unless the routine only adds to it, it is restored for every call.
  void mark_output(bool accumulates);

  void restore(int copies);
  double time_batch(Routine* routine, int calls);
  std::vector<double> result_of(Routine* routine);

  bool single_, complex_;
  std::string letters_;
  std::vector<void*> arguments_;
  std::deque<int> numbers_;
  std::deque<Bytes> arrays_;
  std::vector<int> pivots_;
  std::array<double, 2> one_{};
  const Bytes* original_ = nullptr;
  std::size_t output_argument_ = 0;
  bool accumulates_ = false;
  Bytes outputs_;
};

}  // namespace flag::bench
