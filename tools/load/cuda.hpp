// Which compiler and which back end a user's .cu files get.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace flag::tools::loops {

struct Platform {
  std::string backend;
  std::vector<std::string> nvcc{};  // the command with its options; empty if the files are compiled as C++
};

// `files` has the name and the text of each .cu file, and `backend` is the user's choice, or empty. Files that are
// written against flamegpu/kernel.hpp need neither nvcc nor a card. Throws if the files need one that is missing.
Platform platform_for(const std::map<std::string, std::string>& files, std::string backend, bool prefers_host);

}  // namespace flag::tools::loops
