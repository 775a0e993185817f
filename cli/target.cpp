#include "cli/target.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "tools/parameters.hpp"
#include "tools/peers/peer.hpp"

namespace flag::cli {

void Target::declare(Options& options) {
  options.positionals("OP|SOURCE", words,
                      "An operation (see flag list), C, C++, CUDA, Python or MATLAB files, or both");
  options.option("--op", "OP", given.operation, "The operation, as for a file with no FLAG_VARIANT line");
  options.option("--function", "NAME,...", given.functions,
                 "The loops in the files (default: those that they mark, or that take the operands)");
  options.option("--timeout", "S", given.timeout, "Processor seconds for the check of one variant (default: 5)");
}

void Target::declare_case(Options& options) {
  options.flag("--upper", given.form.upper, "The loop is for the upper triangle, not the lower");
  options.option("--side", "left|right", side, "Where its triangular or symmetric matrix stands (default: left)");
  options.optional("--trans", "n|t|c", trans,
                   "Its matrix is as stored, transposed (t, as with no value) or adjoint; for gemm, two letters");
  options.flag("--unit", given.form.unit, "Its triangle's diagonal counts as ones");
}

void Target::try_on_one_of(const std::vector<std::string>& backends) {
  const bool has_cuda = std::ranges::count(words, loops::Language::cuda, loops::language_of) > 0;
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
  all.form.side = tools::side_named(side);
  std::vector<std::string> named = words;
  if (trans) {
    // With no value of its own, --trans has taken the next word.
    const bool is_value = !trans->empty() && trans->find_first_not_of("ntcNTC") == std::string::npos;
    all.form.trans = is_value ? boost::to_lower_copy(*trans) : "t";
    if (!is_value && trans->size() > 2) named.push_back(*trans);
    if (!is_value && !trans->empty() && trans->size() <= 2)
      reject("--trans takes the letters n, t and c, and not '{}'", *trans);
  }
  for (const std::string& word : named) {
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
    if (loops::is_same_file(file, output)) {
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
