#include <fmt/compile.h>

#include <array>

#include "flamegpu/io/formats.hpp"

namespace flag::io {

namespace {

std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

// Leaves the input at the banner, or at the first line that cannot come before one.
bool finds_banner(Input& input) {
  while (const auto line = input.line()) {
    const std::string_view text = trimmed(*line);
    const bool found = is_matrix_market_banner(text);
    if (!found && (text.empty() || text.starts_with('%') || text.starts_with("```"))) continue;
    input.put_line_back();
    return found;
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
  if (extension_of(path) == ".npy") input.fail("this is not a .npy file: it does not start with NumPy's signature");
  if (finds_banner(input)) return read_matrix_market(input, options);
  // Without their banner, coordinates would pass for a table of three columns.
  if (extension_of(path) == ".mtx") {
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

void append_real(std::string& text, double value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

}  // namespace flag::io
