// Delimited text: a row to a line, as spreadsheets, NumPy, pandas, R, Octave and Fortran write it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "flamegpu/io/delimited.hpp"
#include "flamegpu/io/formats.hpp"
#include "flamegpu/io/number.hpp"

namespace flag::io {

namespace {

// Whether the one mark in the text could as well separate thousands: "1,234", but not "0,234" or "1,23".
bool could_be_grouped(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of("+-")));
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text[0] != '0' && parse_count(text.substr(mark + 1));
}

// Gathers the values row by row, since the file does not say how many will come.
class Table {
 public:
  Table(Input& input, const Layout& layout, const ReadOptions& options)
      : input_(input), layout_(layout), options_(options), mark_(options.decimal) {}

  void add(Record& record) {
    const std::size_t margin = record.split(layout_.delimiter, layout_.margin);
    if (!is_row(input_, layout_, record, rows_)) return;
    line_ = record.line;
    cells_ = margin + record.cells.size();
    if (rows_++ == 0) first_line_ = line_;
    if (layout_.names >= layout_.width) input_.fail_at(line_, "the row holds no numbers");
    const std::size_t present = std::min(record.cells.size(), layout_.width);
    if (layout_.names > 0 && present > 0) note_name(record.cells[0].text);
    for (std::size_t k = layout_.names; k < present; ++k) keep(value(record.cells[k].text, margin + k));
    if (margin == layout_.margin && present == layout_.width && record.width <= layout_.width) return;
    if (margin < layout_.margin) input_.fail_at(line_, "this row starts further left than the others");
    const bool below_short_header = rows_ == 2 && record.width == layout_.width + 1;
    input_.fail_at(line_, fmt::format("this row has {} cells, but {} has {}{}", record.width,
                                      rows_ == 1 ? "the header" : fmt::format("line {}", first_line_), layout_.width,
                                      below_short_header ? "; give --header if that line holds column names" : ""));
  }

  Matrix finish() {
    if (!options_.decimal && mark_ && !mark_is_certain_) {
      input_.fail_at(marked_line_,
                     fmt::format("{} may be a fraction or thousands; give --decimal {} if it is a fraction, "
                                 "or else save the file without thousands separators",
                                 first_marked_, mark_ == ',' ? "comma" : "point"));
    }
    if (rows_ == 0) input_.fail("found no numbers");
    if (ends_in_total_ && !options_.row_names) {
      input_.warn(line_, "this total was read as a row; give --row-names to confirm that, or delete it");
    }
    const auto columns = static_cast<Dim>(layout_.width - layout_.names);
    Matrix A = allocate(input_, type(), rows_, columns, options_);
    const Grid grid(A);
    constexpr Dim band = 32;  // rows that are transposed together
    for (Dim top = 0; top < rows_; top += band) {
      for (Dim j = 0; j < columns; ++j) {
        for (Dim i = top; i < std::min(rows_, top + band); ++i) {
          const Dim k = i * columns + j;
          grid.set(i, j, {real_[k], complex_ ? imaginary_[k] : 0});
        }
      }
    }
    return A;
  }

 private:
  Type type() const { return options_.type.value_or(complex_ ? Type::complex128 : Type::float64); }

  void note_name(std::string_view text) {
    const std::string name = lower_case(text);
    ends_in_total_ = name == "total" || name == "totals" || name == "grand total" || name == "sum";
    if (rows_ == 1) first_name_ = excerpt(text);
    if (!layout_.names_are_words || !is_number(text)) return;
    input_.fail_at(first_line_, fmt::format("{} is not a number, unlike {} below it on line {}; give --row-names if "
                                            "this column holds names, and --header if this row does",
                                            first_name_, excerpt(text), line_));
  }

  // A file has one decimal mark. The unusual one for its delimiter must show somewhere that it does not group
  // thousands.
  void note_mark(char mark, std::string_view text) {
    if (!mark_) std::tie(mark_, first_marked_, marked_line_) = std::tuple(mark, excerpt(text), line_);
    const bool has_semicolons = layout_.delimiter == ';' && cells_ > 1;
    mark_is_certain_ = mark_is_certain_ || mark == (has_semicolons ? ',' : '.') || !could_be_grouped(text);
    if (mark == mark_) return;
    const std::string other =
        options_.decimal ? "--decimal" : fmt::format("{} on line {}", first_marked_, marked_line_);
    input_.fail_at(line_,
                   excerpt(text) + " and " + other + " have different decimal marks; thousands must not be separated");
  }

  Number value(std::string_view text, std::size_t column) {
    Number number = parse_number(text, type());
    if (number.fault == Fault::none) {
      if (!options_.type && is_rounded_integer(text, number.value.real())) number.fault = Fault::inexact_integer;
      if (options_.type && !is_complex(type()) && number.value.imag() != 0) number.fault = Fault::not_real;
    }
    if (number.fault != Fault::none) reject_cell(text, column, number.fault);
    if (has_decimal_comma(text)) note_mark(',', text);
    if (text.find('.') != std::string_view::npos) note_mark('.', text);
    return number;
  }

  [[noreturn]] void reject_cell(std::string_view text, std::size_t column, Fault fault) const {
    if (text.empty()) input_.fail_at(line_, fmt::format("column {} is empty; write 0 or NaN there", column + 1));
    std::string advice;
    if (fault == Fault::not_a_number && !marks_missing_value(text) && !is_error_cell(text)) {
      if (std::ranges::any_of(text, is_digit)) advice = "; write no unit or thousands mark, and any minus sign first";
      if (rows_ == 1 && layout_.top == 0 && !options_.header) advice += "; give --header if this row holds names";
      if (column == layout_.margin && layout_.width > 1) advice += "; give --row-names if this column holds names";
    }
    input_.fail_at(line_,
                   fmt::format("{} in column {} {}{}", excerpt(text), column + 1, describe(fault, type()), advice));
  }

  void keep(const Number& number) {
    if (number.complex && !complex_) {
      complex_ = true;
      imaginary_.resize(real_.size());
    }
    real_.push_back(number.value.real());
    if (complex_) imaginary_.push_back(number.value.imag());
    // What allocate() will ask for, so that a table that is too large stops as soon as that is certain.
    constexpr std::size_t interval = 1U << 20U;
    if (real_.size() % interval == 0) {
      const auto bytes = static_cast<double>(real_.size() * size_of(type()));
      input_.require_memory(bytes * std::max(1, options_.copies), "the table so far");
    }
  }

  Input& input_;
  const Layout& layout_;
  const ReadOptions& options_;
  std::optional<char> mark_;
  std::string first_name_, first_marked_;
  std::deque<double> real_, imaginary_;
  bool complex_ = false, ends_in_total_ = false, mark_is_certain_ = false;
  std::size_t cells_ = 0;  // in this line
  Dim rows_ = 0, line_ = 0, first_line_ = 0, marked_line_ = 0;
};

// Enough records to get past any titles and headers. Comments and empty rows count only towards the limit on memory.
std::vector<Record> first_records(Records& records) {
  constexpr std::size_t min_records = 4, max_records = 200, enough_bytes = 1U << 18U, max_aside = 1U << 26U;
  std::vector<Record> found;
  std::size_t count = 0, bytes = 0, aside = 0;
  for (Record record;
       count < (bytes < enough_bytes ? max_records : min_records) && aside < max_aside && records.next(record);) {
    count += record.aside ? 0 : 1;
    (record.aside ? aside : bytes) += record.text.size() + sizeof(Record);
    found.push_back(record);
  }
  return found;
}

}  // namespace

MatrixFile read_delimited(Input& input, const ReadOptions& options) {
  Records records(input);
  std::vector<Record> first = first_records(records);
  const Layout layout = find_layout(input, first, options);
  Table table(input, layout, options);
  for (Record& record : first) {
    table.add(record);
    record = Record();  // frees its cells
  }
  for (Record record; records.next(record);) table.add(record);
  Matrix A = table.finish();
  if (const Dim promised = records.promised_rows().value_or(A.length()); promised != A.length()) {
    input.fail(fmt::format("the file ends after {} rows, but its comments promise {}", A.length(), promised));
  }
  std::string warning = input.warnings(options.expected_rows == A.length());
  return {.matrix = std::move(A), .warning = std::move(warning)};
}

void write_delimited(OutputFile& file, const View& A, char delimiter) {
  if (A.empty()) {
    throw Error(FLAG_ERROR_FILE,
                fmt::format("delimited text cannot hold a {} x {} matrix; write .mtx or .npy", A.length(), A.width()));
  }
  const bool complex = is_complex(A.type());
  Dim count = 0;
  bool like_header = !complex && A.length() > 1;  // while the first row is 0, 1, 2..., as pandas names its columns
  write_text(file, transpose(A), [&](std::string& text, std::complex<double> value) {
    append_real(text, value.real());
    if (complex) {
      append_real(text += std::signbit(value.imag()) ? '-' : '+', std::abs(value.imag()));
      text += 'j';
    }
    like_header = like_header && value.real() == static_cast<double>(count);
    if (++count == A.width() && like_header) text += ".0";
    text += count % A.width() == 0 ? '\n' : delimiter;
  });
}

}  // namespace flag::io
