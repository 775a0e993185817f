#include "flamegpu/io/delimited.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "flamegpu/io/number.hpp"

namespace flag::io {

namespace {

constexpr const char* not_a_comment = "this starts like a comment, but was read as a row with a name";
constexpr const char* taken_for_header =
    "this may be a row, but was taken for a header; give --header to confirm that, or --no-header";

// A `damaged` cell is not a number, but stands where one was meant: "1.2.3", "$12", "NA". A date is a word.
enum Kind { empty, number, damaged, word };

Kind kind_of(std::string_view text) {
  if (text.empty() || is_number(text)) return text.empty() ? empty : number;
  if (marks_missing_value(text) || text.starts_with("###")) return damaged;
  const std::string_view date = text.substr(0, 8), wide = text.substr(text.starts_with("－") ? 3 : 0, 3);
  if (date.size() == 8 && (std::ranges::count(date, '-') == 2 || std::ranges::count(date, '/') == 2)) return word;
  const std::size_t start = text.find_first_not_of("+-.,([<>~=$' €£¥±≈–\u00A0\u2212\u200B\u200E\uFEFF（");
  return (start < text.size() && is_digit(text[start])) || (wide >= "０" && wide <= "９") ? damaged : word;
}

// What a split record holds.
struct Line {
  explicit Line(const Record& record)
      : text(trimmed(record.text)),
        at(record.line),
        cells(record.cells.data(), record.width),
        span(record.cells.size()) {
    for (const Cell& cell : cells) ++count[kind_of(cell.text)];
  }
  std::size_t width() const { return cells.size(); }
  std::size_t values() const { return count[number] + count[damaged]; }
  Kind first() const { return cells.empty() ? empty : kind_of(cells[0].text); }
  std::size_t names() const { return first() == word ? 1 : 0; }
  bool is_row() const { return count[number] > 0 && count[damaged] == 0 && count[word] == names(); }

  std::string_view text;
  Dim at;
  std::span<const Cell> cells;
  std::size_t span;  // with the empty cells at the end
  std::array<std::size_t, 4> count{};
};
using Lines = std::span<const Line>;

// As in "CHF 1.5" or "sqrt(2)", but not in the name "x2".
bool mentions_number(std::string_view text) {
  const auto continues_number = [](char a, char b) { return (a == '.' || a == '(') && is_digit(b); };
  return std::ranges::adjacent_find(text, continues_number) != text.end();
}

// How many cells of each kind the line would have if every separator counted.
std::array<std::size_t, 4> pieces(const Line& line) {
  Record spaced{.text = std::string(line.text.substr(0, 1U << 12U))};
  std::ranges::replace_if(spaced.text, is_separator, ' ');
  spaced.split(' ');
  return Line(spaced).count;
}

// The first of the cells, if they are consecutive integers.
std::optional<Dim> counts_from(std::span<const Cell> cells) {
  const auto first = cells.empty() ? std::nullopt : parse_count(cells[0].text);
  Dim steps = 0;
  const auto follows = [&](const Cell& cell) { return parse_count(cell.text).value_or(-1) - steps++ == first; };
  return std::ranges::all_of(cells, follows) ? first : std::nullopt;
}

// Rule 1. The order of the separators settles ties, as in "a;1,5" and "Row 1,2".
char find_delimiter(std::span<const Record> records, const ReadOptions& options) {
  const auto has_quote = [](const Record& record) { return record.text.find('"') != std::string::npos; };
  char best = ';';  // which keeps the words of a single column whole
  std::pair best_score{0, 0};
  for (const char delimiter : separators) {
    if (delimiter == ',' && options.decimal == ',' && std::ranges::none_of(records, has_quote)) continue;
    int rows = 0, damaged_rows = 0;
    std::size_t width = 0;
    for (const Record& record : std::views::reverse(records)) {
      Record start{.text = record.aside ? "" : record.text.substr(0, 1U << 20U)};
      const std::size_t indent = start.split(delimiter, std::string::npos), end = indent + start.width;
      const bool torn = start.text.size() < record.text.size();
      if (torn) start.width /= 2;  // well before the cell that was torn
      const Line line(start);
      if (indent + line.span < 2 || line.count[number] == 0) continue;
      if (width == 0 || torn) width = end;  // a title, such as "Experiment 3", seldom has the last row's width
      ++(line.is_row() && end == width ? rows : damaged_rows);
    }
    const std::pair score(rows, rows > 0 ? 0 : damaged_rows);
    const bool cuts_name = delimiter == ' ' && best == ',' && rows > 0 && width > 2;  // as in "a 1 2,5"
    if (score > best_score || (score == best_score && cuts_name))
      std::tie(best, best_score) = std::pair(delimiter, score);
  }
  return best;
}

// Rule 2: whether a line is a title or a header. If it is not, it is read as a row or refused as one.
bool is_heading(const Line& line, Lines above, const Line& row, const ReadOptions& options) {
  const bool full = line.width() == row.width();
  const bool below_names = !above.empty() && above.back().count[word] == row.width() && above.back().values() == 0;
  if (full && (options.header == false || (below_names && line.count[number] > 0))) return false;
  if (line.first() == empty && row.first() != empty) return options.header != false;
  if (line.width() == 1 && !full) return pieces(line)[word] + pieces(line)[damaged] > 0;
  if (line.first() == number ? line.values() >= row.values() : line.is_row() && row.names() > 0) return false;
  return line.count[word] >= line.values() + (full ? 1 : 0);
}

// Names a heading that might be a damaged row. pandas' ",0,1,2" is none, and --header vouches for one header only.
void check_heading(Input& input, const Line& line, Lines above, const Line& row, const ReadOptions& options) {
  const bool full = line.width() == row.width(), gap = line.first() == empty && line.is_row();
  const bool has_number = full && (line.values() > 0 || pieces(line)[number] > 0);
  const bool like_row =
      (full && (line.values() > 0 || std::ranges::all_of(line.cells, mentions_number, &Cell::text))) ||
      (row.width() == 1 && (has_number || mentions_number(line.text) || line.text == "\"\""));
  if (std::ranges::count(above, row.width(), &Line::width) > 0) {
    const bool only_name = !full && line.span >= row.width() && line.count[word] <= 1;
    if (has_number || gap || only_name) input.warn(line.at, "this may be a row, but was skipped as a second header");
  } else if (gap ? counts_from(line.cells.subspan(1)) != 0 : like_row) {
    if (!options.header) input.warn(line.at, taken_for_header);
  }
}

// Rule 3: whether the first of these rows is a header of numbers.
bool has_numeric_header(Input& input, Lines rows) {
  const Line& first = rows[0];
  const auto labels = first.cells.subspan(first.names());
  if (rows.size() < 2 || labels.empty() || first.width() != rows[1].width()) return false;
  bool integers = false, padded = false;  // "4" and "4.0"
  for (const Line& row : rows.subspan(1)) {
    for (const Cell& cell : row.cells.subspan(std::min(first.names(), row.width()))) {
      integers = integers || holds_only(cell.text, "+-0123456789");
      padded = padded || cell.text.ends_with(".0") || cell.text.ends_with(",0");
    }
  }
  const auto is_label = [](const Cell& cell) { return cell.quoted && parse_count(cell.text); };
  // A square of numbers, such as a companion matrix, is likelier than a table that is one row short of that.
  const bool fractions = !integers && first.width() > 1 && first.width() != rows.size();
  const bool unlike_rows = padded || fractions || first.names() > rows[1].names();
  const std::optional<Dim> start = counts_from(labels);
  const bool header =
      (start == 0 && unlike_rows) || (std::ranges::all_of(labels, is_label) && !rows[1].cells.back().quoted);
  constexpr Dim year = 1000;
  if (header || start == 0 || (start && labels.size() > 1 && (!integers || start >= year))) {
    input.warn(first.at,
               header ? taken_for_header
                      : "this may be a header, but was read as a row; give --no-header to confirm that, or --header");
  }
  return header;
}

// Rule 4: the number of columns that the header shows to hold row names.
std::size_t names_under(Input& input, const Line& header, Lines rows, std::size_t width, const ReadOptions& options) {
  std::vector<Cell> column;
  for (const Line& row : rows) column.push_back(row.cells.empty() ? Cell{} : row.cells[0]);
  const bool counts = counts_from(column).value_or(2) < 2, in_doubt = counts && rows.size() > 1 && !options.row_names;
  if (header.width() == width) {
    std::size_t names = header.first() == empty || counts_from(header.cells.subspan(1)) == 0 ? 1 : 0;
    while (names + 1 < width && header.cells[names].text.starts_with("Unnamed: 0")) ++names;
    const std::string advice =
        " counts the rows, but was read as data; give --no-row-names to confirm that, or --row-names";
    if (names == 0 && in_doubt)
      input.warn(header.at, "column " + excerpt(header.cells[0].text) + advice, Input::about_columns);
    return names;
  }
  // R leaves out the header's first cell. But a title may also happen to have one word less than a row has numbers.
  if (header.width() + 1 != width || header.at + 1 != rows[0].at || rows[0].names() > 0) return 0;
  if (options.header == true || (column[0].quoted && !rows[0].cells.back().quoted)) return 1;
  if (counts && header.cells[0].text == "V1") return 1;
  if (!in_doubt || header.values() > 0) return 0;
  input.fail_at(rows[0].at, "the first column counts the rows, and has no name; give --row-names or --no-row-names");
}

// Rule 6: "4,5" is two numbers, unless a header of one name or a final semicolon suggests that it is one.
void check_lone_commas(Input& input, const Line* above, Lines rows) {
  const auto is_one = [](const Line& line) {
    const std::string_view text = line.text.substr(0, line.text.find_last_not_of(';') + 1);
    return line.width() < 3 && is_number(text.substr(text.rfind(' ') + 1));
  };
  const auto row = std::ranges::find_if(rows, has_decimal_comma, &Line::text);
  if (row == rows.end() || !std::ranges::all_of(rows, is_one)) return;
  const std::string doubt = excerpt(row->text) + " may be one number or two; give --decimal comma for one, or ";
  if (row->text.ends_with(';') && row->width() == 1) {
    if (!above || !above->text.ends_with(';')) input.fail_at(row->at, doubt + "remove the semicolons");
  } else if (row->width() == 2 && above && above->span == 1 && above->at + 1 == rows[0].at) {
    if (std::ranges::count(above->text, ' ') + row->names() == 0)
      input.fail_at(row->at, doubt + "--decimal point for two");
    input.warn(row->at, doubt + "--decimal point to confirm that it is two", Input::about_columns);
  }
}

}  // namespace

Layout find_layout(Input& input, std::span<Record> records, const ReadOptions& options) {
  Layout layout{.delimiter = find_delimiter(records, options), .margin = std::string::npos};
  std::size_t end = 0;  // of the last row. A title that stops short of it may stand in the margin
  for (Record& record : std::views::reverse(records)) {
    if (record.aside) continue;
    const std::size_t indent = record.split(layout.delimiter, layout.margin);
    if (end == 0) end = indent + record.width;
    if (indent + record.width >= end || (record.width > 0 && is_number(record.cells[0].text))) layout.margin = indent;
  }
  std::vector<Line> lines;
  for (Record& record : records) {
    if (record.aside) continue;
    record.split(layout.delimiter, layout.margin);
    lines.emplace_back(record);
  }
  if (lines.empty()) input.fail("found no numbers");
  // The last line that holds a value stands for the rows: titles come first, and a faulty row is refused anywhere.
  const auto row = std::find_if(lines.rbegin(), lines.rend(), [](const Line& line) { return line.values() > 0; });
  if (row == lines.rend()) {
    const auto next = std::ranges::upper_bound(records, lines.back().at, {}, &Record::line);
    if (next == records.end() || lines.size() > 1) {
      input.fail_at(lines.back().at, "found no numbers, only text such as " + excerpt(lines.back().text));
    }
    next->aside = false;  // below a header, every row's name may start like a comment
    input.warn(next->line, not_a_comment);
    return find_layout(input, records, options);
  }

  const Lines all(lines);
  std::size_t first = 0;
  for (; &all[first] != &*row && is_heading(all[first], all.first(first), *row, options); ++first) {
    check_heading(input, all[first], all.first(first), *row, options);
  }
  const Line* header = first > 0 ? &all[first - 1] : nullptr;
  // pandas puts the name of the index on a line of its own, below the header.
  if (first > 1 && header->width() == 1 && row->width() > 1 && all[first - 2].width() == row->width()) --header;
  if (!options.decimal) check_lone_commas(input, header, all.subspan(first));
  const std::size_t named = header ? header->width() : 0;
  const bool asked = options.header == true && (named < 2 || named + 1 != row->width());
  if (named != row->width() && (options.header ? asked : has_numeric_header(input, all.subspan(first))))
    header = &all[first++];
  if (first == all.size()) input.fail_at(all.back().at, "no data follows the header");

  const Lines rows = all.subspan(first);
  layout.top = first > 0 ? all[first - 1].at : 0;
  layout.below_title = header && header->width() != row->width();
  // A last column that has a name is not a stray delimiter, even if its first cell is empty.
  layout.width = std::max(rows[0].width(), header && header->width() <= rows[0].span ? header->width() : 0);
  if (header && layout.width > 1) layout.names = names_under(input, *header, rows, layout.width, options);
  layout.names_are_words = layout.names == 0 && layout.width > 1 && rows[0].names() > 0 && !options.row_names;
  if (layout.names_are_words || options.row_names == true) layout.names = std::max<std::size_t>(layout.names, 1);
  if (options.row_names == false) layout.names = 0;
  return layout;
}

// Rule 5.
bool is_row(Input& input, const Layout& layout, const Record& record, Dim rows_above) {
  constexpr const char* no_values = "this empty row was skipped; write NaN if its values are missing, or delete it";
  if (record.line <= layout.top) return false;
  if (layout.width == 1 && rows_above + layout.top > 0 && record.below_blank && !record.aside)
    input.warn(record.line - 1, no_values);
  if (!record.aside) return true;
  if (record.cells.size() < layout.width || record.width > layout.width) return false;
  if (record.width == 0 && (rows_above > 0 || !layout.below_title)) input.warn(record.line, no_values);
  const auto is_word = [](const Cell& cell) { return kind_of(cell.text) == word && !is_error_cell(cell.text); };
  if (record.width <= layout.names || std::any_of(record.cells.begin() + 1, record.cells.end(), is_word)) return false;
  const bool only_mark = layout.delimiter == ' ' && holds_only(record.cells[0].text, "#%/");
  if (layout.names > 0 && !only_mark) {
    input.warn(record.line, not_a_comment);
    return true;
  }
  if (record.width < layout.width) return false;
  if (!is_error_cell(record.cells[0].text)) {
    if (layout.width > 1) input.warn(record.line, "this may be a row, but was skipped as a comment");
    return false;
  }
  if (layout.width > 1 || rows_above > 0) return true;  // and it will be refused as one
  input.warn(record.line, "this may be a spreadsheet's error, but was skipped as a comment");
  return false;
}

}  // namespace flag::io
