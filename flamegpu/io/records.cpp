#include "flamegpu/io/delimited.hpp"

#include <algorithm>
#include <array>

#include "flamegpu/io/formats.hpp"
#include "flamegpu/io/number.hpp"

namespace flag::io {

namespace {

constexpr auto nowhere = std::string_view::npos;

// A comment or an empty row. Neither a spreadsheet's #N/A nor the "" that pandas writes for a lone NaN is one.
bool is_aside(std::string_view text) {
  if (text.starts_with('#')) return !marks_missing_value(text.substr(0, text.find_first_of(separators)));
  return text.starts_with('%') || text.starts_with("//") || text.starts_with("```") ||
         (holds_only(text, ",;| \t\"") && text != "\"\"" && text != "\"");
}

// A quote counts only at the start of a cell: elsewhere it may mean inches.
bool ends_inside_quotes(std::string_view text) {
  const std::size_t last = text.rfind('"');
  return last != nowhere && (last == 0 || is_separator(text[last - 1])) && std::ranges::count(text, '"') % 2 == 1;
}

// The position of the quote that closes the one at the start, passing over doubled ones.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

// The length of the cell at the start of the text.
std::size_t cell_length(std::string_view text, char delimiter) {
  std::size_t from = 0;
  if (text.starts_with('"')) from = closing_quote(text);
  if (text.starts_with('(')) from = text.find_first_of("()", 1);
  if (from == nowhere || (from > 0 && text[from] == '(')) from = 0;
  if (delimiter != ' ') return std::min(text.size(), text.find(delimiter, from));

  const auto word_end = [&](std::size_t start) -> std::size_t {
    return std::find_if(text.begin() + start, text.end(), is_blank) - text.begin();
  };
  const std::size_t end = word_end(from);
  const std::string_view rest = trimmed(text.substr(end));
  if (!rest.starts_with("+ ") && !rest.starts_with("- ")) return end;
  const std::size_t longer = word_end(trimmed(rest.substr(1)).data() - text.data());
  return std::string_view("ijmIJ").find(text[longer - 1]) != nowhere ? longer : end;
}

Cell cell_of(std::string_view text) {
  text = trimmed(text);
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return {quoted ? trimmed(text.substr(1, text.size() - 2)) : text, quoted};
}

// A cell's bookkeeping is many times its text, and the first few rows are split at the same time.
void require_room_to_split(const Input& input, std::string_view text) {
  constexpr std::size_t worth_asking = 1U << 20U;
  constexpr double copies_of_text = 6, bytes_per_cell = 200;
  if (text.size() < worth_asking) return;
  const auto cells = std::ranges::count_if(text, is_separator);
  input.require_memory(copies_of_text * static_cast<double>(text.size()) + bytes_per_cell * static_cast<double>(cells),
                       "one row");
}

// Such as (16I5) or (1P,4E20.12), but not the complex number (1E5,2) or a label such as (F1).
bool starts_with_fortran_format(std::string_view text) {
  const std::string format = lower_case(text.substr(0, text.find(')') + 1));
  return format.starts_with('(') && holds_only(format, "(0123456789defgipsx., )") &&
         format.find_first_of("defgi") < format.find_first_of(".)") && format.find_first_of("i.") != nowhere &&
         is_digit(format[format.size() - 2]) && !is_number(format);
}

}  // namespace

bool Records::next(Record& record) {
  record.below_blank = false;
  while (const auto line = input_.line()) {
    const std::string_view text = trimmed(*line);
    if (holds_only(*line, " ")) {
      record.below_blank = true;
      continue;
    }
    refuse_other_formats(text);
    record.text = *line;
    record.line = input_.line_number();
    record.aside = is_aside(text);
    for (bool open = !record.aside && ends_inside_quotes(text); open;) {
      constexpr Dim max_lines = 100;
      const auto more = input_.line();
      if (!more || input_.line_number() > record.line + max_lines) input_.fail_at(record.line, "a quote is not closed");
      record.text.append(" ").append(*more);
      open = std::ranges::count(*more, '"') % 2 == 0;
      require_room_to_split(input_, record.text);
    }
    require_room_to_split(input_, record.text);
    return true;
  }
  return false;
}

// Text whose headings give its numbers another meaning than a table's.
void Records::refuse_other_formats(std::string_view text) {
  if (text.empty() || ((is_digit(text[0]) || text[0] == '-') && is_digit(text.back()))) return;  // most rows, quickly
  if (is_matrix_market_banner(text)) input_.fail("a Matrix Market banner must be at the top of its file");
  if (text.ends_with('*') && parse_real(trimmed(text.substr(0, text.size() - 1))).fault == Fault::none) {
    input_.fail(excerpt(text) + " scales what follows; save the matrix in place of its display");
  }
  if ((input_.line_number() == 3 || input_.line_number() == 4) && starts_with_fortran_format(text)) {
    input_.fail("this is a Rutherford-Boeing or Harwell-Boeing file, which is not read; convert it to Matrix Market");
  }
  if (!text.starts_with('#') && !text.starts_with('%')) return;

  // Octave saves a variable under comments such as "# name: A". Only one full matrix or scalar is a table.
  const std::string_view comment = trimmed(text.substr(1));
  const auto is_type = [&](std::string_view type) { return comment.starts_with("type: ") && comment.ends_with(type); };
  if (comment.starts_with("name: ")) name_line_ = input_.line_number();
  if (is_type("") && name_line_ + 1 == input_.line_number() && ++variables_ > 1) {
    input_.fail_at(name_line_, "a second variable of Octave's starts here; save only one");
  }
  if (variables_ > 0 && comment.starts_with("rows: ")) promised_rows_ = parse_count(trimmed(comment.substr(5)));
  constexpr std::array others{"diagonal matrix", "permutation matrix", "range", "string", " cell", " struct"};
  if (std::ranges::any_of(others, is_type) || (comment.starts_with("type: sparse ") && is_type(" matrix")) ||
      (variables_ > 0 && (comment.starts_with("ndims: ") || comment.starts_with("length: ")))) {
    input_.fail("Octave's " + excerpt(text) + " is not a plain table; save full(double(A)) instead");
  }
}

std::size_t Record::split(char delimiter, std::size_t margin) {
  // Trimmed once, or else each cell would pass over the padding at the end of the line.
  std::string_view rest = delimiter == ' ' ? trimmed(text) : text;
  const bool has_hash = rest.find('#') != nowhere;
  std::size_t left_out = width = 0;
  cells.clear();
  for (bool more = true; more;) {
    while (!rest.empty() && is_blank(rest[0]) && (rest[0] != '\t' || delimiter != '\t')) rest.remove_prefix(1);
    const std::size_t length = cell_length(rest, delimiter);
    Cell cell = cell_of(rest.substr(0, length));
    more = length < rest.size();
    // A comment may follow a number, but "Lot # 3" is a name.
    if (const std::size_t hash = has_hash ? rest.substr(0, length + 1).find("# ") : nowhere; hash != nowhere) {
      if (hash == 0 && !cells.empty() && is_number(cells.back().text)) break;
      if (const Cell before = cell_of(rest.substr(0, hash)); is_number(before.text))
        std::tie(cell, more) = std::pair(before, false);
    }
    if (more) rest.remove_prefix(length + 1);
    if (cell.text.empty() && cells.empty() && left_out < margin) {
      ++left_out;
      continue;
    }
    cells.push_back(cell);
    if (!cell.text.empty()) width = cells.size();
  }
  return left_out;
}

bool is_error_cell(std::string_view text) {
  const auto is_capital = [](unsigned char c) { return (c >= 'A' && c <= 'Z') || c == '#' || c > 0x7F; };
  return text.size() > 2 && text[0] == '#' && is_capital(text[1]) &&
         std::ranges::none_of(text, [](char c) { return is_blank(c) || (c >= 'a' && c <= 'z'); });
}

bool marks_missing_value(std::string_view text) {
  constexpr std::array marks{"na", "n/a", "<na>", "null", "none", "missing", "-", "--", ".", "?", "#nv"};
  // Fortran fills a field with stars when the number does not fit.
  return text.starts_with("***") || text.starts_with("Err:") ||
         (is_error_cell(text) && text.find_first_of("!?/") != nowhere) ||
         std::ranges::find(marks, lower_case(text)) != marks.end();
}

}  // namespace flag::io
