#include "python/binding/arrays.hpp"

#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

using Array = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;

constexpr nb::dlpack::dtype dtype_with(Code code, std::uint8_t bits) {
  return {static_cast<std::uint8_t>(code), bits, 1};
}

constexpr std::array<std::pair<Type, nb::dlpack::dtype>, 7> dtypes{{{Type::float32, dtype_with(Code::Float, 32)},
                                                                    {Type::float64, dtype_with(Code::Float, 64)},
                                                                    {Type::complex64, dtype_with(Code::Complex, 64)},
                                                                    {Type::complex128, dtype_with(Code::Complex, 128)},
                                                                    {Type::int32, dtype_with(Code::Int, 32)},
                                                                    {Type::float16, dtype_with(Code::Float, 16)},
                                                                    {Type::bfloat16, dtype_with(Code::Bfloat, 16)}}};

// ---- From an array to a matrix ----

// One dimension of an array.
struct Axis {
  Dim size = 1, stride = 1;
};

// A vector is a column, and the matrices of a three-dimensional array lie side by side. Nothing if they do not.
std::optional<std::array<Axis, 2>> axes_of(const Array& array) {
  const auto axis = [&](std::size_t k) {
    return k < array.ndim() ? Axis{static_cast<Dim>(array.shape(k)), array.stride(k)} : Axis{};
  };
  if (array.ndim() < 3) return std::array{axis(0), axis(1)};
  const Axis members = axis(0), across = axis(2);
  if (members.size > 1 && across.size > 1 && members.stride != across.size * across.stride) return {};
  return std::array{axis(1), Axis{members.size * across.size, across.size > 1 ? across.stride : members.stride}};
}

// The matrix over a DLPack capsule or a buffer, or else why there can be none. Nothing if its type is not one of ours.
std::optional<std::variant<MatrixHandle, std::string>> attach(nb::handle source, const Device& device, bool read_only,
                                                              const std::string& why_copied) {
  Array array;
  if (nb::ndarray<> writable; nb::try_cast(source, writable, false)) {
    array = Array(writable);
  } else if (nb::try_cast(source, array, false)) {
    read_only = true;
  } else {
    return "its elements are not aligned, or not in this machine's byte order";
  }
  const auto known = std::ranges::find(dtypes, array.dtype(), [](const auto& each) { return each.second; });
  if (known == dtypes.end()) return {};
  const Site site = user_site();
  if (array.ndim() > 3)
    throw Error(FLAG_ERROR_SIZE, site, fmt::format("the array has {} dimensions, and the limit is 3", array.ndim()));
  const auto axes = axes_of(array);
  if (!axes) return "its matrices are not each stored by columns, one after another";

  const Type type = known->first;
  auto [down, across] = *axes;
  auto* corner = static_cast<std::byte*>(const_cast<void*>(array.data()));
  if (reinterpret_cast<std::uintptr_t>(corner) % size_of(real_type(type)) != 0) return "its elements are not aligned";
  const bool is_empty = down.size == 0 || across.size == 0;
  std::uint32_t reversed = 0;
  for (const auto& [axis, flag] : {std::pair(&down, View::rows_reversed), {&across, View::cols_reversed}}) {
    if (axis->size <= 1 || is_empty) axis->stride = 1;
    if (axis->stride >= 0) continue;
    corner += (axis->size - 1) * axis->stride * static_cast<Dim>(size_of(type));
    axis->stride = -axis->stride;
    reversed |= flag;
  }
  const auto is_stored_by = [](const Axis& inner, const Axis& outer) {
    return inner.stride == 1 && (outer.size <= 1 || outer.stride >= inner.size);
  };
  if (!is_empty && !is_stored_by(down, across) && !is_stored_by(across, down))
    return "it has no contiguous rows or columns that lie apart";

  MatrixHandle made =
      adopt(Matrix::attach(type, down.size, across.size, corner, down.stride, across.stride, device, site),
            std::make_shared<Array>(std::move(array)));
  made.view = made.view.with(reversed);
  made.owner->is_shared = true;
  made.owner->is_read_only = read_only;
  made.owner->why_copied = why_copied;
  if (read_only) core::make_read_only(made.view);
  return made;
}

// A matrix with no gaps between its columns, since JAX takes no other.
MatrixHandle compact(Type type, Dim m, Dim n, const Device& device) {
  const Site site = user_site();
  const MatrixHandle column = adopt(Matrix(type, m * n, 1, device, site));
  column.owner->is_shared = true;
  return adopt(Matrix::attach(type, m, n, column.view.data(site), 1, m, device, site), column.owner);
}

// ---- From a view to an array ----

// Why no array can show the view. Empty if one can.
std::string why_no_array(const View& A) {
  if (core::whole(A).is(View::structure)) return "it names a triangle; general(A) is its whole rectangle";
  if (A.is(View::conjugated) && is_complex(A.type())) return "it is conjugated";
  if (A.type() == Type::quantized) return "it is quantized";
  return spread_of(A) ? "it is spread over several devices" : "";
}

template <class Framework>
nb::object exported(const Handle& self, int device_type, bool waits) {
  Entry entry;
  const View& A = self.view;
  const Type type = A.type(entry.site);
  const Device device = A.device();
  if (const std::string why = why_no_array(A); !why.empty())
    throw nb::buffer_error(("no array can share the view's memory, because " + why).c_str());

  struct Kept {
    std::shared_ptr<void> buffer;
    std::shared_ptr<Owner> owner;
  };
  auto* kept = new Kept{core::retain_buffer(A), self.owner};
  const nb::capsule owner(kept, [](void* own) noexcept { delete static_cast<Kept*>(own); });
  void* data = nullptr;
  entry.use(A, self.owner);
  entry.run([&] {
    data = A.data(entry.site);
    if (waits && !device.on_host()) sync(entry.site);
  });
  if (self.owner) self.owner->is_shared = true;
  if (!device.on_host() && this_thread().callbacks > 0) this_thread().lent = device;

  // NumPy takes a null address for a request to allocate.
  static std::complex<double> nowhere;
  const auto make = [&]<class... Access>() {
    return nb::ndarray<Framework, Access...>(
               data || !device.on_host() ? data : &nowhere, {std::size_t(A.length()), std::size_t(A.width())}, owner,
               {A.row_stride(), A.col_stride()},
               std::ranges::find(dtypes, type, [](const auto& each) { return each.first; })->second, device_type,
               device.index())
        .cast(nb::rv_policy::reference);
  };
  if (self.owner && self.owner->is_read_only) return make.template operator()<nb::ro>();
  return make.template operator()<>();
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  // The call goes through Python, so that a C++ exception is translated.
  const nb::object memory = nb::steal(PyObject_CallMethod(self, "_memory", nullptr));
  return memory.is_valid() ? PyObject_GetBuffer(memory.ptr(), buffer, flags) : -1;
}

}  // namespace

const PyType_Slot buffer_slots[]{{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {0, nullptr}};

void add_exports(nb::class_<Handle>& view) {
  view.def("_memory", [](const Handle& self) {
    if (!self.view.device(user_site()).on_host()) throw nb::buffer_error("a view on a GPU has no buffer on the host");
    return exported<nb::memview>(self, nb::device::cpu::value, false);
  });
  view.def("_dlpack", exported<nb::array_api>,
           nb::sig("def _dlpack(self, device_type: int, waits: bool, /) -> typing.Any"));
  for (const auto& [method, function, signature] :
       {std::array{"__array__", "to_numpy",
                   "def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                   "numpy.typing.NDArray[typing.Any]"},
        {"__dlpack__", "to_dlpack", "def __dlpack__(self, **options: typing.Any) -> typing.Any"},
        {"__dlpack_device__", "dlpack_device", "def __dlpack_device__(self) -> tuple[int, int]"}}) {
    view.def(
        method,
        [function](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
          return helper("_arrays", function)(self, *args, **kwargs);
        },
        nb::sig(signature));
  }
}

void bind_arrays(nb::module_& m) {
  m.def("_attach", attach);
  m.def("_compact", compact);
}

}  // namespace flag::python
