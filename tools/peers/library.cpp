#include "tools/peers/library.hpp"

#include <flamegpu/api/device.hpp>

#include <stdexcept>

namespace flag::peers {
namespace {

// Deep binding keeps a library's own calls from going to one that was preloaded. The sanitizers forbid it.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr int deep_binding = 0;
#else
constexpr int deep_binding = RTLD_DEEPBIND;
#endif

}  // namespace

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | deep_binding)) {
  if (!handle_) throw std::runtime_error(dlerror());
}

const void* Library::binding_of(const std::string& name) const {
  const void* global = deep_binding == 0 ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
  return global ? global : find(name);
}

std::filesystem::path file_holding(const void* address, const std::string& expected) {
  Dl_info info{};
  if (dladdr(address, &info) == 0) throw std::runtime_error("a routine is missing from " + expected);
  const std::filesystem::path file = info.dli_fname;
  if (file.filename().string().find(expected) == std::string::npos) {
    throw std::runtime_error("its calls would go to " + file.string() + ", and not to " + expected);
  }
  return std::filesystem::canonical(file);
}

Library load_module(const std::string& name, Peer& peer) {
  const auto folder = file_holding(reinterpret_cast<const void*>(&version), "flamegpu").parent_path() / "flamegpu";
  const auto file = folder / ("peer_" + name + ".so");
  if (!std::filesystem::exists(file)) {
    throw std::runtime_error("FLAG was built without lib" + name + " (there is no " + file.string() + ")");
  }
  const Library library(file);
  const auto entry = library.find<decltype(flag_peer)>("flag_peer");
  if (!entry) throw std::runtime_error(file.string() + " is not a peer's module");
  const Module& module = *entry();
  peer.library = file_holding(module.routine, "lib" + name);
  peer.version = module.version;
  peer.run = module.run;
  return library;
}

}  // namespace flag::peers
