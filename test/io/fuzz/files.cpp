#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>

#include "flamegpu/io/formats.hpp"
#include "fuzz.hpp"

using namespace flag;

// The readers see a small machine, so one that allocates without asking meets libFuzzer's limit.
std::uint64_t Device::available_memory() const { return 1U << 18U; }

// Fresh memory is filled with one byte, which shows an element that was never set.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer looks for this name
extern "C" const char* __asan_default_options() { return "max_malloc_fill_size=1048576:malloc_fill_byte=190"; }

namespace fuzz {
namespace {

void require_printable(std::string_view message) {
  require(std::setlocale(LC_CTYPE, "C.UTF-8") && std::mbstowcs(nullptr, std::string(message).c_str(), 0) != SIZE_MAX,
          "a message is UTF-8");
  require(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }), "a message is one plain line");
  require(message.size() < 1000, "a message is short");
}

void require_filled(const Matrix& A) {
  if (A.empty()) return;
  const std::string fresh(size_of(A.type()), '\xBE');
  for (Dim j = 0; j < A.width(); ++j) {
    for (Dim i = 0; i < A.length(); ++i) {
      require(std::memcmp(A.block(i, j, 1, 1).data(), fresh.data(), fresh.size()) != 0, "every element is set");
    }
  }
}

io::ReadOptions options_from(std::size_t hash) {
  const auto any = [&]<class T>(std::initializer_list<T> values) {
    const std::size_t choice = std::exchange(hash, hash / (values.size() + 1)) % (values.size() + 1);
    return choice < values.size() ? std::optional(values.begin()[choice]) : std::nullopt;
  };
  return {.type = any({Type::float32, Type::float64, Type::complex64, Type::complex128}),
          .header = any({false, true}),
          .row_names = any({false, true}),
          .decimal = any({'.', ','})};
}

}  // namespace

void read_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input is written");
  const bool may_spell_fresh = bytes.starts_with(io::npy_magic);
  for (const io::ReadOptions& options : {io::ReadOptions{}, options_from(std::hash<std::string_view>{}(bytes))}) {
    try {
      const io::MatrixFile read = io::read_matrix(path, options);
      require(read.matrix.type() == options.type.value_or(read.matrix.type()), "the type is the one asked for");
      require_printable(read.warning);
      if (!may_spell_fresh || bytes.find('\xBE') == std::string_view::npos) require_filled(read.matrix);
    } catch (const Error& error) {
      require(error.code() == FLAG_ERROR_FILE || error.code() == FLAG_ERROR_MEMORY, "a refusal blames the file");
      require(std::string_view(error.what()).starts_with(path), "a refusal names the file");
      require_printable(error.what());
    }
  }
}

}  // namespace fuzz
