#pragma once

#include <flamegpu/api/element.hpp>
#include <flamegpu/api/error.hpp>

namespace flag {

struct Blocks;
class View;

// While a scope is open on a thread, its calls return 0 and never wait for the device. Scopes nest.
class FLAG_API Scope {
 public:
  // Opens a plain scope, whose calls run in order.
  Scope();
  // Its calls become tile tasks, which have all run when it ends. Inside another such scope it joins that one's graph.
  explicit Scope(const Blocks& blocks, Site site = {});
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();  // closes the scope and drops its result

  // Closes the scope. The outermost one waits if anything was factored, and gives the 1-based index of the first bad
  // pivot, counted from the first pivot that the scope met in that matrix; or 0.
  Dim end(Site site = {});

 private:
  bool open_ = true;
};

// Waits, and gives the info of what the open scopes have factored in A's storage, which their end then leaves out.
FLAG_API Dim take_info(const View& A, Site site = {});

}  // namespace flag
