// NumPy's .npy, versions 1 to 3: a signature, a Python dictionary as text, and the elements.

#include <flamegpu/backends/common/low_bit.hpp>

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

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

// The format allows whatever numpy.dtype() takes, though NumPy itself writes a letter and a number of bytes.
std::string usual_spelling(std::string_view dtype) {
  // The size of 'l' is the writer's secret.
  constexpr std::string_view codes = "?bBhHiIqQefdFD";
  constexpr std::array<const char*, codes.size()> spelled{"b1", "i1", "u1", "i2", "u2", "i4", "u4",
                                                          "i8", "u8", "f2", "f4", "f8", "c8", "c16"};
  if (dtype == "bool") return "b1";
  if (const std::size_t at = codes.find(dtype); dtype.size() == 1 && at != std::string_view::npos) return spelled[at];
  for (const std::string_view kind : {"int", "uint", "float", "complex"}) {
    const auto bits = dtype.starts_with(kind) ? parse_count(dtype.substr(kind.size())) : std::nullopt;
    if (bits && *bits % 8 == 0) return fmt::format("{}{}", kind[0], *bits / 8);
  }
  return std::string(dtype);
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
  header.dtype = usual_spelling(dtype);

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

// The elements in a stretch of the file. Each has one part of type Stored, or two if it is complex.
struct Stretch {
  std::string_view bytes;
  bool swapped;
  bool may_round_integers;

  template <class Stored, class Real>
  Fault read_part(Dim index, Real& result) const {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), bytes.data() + index * sizeof(Stored), sizeof(Stored));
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
};

template <class Stored, int Parts, class T>
Fault read_element(const Stretch& stretch, Dim index, T& result) {
  std::array<decltype(std::abs(T{})), 2> parts{};
  for (int k = 0; k < Parts; ++k) {
    const Fault fault = stretch.read_part<Stored>(index * Parts + k, parts[k]);
    if (fault != Fault::none) return fault;
  }
  if (!is_complex(type_of<T>) && parts[1] != 0) return Fault::not_real;
  result = element_from<T>(std::complex(parts[0], parts[1]));
  return Fault::none;
}

template <class T>
struct Dtype {
  std::string_view name;
  Dim size;
  Type natural;
  Fault (*read)(const Stretch&, Dim, T&);
};

template <class T, class Stored, int Parts = 1>
constexpr Dtype<T> dtype(std::string_view name, Type natural = Type::float64) {
  return {name, sizeof(Stored) * Parts, natural, read_element<Stored, Parts, T>};
}

template <class T>
const Dtype<T>& find_dtype(const Input& input, const std::string& name) {
  static constexpr std::array known{
      dtype<T, double>("f8"),
      dtype<T, float>("f4", Type::float32),
      dtype<T, Half>("f2", Type::float32),
      dtype<T, double, 2>("c16", Type::complex128),
      dtype<T, float, 2>("c8", Type::complex64),
      dtype<T, std::int8_t>("i1"),
      dtype<T, std::int16_t>("i2"),
      dtype<T, std::int32_t>("i4"),
      dtype<T, std::int64_t>("i8"),
      dtype<T, std::uint8_t>("u1"),
      dtype<T, std::uint16_t>("u2"),
      dtype<T, std::uint32_t>("u4"),
      dtype<T, std::uint64_t>("u8"),
      dtype<T, Boolean>("b1"),
  };
  const auto found = std::ranges::find(known, name, &Dtype<T>::name);
  if (found != known.end()) return *found;
  input.fail(
      fmt::format("the dtype {} is not supported; convert it with astype(float) or astype(complex)", excerpt(name)));
}

// The file is a series of lines, which are rows or columns. A panel of them is read at a time.
template <class T>
void read_elements(Input& input, const Header& header, const ReadOptions& options, const Matrix& A) {
  const Dtype<T>& stored = find_dtype<T>(input, header.dtype);
  const Grid<T> grid(A);
  const Dim lines = header.by_columns ? header.n : header.m;
  const Dim length = header.by_columns ? header.m : header.n;
  in_panels(length, lines, [&](Dim start, Dim first, Dim piece, Dim count) {
    const std::string_view bytes = input.take(count * piece * stored.size);
    const auto present = static_cast<Dim>(bytes.size()) / stored.size;
    if (present < count * piece) {
      input.fail(fmt::format("the file is truncated: it ends after {} of its {} x {} elements",
                             first * length + start + present, header.m, header.n));
    }
    const Stretch stretch{bytes, header.swapped, options.type.has_value()};
    const auto place = [&](Dim i, Dim j, Dim index) {
      const Fault fault = stored.read(stretch, index, grid(i, j));
      if (fault != Fault::none) input.fail(fmt::format("entry ({}, {}) {}", i + 1, j + 1, describe(fault, A.type())));
    };
    for (Dim j = 0; j < (header.by_columns ? count : piece); ++j) {
      if (header.by_columns) {
        for (Dim i = 0; i < piece; ++i) place(start + i, first + j, j * piece + i);
      } else {
        for (Dim i = 0; i < count; ++i) place(first + i, start + j, i * piece + j);
      }
    }
  });
}

}  // namespace

MatrixFile read_npy(Input& input, const ReadOptions& options) {
  const Header header = read_header(input);
  const Dtype<double>& stored = find_dtype<double>(input, header.dtype);
  Matrix A = allocate(input, options.type.value_or(stored.natural), header.m, header.n, options);
  if (!A.empty()) with_floating(A.type(), [&]<class T>(T) { read_elements<T>(input, header, options, A); });
  if (!input.peek(1).empty()) {
    input.fail(fmt::format("more data follows the {} x {} array; save one array to a file", header.m, header.n));
  }
  return {std::move(A)};
}

void write_npy(OutputFile& file, const View& A) {
  const char kind = is_complex(A.type()) ? 'c' : A.type() == Type::int32 ? 'i' : 'f';
  const std::size_t size = size_of(A.type());
  // The elements start at byte 128, after the signature, the version, this text's length and the text.
  constexpr int text_length = 118;
  const std::string dictionary = fmt::format("{{'descr': '{}{}{}', 'fortran_order': True, 'shape': ({}, {}), }}",
                                             native_order, kind, size, A.length(), A.width());
  file.write(std::string(npy_magic) + std::string{1, 0, text_length, 0});
  file.write(fmt::format("{:<{}}\n", dictionary, text_length - 1));
  for_each_panel(
      A, [&](const auto& panel) { file.write({reinterpret_cast<const char*>(panel.data()), panel.size() * size}); });
}

}  // namespace flag::io
