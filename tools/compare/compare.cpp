#include "cli/compare/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "cli/structure.hpp"
#include "tools/compare/candidates.hpp"
#include "tools/compare/streaming.hpp"

namespace flag::cli {
namespace {

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

const Operation& raceable(const std::string& name) {
  std::vector<std::string> names;
  for (const Operation* each : operations()) {
    if (each->name == name && each->residual && !each->flops) reject("{} has no `flops`, which a race needs", name);
    if (!each->flops || (!each->residual && each->name != "qgemv")) continue;
    if (each->name == name) return *each;
    names.push_back(each->name);
  }
  reject("'{}' is not an operation that can be raced; choose from {}", name, fmt::join(names, ", "));
}

bool is_simulated(const Device& device) { return device.backend_name() == "sim"; }

std::vector<Dim> ascending(std::vector<Dim> values, const char* option) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (!values.empty() && values.front() < 1) reject("{} must be at least 1, and not {}", option, values.front());
  return values;
}

// Whether to use the upper triangle of a file that the user has not picked one of.
bool upper_stands_for(const io::MatrixFile& file, Structure wanted, Report& report) {
  if (is_zero_above_diagonal(file.matrix)) return false;
  if (is_zero_below_diagonal(file.matrix)) return true;
  if (wanted == Structure::triangular) {
    report.notes.push_back(report.matrix + " is not triangular, so only its lower triangle was used.");
  } else if (const auto violation = hermitian_violation(file)) {
    reject("{}: the matrix is not Hermitian: {}. Give --lower or --upper to use one triangle", report.matrix,
           *violation);
  }
  return false;
}

}  // namespace

compare::Case requested_case(const CompareRequest& request, Type type) {
  const bool low_bit = request.operation == "qgemv";
  const compare::Case setting{.operation = &raceable(request.operation),
                              .type = type,
                              .side = request.side == "right" ? right : left,
                              .upper = request.upper,
                              .trans = request.trans,
                              .unit = request.unit,
                              .weights = low_bit ? std::optional(Quantization{}) : std::nullopt};
  for (const auto& [option, given, applies] :
       {std::tuple{"--side", !request.side.empty(), setting.has_side_and_diagonal()},
        {"--unit", request.unit, setting.has_side_and_diagonal()},
        {"--lower", request.lower, setting.has_triangle()},
        {"--upper", request.upper, setting.has_triangle()},
        {"--block", !request.blocks.empty(), !low_bit},
        {"--tile or --devices", request.tiling.wanted(), !low_bit},
        {"--bits, --group, --activations or --zero-points", request.weights.any_given(), low_bit},
        {"--trans", !request.trans.empty(), setting.transposable() > 0}}) {
    if (given && !applies) reject("{} does not apply to {}", option, request.operation);
  }
  if (!request.side.empty() && request.side != "left" && request.side != "right") {
    reject("--side is left or right, and not '{}'", request.side);
  }
  if (!request.trans.empty() && (request.trans.size() != setting.transposable() ||
                                 request.trans.find_first_not_of("ntcNTC") != std::string::npos)) {
    reject("--trans for {} is {} of the letters n, t and c, and not '{}'", request.operation, setting.transposable(),
           request.trans);
  }
  return setting;
}

std::vector<Device> requested_devices(const CompareRequest& request) {
  if (request.backends.empty()) {
    const Device usual = default_device();
    // Where the user has left the choice open, GEMM on NVIDIA's cards shows each of our kernels.
    const char* named = std::getenv("FLAG_BACKEND");
    if (request.operation != "gemm" || (named && *named) || !peers::is_nvidia(usual.backend_name())) return {usual};
    return {Device("cuda"), Device("cuda-fermi")};
  }
  std::vector<Device> devices;
  for (const std::string& name : request.backends) {
    if (const Device device(name); std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return devices;
}

std::vector<Dim> requested_sizes(const CompareRequest& request, const Report& report) {
  if (!request.sizes.empty()) return ascending(request.sizes, "--n");
  if (std::ranges::any_of(report.devices, is_simulated)) return {64, 128, 256};
  if (report.setting.weights) return {compare::usual_low_bit_size};
  if (report.setting.operation->bytes) return compare::sizes_beyond_cache(report.setting, report.devices);
  return report.uses_gpu() ? std::vector<Dim>{500, 1000, 2000, 4000, 8000}
                           : std::vector<Dim>{125, 250, 500, 1000, 2000};
}

std::vector<compare::Entrant> requested_entrants(const CompareRequest& request, const Report& report) {
  const Operation& operation = *report.setting.operation;
  const std::vector<Dim> blocks = ascending(request.blocks, "--block");
  std::vector<compare::Entrant> entrants;
  const auto add = [&](std::vector<compare::Entrant> more, const std::optional<Blocks>& tiled) {
    for (compare::Entrant& entrant : more) {
      entrant.blocks = tiled;
      // A task for each element would take minutes.
      if (tiled && request.plans.empty() && compare::is_unblocked(entrant.plan)) continue;
      const auto same = [&](const auto& other) {
        return other.device == entrant.device && other.plan == entrant.plan && other.tile() == entrant.tile();
      };
      if (std::ranges::none_of(entrants, same)) entrants.push_back(entrant);
    }
  };
  std::vector<std::optional<Blocks>> tilings;
  std::ranges::copy(request.tiling.each(), std::back_inserter(tilings));
  if (tilings.empty()) tilings.emplace_back();
  for (const Device& device : report.devices) {
    const auto usual = device.on_host() || is_simulated(device) ? std::vector<Dim>{32, 64, 128, 256}
                                                                : std::vector<Dim>{128, 256, 512, 1024};
    if (report.setting.weights && request.plans.empty()) add(compare::every_setting(operation, device), {});
    for (const std::optional<Blocks>& tiled : tilings) {
      const auto given = blocks.empty() && tiled && tiled->tile > 0 ? std::vector{tiled->tile} : blocks;
      if (request.plans.empty()) add(compare::every_variant(operation, given.empty() ? usual : given, device), tiled);
      for (const std::string& plan : request.plans) add(compare::with_blocks(operation, plan, given, device), tiled);
    }
  }
  return entrants;
}

Matrix requested_matrix(const CompareRequest& request, std::optional<Type> type, Report& report) {
  io::ReadOptions reading = request.reading;
  reading.type = type;
  io::MatrixFile file = read_input(request.matrix, reading);
  if (file.matrix.empty()) reject("{}: the matrix is empty, so there is nothing to time", request.matrix);
  report.matrix = request.matrix;
  report.setting.type = file.matrix.type();
  const Parameter& first = report.setting.operation->parameters.front();
  if (first.rows == first.cols) require_square(file.matrix, request.matrix, request.operation);
  if (first.structure != Structure::general && report.setting.has_triangle() && !request.lower && !request.upper) {
    report.setting.upper = upper_stands_for(file, first.structure, report);
  }
  return std::move(file.matrix);
}

void check_outputs(const CompareRequest& request) {
  std::vector<std::filesystem::path> taken;
  for (const std::string* path : {&request.matrix, &request.csv, &request.html}) {
    if (path->empty()) continue;
    std::error_code unresolved;
    const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(*path), unresolved);
    if (!unresolved && std::ranges::count(taken, resolved) > 0) {
      reject("{} is named twice among --matrix, --csv and --html, and would be overwritten", *path);
    }
    taken.push_back(resolved);
    if (path != &request.matrix) const io::OutputFile trial(*path);
  }
}

}  // namespace flag::cli
