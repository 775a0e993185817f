// A file that is read once from start to end, so that a pipe serves as well.
#pragma once

#include <flamegpu/api/element.hpp>

#include <cstdint>
#include <cstdio>
#include <filesystem>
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
  // Unknown for a pipe.
  std::optional<std::uint64_t> bytes_left() const;

  // The next line, without its LF, CRLF or CR. Refuses what is not UTF-8 text.
  std::optional<std::string_view> line();
  void put_line_back();
  Dim line_number() const { return line_number_; }

  // These throw an Error that names the file, and the line unless it is 0.
  [[noreturn]] void fail(const std::string& message, FLAG_Error code = FLAG_ERROR_FILE) const;
  [[noreturn]] void fail_at(Dim line, const std::string& message, FLAG_Error code = FLAG_ERROR_FILE) const;
  void require_memory(double bytes, const std::string& purpose) const;

 private:
  std::string_view buffered() const { return std::string_view(buffer_).substr(start_); }
  bool refill();
  [[noreturn]] void reject_encoding(Dim line) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t line_start_ = 0;
  std::uint64_t bytes_read_ = 0;
  Dim line_number_ = 0;
};

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text);
// Text from a file, in quotes, made short and safe for a terminal.
std::string excerpt(std::string_view text);

}  // namespace flag::io
