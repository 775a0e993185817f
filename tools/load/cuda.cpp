#include "tools/load/cuda.hpp"

#include <flamegpu/platform/environment.hpp>

#include <unistd.h>

#include <filesystem>
#include <iterator>
#include <sstream>

#include "tools/compare/benchmark.hpp"
#include "tools/load/child.hpp"

namespace flag::tools::loops {
namespace {

// The command in NVCC, else the nvcc on the PATH or in the toolkit. Empty if there is no such program.
std::vector<std::string> find_nvcc() {
  std::istringstream named(platform::variable("NVCC", "nvcc"));
  std::vector<std::string> words(std::istream_iterator<std::string>(named), {});
  if (words.empty()) return {};
  std::istringstream folders(
      fmt::format("{}:{}/bin", platform::variable("PATH"), platform::variable("CUDA_HOME", "/usr/local/cuda")));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path file = words[0].find('/') == std::string::npos ? folder + "/" + words[0] : words[0];
    if (access(file.c_str(), X_OK) != 0) continue;
    words[0] = file;
    // The runtime must be the shared one, which the back end uses too.
    const std::filesystem::path runtime = std::filesystem::canonical(file).parent_path().parent_path() / "lib64";
    words.insert(words.end(), {"-cudart=shared", "-Xlinker=-rpath," + runtime.string()});
    return words;
  }
  return {};
}

// A child asks, because a process that has started CUDA cannot use it after a fork.
BackendStatus status_in_child(const std::string& backend) {
  constexpr double seconds = 60;
  const Ending ending = in_child(seconds, [&](const Send& send, Progress* /*where*/) {
    send({{"description", compare::description_of(Device(backend, 0, {nullptr, 0, nullptr}))}});
  });
  return {backend, ending.report.contains("description"), ending.report.value("error", "it " + ending.how),
          ending.report.value("description", "")};
}

}  // namespace

Platform platform_for(const std::map<std::string, std::string>& files, std::string backend, bool prefers_host) {
  if (files.empty()) return {backend.empty() ? "cpu" : backend};
  const auto plain = std::ranges::find_if(
      files, [](const auto& file) { return file.second.find("flamegpu/kernel.hpp") == std::string::npos; });
  const bool portable = plain == files.end();
  const std::string& name = (portable ? files.begin() : plain)->first;
  if (backend.empty() && portable) backend = prefers_host ? "cpu" : platform::variable("FLAG_BACKEND");
  if (!backend.empty() && !peers::is_nvidia_backend(backend)) {
    if (portable) return {backend};
    reject("{} is plain CUDA, which cannot run on {}. A kernel that is written against flamegpu/kernel.hpp can", name,
           backend);
  }

  const bool may_simulate = portable && backend.empty();
  std::vector<std::string> nvcc = find_nvcc();
  if (nvcc.empty() && may_simulate) return {"sim"};
  if (nvcc.empty())
    reject("{} needs nvcc, which was not found. Install the CUDA Toolkit, or give the compiler's path in NVCC", name);
  const BackendStatus card = status_in_child(backend.empty() ? "cuda" : backend);
  if (!card.available && may_simulate) return {"sim"};
  if (!card.available) reject("{} needs one of NVIDIA's cards: {}", name, card.reason);
  // The description names the card's architecture, as in "CUDA 13.0, sm_90".
  if (const std::size_t at = card.description.find("sm_"); at != std::string::npos)
    nvcc.push_back("-arch=" +
                   card.description.substr(at, card.description.find_first_not_of("0123456789", at + 3) - at));
  return {card.name, nvcc};
}

}  // namespace flag::tools::loops
