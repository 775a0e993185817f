// What is timed: one case of an operation, on one input.
#pragma once

#include <flamegpu/flag.hpp>

#include <span>
#include <string>
#include <vector>

#include "tools/inputs/generator.hpp"
#include "tools/inputs/size.hpp"
#include "tools/peers/module.hpp"

namespace flag::compare {

using tools::Generator, tools::Size;

// An operation with its type, side, triangle and transpositions.
struct Case {
  const Operation* operation = nullptr;
  Type type = Type::float64;
  Side side = left;
  bool upper = false;
  std::string trans{};  // 'n', 't' or 'c' for each matrix that is only read; 'n' for those left out
  bool unit = false;
  std::optional<TestCase>
      own{};      // if the operation makes its own operands, in which case the choices above do not apply
  Dim batch = 0;  // unless 0, each operand holds that many matrices side by side

  // Which of those choices mean anything for the operation.
  bool has_triangle() const;
  bool has_diagonal() const;
  bool has_side() const;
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

// One member of each of the batches, which have `count` members.
std::vector<View> members_of(std::span<const View> batches, Dim count, Dim index);

// The left, lower, untransposed case, in the request's type, else in double if the operation takes that. Throws if the
// operation refuses the request.
Case usual_case(const Operation& operation, const TestCase::Request& request);
// That case, followed by the other sides, triangles and transpositions that programs use.
std::vector<Case> every_form(const Case& usual);

// Throws an Error that names the job unless the device has that many bytes free.
void require_memory(const Device& device, double bytes, const Size& n, std::string_view job = "a comparison");
// The bytes that a benchmark takes on a device.
double bytes_needed(const Case& setting, const Size& n, const Device& device);
// Throws unless such a benchmark fits on the devices and on the host.
void check_memory(const Case& setting, const Size& n, std::span<const Device> devices);
// Whether it would take at most that share of the free memory.
bool fits(const Case& setting, const Size& n, std::span<const Device> devices, double share = 1);
// The rows and columns of the first operand, as it is stored.
std::pair<Dim, Dim> first_shape(const Case& setting, const Size& n);
// The size of a problem whose first operand has that shape. Any other dimension equals `rows`.
Size size_around(const Case& setting, Dim rows, Dim cols);
// Sizes at which the case moves several times what the last cache holds, as far as memory allows. Ascending.
std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices);

// A case with its operands. They are on the cpu device, unless `create` makes them elsewhere.
class Problem {
 public:
  using Create = std::function<Matrix(Type, Dim, Dim)>;

  // Random operands of that size, of which the generator may make the first.
  Problem(const Case& setting, const Size& size, const Create& create = {}, const Generator& generator = {});
  // Random operands around the given first one.
  Problem(const Case& setting, Matrix first, const Create& create = {});

  const Case& setting() const { return setting_; }
  const Size& size() const { return size_; }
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
  // Allocates those that are still missing, for a single matrix.
  void add_operands(const Create& create);
  // Fills the operands from `first` on. Each member of a batch gets other elements.
  void draw(std::span<const View> operands, std::size_t first, Dim member) const;

  Case setting_;
  Size size_;
  TestOperands made_;
};

}  // namespace flag::compare
