// Which entry a call follows.
#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/quantized.hpp>
#include <flamegpu/dispatch/tuned.hpp>
#include <flamegpu/platform/fork.hpp>
#include <flamegpu/tuning/tuning.hpp>

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <map>
#include <mutex>

namespace flag::tuning {
namespace {

void warn_once(std::string_view problem) {
  static std::atomic_flag warned;
  if (warned.test_and_set()) return;
  std::fputs(fmt::format("flamegpu: warning: {}; using the defaults\n", problem).c_str(), stderr);
}

// An entry is checked at its first use, since a program may register its operation or variant at any time before.
struct Stored {
  Entry entry;
  std::once_flag checked{};  // the C library has a forked child run an unfinished check again
  std::optional<Runner> runner{};
};

// The user's entries, or the built-in ones. Never destroyed, since other threads may follow it as the program ends.
struct Source {
  std::string name;
  std::map<std::string, std::deque<Stored>, std::less<>> plans{};  // by operation, the latest first
  std::vector<Timing> routines{};
  Dim shortest = std::numeric_limits<Dim>::max();

  void add(Contents contents) {
    routines.insert(routines.begin(), contents.routines.begin(), contents.routines.end());
    for (Entry& entry : contents.plans) {
      if (entry.choice.is_default() && !hides_another(entry)) continue;
      const bool is_rectangle = entry.key.form.find(':') != std::string::npos;
      shortest = std::min(shortest, is_rectangle ? 0 : entry.from / 2);
      plans[entry.key.operation].emplace_front(std::move(entry));
    }
  }

  bool hides_another(const Entry& entry) const {
    const auto known = plans.find(entry.key.operation);
    return known != plans.end() && std::ranges::any_of(known->second, [&](const Stored& other) {
             return other.entry.key == entry.key && other.entry.from <= entry.to && entry.from <= other.entry.to;
           });
  }
};

Contents or_nothing(const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    warn_once(error.what());
    return {};
  }
}

Source& built_in() {
  static Source* const all = [] {
    auto* source = new Source{"the built-in tuning"};
    for (const BuiltIn& file : built_in_files) {
      Contents contents = or_nothing([&] { return parse(file.text, file.name); });
      // In a built-in file, an entry for the defaults means that an earlier file's plan was not beaten.
      std::erase_if(contents.plans, [](const Entry& entry) { return entry.choice.is_default(); });
      source->add(std::move(contents));
    }
    return source;
  }();
  return *all;
}

std::atomic<Source*> users_source;
// No entry serves a call with a shorter first operand. It starts at 0, so that the first call reads the file.
constinit std::atomic<Dim> shortest_tuned = 0;

platform::Mutex choosing, naming;

void follow(std::string name, Contents contents) {
  static auto& all = *new std::deque<Source>;
  Source& source = all.emplace_back(Source{std::move(name)});
  source.add(std::move(contents));
  shortest_tuned = std::max(smallest_size, std::min(source.shortest, built_in().shortest));
  users_source = &source;
}

Source& users() {
  if (!users_source) {
    const std::scoped_lock lock(choosing);
    const std::filesystem::path file = path();
    if (!users_source) follow(file, or_nothing([&] { return file.empty() ? Contents{} : read(file); }));
  }
  return *users_source;
}

// The dimensions of the first operand and of the main output, each once.
class Extents {
 public:
  explicit Extents(const Call& call) {
    std::string seen = "1";
    for (const std::size_t i : {std::size_t{0}, call.operation->output()}) {
      const Parameter& parameter = call.operation->parameters[i];
      const View A = call.side == left ? call.operands[i] : transpose(call.operands[i]);
      for (const auto& [letter, size] : {std::pair(parameter.rows, A.length()), {parameter.cols, A.width()}}) {
        if (seen.find(letter) != std::string::npos) continue;
        seen += letter;
        all_.at(count_++) = size;
        smallest_ = std::min(smallest_, size);
        largest_ = std::max(largest_, size);
      }
    }
  }

  // The largest, or 0 if any is too small to be tuned.
  Dim size() const { return smallest_ >= smallest_size ? largest_ : 0; }

  // Such as "128:1", in the nearest powers of two. It is empty if none is under half of the largest.
  std::string proportions() const {
    std::string text;
    for (std::size_t k = 0; k < count_ && smallest_ > 0 && 2 * smallest_ < largest_; ++k) {
      const double ratio = static_cast<double>(all_[k]) / static_cast<double>(smallest_);
      text += fmt::format("{}{:.0f}", k > 0 ? ":" : "", std::exp2(std::round(std::log2(ratio))));
    }
    return text;
  }

 private:
  std::array<Dim, 4> all_{};
  std::size_t count_ = 0;
  Dim smallest_ = std::numeric_limits<Dim>::max(), largest_ = 0;
};

std::string form_of(const Call& call) {
  std::string form = call.side == left ? "" : "right";
  for (std::size_t i = 0; const Parameter& parameter : call.operation->parameters) {
    const View& A = call.operands[i++];
    std::string words;
    if (parameter.shape) {
      // Rows that the caller chooses, as of QR's T, set the block size.
      if (parameter.cols != '1' && parameter.rows != parameter.cols && A.length() > 1)
        words = fmt::format(" of {} rows", A.length());
    } else if (A.type() == Type::quantized) {
      const Quantization format = quantization_of(A);
      words = fmt::format(" of {} bits in groups of {}", format.bits, format.group_size);
      if (format.zero_points != ZeroPoints::none) words += fmt::format(" with {} zeros", name_of(format.zero_points));
    } else if (A.length() > 1 && A.width() > 1) {
      if (A.is(View::lower | View::upper)) words += A.is(View::lower) ? " lower" : " upper";
      if (A.is(View::transposed)) words += " transposed";
      if (A.is(View::reversed)) words += " reversed";
    }
    if (!words.empty()) form += fmt::format("{}{}{}", form.empty() ? "" : ", ", parameter.name, words);
  }
  if (const std::string ratios = Extents(call).proportions(); !ratios.empty())
    form += (form.empty() ? "sides " : ", sides ") + ratios;
  return form.empty() ? "plain" : form;
}

// Asking a device for its name takes far longer than a small call.
const std::pair<std::string, std::string>& names_of(const Device& device) {
  static auto& known = *new std::map<std::pair<const void*, int>, std::pair<std::string, std::string>>;
  const std::scoped_lock lock(naming);
  const std::pair<const void*, int> which(device.backend(), device.index());
  const auto found = known.find(which);
  if (found != known.end()) return found->second;
  return known.emplace(which, std::pair(device.backend_name(), device.name())).first->second;
}

const char* type_of(const Call& call) { return name_of(call.operands[call.operation->output()].type()); }

// Null unless the entry for the call is a choice that can run.
const Stored* find_in(Source& source, const Call& call) {
  const auto entries = source.plans.find(call.operation->name);
  if (entries == source.plans.end()) return nullptr;
  const Dim size = Extents(call).size();
  if (size == 0) return nullptr;
  const Device device = call.operands[0].device();
  const int cores = device.on_host() ? threads() : 0;
  const auto found = std::ranges::find_if(entries->second, [&](const Stored& stored) {
    const Key& key = stored.entry.key;
    return stored.entry.from <= size && size <= stored.entry.to && key.threads == cores && key.type == type_of(call) &&
           std::tie(key.backend, key.device) == std::tuple<const std::string&, const std::string&>(names_of(device)) &&
           key.form == form_of(call);
  });
  if (found == entries->second.end() || found->entry.choice.is_default()) return nullptr;
  std::call_once(found->checked, [&] {
    const Choice& choice = found->entry.choice;
    try {
      if (choice.vendor && !device.on_host()) throw Error(FLAG_ERROR_BACKEND, "\"vendor\" is for the host");
      found->runner.emplace(*call.operation, choice);
    } catch (const Error& error) {
      warn_once(fmt::format("{}: this build cannot run {} by '{}' ({})", source.name, call.operation->name,
                            choice.text(), error.what()));
    }
  });
  return found->runner ? &*found : nullptr;
}

const Stored* find(const Call& call) {
  const Stored* stored = find_in(users(), call);
  return stored ? stored : find_in(built_in(), call);
}

}  // namespace

const Runner* runner_for(const Call& call) {
  if (call.operands[0].length() < shortest_tuned.load(std::memory_order_relaxed)) return nullptr;
  const Stored* stored = find(call);
  return stored && stored->runner ? &*stored->runner : nullptr;
}

bool may_serve(Dim order) {
  users();
  return order >= shortest_tuned.load(std::memory_order_relaxed);
}

std::optional<Choice> choice_for(const Call& call) {
  const Stored* stored = find(call);
  return stored ? std::optional(stored->entry.choice) : std::nullopt;
}

void use(Contents contents) {
  const std::scoped_lock lock(choosing);
  follow("the tuning in use", std::move(contents));
}

Key key_of(const Call& call) {
  const Device device = call.operands[0].device();
  const auto& [backend, name] = names_of(device);
  return {backend, name, device.on_host() ? threads() : 0, call.operation->name, type_of(call), form_of(call)};
}

std::vector<Timing> timings_of(const std::string& device) {
  std::vector<Timing> timings = users().routines;
  timings.insert(timings.end(), built_in().routines.begin(), built_in().routines.end());
  std::erase_if(timings, [&](const Timing& timing) { return timing.device != device; });
  return timings;
}

}  // namespace flag::tuning
