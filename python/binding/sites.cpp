// Finding the line that made a call. Python's own way takes longer than a small call, so the answers are cached.
#include <frameobject.h>

#include <set>

#include "python/binding/common.hpp"

namespace flag::python {
namespace {

// Recorded calls and tasks point at these names, so none is ever freed.
const char* interned(nb::handle file) {
  static auto& names = *new std::set<std::string>;
  const nb::object name = helper("_places", "name_of")(file);
  return name.is_none() ? nullptr : names.emplace(nb::bytes(name).c_str()).first->c_str();
}

int instruction_of(PyFrameObject* frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return PyFrame_GetLasti(frame);
#else
  return frame->f_lasti;
#endif
}

struct CachedSite {
  nb::object code;
  int instruction = 0, line = 0;
  const char* file = nullptr;  // null in the package's own code
};

Site site_of(PyFrameObject* frame) {
  constexpr std::size_t size = 1021;
  static auto& cache = *new std::array<CachedSite, size>;
  const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  const int instruction = instruction_of(frame);
  CachedSite& cached = cache[(reinterpret_cast<std::uintptr_t>(code.ptr()) + instruction) % size];
  if (cached.code.is(code) && cached.instruction == instruction) return {cached.file, cached.line, nullptr};
  // Another thread may take the entry while Python code runs here.
  const Site site{interned(code.attr("co_filename")), PyFrame_GetLineNumber(frame), nullptr};
  std::exchange(cached, {code, instruction, site.line, site.file});
  return site;
}

}  // namespace

Site user_site() {
  nb::object outer;
  for (PyFrameObject* frame = PyEval_GetFrame(); frame;) {
    if (const Site site = site_of(frame); site.file) return site;
    frame = PyFrame_GetBack(frame);
    outer = nb::steal(reinterpret_cast<PyObject*>(frame));
  }
  return {nullptr, 0, nullptr};
}

Site site_at(nb::handle file, int line) { return {interned(file), line, nullptr}; }

}  // namespace flag::python
