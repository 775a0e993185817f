// Creating, freeing and querying objects.
#include <flamegpu/c/options.hpp>

#include <flamegpu/device/backends.hpp>

using namespace flag;
using namespace flag::c;
using core::Storage;

namespace {

// Both throw if the object was freed or never created.
const Storage& stored(const FLAG_Obj& obj, const Site& site) { return core::storage_of(obj, "the object", site); }

const FLAG_Obj& live(const FLAG_Obj& obj, const Site& site) {
  stored(obj, site);
  return obj;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it within the same expression
}

// A constant has every floating-point type, as in libflame.
bool has_type(const Storage& storage, Type one, Type other) {
  return storage.type == one || storage.type == other || storage.type == Type::constant;
}

// Runs `change`, which frees or replaces an owner's memory. `before` is a copy, since `change` may alter the owner.
void change_buffer(const FLAG_Obj before, const auto& change) {
  change();
  if (const Interceptor* installed = interceptor) installed->buffer_released(before);
}

void free_storage(const FLAG_Obj& obj, const Site& site) {
  change_buffer(obj, [&] { core::free_storage(obj, site); });
}

}  // namespace

FLAG_DEFINE(void, FLAG_Obj_create) { obj = Matrix(Type(datatype), m, n, site).release(); }

FLAG_DEFINE(void, FLAG_Obj_create_conf_to) {
  const View A = trans(old);
  obj = Matrix(A.type(site), A.length(), A.width(), A.device(site), site).release();
}

FLAG_DEFINE(void, FLAG_Obj_create_copy_of) { obj = copy_of(trans(old), site).release(); }
FLAG_DEFINE(void, FLAG_Obj_create_constant) { obj = core::create_constant(real, site); }
FLAG_DEFINE(void, FLAG_Obj_create_complex_constant) { obj = core::create_constant({real, imag}, site); }

FLAG_DEFINE(void, FLAG_Obj_create_without_buffer) {
  obj = core::create_without_buffer(Type(datatype), m, n, default_device(site), site);
}

FLAG_DEFINE(void, FLAG_Obj_attach_buffer) {
  const Device own = View(obj).device(site);
  change_buffer(obj, [&] { core::attach_buffer(obj, buffer, rs, cs, own.on_host() ? own : core::cpu_device(), site); });
}

FLAG_DEFINE(void, FLAG_Obj_attach_device_buffer) {
  change_buffer(obj, [&] { core::attach_buffer(obj, buffer, rs, cs, View(obj).device(site), site); });
}

FLAG_DEFINE(void, FLAG_Obj_create_buffer) {
  change_buffer(obj, [&] { core::create_buffer(obj, rs, cs, site); });
}

FLAG_DEFINE(void, FLAG_Obj_free_buffer) {
  change_buffer(obj, [&] { core::free_buffer(obj, site); });
}

FLAG_DEFINE(void, FLAG_Obj_free) { free_storage(obj, site); }
FLAG_DEFINE(void, FLAG_Obj_free_without_buffer) { free_storage(obj, site); }

FLAG_DEFINE(Dim, FLAG_Obj_datatype_size) {
  require_option(
      "datatype", datatype,
      {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT, FLAG_CONSTANT, FLAG_HALF, FLAG_BFLOAT16},
      site);
  return static_cast<Dim>(size_of(Type(datatype)));
}

FLAG_DEFINE(Type, FLAG_Obj_datatype) { return stored(obj, site).type; }
FLAG_DEFINE(Type, FLAG_Obj_datatype_proj_to_real) { return real_type(stored(obj, site).type); }
FLAG_DEFINE(Type, FLAG_Obj_datatype_proj_to_complex) {
  return is_single(stored(obj, site).type) ? Type::complex64 : Type::complex128;
}

FLAG_DEFINE(int, FLAG_Obj_elemtype) {
  stored(obj, site);
  return FLAG_SCALAR;
}

FLAG_DEFINE(Dim, FLAG_Obj_elem_size) { return static_cast<Dim>(size_of(stored(obj, site).type)); }
FLAG_DEFINE(Dim, FLAG_Obj_length) { return live(obj, site).m; }
FLAG_DEFINE(Dim, FLAG_Obj_width) { return live(obj, site).n; }
FLAG_DEFINE(Dim, FLAG_Obj_min_dim) { return std::min(live(obj, site).m, obj.n); }
FLAG_DEFINE(Dim, FLAG_Obj_max_dim) { return std::max(live(obj, site).m, obj.n); }
FLAG_DEFINE(Dim, FLAG_Obj_vector_dim) { return live(obj, site).m == 1 ? obj.n : obj.m; }
FLAG_DEFINE(Dim, FLAG_Obj_vector_inc) {
  return live(obj, site).m == 1 ? View(obj).col_stride() : View(obj).row_stride();
}
FLAG_DEFINE(Dim, FLAG_Obj_row_stride) { return View(live(obj, site)).row_stride(); }
FLAG_DEFINE(Dim, FLAG_Obj_col_stride) { return View(live(obj, site)).col_stride(); }
FLAG_DEFINE(Dim, FLAG_Obj_row_offset) { return live(obj, site).row; }
FLAG_DEFINE(Dim, FLAG_Obj_col_offset) { return live(obj, site).col; }
FLAG_DEFINE(Dim, FLAG_Obj_base_length) { return stored(obj, site).length; }
FLAG_DEFINE(Dim, FLAG_Obj_base_width) { return stored(obj, site).width; }
FLAG_DEFINE(FLAG_Obj, FLAG_Obj_base) { return core::base_of(live(obj, site)); }
FLAG_DEFINE(void*, FLAG_Obj_buffer_at_view) { return View(live(obj, site)).data(); }
FLAG_DEFINE(void*, FLAG_Obj_base_buffer) { return stored(obj, site).data; }
FLAG_DEFINE(const char*, FLAG_Obj_backend) { return View(obj).device(site).backend()->name.c_str(); }
FLAG_DEFINE(bool, FLAG_Obj_is_on_host) { return View(obj).device(site).on_host(); }
FLAG_DEFINE(bool, FLAG_Obj_is_int) { return stored(obj, site).type == Type::int32; }
FLAG_DEFINE(bool, FLAG_Obj_is_floating_point) { return stored(obj, site).type < Type::int32; }
FLAG_DEFINE(bool, FLAG_Obj_is_constant) { return stored(obj, site).type == Type::constant; }
FLAG_DEFINE(bool, FLAG_Obj_is_real) { return has_type(stored(obj, site), Type::float32, Type::float64); }
FLAG_DEFINE(bool, FLAG_Obj_is_complex) { return has_type(stored(obj, site), Type::complex64, Type::complex128); }
FLAG_DEFINE(bool, FLAG_Obj_is_single_precision) { return has_type(stored(obj, site), Type::float32, Type::complex64); }
FLAG_DEFINE(bool, FLAG_Obj_is_double_precision) { return has_type(stored(obj, site), Type::float64, Type::complex128); }
FLAG_DEFINE(bool, FLAG_Obj_is_scalar) { return live(obj, site).m == 1 && obj.n == 1; }
FLAG_DEFINE(bool, FLAG_Obj_is_vector) { return live(obj, site).m == 1 || obj.n == 1; }
FLAG_DEFINE(bool, FLAG_Obj_has_zero_dim) { return View(live(obj, site)).empty(); }

FLAG_DEFINE(bool, FLAG_Obj_is_conformal_to) {
  core::storage_of(A, "A", site);
  core::storage_of(B, "B", site);
  const View shown = trans(A);
  return shown.length() == B.m && shown.width() == B.n;
}

// An object that was freed or never created is no error here, since programs use this to decide whether to free it.
FLAG_DEFINE(bool, FLAG_Obj_buffer_is_null) {
  const Storage* storage = core::find_storage(obj);
  return !storage || (!storage->data && !storage->weights && storage->type != Type::constant);
}

FLAG_DEFINE(void*, FLAG_Submatrix_at) {
  require_option("datatype", datatype,
                 {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT, FLAG_HALF, FLAG_BFLOAT16},
                 site);
  return static_cast<std::byte*>(buffer) + (i * rs + j * cs) * static_cast<Dim>(size_of(Type(datatype)));
}

FLAG_DEFINE(bool, FLAG_Obj_is) { return &core::storage_of(A, "A", site) == &core::storage_of(B, "B", site); }

FLAG_DEFINE(bool, FLAG_Obj_equals) {
  const Type a = core::storage_of(A, "A", site).type, b = core::storage_of(B, "B", site).type;
  if (a != Type::constant && b != Type::constant) return equal(A, B, site);
  if (A.m != B.m || A.n != B.n) return false;
  // A constant takes the precision of the other object.
  const auto value = [&](const View& own, Type other) {
    const Storage& storage = core::checked_storage(own);
    return storage.type == Type::constant ? core::constant_as(storage, other) : value_of(own, site);
  };
  return value(A, b) == value(B, a);
}

FLAG_DEFINE(void, FLAG_Obj_extract_complex_scalar) {
  const std::complex<double> number = value_of(alpha, site);
  required(value, "value", site) = {number.real(), number.imag()};
}

FLAG_DEFINE(void, FLAG_Obj_extract_real_scalar) { required(value, "value", site) = value_of(alpha, site).real(); }
