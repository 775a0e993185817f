#include "tools/compare/problem.hpp"

#include <flamegpu/platform/machine.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "tools/derive/partitioning.hpp"
#include "tools/parameters.hpp"
#include "tools/peers/peer.hpp"

namespace flag::compare {
namespace {

bool is_read_only(const Parameter& parameter) { return parameter.access == Access::read; }

// The letters of an operand's rows and columns, as it is stored.
std::pair<char, char> stored_dimensions(const Case& setting, std::size_t operand) {
  const Parameter& parameter = setting.operation->parameters[operand];
  const bool crossed = (setting.trans_of(operand) != 'N') != (setting.side == right);
  return crossed ? std::pair{parameter.cols, parameter.rows} : std::pair{parameter.rows, parameter.cols};
}

std::map<char, Dim> sizes_by_letter(const Case& setting, const Size& size) {
  const std::string letters = tools::loops::dimensions_of(*setting.operation);
  std::vector<Dim> sizes = size.of(*setting.operation);
  // On the right side the operands are transposed, and the size still gives the rows first.
  if (setting.side == right && sizes.size() > 1) std::swap(sizes[0], sizes[1]);
  std::map<char, Dim> known{{'1', 1}};
  for (std::size_t k = 0; k < letters.size(); ++k) known[letters[k]] = sizes[k];
  return known;
}

struct Footprint {
  double operands = 0;  // the bytes of all, with each output counted twice
  double largest = 0;
};

// Pivots, vectors and the like are too small to count.
Footprint footprint_of(const Case& setting, const Size& size, Type type) {
  const std::map<char, Dim> sizes = sizes_by_letter(setting, size);
  Footprint total;
  for (const Parameter& parameter : setting.operation->parameters) {
    if (!tools::is_matrix(parameter)) continue;
    const double bytes = static_cast<double>(sizes.at(parameter.rows)) * static_cast<double>(sizes.at(parameter.cols)) *
                         static_cast<double>(size_of(type)) * static_cast<double>(std::max<Dim>(setting.batch, 1));
    total.operands += is_read_only(parameter) ? bytes : 2 * bytes;
    total.largest = std::max(total.largest, bytes);
  }
  return total;
}

// The bytes that a benchmark takes on each GPU, and last on the host, which also has pinned copies for each GPU.
std::vector<std::pair<Device, double>> needs(const Case& setting, const Size& n, std::span<const Device> devices) {
  std::vector<std::pair<Device, double>> all;
  for (const Device& device : devices) {
    if (!device.on_host()) all.emplace_back(device, bytes_needed(setting, n, device));
  }
  const double pinned = setting.quantization() ? 0 : footprint_of(setting, n, setting.type).operands;
  const Device cpu("cpu");
  all.emplace_back(cpu, bytes_needed(setting, n, cpu) + pinned * static_cast<double>(all.size()));
  return all;
}

// Whether an operand starts out with random elements. The others are outputs, which start as zeros.
bool is_drawn(const Parameter& parameter, std::size_t index) {
  return (index == 0 || !parameter.shape) && parameter.elements != Elements::pivots;
}

// A count for one call, or for all the members of a batch.
double in_all(const Case& setting, std::span<const View> operands, const std::function<double(const Call&)>& count) {
  if (setting.batch == 0) return count(setting.call(operands));
  return static_cast<double>(setting.batch) * count(setting.call(members_of(operands, setting.batch, 0)));
}

}  // namespace

std::vector<View> members_of(std::span<const View> batches, Dim count, Dim index) {
  std::vector<View> members;
  for (const View& batch : batches) members.push_back(member_of(batch, count, index));
  return members;
}

// An operation with no `reduce` hook has only the case that its variants are written for.
bool Case::has_triangle() const {
  return operation->reduce &&
         std::ranges::any_of(operation->parameters, [](auto& each) { return each.structure != Structure::general; });
}

bool Case::has_diagonal() const {
  return operation->reduce && std::ranges::any_of(operation->parameters, [](auto& each) {
           return each.structure == Structure::triangular && is_read_only(each);
         });
}

bool Case::has_side() const { return has_diagonal() && tools::is_matrix(operation->parameters[operation->output()]); }

std::size_t Case::transposable() const {
  return own ? 0 : std::ranges::count_if(operation->parameters, tools::is_input_matrix);
}

std::optional<Quantization> Case::quantization() const {
  if (!own) return std::nullopt;
  const Problem sample(*this, Size(1));
  return sample.is_quantized() ? std::optional(quantization_of(sample.inputs().front())) : std::nullopt;
}

char Case::trans_of(std::size_t operand) const {
  const std::span parameters = operation->parameters;
  const std::size_t place = std::ranges::count_if(parameters.first(operand), tools::is_input_matrix);
  if (!tools::is_input_matrix(parameters[operand]) || place >= trans.size()) return 'N';
  const char letter = static_cast<char>(std::toupper(trans[place]));
  return letter == 'C' && !is_complex(type) ? 'T' : letter;
}

std::string Case::text() const {
  if (own) return own->text;
  std::vector<std::string> words;
  if (has_side()) words.emplace_back(side == left ? "left" : "right");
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
                       .diag = unit ? 'U' : 'N',
                       .batch = batch,
                       .operation = operation};
  for (std::size_t i = 0, place = 0; i < operation->parameters.size() && place < call.operands.size(); ++i) {
    if (i < operands.size() && operands[i].empty()) continue;
    peers::Operand& operand = call.operands.at(place++);
    operand.trans = trans_of(i);
    if (i >= operands.size() || operands[i].type() == Type::quantized) continue;
    const View& A = operands[i];
    const Dim width = A.width() / std::max<Dim>(batch, 1), ld = std::max(A.col_stride(), A.length());
    operand = {A.data(), A.length(), width, ld, operand.trans, width * ld * size_of(A.type())};
    call.stream = A.device().stream();
    call.device = A.device().index();
  }
  return call;
}

Case usual_case(const Operation& operation, const TestCase::Request& request) {
  if (!operation.test_case) {
    const Type type = request.type.value_or(operation.takes(Type::float64) ? Type::float64 : operation.types.front());
    if (!operation.takes(type)) tools::reject("{} does not take the type {}", operation.name, name_of(type));
    return {&operation, type};
  }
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
  if (usual.has_side()) double_by([](Case& form) { form.side = right; });
  if (usual.has_triangle()) double_by([](Case& form) { form.upper = true; });
  for (std::size_t place = 0; const Parameter& parameter : usual.operation->parameters) {
    if (!tools::is_input_matrix(parameter)) continue;
    if (parameter.structure <= Structure::triangular) double_by([&](Case& form) { form.trans.at(place) = 'c'; });
    ++place;
  }
  return forms;
}

void require_memory(const Device& device, double bytes, const Size& n, std::string_view job) {
  const auto available = static_cast<double>(device.available_memory());
  if (bytes <= available) return;
  throw Error(FLAG_ERROR_MEMORY,
              fmt::format("{} at n = {} needs {:.3g} GB of {} memory, and {:.3g} GB is available", job, n.text(),
                          bytes / 1e9, device.on_host() ? "host" : "device", available / 1e9));
}

double bytes_needed(const Case& setting, const Size& n, const Device& device) {
  // Quantized weights take two dense copies for a peer, and their packed copies take about as much as a third.
  if (setting.quantization())
    return 3 * footprint_of(setting, n, device.on_host() ? Type::float32 : Type::float16).largest;
  const double for_residual = 3;
  const double for_streaming = setting.operation->bytes ? 1 : 0;
  const auto [operands, largest] = footprint_of(setting, n, setting.type);
  return operands + (for_residual + for_streaming) * largest;
}

void check_memory(const Case& setting, const Size& n, std::span<const Device> devices) {
  for (const auto& [device, bytes] : needs(setting, n, devices)) require_memory(device, bytes, n);
}

bool fits(const Case& setting, const Size& n, std::span<const Device> devices, double share) {
  return std::ranges::all_of(needs(setting, n, devices), [&](const auto& need) {
    return need.second <= share * static_cast<double>(need.first.available_memory());
  });
}

std::pair<Dim, Dim> first_shape(const Case& setting, const Size& n) {
  const std::map<char, Dim> sizes = sizes_by_letter(setting, n);
  const auto [rows, cols] = stored_dimensions(setting, 0);
  return {sizes.at(rows), sizes.at(cols)};
}

Size size_around(const Case& setting, Dim rows, Dim cols) {
  const auto [down, across] = stored_dimensions(setting, 0);
  std::vector<Dim> sizes;
  for (const char letter : tools::loops::dimensions_of(*setting.operation))
    sizes.push_back(letter == across && letter != down ? cols : rows);
  if (setting.side == right && sizes.size() > 1) std::swap(sizes[0], sizes[1]);
  return Size(sizes);
}

std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices) {
  constexpr Dim grain = 512;
  const bool on_gpu = !std::ranges::all_of(devices, &Device::on_host);
  // No GPU's last cache is much larger, and a virtual machine may not report the processor's.
  const double cache = on_gpu ? 128e6 : std::max(32e6, static_cast<double>(platform::cache_bytes(3)));
  const double at_grain = Problem(setting, Size(grain)).bytes();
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

Problem::Problem(const Case& setting, const Size& size, const Create& create, const Generator& generator)
    : setting_(setting), size_(size) {
  const Operation& operation = *setting.operation;
  if (setting.own) {
    const Matrix A(Type::float32, size[0], size[1], Device("cpu"));
    generator.is_chosen() ? generator.fill(operation, A, false) : randomize(A, Structure::general, 1);
    made_ = setting.own->make(A);
    return;
  }
  add_operands(create);
  for (Matrix& A : made_.operands) {
    if (setting.batch > 0) set(0, A = Matrix(A.type(), A.length(), A.width() * setting.batch, A.device()));
  }
  for (Dim member = 0; member < std::max<Dim>(setting.batch, 1); ++member) {
    const std::vector<View> operands = setting.batch > 0 ? members_of(inputs(), setting.batch, member) : inputs();
    draw(operands, 0, member);
    if (operation.condition) operation.condition(setting.call(operands));
    if (generator.is_chosen())
      generator.fill(operation, operands.front(), Lapack::uplo(setting.call(operands).operands[0]) == 'U');
  }
}

Problem::Problem(const Case& setting, Matrix first, const Create& create)
    : setting_(setting), size_(size_around(setting, first.length(), first.width())) {
  if (setting.own) {
    made_ = setting.own->make(first);
    return;
  }
  made_.operands.push_back(std::move(first));
  add_operands(create);
  draw(inputs(), 1, 0);
}

void Problem::add_operands(const Create& create) {
  const std::map<char, Dim> sizes = sizes_by_letter(setting_, size_);
  std::vector<Matrix>& operands = made_.operands;
  const std::vector<Parameter>& parameters = setting_.operation->parameters;
  const std::size_t given = operands.size();
  operands.resize(parameters.size());
  for (std::size_t i = given; i < parameters.size(); ++i) {
    if (!is_drawn(parameters[i], i)) continue;
    const auto [rows, cols] = stored_dimensions(setting_, i);
    const Type type = parameters[i].elements == Elements::real ? real_type(setting_.type) : setting_.type;
    operands[i] = create ? create(type, sizes.at(rows), sizes.at(cols))
                         : Matrix(type, sizes.at(rows), sizes.at(cols), Device("cpu"));
  }
  // A shape rule may read any of the other operands.
  for (std::size_t i = given; i < parameters.size(); ++i) {
    if (!is_drawn(parameters[i], i)) operands[i] = output_for(setting_.call(inputs()), i);
  }
}

void Problem::draw(std::span<const View> operands, std::size_t first, Dim member) const {
  const std::vector<Parameter>& parameters = setting_.operation->parameters;
  // This routine takes the diagonal as real, which that of a Cholesky factor is.
  const bool real_diagonal = peers::routine_of(*setting_.operation, setting_.type) == peers::Routine::lauum;
  for (std::size_t i = first; i < parameters.size(); ++i) {
    if (!is_drawn(parameters[i], i)) continue;
    randomize(operands[i], parameters[i].structure, member * max_operands + i + 1);
    if (real_diagonal) make_diagonal_real(operands[i]);
  }
}

Problem Problem::dequantized(Type type, bool stored_by_rows) const {
  Problem dense(setting_);
  dense.size_ = size_;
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

double Problem::flops() const { return in_all(setting_, inputs(), setting_.operation->flops); }

double Problem::bytes() const {
  const auto& stated = setting_.operation->bytes;
  return stated ? in_all(setting_, inputs(), stated) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace flag::compare
