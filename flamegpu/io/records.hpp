// Delimited text as records and cells, before any meaning is given to them.
#pragma once

#include <vector>

#include "flamegpu/io/input.hpp"

namespace flag::io {

struct Record {
  std::string text;
  Dim line = 0;
};

// Gives the lines that hold something, without comments. A quoted cell may join several.
class Records {
 public:
  explicit Records(Input& input) : input_(input) {}

  bool next(Record& record);
  // The number of rows that Octave's comments have promised.
  std::optional<Dim> promised_rows() const { return promised_rows_; }

 private:
  void note_comment(std::string_view comment);

  Input& input_;
  bool from_octave_ = false;
  int variables_ = 0;
  std::optional<Dim> promised_rows_;
};

struct Cell {
  std::string_view text;  // trimmed, and without its quotes
  bool quoted = false;
};
using Cells = std::vector<Cell>;

// A space as delimiter stands for any run of spaces and tabs. Quotes, "(1,2)" and "1 + 2i" are not cut.
void split(std::string_view text, char delimiter, Cells& cells);

// NA, #DIV/0! and the like.
bool marks_missing_value(std::string_view text);

}  // namespace flag::io
