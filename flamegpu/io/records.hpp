// Delimited text as records and cells, before any meaning is given to them.
#pragma once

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

}  // namespace flag::io
