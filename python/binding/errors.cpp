// C++ exceptions as Python's.
#include "python/binding/entry.hpp"
#include "tools/report.hpp"

namespace flag::python {
namespace {

struct Classes {
  nb::handle error, argument, element_type, memory, file, failure;

  nb::handle of(FLAG_Error code) const {
    switch (code) {
      case FLAG_ERROR_TYPE: return element_type;
      case FLAG_ERROR_MEMORY: return memory;
      case FLAG_ERROR_FILE: return file;
      case FLAG_ERROR_STATE:
      case FLAG_ERROR_BACKEND: return error;
      default: return argument;
    }
  }
} classes;

nb::object error_of(nb::handle kind, const char* message, FLAG_Error code) {
  nb::object error = kind(text_of(message));
  error.attr("code") = code;
  return error;
}

void set_error(nb::handle kind, const char* message, FLAG_Error code) {
  PyErr_SetObject(kind.ptr(), error_of(kind, message, code).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupt& interrupt) {
    nb::python_error(interrupt.original).restore();
  } catch (const TimedOut&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  } catch (const Raised& raised) {
    nb::python_error(raised.original).restore();
  } catch (const Error& error) {
    set_error(classes.of(error.code()), error.what(), error.code());
  } catch (const tools::Failure& failure) {
    set_error(classes.failure, failure.what(), 0);
  } catch (const std::invalid_argument& refusal) {
    set_error(classes.argument, refusal.what(), FLAG_ERROR_ARGUMENT);
  }
}

}  // namespace

void bind_errors(nb::module_& m) {
  const auto add = [&](const char* name, const char* doc, auto... bases) {
    const std::string full = fmt::format("{}.{}", nb::str(m.attr("__name__")).c_str(), name);
    const nb::handle made =
        PyErr_NewExceptionWithDoc(full.c_str(), doc, nb::make_tuple(nb::handle(bases)...).ptr(), nullptr);
    m.attr(name) = made;
    return made;
  };
  const nb::handle error =
      add("Error", "Misuse, or a failure of a back end. `code` is the C API's error code, or 0.", PyExc_Exception);
  error.attr("code") = 0;
  classes = {error,
             add("ArgumentError", "An argument has a wrong size, value or device.", error, PyExc_ValueError),
             add("ElementTypeError", "An argument has a wrong type.", error, PyExc_TypeError),
             add("OutOfMemoryError", "The host's or a device's memory has run out.", error, PyExc_MemoryError),
             add("FileError", "A file cannot be read, parsed or written.", error, PyExc_OSError),
             add("Failure", "A tool cannot go on, because the loop or the definition is wrong.", error)};
  nb::register_exception_translator(translate);
  // The package's Python code raises these, so that its errors name the user's line as the engine's do.
  for (const auto& [name, code] :
       {std::pair("_argument_error", FLAG_ERROR_ARGUMENT), {"_type_error", FLAG_ERROR_TYPE}}) {
    m.def(
        name,
        [code = code](const nb::str& message) {
          const nb::bytes text(message.attr("encode")("utf-8", "replace"));
          return error_of(classes.of(code), Error(code, user_site(), text.c_str()).what(), code);
        },
        nb::sig(fmt::format("def {}(message: str, /) -> Error", name).c_str()));
  }
}

}  // namespace flag::python
