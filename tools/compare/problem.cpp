#include "tools/compare/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace flag::compare {
namespace {

bool is_read_only(const Parameter& parameter) { return parameter.access == Access::read; }
bool is_matrix(const Parameter& parameter) { return parameter.rows != '1' && parameter.cols != '1'; }
bool is_transposable(const Parameter& parameter) { return is_read_only(parameter) && is_matrix(parameter); }

}  // namespace

bool Case::is_upper(std::size_t operand) const { return has_triangle() ? upper : operation->parameters[operand].upper; }

// An operation that reduces nothing has one case.
bool Case::has_triangle() const {
  return operation->reduce &&
         std::ranges::any_of(operation->parameters, [](auto& each) { return each.structure != Structure::general; });
}

bool Case::has_side_and_diagonal() const {
  return operation->reduce && std::ranges::any_of(operation->parameters, [](auto& each) {
           return each.structure == Structure::triangular && is_read_only(each);
         });
}

std::size_t Case::transposable() const {
  return weights ? 0 : std::ranges::count_if(operation->parameters, is_transposable);
}

char Case::trans_of(std::size_t operand) const {
  const std::span parameters = operation->parameters;
  const std::size_t place = std::ranges::count_if(parameters.first(operand), is_transposable);
  if (!is_transposable(parameters[operand]) || place >= trans.size()) return 'N';
  const char letter = static_cast<char>(std::toupper(trans[place]));
  return letter == 'C' && !is_complex(type) ? 'T' : letter;
}

std::string Case::text() const {
  if (weights) {
    const bool has_zeros = weights->zero_points != ZeroPoints::none;
    return fmt::format("{} bits in groups of {}{}", weights->bits, weights->group_size,
                       has_zeros ? fmt::format(", {} zero points", name_of(weights->zero_points)) : "");
  }
  std::vector<std::string> words;
  if (has_side_and_diagonal()) words.emplace_back(side == left ? "left" : "right");
  if (has_triangle()) words.emplace_back(upper ? "upper" : "lower");
  for (std::size_t i = 0; i < operation->parameters.size(); ++i) {
    if (trans_of(i) == 'N') continue;
    const std::string which = transposable() > 1 ? std::string{operation->parameters[i].name, ' '} : "";
    words.push_back(which + (trans_of(i) == 'T' ? "transposed" : "adjoint"));
  }
  if (unit) words.emplace_back("unit");
  return words.empty() ? (transposable() > 0 ? "untransposed" : "general") : fmt::to_string(fmt::join(words, ", "));
}

Call Case::call(std::span<const View> operands) const {
  Call call{.operation = operation, .side = side};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Structure structure = operation->parameters[i].structure;
    View A = operands[i];
    if (structure != Structure::general) A = is_upper(i) ? flag::upper(A) : lower(A);
    if (structure == Structure::triangular && unit) A = flag::unit(A);
    if (trans_of(i) != 'N') A = trans_of(i) == 'T' ? transpose(A) : adjoint(A);
    call.operands.at(i) = A;
  }
  return call;
}

peers::PeerCall Case::peer_call(std::span<const View> operands) const {
  peers::PeerCall call{.operation = operation->name,
                       .type = type,
                       .side = side == left ? 'L' : 'R',
                       .uplo = upper ? 'U' : 'L',
                       .diag = unit ? 'U' : 'N'};
  if (call.operation == "herk" && !is_complex(type)) call.operation = "syrk";
  if (call.operation == "hemv" && !is_complex(type)) call.operation = "symv";
  for (std::size_t i = 0; i < operation->parameters.size(); ++i) call.operands.at(i).trans = trans_of(i);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const View& A = operands[i];
    call.operands.at(i) = {A.data(), A.length(), A.width(), std::max(A.col_stride(), A.length()), trans_of(i)};
    call.stream = A.device().stream();
    call.device = A.device().index();
  }
  return call;
}

void require_memory(const Device& device, double bytes, Dim n, std::string_view job) {
  const auto available = static_cast<double>(device.available_memory());
  if (bytes <= available) return;
  throw Error(FLAG_ERROR_MEMORY,
              fmt::format("{} at n = {} needs {:.3g} GB of {} memory, and {:.3g} GB is available", job, n, bytes / 1e9,
                          device.on_host() ? "host" : "device", available / 1e9));
}

namespace {

// Pivots, vectors and the like are too small to count.
double operands_and_outputs(const Case& setting) {
  const auto operands = static_cast<double>(
      setting.operation->companion ? 1 : std::ranges::count_if(setting.operation->parameters, is_matrix));
  return 2 * operands - static_cast<double>(setting.transposable());
}

double bytes_of_matrix(Type type, Dim n, Dim width) {
  return static_cast<double>(n) * static_cast<double>(width) * static_cast<double>(size_of(type));
}

// The bytes that a race takes on each device, and last on the host.
std::vector<std::pair<Device, double>> needs(const Case& setting, Dim n, Dim width, std::span<const Device> devices) {
  const double in_a_race = bytes_of_race(setting, n, width);
  std::vector<std::pair<Device, double>> all;
  for (const Device& device : devices) {
    if (!device.on_host()) all.emplace_back(device, in_a_race);
  }
  const double pinned = static_cast<double>(all.size()) * operands_and_outputs(setting);
  all.emplace_back(Device("cpu"), in_a_race + pinned * bytes_of_matrix(setting.type, n, width));
  return all;
}

}  // namespace

double bytes_of_race(const Case& setting, Dim n, Dim width) {
  const double for_residual = 3;
  const double for_streaming = setting.operation->bytes ? 1 : 0;
  return (operands_and_outputs(setting) + for_residual + for_streaming) * bytes_of_matrix(setting.type, n, width);
}

void check_memory(const Case& setting, Dim n, Dim width, std::span<const Device> devices) {
  for (const auto& [device, bytes] : needs(setting, n, width, devices)) require_memory(device, bytes, n);
}

bool fits_with_room(const Case& setting, Dim n, std::span<const Device> devices) {
  return std::ranges::all_of(needs(setting, n, n, devices), [](const auto& need) {
    return need.second <= 0.8 * static_cast<double>(need.first.available_memory());
  });
}

Problem::Problem(const Case& setting, Dim n, const Create& create) : setting_(setting), n_(n) {
  add_random_operands(create);
}

Problem::Problem(const Case& setting, Matrix first, const Create& create) : setting_(setting), n_(first.length()) {
  inputs_.push_back(std::move(first));
  add_random_operands(create);
}

void Problem::add_random_operands(const Create& create) {
  const std::vector<Parameter>& parameters = setting_.operation->parameters;
  const auto stored_dimensions = [&](std::size_t i) {
    const Parameter& parameter = parameters[i];
    return setting_.trans_of(i) == 'N' ? std::pair{parameter.rows, parameter.cols}
                                       : std::pair{parameter.cols, parameter.rows};
  };
  std::map<char, Dim> known{{'1', 1}};
  if (!inputs_.empty()) {
    known.emplace(stored_dimensions(0).first, inputs_.front().length());
    known.emplace(stored_dimensions(0).second, inputs_.front().width());
  }
  const auto size = [&](char dimension) { return known.emplace(dimension, n_).first->second; };
  const bool all_random = inputs_.empty();
  for (std::size_t i = inputs_.size(); i < parameters.size(); ++i) {
    if (i == 1 && setting_.operation->companion) {
      inputs_.push_back(setting_.operation->companion(inputs_.front()));
      continue;
    }
    const auto [rows, cols] = stored_dimensions(i);
    inputs_.push_back(create ? create(setting_.type, size(rows), size(cols))
                             : Matrix(setting_.type, size(rows), size(cols), Device("cpu")));
    randomize(inputs_.back(), parameters[i].structure, i + 1);
    // LAPACK and libflame take the diagonal as real, which a Cholesky factor's is.
    if (setting_.operation->name == "ttmm") make_diagonal_real(inputs_.back());
  }
  if (all_random && setting_.operation->condition) setting_.operation->condition(setting_.call(inputs()));
}

double Problem::flops() const { return setting_.operation->flops(setting_.call(inputs())); }

double Problem::bytes() const {
  const auto stated = setting_.operation->bytes;
  return stated ? stated(setting_.call(inputs())) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace flag::compare
