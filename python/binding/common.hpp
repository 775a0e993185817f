// What every file of the binding uses. All of them must see the same type casters.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <flamegpu/core/embedding.hpp>
#include <flamegpu/flag.hpp>

#include <fmt/format.h>
#include <boost/core/noncopyable.hpp>

namespace flag::python {

namespace nb = nanobind;
using namespace nb::literals;

// Each adds its part of the API to the module.
using Bind = void(nb::module_& m);
Bind bind_errors, bind_devices, bind_views, bind_arrays, bind_plans, bind_routines, bind_solvers, bind_quantized,
    bind_sweeps, bind_partitioning, bind_scopes, bind_operations, bind_definitions, bind_tools;

// What __reduce__ returns to pickle.
using Reduced = nb::typed<nb::tuple, nb::any, nb::ellipsis>;

// A function in one of the package's Python files.
inline nb::object helper(const char* file, const char* name) {
  return nb::module_::import_(fmt::format("flamegpu.{}", file).c_str()).attr(name);
}

inline nb::str repr_of_fields(nb::handle self) { return nb::str(helper("_reprs", "of_fields")(self)); }

// A message may hold a file's name, which need not be UTF-8.
inline nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

// The line of the user's code that is running. The package's own files are passed over.
Site user_site();
// The same for a line that Python names.
Site site_at(nb::handle file, int line);

}  // namespace flag::python
