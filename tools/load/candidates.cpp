#include "tools/load/candidates.hpp"

#include "tools/matlab/signature.hpp"

namespace flag::tools::loops {

std::optional<bool> takes_block_size(const SourceText& file, const SourceFunction& function,
                                     const Operation& operation) {
  if (file.language == Language::matlab) {
    try {
      return matlab::Signature(file, operation).takes(matlab::Signature::Argument::Kind::block);
    } catch (const std::invalid_argument&) {
      return {};
    }
  }
  const std::size_t count = operation.parameters.size();
  std::vector<std::string> names = function.parameters;
  std::erase(names, "call");
  const bool takes_alpha = operation.scalars != Scalars::none && names.size() > count && names[0] == "alpha";
  const std::size_t others = names.size() - takes_alpha;
  if (!file.is_compiled()) return others == count || others == count + 1 ? std::optional(others > count) : std::nullopt;
  return function.matrices == count || (takes_alpha && function.matrices == count + 1) ? std::optional(others > count)
                                                                                       : std::nullopt;
}

std::vector<const SourceFunction*> candidates_in(const SourceText& file, const Operation& operation) {
  std::vector<const SourceFunction*> found;
  for (const SourceFunction& function : file.functions) {
    if (takes_block_size(file, function, operation).has_value()) found.push_back(&function);
  }
  if (std::ranges::any_of(found, &SourceFunction::partitions))
    std::erase_if(found, std::not_fn(&SourceFunction::partitions));
  return found;
}

}  // namespace flag::tools::loops
