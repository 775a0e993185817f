// Where the numbers lie in delimited text. The numbered rules are those of docs/reference/files.md.
#pragma once

#include <flamegpu/io/io.hpp>

#include <span>

#include "flamegpu/io/records.hpp"

namespace flag::io {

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
