// NIST's Matrix Market: a banner, comments, a line of sizes, and one entry to a line.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "flamegpu/io/formats.hpp"
#include "flamegpu/io/number.hpp"

namespace flag::io {

namespace {

using Words = std::vector<std::string_view>;

// In the order of the names that read_banner() lists.
enum class Field { real, double_precision, integer, unsigned_integer, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

struct Banner {
  bool vector;  // a column, whose sizes and entries leave out the second index
  bool coordinate;
  Field field;
  Symmetry symmetry;
};

// Stops at a comment, or after more words than a message shows.
void split(std::string_view line, Words& words) {
  constexpr std::size_t max_words = 32;
  words.clear();
  while (line = trimmed(line), !line.empty() && line[0] != '%' && words.size() < max_words) {
    words.push_back(line.substr(0, std::ranges::find_if(line, is_blank) - line.begin()));
    line.remove_prefix(words.back().size());
  }
}

std::string banner_text(std::string_view line) {
  return lower_case(line.substr(std::min(line.size(), line.find_first_not_of("%# \t"))));
}

Banner read_banner(Input& input) {
  auto line = input.line();
  while (line && !is_matrix_market_banner(*line)) line = input.line();
  const std::string text = banner_text(line.value_or(""));
  Words words;
  split(text, words);
  if (words.size() != 5) {
    input.fail("the banner needs four words, as in '%%MatrixMarket matrix array real general', but is " +
               excerpt(text));
  }
  const auto choose = [&](int position, const Words& names) {
    const auto found = std::ranges::find(names, words[position]);
    if (found != names.end()) return found - names.begin();
    input.fail(fmt::format("the banner has {} in place of: {}", excerpt(words[position]), fmt::join(names, ", ")));
  };
  const Banner banner{
      choose(1, {"matrix", "vector"}) == 1, choose(2, {"array", "coordinate"}) == 1,
      static_cast<Field>(choose(3, {"real", "double", "integer", "unsigned-integer", "complex", "pattern"})),
      static_cast<Symmetry>(choose(4, {"general", "symmetric", "skew-symmetric", "hermitian"}))};
  if (banner.field == Field::pattern && !banner.coordinate) input.fail("a pattern must be in coordinate format");
  if (banner.field == Field::pattern && banner.symmetry == Symmetry::skew) {
    input.fail("a pattern has no signs, so it cannot be skew-symmetric");
  }
  return banner;
}

class Reader {
 public:
  Reader(Input& input, const ReadOptions& options)
      : input_(input),
        options_(options),
        banner_(read_banner(input)),
        type_(options.type.value_or(banner_.field == Field::complex ? Type::complex128 : Type::float64)) {}

  MatrixFile read() {
    read_sizes();
    Matrix A = allocate(input_, type_, m_, n_, options_);
    if (!banner_.coordinate) {
      entries_ = !mirrored() ? m_ * n_ : n_ * (banner_.symmetry == Symmetry::skew ? n_ - 1 : n_ + 1) / 2;
    }
    if (A.empty() && entries_ > 0) input_.fail("an empty matrix cannot have entries");
    if (!A.empty()) banner_.coordinate ? read_coordinates(Grid(A)) : read_array(Grid(A));
    if (next_line()) input_.fail(fmt::format("there are more entries than the {} that the sizes call for", entries_));
    const Structure declared = banner_.symmetry == Symmetry::symmetric   ? Structure::symmetric
                               : banner_.symmetry == Symmetry::hermitian ? Structure::hermitian
                                                                         : Structure::general;
    return {std::move(A), declared};
  }

 private:
  bool mirrored() const { return banner_.symmetry != Symmetry::general; }

  bool next_line() {
    while (const auto line = input_.line()) {
      split(*line, words_);
      if (!words_.empty() && words_[0] != "```") return true;
    }
    return false;
  }

  void expect_words(std::size_t count, const std::string_view meaning) const {
    if (words_.size() == count) return;
    input_.fail(fmt::format("expected {}, but found {}", meaning, excerpt(fmt::to_string(fmt::join(words_, " ")))));
  }

  void read_sizes() {
    if (!next_line()) input_.fail("the file is truncated: it ends before the line of sizes");
    const std::size_t extents = banner_.vector ? 1 : 2, counts = banner_.coordinate ? 1 : 0;
    static constexpr std::array<std::array<std::string_view, 2>, 2> meanings{
        {{"the length", "the length and the number of entries"},
         {"the numbers of rows and columns", "the numbers of rows, columns and entries"}}};
    expect_words(extents + counts, meanings[extents - 1][counts]);
    const auto size = [&](std::size_t position) {
      const auto count = parse_count(words_[position]);
      if (!count) input_.fail(excerpt(words_[position]) + " is not a possible size");
      return *count;
    };
    m_ = size(0);
    n_ = banner_.vector ? 1 : size(1);
    if (banner_.coordinate) entries_ = size(words_.size() - 1);
    if (mirrored() && m_ != n_) input_.fail(fmt::format("a {} x {} matrix cannot have the banner's symmetry", m_, n_));
  }

  Dim index(std::string_view word, Dim limit, const char* kind) const {
    const Dim number = parse_count(word).value_or(0);
    if (number >= 1 && number <= limit) return number - 1;
    input_.fail(fmt::format("{} is not a {} index: they count from 1 to {}", excerpt(word), kind, limit));
  }

  double part(std::string_view word) const {
    Number number = parse_real(word, type_);
    const double value = number.value.real();
    if (number.fault == Fault::none && (banner_.field == Field::integer || banner_.field == Field::unsigned_integer)) {
      if (value != std::trunc(value) || std::isinf(value))
        input_.fail(excerpt(word) + " is not an integer, as the banner promises");
      if (banner_.field == Field::unsigned_integer && value < 0)
        input_.fail(excerpt(word) + " is not unsigned, as the banner promises");
      if (!options_.type && is_rounded_integer(word, value)) number.fault = Fault::inexact_integer;
    }
    if (number.fault == Fault::none) return value;
    const bool has_comma = word.find(',') != std::string_view::npos;
    input_.fail(fmt::format("{} {}{}", excerpt(word), describe(number.fault, type_),
                            has_comma ? ": Matrix Market takes a decimal point, and no comma" : ""));
  }

  // Reads the next entry's line, and gives its value.
  std::complex<double> next_entry() {
    if (!next_line()) {
      input_.fail(fmt::format("the file is truncated: it ends after {} of its {} entries", entries_read_, entries_));
    }
    ++entries_read_;
    const std::size_t indices = !banner_.coordinate ? 0 : banner_.vector ? 1 : 2;
    const std::size_t parts = banner_.field == Field::pattern ? 0 : banner_.field == Field::complex ? 2 : 1;
    static constexpr std::array<std::array<std::string_view, 3>, 3> meanings{
        {{"", "one value", "a real and an imaginary part"},
         {"a row", "a row and a value", "a row, a real and an imaginary part"},
         {"a row and a column", "a row, a column and a value", "a row, a column, a real and an imaginary part"}}};
    expect_words(indices + parts, meanings[indices][parts]);
    if (parts < 2) return parts == 0 ? 1 : part(words_[indices]);
    const std::complex value{part(words_[indices]), part(words_[indices + 1])};
    if (!is_complex(type_) && value.imag() != 0) input_.fail("the entry " + describe(Fault::not_real, type_));
    return value;
  }

  void store(const Grid& grid, Dim i, Dim j, std::complex<double> value) const {
    grid.set(i, j, value);
    if (i == j || !mirrored()) return;
    if (banner_.symmetry == Symmetry::skew) value = -value;
    if (banner_.symmetry == Symmetry::hermitian) value = std::conj(value);
    grid.set(j, i, value);
  }

  void accumulate(const Grid& grid, Dim i, Dim j, std::complex<double> value) const {
    const auto finite = [](std::complex<double> z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
    const std::complex<double> earlier = grid.at(i, j);
    store(grid, i, j, value + earlier);
    if (finite(value) && finite(earlier) && !finite(grid.at(i, j))) {
      input_.fail("the sum of the entries at this place " + describe(Fault::too_large, type_));
    }
  }

  void read_array(const Grid& grid) {
    const bool skew = banner_.symmetry == Symmetry::skew;
    for (Dim j = 0; j < n_; ++j) {
      if (skew) grid.set(j, j, 0);
      for (Dim i = !mirrored() ? 0 : skew ? j + 1 : j; i < m_; ++i) store(grid, i, j, next_entry());
    }
  }

  void read_coordinates(const Grid& grid) {
    std::vector<bool> given(m_ * n_);
    while (entries_read_ < entries_) {
      const std::complex<double> value = next_entry();
      const Dim i = index(words_[0], m_, "row");
      const Dim j = banner_.vector ? 0 : index(words_[1], n_, "column");
      if (mirrored() && i != j && given[j + i * m_]) {
        input_.fail(
            fmt::format("entries ({0}, {1}) and ({1}, {0}) are both given, but the banner's symmetry implies "
                        "one from the other; drop one triangle, or declare the matrix general",
                        i + 1, j + 1));
      }
      if (banner_.symmetry == Symmetry::skew && i == j && value != 0.0) {
        input_.fail("a skew-symmetric matrix has only zeros on its diagonal");
      }
      given[i + j * m_] ? accumulate(grid, i, j, value) : store(grid, i, j, value);
      given[i + j * m_] = true;
    }
    // Last, so that a bad file is refused before all this memory is touched.
    for (Dim j = 0; j < n_; ++j) {
      for (Dim i = 0; i < m_; ++i) {
        if (!given[i + j * m_] && !(mirrored() && given[j + i * m_])) grid.set(i, j, 0);
      }
    }
  }

  Input& input_;
  const ReadOptions& options_;
  Banner banner_;
  Type type_;
  Words words_;
  Dim m_ = 0, n_ = 0;
  Dim entries_ = 0, entries_read_ = 0;
};

}  // namespace

bool is_matrix_market_banner(std::string_view line) {
  constexpr std::size_t enough = 64;
  return banner_text(trimmed(line).substr(0, enough)).starts_with("matrixmarket");
}

MatrixFile read_matrix_market(Input& input, const ReadOptions& options) { return Reader(input, options).read(); }

void write_matrix_market(OutputFile& file, const View& A) {
  const bool complex = is_complex(A.type());
  const char* field = complex ? "complex" : A.type() == Type::int32 ? "integer" : "real";
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", field, A.length(), A.width()));
  write_text(file, A, [&](std::string& text, std::complex<double> value) {
    append_real(text, value.real());
    if (complex) append_real(text += ' ', value.imag());
    text += '\n';
  });
}

}  // namespace flag::io
