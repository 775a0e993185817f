#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <vector>

#include "flamegpu/io/formats.hpp"

namespace flag::io {

namespace {

std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

// Formats that are not read, so that the refusal can name them.
void refuse_by_signature(Input& input) {
  struct Format {
    std::size_t offset;
    std::string_view signature, name, advice = "save the matrix as .npy, .mtx or CSV";
  };
  static constexpr auto formats = std::to_array<Format>({
      {0, "\xFF\xFE", "UTF-16 text", "save it as UTF-8"},
      {0, "\xFE\xFF", "UTF-16 text", "save it as UTF-8"},
      {0, "PK\3\4", "a zip archive, such as a .npz file or a workbook"},
      {0, "\xD0\xCF\x11\xE0", "an Excel workbook"},
      {10, " MAT-file", "a MATLAB MAT-file"},
      {0, "Octave-1-", "Octave's binary format"},
      {0, "\x89HDF", "an HDF5 file"},
      {257, "ustar", "a tar archive", "unpack it first"},
      {4, "1AY&SY", "a bzip2 file", "unpack it first"},
      {0, "\xFD\x37zXZ", "an xz file", "unpack it first"},
      {0, "\x28\xB5\x2F\xFD", "a Zstandard file", "unpack it first"},
  });
  const std::string_view start = input.peek(512);
  for (const auto& [offset, signature, name, advice] : formats) {
    if (offset > start.size() || !start.substr(offset).starts_with(signature)) continue;
    // A title may hold the same letters, but no NUL.
    if (offset > 0 && start.find('\0') == std::string_view::npos) continue;
    input.fail(fmt::format("this is {}, which is not read; {}", name, advice));
  }
}

// Only comments may come before the banner. They are not consumed, since in a table "% change,5,6" may be a row.
bool has_banner(Input& input) {
  for (std::string_view rest = input.peek(1U << 18U); !rest.empty();) {
    const std::size_t end = std::min(rest.size() - 1, rest.find_first_of("\r\n")) + 1;
    const std::string_view line = trimmed(rest.substr(0, end));
    if (is_matrix_market_banner(line)) return true;
    if (!holds_only(line, "\r\n") && !line.starts_with('%') && !line.starts_with("```")) break;
    rest.remove_prefix(end);
  }
  return false;
}

using Writer = void (*)(OutputFile&, const View&);

Writer writer_for(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mtx") return write_matrix_market;
  if (extension == ".npy") return write_npy;
  if (extension == ".csv") return [](OutputFile& file, const View& A) { write_delimited(file, A, ','); };
  if (extension == ".tsv") return [](OutputFile& file, const View& A) { write_delimited(file, A, '\t'); };
  if (extension == ".txt") return [](OutputFile& file, const View& A) { write_delimited(file, A, ' '); };
  throw Error(FLAG_ERROR_FILE, path.string() + ": the name must end in .mtx, .npy, .csv, .tsv or .txt");
}

}  // namespace

MatrixFile read_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  if (options.type >= Type::int32) {
    throw Error(FLAG_ERROR_TYPE, "read_matrix: the type must be a floating-point one, of single or double precision");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw Error(FLAG_ERROR_ARGUMENT, "read_matrix: the decimal mark must be '.' or ','");
  }
  Input input(path);
  if (input.peek(1).empty()) input.fail("the file is empty");
  if (input.peek(npy_magic.size()) == npy_magic) return read_npy(input, options);
  refuse_by_signature(input);
  const std::string extension = extension_of(extension_of(path) == ".gz" ? path.stem() : path);
  if (extension == ".npy") input.fail("this is not a .npy file: it does not start with NumPy's signature");
  if (input.peek(3) == "\xEF\xBB\xBF") input.take(3);  // a byte-order mark
  if (has_banner(input)) return read_matrix_market(input, options);
  // Without their banner, coordinates would pass for a table of three columns.
  if (extension == ".mtx") {
    input.fail_at(1, "a .mtx file must start with a line like '%%MatrixMarket matrix coordinate real general'");
  }
  return read_delimited(input, options);
}

void OutputFiles::add_matrix(const std::filesystem::path& path, const View& A) {
  const Writer write = writer_for(path);
  A.is(View::structure) ? write(add(path), copy_of(A)) : write(add(path), A);
}

void write_matrix(const std::filesystem::path& path, const View& A) {
  OutputFiles files;
  files.add_matrix(path, A);
  files.commit();
}

void check_matrix_path(const std::filesystem::path& path) {
  writer_for(path);
  const OutputFile never_written(path);
}

Matrix allocate(const Input& input, Type type, Dim m, Dim n, const ReadOptions& options) {
  // An empty matrix counts as a vector: its user may still walk along its other side.
  const auto extent = [](Dim size) { return static_cast<double>(std::max<Dim>(size, 1)); };
  const double bytes = extent(m) * extent(n) * static_cast<double>(size_of(type));
  const std::string extra = options.copies > 1 ? ", with its working copies," : "";
  input.require_memory(bytes * std::max(1, options.copies),
                       fmt::format("a {} x {} {} matrix{}", m, n, name_of(type), extra));
  try {
    return {type, m, n, Device("cpu")};
  } catch (const Error& error) {
    input.fail(fmt::format("cannot get memory for a {} x {} {} matrix", m, n, name_of(type)), error.code());
  }
}

void in_panels(Dim m, Dim n, const std::function<void(Dim, Dim, Dim, Dim)>& visit) {
  constexpr Dim panel_size = 1 << 18;
  const Dim step = std::max<Dim>(1, panel_size / m);
  for (Dim j = 0; j < n; j += step) {
    for (Dim i = 0; i < m; i += panel_size) visit(i, j, std::min(panel_size, m - i), std::min(step, n - j));
  }
}

void for_each_panel(const View& A, const std::function<void(std::span<char>)>& visit) {
  if (A.empty()) return;
  if (is_narrow(A.type())) reject_low_bit(A.type());
  std::vector<char> panel;
  in_panels(A.length(), A.width(), [&](Dim i, Dim j, Dim m, Dim n) {
    panel.resize(m * n * size_of(A.type()));
    download(general(A).block(i, j, m, n), panel.data(), m);
    visit(panel);
  });
}

void write_text(OutputFile& file, const View& A,
                const std::function<void(std::string&, std::complex<double>)>& append) {
  std::string text;
  for_each_panel(A, [&](std::span<char> panel) {
    const Grid column(A.type(), {panel.data(), 1, 0, 0});
    const auto count = static_cast<Dim>(panel.size() / size_of(A.type()));
    text.clear();
    for (Dim i = 0; i < count; ++i) append(text, column.at(i, 0));
    file.write(text);
  });
}

void append_real(std::string& text, double value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

}  // namespace flag::io
