// The size of a problem, as --n gives it.
#pragma once

#include <flamegpu/api/operation.hpp>

namespace flag::tools {

// One number for every dimension, such as "500", or one for each in turn, such as "5000x40". The last one repeats.
class Size {
 public:
  Size(Dim n = 0) : extents_{n} {}
  explicit Size(std::vector<Dim> extents);
  // Throws std::invalid_argument unless the text is whole numbers from 1 on, joined by "x".
  static Size parse(std::string_view text);

  Dim operator[](std::size_t k) const { return extents_[std::min(k, extents_.size() - 1)]; }
  Dim largest() const { return std::ranges::max(extents_); }
  Dim smallest() const { return std::ranges::min(extents_); }
  bool is_square() const { return extents_.size() == 1; }
  std::string text() const;
  // The same proportions, with that largest extent.
  Size scaled_to(Dim largest) const;

  // The sizes of the dimensions that the operation's caller chooses, in the order in which its parameters name them. A
  // square is adjusted to the operation's constraints. Throws if a rectangle breaks one, or has too many numbers.
  std::vector<Dim> of(const Operation& operation) const;

  auto operator<=>(const Size&) const = default;

 private:
  std::vector<Dim> extents_;
};

}  // namespace flag::tools
