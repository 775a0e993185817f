// Printing objects.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/device/backends.hpp>

#include <fmt/printf.h>

#include <cstring>

using namespace flag;
using namespace flag::c;

namespace {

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

// To match libflame, this uses printf itself where that is safe, since fmt ignores the locale and lacks some flags.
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
    const core::Storage& x = core::checked_storage(A);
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

FLAG_DEFINE(void, FLAG_Obj_show) { show(stdout, before, A, format, after, site); }
FLAG_DEFINE(void, FLAG_Obj_fshow) { show(file, before, A, format, after, site); }
FLAG_DEFINE(void, FLAG_Obj_fshow_as_flame) { show(file, before, A, format, after, site, true); }
