// A file that is read once from start to end, so that a pipe serves as well. A gzip file is unpacked on the way.
#pragma once

#include <flamegpu/api/element.hpp>

#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace flag::io {

class Input {
 public:
  explicit Input(const std::filesystem::path& path);

  // The next `count` bytes, or as many as are left. These views, and lines, last until the next call.
  std::string_view peek(std::size_t count);
  std::string_view take(std::size_t count);

  // The next line, without its LF, CRLF or CR. Its bytes are not decoded, since numbers are ASCII.
  std::optional<std::string_view> line();
  Dim line_number() const { return line_number_; }

  // These throw an Error that names the file, and the line unless it is 0.
  [[noreturn]] void fail(const std::string& message, FLAG_Error code = FLAG_ERROR_FILE) const;
  [[noreturn]] void fail_at(Dim line, const std::string& message, FLAG_Error code = FLAG_ERROR_FILE) const;
  void require_memory(double bytes, const std::string& purpose) const;

  // Notes a line that has another possible reading. Lines with the same message are listed together.
  enum Doubt { about_rows, about_columns };
  void warn(Dim line, const std::string& message, Doubt doubt = about_rows);
  std::string warnings(bool rows_are_settled) const;

 private:
  std::string_view buffered() const { return std::string_view(buffer_).substr(start_); }
  bool refill();
  // Both fill up to a chunk of bytes and return their number, which is 0 only at the end of the file.
  std::size_t read(void* to);
  std::size_t unpack(void* to);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  z_stream stream_{};
  std::unique_ptr<z_stream, int (*)(z_stream*)> gzip_{nullptr, inflateEnd};  // `stream_`, if the file is a gzip file
  std::string packed_;                                                       // what `stream_` reads
  std::string buffer_;
  std::size_t start_ = 0;
  Dim line_number_ = 0;
  // For each message, its lines and their count.
  std::map<std::pair<Doubt, std::string>, std::pair<std::string, Dim>> warnings_;
};

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool holds_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

std::string lower_case(std::string_view text);
// Text from a file, in quotes, made short and safe for a terminal.
std::string excerpt(std::string_view text);

}  // namespace flag::io
