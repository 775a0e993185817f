// Views and matrices, and the functions that change how a view is read.
#include <flamegpu/io/io.hpp>

#include "python/binding/arguments.hpp"
#include "python/binding/arrays.hpp"

namespace flag::python {
namespace {

// The rows or the columns that one index picks.
struct Range {
  Dim first, count;
  bool is_reversed = false, is_number = false;

  Range(nb::handle index, Dim size) : first(0), count(size) {
    if (nb::isinstance<nb::slice>(index)) {
      const auto [start, stop, step, length] = nb::borrow<nb::slice>(index).compute(size);
      count = static_cast<Dim>(length);
      if (count > 1 && std::abs(step) != 1)
        throw Error(FLAG_ERROR_ARGUMENT, user_site(), "a view is a rectangle, so a slice's step must be 1 or -1");
      is_reversed = step < 0 && count > 1;
      first = std::clamp<Dim>(is_reversed ? start - count + 1 : start, 0, size);
    } else if (!index.is(nb::ellipsis())) {
      const Py_ssize_t given = PyNumber_AsSsize_t(index.ptr(), PyExc_IndexError);
      if (PyErr_Occurred()) throw nb::python_error();
      if (given < -size || given >= size)
        throw nb::index_error(fmt::format("the index {} is out of range for the size {}", given, size).c_str());
      first = given < 0 ? given + size : given;
      count = 1;
      is_number = true;
    }
  }
};

struct Slice {
  View view;
  bool is_element;
  bool is_stored;  // false for an element beyond the triangle
};

// A single index runs along a vector. A matrix takes none, since a view of one row would then have two meanings.
nb::tuple indices_of(const View& A, nb::handle key) {
  if (nb::isinstance<nb::tuple>(key)) return nb::borrow<nb::tuple>(key);
  const bool is_all = nb::isinstance<nb::slice>(key) && key.equal(nb::slice(nb::none(), nb::none(), nb::none()));
  if (is_all || key.is(nb::ellipsis())) return nb::make_tuple(key, key);
  if (A.width() == 1) return nb::make_tuple(key, 0);
  if (A.length() == 1) return nb::make_tuple(0, key);
  throw Error(FLAG_ERROR_TYPE, user_site(),
              fmt::format("a {} x {} view takes two indices, as in A[i, j] or A[i, :]", A.length(), A.width()));
}

Slice slice_of(const View& A, nb::handle key) {
  const nb::tuple pair = indices_of(A, key);
  if (pair.size() != 2) throw nb::index_error("a view takes one index or two");
  const Range down(pair[0], A.length()), across(pair[1], A.width());
  View part = A.unchecked_block(down.first, across.first, down.count, across.count);
  if (down.is_reversed && across.is_reversed) {
    part = reverse(part);
  } else if (down.is_reversed || across.is_reversed) {
    part = down.is_reversed ? reverse_rows(part) : transpose(reverse_rows(transpose(part)));
  }
  const bool is_beyond = A.is(down.first < across.first ? View::lower : View::upper) && down.first != across.first;
  return {part, down.is_number && across.is_number, !is_beyond};
}

nb::typed<nb::object, nb::any> get_item(const Handle& self, nb::handle key) {
  const auto [part, is_element, is_stored] = slice_of(self.view, key);
  if (!is_element) return nb::cast(Handle{part});
  const nb::object number = nb::cast(bound(number_in)({nb::cast(Handle{part})}));
  return is_stored ? number : number.type()(0);
}

void set_item(const Handle& self, nb::handle key, nb::handle value) {
  const auto [part, is_element, is_stored] = slice_of(self.view, key);
  if (is_element && !is_stored)
    throw Error(FLAG_ERROR_ARGUMENT, user_site(), "the element lies beyond the triangle that the view names");
  if (is_element && part.is(View::unit))
    throw Error(FLAG_ERROR_ARGUMENT, user_site(), "the element lies on a unit diagonal, which counts as ones");
  helper("_arrays", "assign")(Handle{part}, value);
}

auto has_flag(std::uint32_t flag) {
  return [flag](const Handle& self) { return self.view.is(flag); };
}

void bind_view_class(nb::module_& m) {
  nb::class_<Handle> view(m, "View", nb::type_slots(buffer_slots),
                          "A rectangle of a matrix, and how to read it. It keeps the matrix alive.\n\n"
                          "Slices give views, and two integers give an element. numpy.asarray and from_dlpack share "
                          "its memory.");
  view.def_prop_ro(
          "length", [](const Handle& self) { return self.view.length(); }, "The number of rows.")
      .def_prop_ro(
          "width", [](const Handle& self) { return self.view.width(); }, "The number of columns.")
      .def_prop_ro(
          "shape", [](const Handle& self) { return std::pair(self.view.length(), self.view.width()); },
          "The numbers of rows and of columns.")
      .def_prop_ro(
          "empty", [](const Handle& self) { return self.view.empty(); }, "Whether it has no element.")
      .def_prop_ro(
          "type", [](const Handle& self) { return self.view.type(user_site()); }, "The type of the elements.")
      .def_prop_ro(
          "device", [](const Handle& self) { return self.view.device(user_site()); }, "Where they lie.")
      .def_prop_ro(
          "row_stride", [](const Handle& self) { return self.view.row_stride(user_site()); },
          "The distance in elements to the next row.")
      .def_prop_ro(
          "col_stride", [](const Handle& self) { return self.view.col_stride(user_site()); },
          "The distance in elements to the next column.")
      .def_prop_ro("is_lower", has_flag(View::lower), "Whether it names the lower triangle.")
      .def_prop_ro("is_upper", has_flag(View::upper), "Whether it names the upper triangle.")
      .def_prop_ro("is_unit", has_flag(View::unit), "Whether its diagonal counts as ones.")
      .def_prop_ro("is_transposed", has_flag(View::transposed), "Whether its rows are contiguous, not its columns.")
      .def_prop_ro("is_conjugated", has_flag(View::conjugated), "Whether it shows the conjugates of what is stored.")
      .def_prop_ro(
          "is_read_only", [](const Handle& self) { return self.owner && self.owner->is_read_only; },
          "Whether a call refuses to write it.")
      .def_prop_ro(
          "T", [](const Handle& self) { return Handle{transpose(self.view), self.owner}; }, "The transpose.")
      .def_prop_ro(
          "H", [](const Handle& self) { return Handle{adjoint(self.view), self.owner}; }, "The conjugate transpose.")
      .def("block", bound(+[](const View& A, Dim i, Dim j, Dim rows, Dim cols, Site site) {
             return A.block(i, j, rows, cols, site);
           }),
           "i"_a, "j"_a, "m"_a, "n"_a, "The m x n block whose first element is (i, j).")
      .def("__getitem__", get_item)
      .def("__setitem__", set_item)
      .def("__repr__", [](nb::handle self) { return nb::str(helper("_reprs", "of_view")(self)); })
      .def("__reduce__", [](nb::handle self) { return Reduced(nb::tuple(helper("_arrays", "reduce")(self))); });
  for (const auto& [method, type] :
       {std::pair("__float__", "float"), {"__int__", "int"}, {"__complex__", "complex"}, {"__bool__", "bool"}}) {
    view.def(
        method, [type](nb::handle self) { return nb::builtins()[type](bound(number_in)({self})); },
        nb::sig(fmt::format("def {}(self) -> {}", method, type).c_str()));
  }
  // Without these, Python would fall back on an array's own operator, and bind the name to a new array.
  for (const char* name :
       {"add", "sub", "mul", "truediv", "matmul", "pow", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"}) {
    const std::string method = fmt::format("__i{}__", name);
    view.def(
        method.c_str(),
        [name](nb::handle self, nb::handle value) {
          helper("_arrays", "update")(self, name, value);
          return nb::borrow(self);
        },
        nb::sig(fmt::format("def {}(self, value: typing.Any, /) -> View", method).c_str()));
  }
  add_exports(view);

  nb::class_<MatrixHandle, Handle>(m, "Matrix", "The view of all of a matrix.")
      .def(
          "__init__",
          [](MatrixHandle* self, Like<Type> type, Dim rows, Dim cols, std::optional<Like<Device>> device) {
            const auto make = bound(+[](Type own, Dim down, Dim across, std::optional<Device> on, Site site) {
              return Matrix(own, down, across, on ? *on : default_device(site), site);
            });
            new (self) MatrixHandle(make(type, rows, cols, device));
          },
          "type"_a, "m"_a, "n"_a, or_none("device"),
          "Allocates m x n elements, whose values are undefined, on the device or else on the default one.");
}

void bind_transfers(nb::module_& m) {
  m.def("copy_of", bound(+[](const View& A, std::optional<Device> device, Site site) {
          return device ? copy_of(A, *device, site) : copy_of(A, site);
        }),
        "A"_a, or_none("device"), "A new matrix with what A shows, on the same or another device.");
  m.def("transfer", bound(transfer), "source"_a, "target"_a, "Copies between views on any two devices.");
  m.def("transfer_async", bound(transfer_async), "source"_a, "target"_a,
        "As transfer, but between two GPUs it returns early.");
  m.def("value_of", bound(number_in), "alpha"_a, nb::sig("def value_of(alpha: View) -> typing.Any"),
        "The number in a 1 x 1 view. It waits for the device.");
  m.def("spread_matrix",
        bound(+[](Type type, Dim rows, Dim cols, Dim block, const std::vector<int>& devices,
                  std::optional<Device> sibling, Site site) {
          return spread_matrix(type, rows, cols, block, devices, sibling ? *sibling : default_device(site), site);
        }),
        "type"_a, "m"_a, "n"_a, "block"_a, "devices"_a, or_none("sibling"),
        "A matrix whose block columns lie in turn on these GPUs of the default back end, or of sibling's.");

  m.def(
      "read_matrix",
      [](Like<Path> given, std::optional<Like<Type>> type, std::optional<bool> header, std::optional<bool> row_names,
         std::optional<char> decimal) {
        Entry entry;
        const Path path = take(entry, given);
        const io::ReadOptions options{take(entry, type), header, row_names, decimal};
        if (decimal.value_or('.') != '.' && decimal != ',') throw std::invalid_argument("decimal must be '.' or ','");
        io::MatrixFile file;
        entry.run([&] { file = io::read_matrix(path, options); });
        if (!file.warning.empty()) nb::module_::import_("warnings").attr("warn")(text_of(file.warning));
        return adopt(std::move(file.matrix));
      },
      "path"_a, nb::kw_only(), or_none("type"), or_none("header"), or_none("row_names"), or_none("decimal"),
      "Reads a Matrix Market, .npy or delimited text file into a matrix on the cpu device.");
  m.def("write_matrix", bound(+[](const Path& path, const View& A, Site) { io::write_matrix(path, A); }), "path"_a,
        "A"_a, "Writes what A shows, as the extension says: .mtx, .npy, .csv, .tsv or .txt.");
}

}  // namespace

void bind_views(nb::module_& m) {
  nb::enum_<Side>(m, "Side", "The side from which a matrix is applied.")
      .value("left", left)
      .value("right", right)
      .export_values();
  bind_view_class(m);
  bind_transfers(m);

  const auto def = [&](const char* name, View (*function)(const View&), const char* doc) {
    m.def(
        name,
        [function](Like<View> A) {
          if (const Handle* own = nullptr; nb::try_cast(A.object, own, false))
            return Handle{function(own->view), own->owner};
          Entry entry;
          return Handle{function(take(entry, A))};
        },
        "A"_a, doc);
  };
  def("lower", lower, "A with only its lower triangle read or written.");
  def("upper", upper, "A with only its upper triangle read or written.");
  def("unit", unit, "A with a diagonal that counts as ones, and is not touched.");
  def("general", general, "A's whole rectangle.");
  def("transpose", transpose, "The transpose of A. No element moves.");
  def("adjoint", adjoint, "The conjugate transpose of A.");
  def("reverse", reverse, "A with its last row and column first.");
  def("reverse_rows", reverse_rows, "A with its last row first.");
  m.def(
      "conjugate",
      [](Like<Scalar> alpha) {
        Entry entry;
        return scalar_object(conjugate(nb::ndarray_check(alpha.object) && nb::hasattr(alpha.object, "__len__")
                                           ? entry.view(alpha.object)
                                           : take(entry, alpha)));
      },
      "A"_a, "The complex conjugate of a view, or of a number.");
  m.def("diagonal_of", bound(diagonal_of), "A"_a, "The diagonal of A, as a column that can be read and written.");
}

}  // namespace flag::python
