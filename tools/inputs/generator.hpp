// A first operand that is made to order: one of the operation's test matrices, or one with a chosen spectrum.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/test_matrices.hpp>

namespace flag::tools {

// The fields are the command's options. With none of them set, the operands are the usual random ones.
struct Generator {
  std::string name{};  // of one of Operation::test_matrices
  std::optional<double> condition{};
  std::optional<Dim> rank{};
  std::optional<Decay> decay{};
  std::vector<double> values{};

  // Takes the words of --spectrum, which are the values or the name of a decay.
  void set_spectrum(const std::vector<std::string>& words);

  bool is_chosen() const { return !name.empty() || condition || rank || decay || !values.empty(); }
  // Such as "a matrix of rank 20".
  std::string text() const;
  // Throws std::invalid_argument if the fields do not suit each other, or a first operand of that size.
  void validate(const Operation& operation, Dim rows, Dim cols) const;
  // Overwrites all of A, which is on the host. A triangular operand gets the triangle that `upper` picks.
  void fill(const Operation& operation, const View& A, bool upper) const;
};

// The operation's test matrix of that name, or null.
const TestMatrix* find_test_matrix(const Operation& operation, std::string_view name);

}  // namespace flag::tools
