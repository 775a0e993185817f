#pragma once

#include <filesystem>
#include <string_view>

namespace flag::core {

// Where the module of this name would lie, beside the library. A name with a slash is a path already.
std::filesystem::path module_path(std::string_view name);

}  // namespace flag::core
