// flamegpu._core. docs/internals/architecture.md describes the binding.
#include "python/binding/common.hpp"

NB_MODULE(_core, m) {  // NOLINT(performance-unnecessary-value-param)
  using namespace flag::python;
  // Registered operations keep their Python functions for as long as the process lives.
  nb::set_leak_warnings(false);
  // A type comes before the functions that have one of its values as a default.
  for (Bind* bind :
       {bind_errors, bind_devices, bind_plans, bind_views, bind_arrays, bind_routines, bind_solvers, bind_quantized,
        bind_sweeps, bind_partitioning, bind_scopes, bind_definitions, bind_operations, bind_tools}) {
    bind(m);
  }
}
