// Creating, querying and showing objects in the C API.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/device/backends.hpp>
#include <compat/flame/mirror.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/printf.h>

#include <cstring>

using namespace flag;
using namespace flag::c;
using core::Storage;

namespace {

FLAG_Error create(const char* routine, FLAG_Obj* obj, const auto& make) {
  return enter(routine, [&](const Site& site) {
    FLAG_Obj& result = required(obj, "obj", site);
    result = make(site);
  });
}

template <class Result = FLAG_Dim>
Result query(const char* routine, const View& A, const auto& ask) {
  return enter<Result>(routine, [&](const Site& site) { return ask(core::storage_of(A, "the object", site)); });
}

// After an error that a handler let pass, the answer is "no".
FLAG_Bool test(const char* routine, const View& A, const auto& ask) { return query(routine, A, ask) > 0; }

Device device_of(const Storage& storage) { return storage.device.backend() ? storage.device : core::cpu_device(); }

// Whether the format has one conversion, which is among `letters`, so that printf reads just the argument it is given.
bool suits_printf(const char* format, const char* letters) {
  int conversions = 0;
  for (const char* at = format; (at = std::strchr(at, '%')) != nullptr; ++at) {
    if (*++at == '%') continue;
    at += std::strspn(at, "-+ #'.0123456789");
    if (*at == 'l' && std::strchr(letters, 'f')) ++at;
    if (*at == '\0' || !std::strchr(letters, *at)) return false;
    ++conversions;
  }
  return conversions == 1;
}

// By printf itself where that is safe, since libflame follows the locale and has all of its flags.
template <class Number>
std::string printed(const char* format, Number value, bool as_flame) {
  if (!as_flame || !suits_printf(format, std::is_integral_v<Number> ? "diouxX" : "aAeEfFgG")) {
    return fmt::sprintf(format, value);
  }
  std::string text(std::max(std::snprintf(nullptr, 0, format, value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format, value);
  return text;
}

// A format with one conversion serves both parts of a complex number.
std::string formatted(const char* format, Type type, std::complex<double> value, bool as_flame) {
  if (type == Type::int32) {
    try {
      return printed(format, static_cast<int>(value.real()), as_flame);
    } catch (const fmt::format_error&) {
      return fmt::sprintf(format, value.real());
    }
  }
  if (!is_complex(type) && value.imag() == 0) return printed(format, value.real(), as_flame);
  std::string_view rest = format;
  int conversions = 0;
  for (std::size_t at = 0; (at = rest.find('%')) != std::string_view::npos;) {
    const bool literal = rest.substr(at).starts_with("%%");
    conversions += literal ? 0 : 1;
    rest.remove_prefix(at + (literal ? 2 : 1));
  }
  if (conversions > 1) return fmt::sprintf(format, value.real(), value.imag());
  if (as_flame) return printed(format, value.real(), true) + " + " + printed(format, value.imag(), true) + " ";
  return fmt::sprintf(format, value.real()) + (std::signbit(value.imag()) ? " - " : " + ") +
         fmt::sprintf(format, std::abs(value.imag())) + "i";
}

void show(FILE* file, const char* before, const View& A, const char* format, const char* after, const Site& site,
          bool as_flame = false) {
  required(file, "file", site);
  required(format, "format", site);
  const Type type = A.type(site);
  if (as_flame && type == Type::constant) {
    const Storage& x = core::checked_storage(A);
    std::fprintf(file, "%s\nint      = %d\nfloat    = %e\ndouble   = %e\nscomplex = %e + %e\ndcomplex = %e + %e\n%s\n",
                 before ? before : "", x.whole, x.single.real(), x.value.real(), x.single.real(), x.single.imag(),
                 x.value.real(), x.value.imag(), after ? after : "");
    return;
  }
  const Matrix host = type == Type::constant ? Matrix() : copy_of(A, core::cpu_device(), site);
  const View shown = type == Type::constant ? A : host;
  std::string text = fmt::format("{}\n", before ? before : "");
  for (Dim i = 0; i < A.length(); ++i) {
    for (Dim j = 0; j < A.width(); ++j) {
      try {
        text += formatted(format, type, value_of(shown.block(i, j, 1, 1), site), as_flame) + ' ';
      } catch (const fmt::format_error& error) {
        core::fail(FLAG_ERROR_ARGUMENT, site, "the format '{}' does not suit {} elements: {}", format, name_of(type),
                   error.what());
      }
    }
    std::fprintf(file, "%s\n", std::exchange(text, {}).c_str());
  }
  std::fprintf(file, "%s%s\n", text.c_str(), after ? after : "");
}

}  // namespace

FLAG_Error FLAG_Obj_create(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) { return Matrix(Type(datatype), m, n, site).release(); });
}

FLAG_Error FLAG_Obj_create_conf_to(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) {
    const View A = with_trans(trans, old, site);
    return Matrix(A.type(site), A.length(), A.width(), A.device(site), site).release();
  });
}

FLAG_Error FLAG_Obj_create_copy_of(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) { return copy_of(with_trans(trans, old, site), site).release(); });
}

FLAG_Error FLAG_Obj_create_constant(double real, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) { return core::create_constant(real, site); });
}

FLAG_Error FLAG_Obj_create_complex_constant(double real, double imag, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) { return core::create_constant({real, imag}, site); });
}

FLAG_Error FLAG_Obj_create_without_buffer(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj) {
  return create(__func__, obj, [&](const Site& site) {
    return core::create_without_buffer(Type(datatype), m, n, default_device(site), site);
  });
}

FLAG_Error FLAG_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) {
    const Device own = View(required(obj, "obj", site)).device(site);
    core::attach_buffer(*obj, buffer, rs, cs, own.on_host() ? own : core::cpu_device(), site);
  });
}

FLAG_Error FLAG_Obj_attach_device_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) {
    const Device own = View(required(obj, "obj", site)).device(site);
    core::attach_buffer(*obj, buffer, rs, cs, own, site);
  });
}

FLAG_Error FLAG_Obj_attach_mirror(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter(__func__,
               [&](const Site& site) { core::attach_mirror(required(obj, "obj", site), buffer, rs, cs, site); });
}

void* FLAG_Obj_mirror_at_view(FLAG_Obj obj) {
  return enter<void*>(__func__, [&](const Site& site) { return core::host_address(obj, site); });
}

void* FLAG_Obj_pointer(FLAG_Datatype datatype, FLAG_Obj obj) {
  return enter<void*>(__func__, [&](const Site& site) -> void* {
    require_option("datatype", datatype, {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT}, site);
    Storage& storage = core::storage_of(obj, "the object", site);
    if (storage.type != Type::constant) return core::host_address(obj, site);
    if (datatype == FLAG_INT) return &storage.whole;
    if (is_single(Type(datatype))) return &storage.single;
    return &storage.value;
  });
}

FLAG_Error FLAG_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) { core::create_buffer(required(obj, "obj", site), rs, cs, site); });
}

FLAG_Error FLAG_Obj_free_buffer(FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) { core::free_buffer(required(obj, "obj", site), site); });
}

FLAG_Error FLAG_Obj_free(FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) { core::free_storage(required(obj, "obj", site), site); });
}

FLAG_Error FLAG_Obj_free_without_buffer(FLAG_Obj* obj) {
  return enter(__func__, [&](const Site& site) { core::free_storage(required(obj, "obj", site), site); });
}

FLAG_Dim FLAG_Obj_datatype_size(FLAG_Datatype datatype) {
  return enter<FLAG_Dim>(__func__, [&](const Site& site) {
    require_option(
        "datatype", datatype,
        {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT, FLAG_CONSTANT, FLAG_HALF, FLAG_BFLOAT16},
        site);
    return size_of(Type(datatype));
  });
}

// clang-format off
#define FLAG_ASK(expression) __func__, obj, [&]([[maybe_unused]] const Storage& storage) { return expression; }
FLAG_Datatype FLAG_Obj_datatype(FLAG_Obj obj) { return query<int>(FLAG_ASK(storage.type)); }
FLAG_Datatype FLAG_Obj_datatype_proj_to_real(FLAG_Obj obj) { return query<int>(FLAG_ASK(real_type(storage.type))); }
FLAG_Datatype FLAG_Obj_datatype_proj_to_complex(FLAG_Obj obj) {
  return query<int>(FLAG_ASK(is_single(storage.type) ? Type::complex64 : Type::complex128));
}
FLAG_Elemtype FLAG_Obj_elemtype(FLAG_Obj obj) { return query<int>(FLAG_ASK(FLAG_SCALAR)); }
FLAG_Dim FLAG_Obj_elem_size(FLAG_Obj obj) { return query(FLAG_ASK(size_of(storage.type))); }
FLAG_Dim FLAG_Obj_length(FLAG_Obj obj) { return query(FLAG_ASK(obj.m)); }
FLAG_Dim FLAG_Obj_width(FLAG_Obj obj) { return query(FLAG_ASK(obj.n)); }
FLAG_Dim FLAG_Obj_min_dim(FLAG_Obj obj) { return query(FLAG_ASK(std::min(obj.m, obj.n))); }
FLAG_Dim FLAG_Obj_max_dim(FLAG_Obj obj) { return query(FLAG_ASK(std::max(obj.m, obj.n))); }
FLAG_Dim FLAG_Obj_vector_dim(FLAG_Obj obj) { return query(FLAG_ASK(obj.m == 1 ? obj.n : obj.m)); }
FLAG_Dim FLAG_Obj_vector_inc(FLAG_Obj obj) {
  return query(FLAG_ASK(obj.m == 1 ? View(obj).col_stride() : View(obj).row_stride()));
}
FLAG_Dim FLAG_Obj_row_stride(FLAG_Obj obj) { return query(FLAG_ASK(View(obj).row_stride())); }
FLAG_Dim FLAG_Obj_col_stride(FLAG_Obj obj) { return query(FLAG_ASK(View(obj).col_stride())); }
FLAG_Dim FLAG_Obj_row_offset(FLAG_Obj obj) { return query(FLAG_ASK(obj.row)); }
FLAG_Dim FLAG_Obj_col_offset(FLAG_Obj obj) { return query(FLAG_ASK(obj.col)); }
void* FLAG_Obj_buffer_at_view(FLAG_Obj obj) { return query<void*>(FLAG_ASK(View(obj).data())); }
FLAG_Dim FLAG_Obj_base_length(FLAG_Obj obj) { return query(FLAG_ASK(storage.length)); }
FLAG_Dim FLAG_Obj_base_width(FLAG_Obj obj) { return query(FLAG_ASK(storage.width)); }
void* FLAG_Obj_base_buffer(FLAG_Obj obj) { return query<void*>(FLAG_ASK(storage.data)); }
const char* FLAG_Obj_backend(FLAG_Obj obj) {
  return query<const char*>(FLAG_ASK(device_of(storage).backend()->name.c_str()));
}
FLAG_Bool FLAG_Obj_is_on_host(FLAG_Obj obj) { return test(FLAG_ASK(device_of(storage).on_host())); }
FLAG_Bool FLAG_Obj_is_int(FLAG_Obj obj) { return test(FLAG_ASK(storage.type == Type::int32)); }
FLAG_Bool FLAG_Obj_is_floating_point(FLAG_Obj obj) { return test(FLAG_ASK(storage.type < Type::int32)); }
FLAG_Bool FLAG_Obj_is_constant(FLAG_Obj obj) { return test(FLAG_ASK(storage.type == Type::constant)); }
FLAG_Bool FLAG_Obj_is_scalar(FLAG_Obj obj) { return test(FLAG_ASK(obj.m == 1 && obj.n == 1)); }
FLAG_Bool FLAG_Obj_is_vector(FLAG_Obj obj) { return test(FLAG_ASK(obj.m == 1 || obj.n == 1)); }
FLAG_Bool FLAG_Obj_has_zero_dim(FLAG_Obj obj) { return test(FLAG_ASK(View(obj).empty())); }

// A constant is of every floating-point type, as in libflame.
#define FLAG_IS(a, b) FLAG_ASK(storage.type == Type::a || storage.type == Type::b || storage.type == Type::constant)
FLAG_Bool FLAG_Obj_is_real(FLAG_Obj obj) { return test(FLAG_IS(float32, float64)); }
FLAG_Bool FLAG_Obj_is_complex(FLAG_Obj obj) { return test(FLAG_IS(complex64, complex128)); }
FLAG_Bool FLAG_Obj_is_single_precision(FLAG_Obj obj) { return test(FLAG_IS(float32, complex64)); }
FLAG_Bool FLAG_Obj_is_double_precision(FLAG_Obj obj) { return test(FLAG_IS(float64, complex128)); }
// clang-format on

FLAG_Bool FLAG_Obj_is_conformal_to(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
           core::storage_of(A, "A", site);
           core::storage_of(B, "B", site);
           const View shown = with_trans(trans, A, site);
           return shown.length() == B.m && shown.width() == B.n;
         }) > 0;
}

FLAG_Obj FLAG_Obj_base(FLAG_Obj obj) { return test(FLAG_ASK(true)) ? core::base_of(obj) : View(); }

// An object that was freed or never made has no buffer either, which is how programs ask whether to free it.
FLAG_Bool FLAG_Obj_buffer_is_null(FLAG_Obj obj) {
  return enter(__func__, [&](const Site&) {
           const Storage* storage = core::find_storage(obj);
           return !storage || (!storage->data && !storage->weights && storage->type != Type::constant);
         }) != 0;
}

void* FLAG_Submatrix_at(FLAG_Datatype datatype, void* buffer, FLAG_Dim i, FLAG_Dim j, FLAG_Dim rs, FLAG_Dim cs) {
  return enter<void*>(__func__, [&](const Site& site) {
    require_option("datatype", datatype,
                   {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT, FLAG_HALF, FLAG_BFLOAT16},
                   site);
    return static_cast<std::byte*>(buffer) + (i * rs + j * cs) * static_cast<Dim>(size_of(Type(datatype)));
  });
}

FLAG_Bool FLAG_Obj_is(FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
           return &core::storage_of(A, "A", site) == &core::storage_of(B, "B", site);
         }) > 0;
}

FLAG_Bool FLAG_Obj_equals(FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
           const Type a = core::storage_of(A, "A", site).type, b = core::storage_of(B, "B", site).type;
           if (a != Type::constant && b != Type::constant) return equal(A, B, site);
           if (A.m != B.m || A.n != B.n) return false;
           // A constant has the precision of what it meets.
           const auto value = [&](const View& own, Type other) {
             const Storage& storage = core::checked_storage(own);
             return storage.type == Type::constant ? core::constant_as(storage, other) : value_of(own, site);
           };
           return value(A, b) == value(B, a);
         }) > 0;
}

FLAG_Error FLAG_Obj_extract_complex_scalar(FLAG_Obj alpha, FLAG_Double_complex* value) {
  return enter(__func__, [&](const Site& site) {
    const std::complex<double> number = value_of(alpha, site);
    required(value, "value", site) = {number.real(), number.imag()};
  });
}

FLAG_Error FLAG_Obj_extract_real_scalar(FLAG_Obj alpha, double* value) {
  return enter(__func__, [&](const Site& site) { required(value, "value", site) = value_of(alpha, site).real(); });
}

FLAG_Error FLAG_Obj_show(const char* before, FLAG_Obj A, const char* format, const char* after) {
  return enter(__func__, [&](const Site& site) { show(stdout, before, A, format, after, site); });
}

FLAG_Error FLAG_Obj_fshow(FILE* file, const char* before, FLAG_Obj A, const char* format, const char* after) {
  return enter(__func__, [&](const Site& site) { show(file, before, A, format, after, site); });
}

FLAG_Error FLAG_Obj_fshow_as_flame(FILE* file, const char* before, FLAG_Obj A, const char* format, const char* after) {
  return enter(__func__, [&](const Site& site) { show(file, before, A, format, after, site, true); });
}
