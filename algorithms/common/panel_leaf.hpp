// What the leaves of LU and QR share. Their routines take a panel by contiguous columns.
#pragma once

#include <flamegpu/dispatch/leaf.hpp>

#include <optional>

namespace flag::algorithms {

// An operand by contiguous columns: as it is, or as a copy that goes back.
class ByColumns {
 public:
  ByColumns(const View& A, const Site& site) : given_(A), site_(site) {
    if (needs_copy(A)) copy_.emplace(copy_of(general(A), site));
  }

  static bool needs_copy(const View& A) { return A.is(View::transposed | View::conjugated | View::reversed); }

  operator FLAG_Output() const { return core::by_columns(copy_ ? *copy_ : given_); }

  void write_back() const {
    if (copy_) copy(*copy_, given_, site_);
  }

 private:
  View given_;
  Site site_;
  std::optional<Matrix> copy_;
};

// A wider one is halved first, which bounds the copy.
inline bool too_wide_to_copy(const View& A) {
  return ByColumns::needs_copy(A) && A.width() > core::checked_storage(A).device.backend()->table.leaf_size;
}

}  // namespace flag::algorithms
