// From the settings in a plan's text to the numbers that a kernel takes.
#include <flamegpu/dispatch/leaf.hpp>

#include <flamegpu/backends/backend.h>
#include <flamegpu/core/context.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace flag {
namespace {

// 0 unless the whole text is a number.
int number_in(const std::string& text) {
  int number = 0;
  const char* last = text.data() + text.size();
  return std::from_chars(text.data(), last, number).ptr == last ? number : 0;
}

// 0 if the setting has no such value.
int value_of(const Setting& setting, const std::string& text) {
  const int number = number_in(text);
  if (setting.choices.empty()) return number <= setting.most ? number : 0;
  const auto found = std::ranges::find(setting.choices, text);
  if (found == setting.choices.end()) return 0;
  return number > 0 ? number : static_cast<int>(found - setting.choices.begin()) + 1;
}

[[noreturn]] void reject_name(const Operation& operation, const std::string& name, const Site& site) {
  std::vector<std::string_view> known;
  known.reserve(operation.settings.size());
  for (const Setting& setting : operation.settings) known.emplace_back(setting.name);
  if (known.empty()) known.emplace_back("none");
  core::fail(FLAG_ERROR_PLAN, site, "{} has no setting '{}'; it has {}", operation.name, name, fmt::join(known, ", "));
}

[[noreturn]] void reject_value(const Setting& setting, const std::string& text, const Plan& plan, const Site& site) {
  const std::string allowed = setting.choices.empty() ? fmt::format("a number from 1 to {}", setting.most)
                                                      : fmt::format("one of {}", fmt::join(setting.choices, ", "));
  core::fail(FLAG_ERROR_PLAN, site, "in the plan '{}', {} must be {}, and not '{}'", plan.text(), setting.name, allowed,
             text);
}

}  // namespace

FLAG_Tuning core::tuning_of(const Operation& operation, const Plan& plan, const Site& site) {
  FLAG_Tuning tuning{};
  for (const auto& [name, text] : plan.settings()) {
    if (plan.variant() != "leaf") {
      fail(FLAG_ERROR_PLAN, site, "in the plan '{}', only leaf takes settings; write leaf[{}={}] as the last level",
           plan.text(), name, text);
    }
    const auto setting = std::ranges::find(operation.settings, name, &Setting::name);
    if (setting == operation.settings.end()) reject_name(operation, name, site);
    const int value = value_of(*setting, text);
    if (value == 0) reject_value(*setting, text, plan, site);
    tuning.value[setting - operation.settings.begin()] = value;
  }
  return tuning;
}

FLAG_Tuning backend::tuning(const Call& call) { return core::settings_of(call); }

}  // namespace flag
