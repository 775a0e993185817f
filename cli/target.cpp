#include "cli/target.hpp"

#include "tools/check/cuda.hpp"
#include "tools/peers/peer.hpp"

namespace flag::cli {

void Target::declare(Options& options) {
  options.positionals("OP|SOURCE", words, "An operation (see flag list), C, C++, CUDA or Python files, or both");
  options.option("--op", "OP", given.operation, "The operation, as for a file with no FLAG_VARIANT line");
  options.option("--function", "NAME", given.function,
                 "That file's function: it takes the operands, and maybe a block size");
  options.option("--timeout", "S", given.timeout, "Processor seconds for the check of one variant (default: 5)");
}

void Target::try_on_one_of(const std::vector<std::string>& backends) {
  const bool has_cuda = std::ranges::any_of(words, loops::is_cuda);
  const auto card = std::ranges::find_if(backends, peers::is_nvidia_backend);
  if (has_cuda && card != backends.end()) {
    given.backend = *card;
  } else if (std::ranges::count(backends, "sim") > 0) {
    given.backend = "sim";
  } else if (has_cuda && !backends.empty()) {
    given.backend = backends.front();
  }
}

loops::Sources Target::sources() const {
  loops::Sources all = given;
  for (const std::string& word : words) {
    if (word.find_first_of("./") != std::string::npos) {
      all.files.push_back(word);
    } else if (const std::string other = std::exchange(all.operation, word); !other.empty() && other != word) {
      reject("name one operation, not {} and {}", other, word);
    }
  }
  all.validate();
  return all;
}

void Target::protect(const std::string& output) const {
  for (const std::string& file : sources().files) {
    if (std::error_code missing; std::filesystem::equivalent(file, output, missing)) {
      throw std::invalid_argument(output + " is a source file, and would be overwritten");
    }
  }
}

loops::Selection load(const Target& target, std::optional<Type> type, Optimize optimize) {
  if (target.has_sources()) reserve_standard_output();
  return loops::load(target.sources(), type, optimize);
}

loops::Selection load_on_cpu(const Target& target, std::optional<Type> type, Optimize optimize) {
  set_default_device(Device("cpu"));
  Target on_host = target;
  on_host.given.prefers_host = true;
  return load(on_host, type, optimize);
}

}  // namespace flag::cli
