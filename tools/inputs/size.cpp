#include "tools/inputs/size.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "tools/derive/partitioning.hpp"

namespace flag::tools {

Size::Size(std::vector<Dim> extents) : extents_(std::move(extents)) {
  while (extents_.size() > 1 && extents_.back() == extents_[extents_.size() - 2]) extents_.pop_back();
}

Size Size::parse(std::string_view text) {
  std::vector<Dim> extents;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("xX", start), text.size());
    const auto [stop, error] = std::from_chars(text.data() + start, text.data() + end, extents.emplace_back());
    if (error != std::errc() || stop != text.data() + end)
      reject("--n takes a size such as 500 or 5000x40, and not '{}'", text);
    if (extents.back() < 1) reject("--n must be at least 1, and not {}", text);
    start = end + 1;
  }
  return Size(extents);
}

std::string Size::text() const { return fmt::to_string(fmt::join(extents_, "x")); }

Size Size::scaled_to(Dim largest) const {
  const double factor = static_cast<double>(largest) / static_cast<double>(this->largest());
  std::vector<Dim> scaled = extents_;
  for (Dim& each : scaled) each = std::max<Dim>(std::llround(factor * static_cast<double>(each)), 1);
  return Size(scaled);
}

std::vector<Dim> Size::of(const Operation& operation) const {
  const std::string letters = loops::dimensions_of(operation);
  if (!is_square() && extents_.size() > letters.size()) {
    reject("--n {} gives {} sizes, but the only dimension{} of {} {} {}", text(), extents_.size(),
           letters.size() > 1 ? "s" : "", operation.name, letters.size() > 1 ? "are" : "is",
           fmt::join(letters, " and "));
  }
  Operation::Sizes sizes;
  for (std::size_t k = 0; k < letters.size(); ++k) sizes[letters[k]] = (*this)[k];
  if (is_square()) sizes = allowed_sizes(operation, sizes);
  if (const std::string broken = broken_constraint(operation, sizes); !broken.empty())
    reject("{} needs {}, which the size {} breaks", operation.name, broken, text());
  std::vector<Dim> in_order;
  for (const char letter : letters) in_order.push_back(sizes.at(letter));
  return in_order;
}

}  // namespace flag::tools
