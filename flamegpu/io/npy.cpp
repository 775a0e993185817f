// NumPy's .npy, versions 1 to 3: a signature, a Python dictionary as text, and the elements.

#include <flamegpu/backends/common/low_bit.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "flamegpu/io/formats.hpp"
#include "flamegpu/io/number.hpp"

namespace flag::io {

namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct Header {
  std::string dtype;  // such as "f8"
  bool swapped = false;
  bool by_columns = false;
  Dim m = 1, n = 1;
};

std::string_view take_header_bytes(Input& input, std::size_t count) {
  const std::string_view bytes = input.take(count);
  if (bytes.size() < count) input.fail("the file is truncated: it ends inside its header");
  return bytes;
}

std::string read_dictionary(Input& input) {
  const std::string_view version = take_header_bytes(input, npy_magic.size() + 2).substr(npy_magic.size());
  const int major = static_cast<unsigned char>(version[0]), minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    input.fail(fmt::format("version {}.{} of the .npy format is not supported", major, minor));
  }
  std::size_t length = 0;
  for (unsigned shift = 0; const unsigned char byte : take_header_bytes(input, major == 1 ? 2 : 4)) {
    length |= std::size_t{byte} << shift;
    shift += 8;
  }
  constexpr std::size_t longest = 1U << 16U;
  if (length > longest) input.fail(fmt::format("a header of {} bytes cannot describe a plain matrix", length));
  std::string text(take_header_bytes(input, length));
  std::erase_if(text, [](char c) { return is_blank(c) || c == '\n' || c == '\r'; });
  std::ranges::replace(text, '"', '\'');
  return text;
}

// The rest of the dictionary, from a key's value on.
std::string_view after_key(const Input& input, std::string_view dictionary, std::string_view name) {
  const std::string key = fmt::format("'{}':", name);
  const std::size_t at = dictionary.find(key);
  if (at == std::string_view::npos) input.fail(fmt::format("the header has no '{}'", name));
  return dictionary.substr(at + key.size());
}

void parse_shape(const Input& input, std::string_view text, Header& header) {
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) input.fail("the header's shape is not a tuple");
  const std::string shape = excerpt(text.substr(0, end + 1));
  std::vector<Dim> sizes;
  for (text = text.substr(1, end - 1); !text.empty();) {
    std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    if (item.ends_with('L')) item.remove_suffix(1);  // Python 2's long
    const auto size = parse_count(item);
    if (!size) input.fail(fmt::format("the header's shape, {}, holds something that is not a size", shape));
    sizes.push_back(*size);
  }
  if (sizes.size() > 2) input.fail(fmt::format("an array of {} dimensions, {}, is not a matrix", sizes.size(), shape));
  sizes.resize(2, 1);
  header.m = sizes[0];
  header.n = sizes[1];
}

Header read_header(Input& input) {
  const std::string dictionary = read_dictionary(input);
  Header header;

  std::string_view dtype = after_key(input, dictionary, "descr");
  if (!dtype.starts_with('\'')) input.fail("the array holds records, not numbers; save one plain array");
  dtype = dtype.substr(1, dtype.find('\'', 1) - 1);
  if (dtype.find_first_of("<>|=") == 0) {
    header.swapped = (dtype[0] == '<' || dtype[0] == '>') && dtype[0] != native_order;
    dtype.remove_prefix(1);
  }
  header.dtype = dtype;

  const std::string_view order = after_key(input, dictionary, "fortran_order");
  header.by_columns = order.starts_with("True");
  if (!header.by_columns && !order.starts_with("False")) input.fail("the header's fortran_order is not True or False");
  parse_shape(input, after_key(input, dictionary, "shape"), header);
  return header;
}

// How each kind of stored number becomes one that C++ has.
enum class Half : std::uint16_t {};
enum class Boolean : std::uint8_t {};

float decoded(Half half) { return low_bit::from_half(static_cast<std::uint16_t>(half)); }
int decoded(Boolean truth) { return truth != Boolean{}; }
auto decoded(auto number) { return number; }

// Reads a real number, or one part of a complex one.
template <class Stored, class Real>
Fault read_part(const char* bytes, bool swapped, bool may_round_integers, Real& result) {
  std::array<char, sizeof(Stored)> raw{};
  std::memcpy(raw.data(), bytes, sizeof(Stored));
  if (swapped) std::ranges::reverse(raw);
  const auto value = decoded(std::bit_cast<Stored>(raw));
  result = static_cast<Real>(value);
  if constexpr (std::is_integral_v<Stored> && sizeof(Stored) == 8) {
    // The conversion back is only defined below the type's maximum, which itself rounds up.
    const bool exact =
        result < static_cast<Real>(std::numeric_limits<Stored>::max()) && static_cast<Stored>(result) == value;
    if (!exact && !may_round_integers) return Fault::inexact_integer;
  }
  return std::isinf(result) && !std::isinf(value) ? Fault::too_large : Fault::none;
}

template <class Real>
struct Dtype {
  // NumPy writes the first, but the format allows whatever numpy.dtype() takes. The size of 'l' depends on the writer.
  std::array<std::string_view, 3> names;
  Dim size;
  Fault (*read)(const char*, bool, bool, Real&);
  Type natural = Type::float64;
};

template <class Real>
Dtype<Real> find_dtype(const Input& input, std::string_view name) {
  static constexpr std::array<Dtype<Real>, 14> known{{
      {{"f8", "d", "float64"}, 8, read_part<double, Real>},
      {{"f4", "f", "float32"}, 4, read_part<float, Real>, Type::float32},
      {{"f2", "e", "float16"}, 2, read_part<Half, Real>, Type::float32},
      {{"c16", "D", "complex128"}, 16, read_part<double, Real>, Type::complex128},
      {{"c8", "F", "complex64"}, 8, read_part<float, Real>, Type::complex64},
      {{"i1", "b", "int8"}, 1, read_part<std::int8_t, Real>},
      {{"i2", "h", "int16"}, 2, read_part<std::int16_t, Real>},
      {{"i4", "i", "int32"}, 4, read_part<std::int32_t, Real>},
      {{"i8", "q", "int64"}, 8, read_part<std::int64_t, Real>},
      {{"u1", "B", "uint8"}, 1, read_part<std::uint8_t, Real>},
      {{"u2", "H", "uint16"}, 2, read_part<std::uint16_t, Real>},
      {{"u4", "I", "uint32"}, 4, read_part<std::uint32_t, Real>},
      {{"u8", "Q", "uint64"}, 8, read_part<std::uint64_t, Real>},
      {{"b1", "?", "bool"}, 1, read_part<Boolean, Real>},
  }};
  for (const Dtype<Real>& dtype : known) {
    if (std::ranges::count(dtype.names, name) > 0) return dtype;
  }
  input.fail(
      fmt::format("the dtype {} is not supported; convert it with astype(float) or astype(complex)", excerpt(name)));
}

// The file is a series of lines, which are rows or columns. A panel of them is read at a time.
template <class Real>
void read_elements(Input& input, const Header& header, const ReadOptions& options, const Matrix& A) {
  const Dtype<Real> stored = find_dtype<Real>(input, header.dtype);
  const bool complex = is_complex(A.type());
  const auto read_entry = [stored, complex, swapped = header.swapped, may_round = options.type.has_value()](
                              const char* bytes, Real* entry) {
    Real imaginary = 0;
    Fault fault = stored.read(bytes, swapped, may_round, entry[0]);
    if (is_complex(stored.natural) && fault == Fault::none)
      fault = stored.read(bytes + stored.size / 2, swapped, may_round, imaginary);
    if (complex) entry[1] = imaginary;
    return fault == Fault::none && !complex && imaginary != 0 ? Fault::not_real : fault;
  };
  const Dim lines = header.by_columns ? header.n : header.m;
  const Dim length = header.by_columns ? header.m : header.n;
  in_panels(length, lines, [&](Dim start, Dim first, Dim piece, Dim count) {
    const std::string_view bytes = input.take(count * piece * stored.size);
    const auto present = static_cast<Dim>(bytes.size()) / stored.size;
    if (present < count * piece) {
      input.fail(fmt::format("the file is truncated: it ends after {} of its {} x {} elements",
                             first * length + start + present, header.m, header.n));
    }
    const auto [row, col, m, n, down, across] = header.by_columns
                                                    ? std::array{start, first, piece, count, Dim{1}, piece}
                                                    : std::array{first, start, count, piece, piece, Dim{1}};
    const Dim parts = complex ? 2 : 1, ld = A.col_stride();
    Real* const corner = static_cast<Real*>(A.block(row, col, m, n).data());
    for (Dim j = 0; j < n; ++j) {
      for (Dim i = 0; i < m; ++i) {
        const Fault fault = read_entry(&bytes[(i * down + j * across) * stored.size], corner + (i + j * ld) * parts);
        if (fault == Fault::none) continue;
        input.fail(fmt::format("entry ({}, {}) {}", row + i + 1, col + j + 1, describe(fault, A.type())));
      }
    }
  });
}

}  // namespace

MatrixFile read_npy(Input& input, const ReadOptions& options) {
  const Header header = read_header(input);
  const Type type = options.type.value_or(find_dtype<double>(input, header.dtype).natural);
  Matrix A = allocate(input, type, header.m, header.n, options);
  if (!A.empty()) (is_single(type) ? read_elements<float> : read_elements<double>)(input, header, options, A);
  if (!input.peek(1).empty()) {
    input.fail(fmt::format("more data follows the {} x {} array; save one array to a file", header.m, header.n));
  }
  return {std::move(A)};
}

void write_npy(OutputFile& file, const View& A) {
  const char kind = is_complex(A.type()) ? 'c' : A.type() == Type::int32 ? 'i' : 'f';
  // The elements start at byte 128, after the signature, the version, this text's length and the text.
  constexpr int text_length = 118;
  const std::string dictionary = fmt::format("{{'descr': '{}{}{}', 'fortran_order': True, 'shape': ({}, {}), }}",
                                             native_order, kind, size_of(A.type()), A.length(), A.width());
  file.write(std::string(npy_magic) + std::string{1, 0, text_length, 0});
  file.write(fmt::format("{:<{}}\n", dictionary, text_length - 1));
  for_each_panel(A, [&](std::span<char> panel) { file.write({panel.data(), panel.size()}); });
}

}  // namespace flag::io
