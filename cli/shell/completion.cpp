#include <flamegpu/flag.hpp>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "tools/derive/derivation.hpp"

namespace flag::cli {
namespace {

using Words = std::vector<std::string>;

Words operation_names() {
  Words names;
  for (const Operation* each : operations()) names.push_back(each->name);
  return names;
}

Words values_of(const CLI::Option& option, std::span<const std::string> words) {
  const std::string placeholder = option.get_type_name();
  if (placeholder == "OP") return operation_names();
  if (placeholder.find('|') != std::string::npos) return CLI::detail::split(placeholder, '|');
  Words values;
  if (option.check_lname("backend")) {
    for (const BackendStatus& status : backends()) {
      if (status.available) values.push_back(status.name);
    }
  } else if (option.check_lname("plan")) {
    values = {"default", "leaf", "recursive"};
    for (const Operation* each : operations()) {
      if (std::ranges::count(words, each->name) == 0) continue;
      for (const Variant& variant : each->variants) values.push_back(variant.name);
      for (const Variant& loop : tools::loops::derived_loops(*each)) values.push_back(loop.name);
    }
  }
  return values;
}

// For the words after the subcommand's name.
Words candidates(const CLI::App& command, std::span<const std::string> words) {
  const CLI::Option* awaiting_value = nullptr;
  bool has_positional = false;
  for (const std::string& word : words.first(words.size() - 1)) {
    // Bash makes three words of --option=value.
    if (word == "=" || std::exchange(awaiting_value, nullptr)) continue;
    has_positional |= !word.starts_with('-');
    const CLI::Option* option = word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
    if (option && option->get_type_size() > 0 && !option->get_type_name().empty()) awaiting_value = option;
  }
  if (awaiting_value) return values_of(*awaiting_value, words);
  Words found;
  for (const CLI::Option* option : command.get_options()) {
    if (words.back().starts_with('-')) {
      std::ranges::copy(CLI::detail::split(option->get_name(false, true), ','), std::back_inserter(found));
    } else if (!has_positional && option->get_name().starts_with("OP")) {
      return operation_names();
    }
  }
  return found;
}

}  // namespace

std::string completions(const CLI::App& app, std::span<const std::string> words) {
  if (words.empty()) return {};
  // Other shells make one word of it.
  const std::size_t equals = words.back().starts_with("--") ? words.back().find('=') : std::string::npos;
  Words apart(words.begin(), words.end());
  if (equals != std::string::npos) {
    apart.back().resize(equals);
    apart.push_back(words.back().substr(equals + 1));
  }
  Words found;
  if (words.size() == 1 && words[0].starts_with('-')) found = {"--help", "--version"};
  for (const CLI::App* command : app.get_subcommands({})) {
    if (words.size() == 1) {
      found.push_back(command->get_name());
    } else if (command->get_name() == words[0]) {
      found = candidates(*command, std::span(apart).subspan(1));
    }
  }
  // A list is completed after its last comma.
  const std::string listed = words.back().substr(0, words.back().find_last_of(",=") + 1);
  std::string lines;
  for (const std::string& word : found) {
    if ((listed + word).starts_with(words.back())) lines += listed + word + '\n';
  }
  return lines;
}

}  // namespace flag::cli
