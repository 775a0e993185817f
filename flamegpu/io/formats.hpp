// One reader and one writer for each format, and what they share.
#pragma once

#include <flamegpu/backends/common/fill.hpp>
#include <flamegpu/io/io.hpp>

#include <functional>
#include <span>

#include "flamegpu/io/input.hpp"

namespace flag::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
bool is_matrix_market_banner(std::string_view line);

MatrixFile read_npy(Input& input, const ReadOptions& options);
MatrixFile read_matrix_market(Input& input, const ReadOptions& options);
MatrixFile read_delimited(Input& input, const ReadOptions& options);

void write_npy(OutputFile& file, const View& A);
void write_matrix_market(OutputFile& file, const View& A);
void write_delimited(OutputFile& file, const View& A, char delimiter);

// A host matrix, unless the memory available is too little for it and the caller's copies.
Matrix allocate(const Input& input, Type type, Dim m, Dim n, const ReadOptions& options);

// The elements of a host matrix, as double complex numbers. A real matrix keeps only the real part.
class Grid {
 public:
  explicit Grid(const View& A) : Grid(A.type(), {A.data(), A.row_stride(), A.col_stride(), 0}) {}
  Grid(Type type, const FLAG_Strided& elements) : type_(FLAG_Datatype(type)), elements_(elements) {}

  std::complex<double> at(Dim i, Dim j) const {
    const auto [real, imaginary] = elementwise::read_any(type_, elements_, i, j);
    return {real, imaginary};
  }
  void set(Dim i, Dim j, std::complex<double> value) const {
    elementwise::write_any(type_, elements_, i, j, {value.real(), value.imag()});
  }

 private:
  FLAG_Datatype type_;
  FLAG_Strided elements_;
};

// Calls visit(i, j, rows, columns) on the panels of an m x n matrix that is not empty, in the order of its columns.
// A panel is a few whole columns, or a piece of a long one, so that a buffer for it is small.
void in_panels(Dim m, Dim n, const std::function<void(Dim, Dim, Dim, Dim)>& visit);

// Calls visit(bytes) with the elements of each panel of A, brought to the host.
void for_each_panel(const View& A, const std::function<void(std::span<char>)>& visit);

// Writes what append(text, value) adds to the text for each element of A, in the order of its columns.
void write_text(OutputFile& file, const View& A, const std::function<void(std::string&, std::complex<double>)>& append);

// The shortest text that reads back as the same double, so a float survives being read as either type.
void append_real(std::string& text, double value);

}  // namespace flag::io
