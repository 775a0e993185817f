// What is raced: one case of an operation, on one input.
#pragma once

#include <flamegpu/flag.hpp>

#include <span>
#include <string>
#include <vector>

#include "tools/peers/module.hpp"

namespace flag::compare {

struct Case {
  const Operation* operation = nullptr;
  Type type = Type::float64;
  Side side = left;
  bool upper = false;
  std::string trans{};  // 'n', 't' or 'c' for each matrix that is only read; 'n' for those left out
  bool unit = false;
  std::optional<Quantization> weights{};  // for qgemv, which has none of the choices above

  // Which of the choices above mean anything for the operation.
  bool has_triangle() const;
  bool has_side_and_diagonal() const;
  std::size_t transposable() const;

  bool is_upper(std::size_t operand) const;
  // What is applied to an operand, as the BLAS writes it: 'N', 'T' or, for complex types, 'C'.
  char trans_of(std::size_t operand) const;
  // Such as "right, lower, transposed".
  std::string text() const;

  // The call on operands as they are stored.
  Call call(std::span<const View> operands) const;
  peers::PeerCall peer_call(std::span<const View> operands) const;
};

// What a race takes on the device that it runs on, with no operand larger than n x `width`.
double bytes_of_race(const Case& setting, Dim n, Dim width);
// Throws unless a race on `devices`, with no operand larger than n x `width`, fits in the memory that is free.
void check_memory(const Case& setting, Dim n, Dim width, std::span<const Device> devices);
// Whether it would still fit if other programs took some more.
bool fits_with_room(const Case& setting, Dim n, std::span<const Device> devices);
void require_memory(const Device& device, double bytes, Dim n, std::string_view job = "a race");

// Its operands are on the cpu device, unless `create` makes them elsewhere.
class Problem {
 public:
  using Create = std::function<Matrix(Type, Dim, Dim)>;

  // Random operands, with every dimension n.
  Problem(const Case& setting, Dim n, const Create& create = {});
  // Random operands around the given first one.
  Problem(const Case& setting, Matrix first, const Create& create = {});

  const Case& setting() const { return setting_; }
  Dim n() const { return n_; }
  double flops() const;
  // NaN unless the operation states them.
  double bytes() const;
  std::vector<View> inputs() const { return {inputs_.begin(), inputs_.end()}; }

 private:
  void add_random_operands(const Create& create);

  Case setting_;
  Dim n_;
  std::vector<Matrix> inputs_;
};

}  // namespace flag::compare
