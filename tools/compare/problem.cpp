#include "tools/compare/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "tools/peers/peer.hpp"

namespace flag::compare {
namespace {

bool is_read_only(const Parameter& parameter) { return parameter.access == Access::read; }
bool is_matrix(const Parameter& parameter) {
  return parameter.rows != '1' && parameter.cols != '1' && !parameter.shape;
}
bool is_transposable(const Parameter& parameter) { return is_read_only(parameter) && is_matrix(parameter); }

// In units of one n x n matrix, and counting an output twice. Pivots, vectors and the like are too small to count.
double inputs_and_outputs(const Case& setting) {
  const std::vector<Parameter>& parameters = setting.operation->parameters;
  return static_cast<double>(2 * std::ranges::count_if(parameters, is_matrix) -
                             std::ranges::count_if(parameters, is_transposable));
}

double bytes_of_matrix(Type type, Dim n, Dim width) {
  return static_cast<double>(n) * static_cast<double>(width) * static_cast<double>(size_of(type));
}

// The bytes that a benchmark takes on each GPU, and last on the host, which also has pinned copies for each GPU.
std::vector<std::pair<Device, double>> needs(const Case& setting, Dim n, Dim width, std::span<const Device> devices) {
  std::vector<std::pair<Device, double>> all;
  for (const Device& device : devices) {
    if (!device.on_host()) all.emplace_back(device, bytes_needed(setting, n, width, device));
  }
  const double pinned = setting.quantization() ? 0 : static_cast<double>(all.size()) * inputs_and_outputs(setting);
  const Device cpu("cpu");
  all.emplace_back(cpu, bytes_needed(setting, n, width, cpu) + pinned * bytes_of_matrix(setting.type, n, width));
  return all;
}

}  // namespace

// An operation with no `reduce` hook has only the case that its variants are written for.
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
  return own ? 0 : std::ranges::count_if(operation->parameters, is_transposable);
}

std::optional<Quantization> Case::quantization() const {
  if (!own) return std::nullopt;
  const Problem sample(*this, 1);
  return sample.is_quantized() ? std::optional(quantization_of(sample.inputs().front())) : std::nullopt;
}

char Case::trans_of(std::size_t operand) const {
  const std::span parameters = operation->parameters;
  const std::size_t place = std::ranges::count_if(parameters.first(operand), is_transposable);
  if (!is_transposable(parameters[operand]) || place >= trans.size()) return 'N';
  const char letter = static_cast<char>(std::toupper(trans[place]));
  return letter == 'C' && !is_complex(type) ? 'T' : letter;
}

std::string Case::text() const {
  if (own) return own->text;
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
    const bool is_upper = has_triangle() ? upper : operation->parameters[i].upper;
    View A = operands[i];
    if (structure != Structure::general) A = is_upper ? flag::upper(A) : lower(A);
    if (structure == Structure::triangular && unit) A = flag::unit(A);
    if (trans_of(i) != 'N') A = trans_of(i) == 'T' ? transpose(A) : adjoint(A);
    call.operands.at(i) = A;
  }
  return call;
}

peers::PeerCall Case::peer_call(std::span<const View> operands) const {
  peers::PeerCall call{.routine = peers::routine_of(*operation, type),
                       .type = type,
                       .side = side == left ? 'L' : 'R',
                       .uplo = upper ? 'U' : 'L',
                       .diag = unit ? 'U' : 'N'};
  for (std::size_t i = 0, place = 0; i < operation->parameters.size() && place < call.operands.size(); ++i) {
    if (i < operands.size() && operands[i].empty()) continue;
    peers::Operand& operand = call.operands.at(place++);
    operand.trans = trans_of(i);
    if (i >= operands.size() || operands[i].type() == Type::quantized) continue;
    const View& A = operands[i];
    operand = {A.data(), A.length(), A.width(), std::max(A.col_stride(), A.length()), operand.trans};
    call.stream = A.device().stream();
    call.device = A.device().index();
  }
  return call;
}

Case usual_case(const Operation& operation, const TestCase::Request& request) {
  if (!operation.test_case) return {&operation, request.type.value_or(Type::float64)};
  const TestCase own = operation.test_case(request);
  return {.operation = &operation, .type = own.type, .own = own};
}

std::vector<Case> every_form(const Case& usual) {
  std::vector forms{usual};
  if (usual.own) return forms;
  forms.front().trans.assign(usual.transposable(), 'n');
  const auto double_by = [&](const auto& change) {
    for (const Case& form : std::exchange(forms, {})) {
      forms.insert(forms.end(), 2, form);
      change(forms.back());
    }
  };
  if (usual.has_side_and_diagonal()) double_by([](Case& form) { form.side = right; });
  if (usual.has_triangle()) double_by([](Case& form) { form.upper = true; });
  for (std::size_t place = 0; const Parameter& parameter : usual.operation->parameters) {
    if (!is_transposable(parameter)) continue;
    if (parameter.structure <= Structure::triangular) double_by([&](Case& form) { form.trans.at(place) = 'c'; });
    ++place;
  }
  return forms;
}

void require_memory(const Device& device, double bytes, Dim n, std::string_view job) {
  const auto available = static_cast<double>(device.available_memory());
  if (bytes <= available) return;
  throw Error(FLAG_ERROR_MEMORY,
              fmt::format("{} at n = {} needs {:.3g} GB of {} memory, and {:.3g} GB is available", job, n, bytes / 1e9,
                          device.on_host() ? "host" : "device", available / 1e9));
}

double bytes_needed(const Case& setting, Dim n, Dim width, const Device& device) {
  // Quantized weights take two dense copies for a peer, and their packed copies take about as much as a third.
  if (setting.quantization()) return 3 * bytes_of_matrix(device.on_host() ? Type::float32 : Type::float16, n, width);
  const double for_residual = 3;
  const double for_streaming = setting.operation->bytes ? 1 : 0;
  return (inputs_and_outputs(setting) + for_residual + for_streaming) * bytes_of_matrix(setting.type, n, width);
}

void check_memory(const Case& setting, Dim n, Dim width, std::span<const Device> devices) {
  for (const auto& [device, bytes] : needs(setting, n, width, devices)) require_memory(device, bytes, n);
}

bool fits(const Case& setting, Dim n, std::span<const Device> devices, double share) {
  return std::ranges::all_of(needs(setting, n, n, devices), [&](const auto& need) {
    return need.second <= share * static_cast<double>(need.first.available_memory());
  });
}

std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices) {
  constexpr Dim grain = 512;
  const bool on_gpu = !std::ranges::all_of(devices, &Device::on_host);
  // No GPU's last cache is much larger, and a virtual machine may not report the processor's.
  const double cache = on_gpu ? 128e6 : std::max(32e6, static_cast<double>(sysconf(_SC_LEVEL3_CACHE_SIZE)));
  const double at_grain = Problem(setting, grain).bytes();
  // A virtual machine may also report the cache of its whole host, so the size has a limit.
  Dim largest = on_gpu ? 32768 : 20480;
  while (largest > grain && !fits(setting, largest, devices, 0.8)) largest -= grain;
  std::vector<Dim> sizes;
  for (const double times : {4, 8}) {
    const Dim n = std::min(largest, grain * std::lround(std::ceil(std::sqrt(times * cache / at_grain))));
    if (sizes.empty() || n > sizes.back()) sizes.push_back(n);
  }
  return sizes;
}

Problem::Problem(const Case& setting, Dim n, const Create& create) : setting_(setting) {
  if (setting.own) {
    const Matrix A(Type::float32, n, n, Device("cpu"));
    randomize(A, Structure::general, 1);
    made_ = setting.own->make(A);
    return;
  }
  add_random_operands(n, create);
  if (setting.operation->condition) setting.operation->condition(setting.call(inputs()));
}

Problem::Problem(const Case& setting, Matrix first, const Create& create) : setting_(setting) {
  if (setting.own) {
    made_ = setting.own->make(first);
    return;
  }
  made_.operands.push_back(std::move(first));
  add_random_operands(n(), create);
}

void Problem::add_random_operands(Dim n, const Create& create) {
  std::vector<Matrix>& operands = made_.operands;
  const std::vector<Parameter>& parameters = setting_.operation->parameters;
  const auto stored_dimensions = [&](std::size_t i) {
    const Parameter& parameter = parameters[i];
    return setting_.trans_of(i) == 'N' ? std::pair{parameter.rows, parameter.cols}
                                       : std::pair{parameter.cols, parameter.rows};
  };
  std::map<char, Dim> known{{'1', 1}};
  if (!operands.empty()) {
    known.emplace(stored_dimensions(0).first, operands.front().length());
    known.emplace(stored_dimensions(0).second, operands.front().width());
  }
  const auto size = [&](char dimension) { return known.emplace(dimension, n).first->second; };
  for (std::size_t i = operands.size(); i < parameters.size(); ++i) {
    if (i > 0 && parameters[i].shape) {
      operands.push_back(output_for(setting_.call(inputs()), i));
      continue;
    }
    const auto [rows, cols] = stored_dimensions(i);
    operands.push_back(create ? create(setting_.type, size(rows), size(cols))
                              : Matrix(setting_.type, size(rows), size(cols), Device("cpu")));
    randomize(operands.back(), parameters[i].structure, i + 1);
    // This routine takes the diagonal as real, which that of a Cholesky factor is.
    if (setting_.peer_call().routine == peers::Routine::lauum) make_diagonal_real(operands.back());
  }
}

Problem Problem::dequantized(Type type, bool stored_by_rows) const {
  Problem dense(setting_);
  dense.setting_.type = type;
  dense.setting_.trans = stored_by_rows ? "t" : "n";
  const auto as_stored = [&](const View& A) { return stored_by_rows ? transpose(A) : A; };
  const View& W = made_.operands.front();
  const View A =
      as_stored(dense.made_.operands.emplace_back(type, as_stored(W).length(), as_stored(W).width(), W.device()));
  // The weights are packed by rows, so they are read a few rows at a time in either layout.
  constexpr Dim step = 16;
  for (Dim i = 0; i < W.length(); i += step) {
    const auto rows_of = [&](const View& B) {
      return as_stored(B.block(i, 0, std::min(step, W.length() - i), W.width()));
    };
    dequantize(rows_of(W), rows_of(A));
  }
  for (const View& x : std::span(made_.operands).subspan(1)) {
    convert(x, dense.made_.operands.emplace_back(type, x.length(), x.width(), W.device()));
  }
  return dense;
}

double Problem::flops() const { return setting_.operation->flops(setting_.call(inputs())); }

double Problem::bytes() const {
  const auto& stated = setting_.operation->bytes;
  return stated ? stated(setting_.call(inputs())) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace flag::compare
