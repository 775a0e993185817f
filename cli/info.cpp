#include <flamegpu/api/refinement.hpp>
#include <flamegpu/api/tuning.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace flag::cli {

namespace {

std::string describe_tuning(const std::filesystem::path& file) {
  if (file.empty()) return "off";
  try {
    const auto [plans, routines] = tuning::read(file);
    if (plans.empty() && routines.empty()) return "none yet; flag tune writes " + file.string();
    return fmt::format("{}, with {} plans and {} timings", file.string(), plans.size(), routines.size());
  } catch (const Error& error) {
    return fmt::format("not in use; {}", error.what());
  }
}

Status info(const Common& common) {
  constexpr double gibibyte = 1U << 30U;
  Json object{{"version", version()}, {"threads", threads()}, {"default", nullptr}, {"backends", Json::array()}};
  std::string text = fmt::format("flag {}, {} host threads\n", version(), threads());
  // A bad FLAG_BACKEND is just what a user comes here to understand.
  try {
    const std::string name = default_device().backend_name();
    object["default"] = name;
    text += fmt::format("default back end: {}\n", name);
  } catch (const Error& error) {
    complain(message_of(error));
  }

  const std::filesystem::path file = tuning::path();
  object["tuning"] = file.empty() ? Json() : Json(file.string());
  text += fmt::format("tuning: {}\n", describe_tuning(file));

  for (const BackendStatus& backend : backends()) {
    text += fmt::format("\n{:<11}{}\n", backend.name + " ",
                        backend.available ? backend.description : "unavailable: " + backend.reason);
    Json devices = Json::array();
    for (int index = 0; backend.available && index < backend.devices; ++index) {
      const Device device(backend.name, index);
      const std::uint64_t memory = device.available_memory();
      const double ratio = single_to_double_ratio(device);
      devices.push_back({{"name", device.name()},
                         {"available_memory", memory},
                         {"single_to_double_ratio", ratio > 0 ? Json(ratio) : Json()}});
      text += fmt::format("           device {}: {}, {:.1f} GiB available{}\n", index, device.name(),
                          static_cast<double>(memory) / gibibyte,
                          ratio > 0 ? fmt::format(", FP32 : FP64 = {:.3g} : 1", ratio) : "");
    }
    object["backends"].push_back({{"name", backend.name},
                                  {"available", backend.available},
                                  {"reason", backend.reason},
                                  {"description", backend.description},
                                  {"devices", devices}});
  }
  common.json ? print_json(object) : print(text);
  return Status::success;
}

}  // namespace

Action declare_info(Options& options) {
  options.footer("Choose a back end with --backend on the other commands, or with FLAG_BACKEND in the environment.");
  return info;
}

}  // namespace flag::cli
