// Running one subcommand on several ranks.
#include <flamegpu/distributed/distributed.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"

namespace flag::cli {
namespace {

std::string common_words;
bool first_rank = true;

// Each rank may have a back end, a GPU and threads of its own.
std::string without_own_options(std::span<char* const> words) {
  std::vector<std::string_view> kept;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view name = word.substr(0, word.find('='));
    if (name != "--backend" && name != "--threads" && name != "--devices") {
      kept.push_back(word);
    } else if (name == word) {
      ++i;
    }
  }
  return fmt::to_string(fmt::join(kept, " "));
}

}  // namespace

Status on_every_rank(std::span<char* const> words, const std::function<Status()>& command) {
  const auto asks = [](std::string_view word) { return word.substr(0, word.find('=')) == "--distributed"; };
  const auto needs_no_mpi = [](std::string_view word) { return word == "--help" || word == "-h"; };
  if (std::ranges::none_of(words, asks) || std::ranges::any_of(words, needs_no_mpi)) return command();
  common_words = without_own_options(words);
  Status status = Status::success;
  try {
    distributed::together([&] { status = command(); });
  } catch (...) {
    first_rank = distributed::rank() == 0;
    throw;
  }
  return status;
}

void join_ranks() {
  first_rank = distributed::rank() == 0;
  const std::vector<std::string> commands = distributed::exchange(common_words);
  const auto other = std::ranges::find_if(commands, [&](const std::string& each) { return each != commands[0]; });
  if (other == commands.end()) return;
  reject("rank 0 was given '{}' and rank {} '{}'; only --backend, --devices and --threads may differ", commands[0],
         other - commands.begin(), *other);
}

bool is_first_rank() { return first_rank; }

}  // namespace flag::cli
