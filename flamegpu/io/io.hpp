// Matrix files: Matrix Market, NumPy's .npy and delimited text. docs/reference/files.md is the guide.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/routines.hpp>

#include <filesystem>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace flag::io {

// What a caller may say about a file, where its contents leave a choice.
struct ReadOptions {
  // By default the file's own: float or complex from a single-precision .npy, else double or double complex.
  std::optional<Type> type{};
  // For delimited text: whether the first row holds column names, and the first column row names. By default they do
  // where they cannot be data.
  std::optional<bool> header{};
  std::optional<bool> row_names{};
  // For delimited text: the decimal mark, '.' or ','. By default the file must show which.
  std::optional<char> decimal{};
  // How many matrices of this size the caller will hold. A file is refused at once if they would not all fit in memory.
  int copies = 1;
  // For delimited text: a table with this many rows gets no warning about which lines are rows.
  std::optional<Dim> expected_rows{};
};

// What was read.
struct MatrixFile {
  Matrix matrix;                            // on the cpu device, with both triangles filled
  Structure declared = Structure::general;  // or symmetric or hermitian, where the file says so
  std::string warning{};                    // a choice that was made in reading, and that the user should know of
};

// The contents, not the name, tell the format. Throws an Error that names the file and, in text, the line.
FLAG_API MatrixFile read_matrix(const std::filesystem::path& path, const ReadOptions& options = {});

// Writes the matrix that A shows, from any device, as the extension says: .mtx, .npy, .csv, .tsv or .txt.
FLAG_API void write_matrix(const std::filesystem::path& path, const View& A);

// Throws at once if write_matrix could not start on this path, so that no long computation is lost.
FLAG_API void check_matrix_path(const std::filesystem::path& path);

// A file that appears whole or not at all: it has a temporary name until commit(), and is removed if that never comes.
class FLAG_API OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Both throw, naming the file, if it cannot be written.
  void write(std::string_view bytes);
  void commit();

 private:
  friend class OutputFiles;
  struct State;
  std::unique_ptr<State> state_;
};

// Files that belong together: none replaces an earlier one until all are on the disk.
class FLAG_API OutputFiles {
 public:
  // Start another file, empty or holding a matrix.
  OutputFile& add(const std::filesystem::path& path);
  void add_matrix(const std::filesystem::path& path, const View& A);  // as write_matrix
  void commit();

 private:
  std::list<OutputFile> files_;
};

}  // namespace flag::io
