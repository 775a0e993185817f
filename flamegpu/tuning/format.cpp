// The text of a tuning file.
#include <flamegpu/tuning/tuning.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace flag::tuning {
namespace {

using Json = nlohmann::ordered_json;

constexpr int version = 1;

// ---- From JSON. A fault is an invalid_argument, which gets the file's name later. ----

const Json& member(const Json& object, const char* name, bool (Json::*is_right)() const noexcept, const char* kind) {
  const auto found = object.find(name);
  if (found != object.end() && (*found.*is_right)()) return *found;
  throw std::invalid_argument(fmt::format("\"{}\" must be {}", name, kind));
}

std::string text(const Json& object, const char* name) { return member(object, name, &Json::is_string, "a string"); }

double positive(const Json& object, const char* name) {
  const double value = member(object, name, &Json::is_number, "a number");
  if (value <= 0) throw std::invalid_argument(fmt::format("\"{}\" must be positive", name));
  return value;
}

// JSON has one kind of number, so 96.0 serves as well as 96.
int whole(const Json& object, const char* name) {
  const double value = member(object, name, &Json::is_number, "a whole number");
  if (value < 0 || value != std::trunc(value)) {
    throw std::invalid_argument(fmt::format("\"{}\" must be a whole number", name));
  }
  if (value > std::numeric_limits<int>::max()) throw std::invalid_argument(fmt::format("\"{}\" is too large", name));
  return static_cast<int>(value);
}

int whole_or_zero(const Json& object, const char* name) { return object.contains(name) ? whole(object, name) : 0; }

Entry entry_of(const Json& object) {
  Entry entry{.key = {text(object, "backend"), text(object, "device"), whole_or_zero(object, "threads"),
                      text(object, "operation"), text(object, "type"), text(object, "form")},
              .from = whole(object, "from"),
              .to = whole(object, "to"),
              .choice = {text(object, "plan"), whole_or_zero(object, "tile"), whole_or_zero(object, "merge")},
              .n = whole_or_zero(object, "n")};
  if (object.contains("vendor")) entry.choice.vendor = member(object, "vendor", &Json::is_boolean, "true or false");
  if (object.contains("gain")) entry.gain = positive(object, "gain");
  if (entry.from > entry.to) throw std::invalid_argument(R"("from" must not exceed "to")");
  return entry;
}

Timing timing_of(const Json& object) {
  Timing timing{text(object, "device"), text(object, "routine"),  text(object, "type"),
                whole(object, "n"),     positive(object, "ours"), positive(object, "vendor")};
  if (timing.n == 0) throw std::invalid_argument("\"n\" must be positive");
  return timing;
}

template <class Item>
std::vector<Item> list_of(const Json& document, const char* name, Item (*item_of)(const Json&)) {
  std::vector<Item> items;
  if (!document.contains(name)) return items;
  for (const Json& object : member(document, name, &Json::is_array, "a list")) {
    try {
      items.push_back(item_of(object));
    } catch (const std::invalid_argument& fault) {
      throw std::invalid_argument(fmt::format("in item {} of \"{}\", {}", items.size() + 1, name, fault.what()));
    }
  }
  return items;
}

// ---- To JSON ----

Json json_of(const Entry& entry) {
  const auto& [key, from, to, choice, n, gain] = entry;
  return {{"backend", key.backend},
          {"device", key.device},
          {"threads", key.threads},
          {"operation", key.operation},
          {"type", key.type},
          {"form", key.form},
          {"from", from},
          {"to", to},
          {"plan", choice.plan},
          {"tile", choice.tile},
          {"merge", choice.merge},
          {"vendor", choice.vendor},
          {"n", n},
          {"gain", std::round(gain * 1000) / 1000}};
}

Json json_of(const Timing& timing) {
  return {{"device", timing.device}, {"routine", timing.routine}, {"type", timing.type},
          {"n", timing.n},           {"ours", timing.ours},       {"vendor", timing.vendor}};
}

Dim centre_of(const Entry& entry) { return entry.n > 0 ? entry.n : (entry.from + entry.to) / 2; }

bool supersedes(const Entry& fresh, const Entry& old) {
  return fresh.key == old.key && fresh.from <= centre_of(old) && centre_of(old) <= fresh.to;
}

bool supersedes(const Timing& fresh, const Timing& old) {
  return fresh.device == old.device && fresh.routine == old.routine && fresh.type == old.type && fresh.n == old.n;
}

// `items` are what the list holds now. The fresh ones go last, where they win over any that they overlap.
template <class Item>
void merge(Json& list, const std::vector<Item>& items, const std::vector<Item>& fresh) {
  Json merged = Json::array();
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto replaces = [&](const Item& each) { return supersedes(each, items[i]); };
    if (std::ranges::none_of(fresh, replaces)) merged.push_back(std::move(list[i]));
  }
  for (const Item& item : fresh) merged.push_back(json_of(item));
  list = std::move(merged);
}

// One entry a line, so that the file is easy to search, edit and compare.
std::string printed(const Json& document) {
  const auto line = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::string text;
  for (const auto& [name, value] : document.items()) {
    text += fmt::format("{}\n  {}: ", text.empty() ? "{" : ",", line(name));
    if (!value.is_array() || value.empty()) {
      text += line(value);
      continue;
    }
    for (const Json& item : value) text += fmt::format("{}\n    {}", &item == &value.front() ? "[" : ",", line(item));
    text += "\n  ]";
  }
  return text + "\n}\n";
}

// ---- Whole files ----

// Copying and printing a value are recursive, so deep nesting would overflow the stack.
bool limit_depth(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  constexpr int deepest = 32;
  if (depth > deepest) throw std::invalid_argument("its values are nested too deeply");
  return true;
}

std::pair<Json, Contents> parse_whole(std::string_view text, const std::string& name) {
  try {
    const bool is_blank = text.find_first_not_of(" \t\r\n") == std::string_view::npos;
    Json document = is_blank ? Json{{"version", version}} : Json::parse(text, limit_depth);
    const int found = whole(document, "version");
    if (found > version) {
      reject(name,
             fmt::format("this tuning file is of version {}, newer than the {} that this FLAG reads", found, version));
    }
    if (found < 1) throw std::invalid_argument("\"version\" must be positive");
    Contents contents{list_of(document, "plans", entry_of), list_of(document, "routines", timing_of)};
    return {std::move(document), std::move(contents)};
  } catch (const Json::parse_error& error) {
    const auto lines = std::ranges::count(text.substr(0, error.byte - 1), '\n');
    reject(name, fmt::format("this tuning file is damaged: line {} is not valid JSON", lines + 1));
  } catch (const Json::out_of_range&) {
    reject(name, "this tuning file is damaged: a number is too large");
  } catch (const std::invalid_argument& fault) {
    reject(name, fmt::format("this tuning file is damaged: {}", fault.what()));
  }
}

}  // namespace

void reject(const std::string& name, std::string_view problem) {
  throw Error(FLAG_ERROR_FILE, fmt::format("{}: {}", name, problem));
}

Contents parse(std::string_view text, const std::string& name) { return parse_whole(text, name).second; }

std::string merged(std::string_view text, const std::string& name, const Contents& fresh) {
  auto [document, contents] = parse_whole(text, name);
  merge(document["plans"], contents.plans, fresh.plans);
  merge(document["routines"], contents.routines, fresh.routines);
  std::string result = printed(document);
  // A caller's bad entry must not spoil the file.
  parse(result, "the entries for " + name);
  return result;
}

}  // namespace flag::tuning
