// A call on proxy views, which show copies of its operands in the memory of another device or rank.
#pragma once

#include <flamegpu/api/operation.hpp>

#include <cstddef>
#include <functional>

namespace flag::core {

// Where a copy of a view's rectangle lies, in the orientation of the view's storage.
struct Place {
  std::byte* corner;
  Dim ld;
};

// A bad pivot in a proxy is reported under the original's storage, at its position there.
class ProxyCall {
 public:
  // It asks for the place of each view in the order of for_each_access.
  ProxyCall(const Call& original, Device device, const std::function<Place(const View&, Access)>& place_of);

  const Call& call() const { return call_; }

 private:
  Call call_;
  std::array<Matrix, max_operands + 2> owners_;
};

}  // namespace flag::core
