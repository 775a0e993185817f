// The file of timings that `flag_bench timings` writes and the cuda-tuned back end reads. Each line is
//
//   ROUTINE TYPE N OUR_SECONDS CUBLAS_SECONDS CARD
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>

namespace flag::timings {

inline constexpr const char* routines[] = {"gemm", "herk", "trsm", "trmm"};

struct Line {
  std::string routine;
  char type = 0;  // s, d, c or z
  double n = 0, ours = 0, cublas = 0;
  std::string card;
};

inline std::optional<Line> parse(const std::string& text) {
  Line line;
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  words >> line.routine >> line.type >> line.n >> line.ours >> line.cublas >> std::ws;
  std::getline(words, line.card, '\r');
  line.card.erase(line.card.find_last_not_of(" \t") + 1);
  const bool known =
      std::ranges::count(routines, line.routine) > 0 && std::ranges::count(std::string_view("sdcz"), line.type) > 0;
  const bool valid = words && known && line.n >= 1 && line.ours > 0 && line.cublas > 0;
  return valid ? std::optional(line) : std::nullopt;
}

inline std::filesystem::path path() {
  const auto variable = [](const char* name) {
    return std::filesystem::path(std::getenv(name) ? std::getenv(name) : "");
  };
  if (!variable("FLAG_GPU_TIMINGS").empty()) return variable("FLAG_GPU_TIMINGS");
  const auto cache = variable("XDG_CACHE_HOME").empty() ? variable("HOME") / ".cache" : variable("XDG_CACHE_HOME");
  return cache / "flamegpu" / "gpu-timings.txt";
}

}  // namespace flag::timings
