#include "cli/target.hpp"

namespace flag::cli {

void Target::declare(Options& options) {
  options.positionals("OP|SOURCE", words, "An operation (see flag list), C or C++ files, or both");
  options.option("--op", "OP", given.operation, "The operation, as for a file with no FLAG_VARIANT line");
  options.option("--function", "NAME", given.function,
                 "That file's function: it takes the operands, and maybe a block size");
  options.option("--timeout", "S", given.timeout, "Processor seconds for the check of one variant (default: 5)");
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
  return load(target, type, optimize);
}

}  // namespace flag::cli
