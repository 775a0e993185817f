// What is timed: one case of an operation, on one input.
#pragma once

#include <flamegpu/flag.hpp>

#include <span>
#include <string>
#include <vector>

#include "tools/peers/module.hpp"

namespace flag::compare {

// An operation with its type, side, triangle and transpositions.
struct Case {
  const Operation* operation = nullptr;
  Type type = Type::float64;
  Side side = left;
  bool upper = false;
  std::string trans{};  // 'n', 't' or 'c' for each matrix that is only read; 'n' for those left out
  bool unit = false;
  std::optional<TestCase>
      own{};  // if the operation makes its own operands, in which case the choices above do not apply

  // Which of those choices mean anything for the operation.
  bool has_triangle() const;
  bool has_side_and_diagonal() const;
  std::size_t transposable() const;

  // The format of the first operand, if that is quantized.
  std::optional<Quantization> quantization() const;
  // What is applied to an operand, as the BLAS writes it: 'N', 'T' or, for complex types, 'C'.
  char trans_of(std::size_t operand) const;
  // Such as "right, lower, transposed".
  std::string text() const;

  // FLAG's call and a peer's, on operands as they are stored. A peer is not given operands that have no elements.
  Call call(std::span<const View> operands) const;
  peers::PeerCall peer_call(std::span<const View> operands = {}) const;
};

// The left, lower, untransposed case, in double unless the request says otherwise. Throws if the operation refuses it.
Case usual_case(const Operation& operation, const TestCase::Request& request);
// That case, followed by the other sides, triangles and transpositions that programs use.
std::vector<Case> every_form(const Case& usual);

// Throws an Error that names the job unless the device has that many bytes free.
void require_memory(const Device& device, double bytes, Dim n, std::string_view job = "a comparison");
// The bytes that a benchmark takes on a device, with no operand larger than n x `width`.
double bytes_needed(const Case& setting, Dim n, Dim width, const Device& device);
// Throws unless such a benchmark fits on the devices and on the host.
void check_memory(const Case& setting, Dim n, Dim width, std::span<const Device> devices);
// Whether one of order n would take at most that share of the free memory.
bool fits(const Case& setting, Dim n, std::span<const Device> devices, double share = 1);
// Sizes at which the case moves several times what the last cache holds, as far as memory allows. Ascending.
std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices);

// A case with its operands. They are on the cpu device, unless `create` makes them elsewhere.
class Problem {
 public:
  using Create = std::function<Matrix(Type, Dim, Dim)>;

  // Random operands, with every dimension n.
  Problem(const Case& setting, Dim n, const Create& create = {});
  // Random operands around the given first one.
  Problem(const Case& setting, Matrix first, const Create& create = {});

  const Case& setting() const { return setting_; }
  Dim n() const { return made_.operands.front().length(); }
  double flops() const;
  // NaN unless the operation states them.
  double bytes() const;
  std::vector<View> inputs() const { return {made_.operands.begin(), made_.operands.end()}; }
  // What an operation that makes its own operands says about them.
  const TestOperands& details() const { return made_; }

  bool is_quantized() const { return made_.operands.front().type() == Type::quantized; }
  // The same problem in another type, with its quantized operand as an ordinary matrix.
  Problem dequantized(Type type, bool stored_by_rows) const;

 private:
  explicit Problem(Case setting) : setting_(std::move(setting)) {}
  void add_random_operands(Dim n, const Create& create);

  Case setting_;
  TestOperands made_;
};

}  // namespace flag::compare
