#include "flamegpu/io/input.hpp"

#include <flamegpu/api/device.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace flag::io {

namespace {

constexpr std::size_t chunk = 1U << 18U;

std::string in_units(double bytes) {
  constexpr double mebibyte = 1U << 20U;
  constexpr double gibibyte = 1U << 30U;
  return bytes < gibibyte ? fmt::format("{:.0f} MiB", bytes / mebibyte) : fmt::format("{:.1f} GiB", bytes / gibibyte);
}

}  // namespace

// zlib's gzread is not used, because it silently drops whatever follows the compressed data.
Input::Input(const std::filesystem::path& path) : path_(path), file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  if (!file_) fail("cannot open: " + std::generic_category().message(errno));
  if (peek(2) != "\x1F\x8B") return;
  packed_.swap(buffer_);
  stream_.avail_in = packed_.size();
  packed_.resize(chunk);
  stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
  constexpr int gzip_format = 16 + MAX_WBITS;
  if (inflateInit2(&stream_, gzip_format) != Z_OK) fail("cannot get memory to read it", FLAG_ERROR_MEMORY);
  gzip_.reset(&stream_);
}

std::size_t Input::read(void* to) {
  const std::size_t count = std::fread(to, 1, chunk, file_.get());
  if (std::ferror(file_.get())) fail("cannot read: " + std::generic_category().message(errno));
  return count;
}

// A gzip file is a series of members. `total_in` counts the bytes of the current one, so it is 0 between two.
std::size_t Input::unpack(void* to) {
  stream_.next_out = static_cast<Bytef*>(to);
  stream_.avail_out = chunk;
  while (stream_.avail_out > 0) {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_in = read(packed_.data());
      if (stream_.avail_in == 0 && stream_.total_in > 0) fail_at(0, "the gzip file is truncated");
      if (stream_.avail_in == 0) break;
    }
    if (const Bytef next = *stream_.next_in; stream_.total_in == 0 && next != 0x1F) {
      const bool is_padding = next == 0 || next == '\n' || next == '\r';
      if (!is_padding)
        fail_at(0, "uncompressed data follows the gzip data; compress what you append, as in 'gzip <more >>file'");
      ++stream_.next_in;
      --stream_.avail_in;
      continue;
    }
    int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) status = inflateReset(&stream_);
    if (status == Z_MEM_ERROR) fail_at(0, "cannot get memory to read it", FLAG_ERROR_MEMORY);
    if (status != Z_OK) fail_at(0, "the gzip file is corrupt");
  }
  return chunk - stream_.avail_out;
}

bool Input::refill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  if (kept > chunk && kept + chunk > buffer_.capacity()) require_memory(2.0 * static_cast<double>(kept), "one row");
  buffer_.resize(kept + chunk);
  const std::size_t count = gzip_ ? unpack(&buffer_[kept]) : read(&buffer_[kept]);
  buffer_.resize(kept + count);
  return count > 0;
}

std::string_view Input::peek(std::size_t count) {
  while (buffered().size() < count && refill()) {
  }
  return buffered().substr(0, count);
}

std::string_view Input::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  start_ += bytes.size();
  return bytes;
}

std::optional<std::string_view> Input::line() {
  std::size_t length = 0;
  do {
    for (const std::string_view text = buffered(); length < text.size(); ++length) {
      const char c = text[length];
      if (c == '\n' || c == '\r') break;
      if (c == '\0')
        fail_at(line_number_ + 1, "a NUL byte shows that this is binary or UTF-16; save it as CSV or .npy");
    }
  } while (length == buffered().size() && refill());
  if (buffered().empty()) return std::nullopt;

  const bool two_byte_end = peek(length + 2).substr(length) == "\r\n";
  const std::string_view text = buffered().substr(0, length);
  start_ = std::min(buffer_.size(), start_ + length + (two_byte_end ? 2 : 1));
  ++line_number_;
  return text;
}

void Input::fail(const std::string& message, FLAG_Error code) const { fail_at(line_number_, message, code); }

void Input::fail_at(Dim line, const std::string& message, FLAG_Error code) const {
  throw Error(code, fmt::format("{}: {}{}", path_.string(), line > 0 ? fmt::format("line {}: ", line) : "", message));
}

void Input::require_memory(double bytes, const std::string& purpose) const {
  const auto available = static_cast<double>(Device("cpu").available_memory());
  if (bytes <= available) return;
  fail(fmt::format("{} needs {} of memory, and {} is available", purpose, in_units(bytes), in_units(available)),
       FLAG_ERROR_MEMORY);
}

void Input::warn(Dim line, const std::string& message, Doubt doubt) {
  constexpr Dim max_listed = 5;
  auto& [lines, count] = warnings_[{doubt, message}];
  if (++count <= max_listed) lines += fmt::format("{}line {}", count > 1 ? ", " : "", line);
  if (count == max_listed + 1) lines += " and more";
}

std::string Input::warnings(bool rows_are_settled) const {
  std::string text;
  for (const auto& [warning, seen] : warnings_) {
    if (warning.first == about_rows && rows_are_settled) continue;
    text += (text.empty() ? "" : ". Also ") + seen.first + ": " + warning.second;
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  const std::string quoted = fmt::format("{:?}", text.substr(0, longest));
  const bool deceives = text.substr(0, longest).find("\u00A0") != std::string_view::npos;
  return fmt::format("'{}{}'{}", quoted.substr(1, quoted.size() - 2), text.size() > longest ? "..." : "",
                     deceives ? " (with a no-break space)" : "");
}

}  // namespace flag::io
