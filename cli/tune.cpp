// flag tune
#include <fmt/format.h>

#include <cmath>

#include "cli/command.hpp"
#include "cli/tune/tuner.hpp"
#include "tools/tune/results.hpp"

namespace flag::cli {
namespace {

struct Arguments {
  std::string operation, backend;
  double seconds = 60;
  std::vector<Dim> sizes;
};

bool can_tune(const Operation& operation) { return operation.residual || tune::is_low_bit(operation); }

// Without a name: those with a choice of loops or, on a GPU, of kernel settings.
std::vector<const Operation*> operations_for(const std::string& name, bool on_host) {
  std::vector<const Operation*> all = operations();
  std::erase_if(all, [](const Operation* each) { return !can_tune(*each); });
  if (!name.empty()) {
    const Operation& named = operation(name);
    if (!can_tune(named)) throw std::invalid_argument(fmt::format("{} has no residual, and so cannot be tuned", name));
    return {&named};
  }
  std::erase_if(all,
                [&](const Operation* each) { return each->variants.empty() && (on_host || each->settings.empty()); });
  constexpr std::array<std::string_view, 5> first{"chol", "lu", "qr", "trsm", "gemm"};
  std::ranges::stable_sort(all, {}, [&](const Operation* each) { return std::ranges::find(first, each->name); });
  return all;
}

std::vector<Dim> sizes_of(std::vector<Dim> sizes) {
  constexpr Dim largest = 1'000'000;
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  if (!sizes.empty() && (sizes.front() < tuning::smallest_size || sizes.back() > largest)) {
    throw std::invalid_argument(fmt::format("--n must lie between {} and {}", tuning::smallest_size, largest));
  }
  return sizes;
}

// It must come before any call on cuda-tuned, which reads its timings once.
void choose_routines(const tune::Request& request, const tune::Budget& budget, tune::Report& report) {
  tune::time_routines(request, budget.part(budget.left() / 4), report);
  tuning::use({.routines = tuning::read(request.file).routines});
}

Status tune(const Arguments& arguments, const Common& common) {
  if (!(arguments.seconds > 0) || std::isinf(arguments.seconds)) {
    throw std::invalid_argument("--seconds must be a positive number");
  }
  const compare::Stopwatch watch;
  // The defaults are what is to be beaten, and not an earlier run's plans.
  tuning::use({});
  const Device device = arguments.backend.empty() ? default_device() : Device(arguments.backend);
  const tune::Request request{operations_for(arguments.operation, device.on_host()),
                              common.type.value_or(Type::float64), sizes_of(arguments.sizes), tune::file_for_results()};
  tune::Report report(common.json, arguments.seconds, request.file);
  const tune::Budget budget([&] { return watch.seconds(); }, arguments.seconds - watch.seconds());
  if (device.backend_name() == "cuda-tuned") choose_routines(request, budget, report);
  report.begin_plans(device, request.type);
  tune::tune_plans(request, device, budget, report);
  report.finish();
  return Status::success;
}

}  // namespace

Action declare_tune(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.positional("OP", arguments->operation, "One operation (default: all that have a choice)", false);
  options.option("--seconds", "S", arguments->seconds, "The time budget (default: 60)");
  options.option("--n", "N,...", arguments->sizes,
                 "Sizes (default: from 125, or 500 on a GPU, doubling while time lasts)");
  options.option("--backend", "B", arguments->backend, "The back end (see flag info)");
  options.footer(
      "The results go to FLAG_TUNING, else to flamegpu/tuning.json in XDG_CACHE_HOME or ~/.cache. Calls with no plan\n"
      "then follow them, unless FLAG_TUNING is 'off'. Each is stored as it is found, so Ctrl-C loses only one.\n"
      "Example: flag tune chol --seconds 20");
  return [arguments](const Common& common) { return tune(*arguments, common); };
}

}  // namespace flag::cli
