// The first two steps in reading delimited text. records.cpp cuts the text into records and cells, and layout.cpp finds
// where the numbers lie among them. The numbered rules are those of docs/reference/files.md.
#pragma once

#include <flamegpu/io/io.hpp>

#include <span>
#include <vector>

#include "flamegpu/io/input.hpp"

namespace flag::io {

inline constexpr std::string_view separators = ";\t|, ";
constexpr bool is_separator(char c) { return separators.find(c) != std::string_view::npos; }

struct Cell {
  std::string_view text;  // trimmed, and without its quotes
  bool quoted = false;
};

// A line that is not blank. A quoted cell may join several.
struct Record {
  std::string text;
  Dim line = 0;
  bool aside = false;  // it looks like a comment or an empty row, but only the table can tell
  bool below_blank = false;
  std::vector<Cell> cells{};  // these point into the text
  std::size_t width = 0;      // without any empty cells at the end

  // A space as delimiter stands for any run of spaces and tabs. Quotes, "(1,2)" and "1 + 2i" are not cut.
  // Up to `margin` empty cells at the start are left out, and their number is returned.
  std::size_t split(char delimiter, std::size_t margin = 0);
};

class Records {
 public:
  explicit Records(Input& input) : input_(input) {}

  bool next(Record& record);
  std::optional<Dim> promised_rows() const { return promised_rows_; }  // by Octave's comments

 private:
  void refuse_other_formats(std::string_view text);

  Input& input_;
  Dim name_line_ = -1, variables_ = 0;
  std::optional<Dim> promised_rows_;
};

// The form of a spreadsheet's errors in every language: #NV, #DIV/0!, ####.
bool is_error_cell(std::string_view text);
// NA, #DIV/0! and the like.
bool marks_missing_value(std::string_view text);

struct Layout {
  char delimiter = ',';
  Dim top = 0;                   // the line of the last title or header
  bool below_title = false;      // and not a header
  std::size_t margin = 0;        // empty columns on the left
  std::size_t width = 0;         // cells in a row after the margin, with its names
  std::size_t names = 0;         // columns of row names
  bool names_are_words = false;  // nothing else shows that they are names, so a number among them is an error
};

// Both warn of each line that they could have read another way. The first is given the start of the file, and the
// second each record once it is split.
Layout find_layout(Input& input, std::span<Record> records, const ReadOptions& options);
bool is_row(Input& input, const Layout& layout, const Record& record, Dim rows_above);

}  // namespace flag::io
