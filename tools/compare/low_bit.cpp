#include "tools/compare/low_bit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "tools/compare/batch.hpp"
#include "tools/compare/rounds.hpp"

namespace flag::compare {
namespace {

// Column after column.
std::vector<double> numbers_of(const View& A) {
  std::vector<double> numbers(A.length() * A.width());
  const Device cpu("cpu");
  const Matrix wide = Matrix::attach(Type::float64, A.length(), A.width(), numbers.data(), 1, A.length(), cpu);
  A.device() == cpu ? convert(A, wide) : convert(copy_of(A, cpu), wide);
  return numbers;
}

// The rest of A is never widened, which saves memory and keeps the work in the cache.
void for_each_panel(const View& A, const auto& visit) {
  constexpr Dim step = 16;
  for (Dim i = 0; i < A.length(); i += step) visit(i, A.block(i, 0, std::min(step, A.length() - i), A.width()));
}

double relative_distance(const View& A, const View& W) {
  // The unit keeps the squares in range.
  const double unit = max_abs(A);
  double error = 0, size = 0;
  for_each_panel(W, [&](Dim top, const View& panel) {
    const std::vector<double> w = numbers_of(panel), a = numbers_of(A.block(top, 0, panel.length(), panel.width()));
    for (std::size_t i = 0; i < a.size(); ++i) {
      error += std::pow((a[i] - w[i]) / unit, 2);
      size += std::pow(a[i] / unit, 2);
    }
  });
  return unit == 0 ? 0 : std::sqrt(error / size);
}

// W x in double, from the very numbers that an entrant is given.
class Reference {
 public:
  Reference(const View& W, const View& x) : exact_(W.length()) {
    const std::vector<double> factors = numbers_of(x);
    std::vector<double> sizes(W.length());
    for_each_panel(W, [&](Dim top, const View& panel) {
      const std::vector<double> weights = numbers_of(panel);
      for (std::size_t at = 0; const double factor : factors) {
        for (Dim i = top; i < top + panel.length(); ++i) {
          const double term = weights[at++] * factor;
          exact_[i] += term;
          sizes[i] += std::abs(term);
        }
      }
    });
    // One rounding to the output's type, and those of the sums in float. Below its range a half has a fixed error.
    const double largest = std::abs(std::ranges::max(exact_, {}, [](double each) { return std::abs(each); }));
    scale_ = epsilon(x.type()) * std::max(largest, x.type() == Type::float16 ? 0x1p-14 : 0x1p-126) +
             epsilon(Type::float32) * std::ranges::max(sizes);
  }

  double residual(const View& y) const {
    double worst = 0;
    for (std::size_t i = 0; const double found : numbers_of(y)) {
      const double error = std::abs(found - exact_[i++]);
      if (error > worst || std::isnan(error)) worst = error;
    }
    return worst / scale_;
  }

 private:
  std::vector<double> exact_;
  double scale_;
};

// An entrant whose call overwrites y, so that there is nothing to restore.
class Product : public Contestant {
 public:
  Product(
      const Row& row, const Reference& reference, const View& y, std::function<double()> time_call,
      std::function<void()> fetch_result = [] {})
      : Contestant(row),
        reference_(reference),
        y_(y),
        time_call_(std::move(time_call)),
        fetch_result_(std::move(fetch_result)) {}

  double warm_up() override {
    row_.seconds = time_call_();
    fetch_result_();
    row_.residual = reference_.residual(y_);
    // A first call may compile its kernel.
    return std::max(time_call_(), shortest_turn(row_.entrant.device));
  }

  void take_turn(bool /*with_transfers*/) override { improve(row_.seconds, time_call_); }

 private:
  const Reference& reference_;
  View y_;
  std::function<double()> time_call_;
  std::function<void()> fetch_result_;
};

std::function<double()> timed(const Device& device, const auto& call) {
  return [call, timer = BatchTimer(device)]() mutable { return timer.seconds_each([&](std::size_t) { call(); }); };
}

// Makes the contestants on one matrix, and holds their operands.
class Starters {
 public:
  Starters(Matrix W, Matrix x) : W_(std::move(W)), x_(std::move(x)), exact_(W_, x_) {}

  void add_own(const Entrant& entrant) {
    const Dim offset = entrant.offset, m = W_.length(), k = W_.width();
    if (placed_ != std::pair(std::optional(entrant.device), offset)) {
      placed_ = {entrant.device, offset};
      const Packed<std::vector<std::byte>> arrays = arrays_below(offset);
      placed_W_ = keep(upload_quantized(m + offset, k, quantization_of(W_),
                                        {arrays.codes, arrays.scales, arrays.zero_points}, entrant.device))
                      .block(offset, 0, m, k);
    }
    const View x = vector(x_.type(), k, entrant.device, offset), y = vector(x_.type(), m, entrant.device, offset);
    transfer(x_, x);
    add(entrant, low_bit_bytes(), exact_, y,
        timed(entrant.device, [W = placed_W_, x, y, plan = entrant.plan] { qgemv(W, x, y, plan); }));
  }

  void add_onnx(const Entrant& entrant, const peers::Onnx& onnx) {
    const Packed<std::vector<std::byte>> arrays = arrays_below(0);
    onnx.load(W_, {arrays.codes, arrays.scales, arrays.zero_points}, x_);
    const View y = vector(x_.type(), W_.length(), x_.device());
    add(
        entrant, low_bit_bytes(), exact_, y, [&onnx] { return onnx.time_call(); },
        [&onnx, y] { onnx.fetch_result(y); });
  }

  // A GEMV on the dequantized weights, stored by columns and by rows.
  void add_dense(const Entrant& peer, Type type) {
    const Dim m = W_.length(), k = W_.width();
    const Matrix factors(type, k, 1, W_.device());
    convert(x_, factors);
    const View x = keep(copy_of(factors, peer.device));
    for (const bool by_rows : {false, true}) {
      Matrix dense(type, by_rows ? k : m, by_rows ? m : k, W_.device());
      for_each_panel(W_, [&](Dim top, const View& panel) {
        by_rows ? dequantize(transpose(panel), dense.block(0, top, k, panel.length()))
                : dequantize(panel, dense.block(top, 0, panel.length(), k));
      });
      if (!by_rows) references_.emplace_back(dense, factors);
      const View A = keep(peer.device.on_host() ? std::move(dense) : copy_of(dense, peer.device));
      const View y = vector(type, m, peer.device);
      // The BLAS's peer adds to y, and only its first result is looked at.
      if (!is_narrow(type)) set(0, y);
      const peers::Operand stored{A.data(), A.length(), A.width(), std::max(A.col_stride(), A.length()),
                                  by_rows ? 'T' : 'N'};
      const peers::PeerCall call{.operation = "gemv",
                                 .type = type,
                                 .operands = {stored, {x.data(), k, 1, k}, {y.data(), m, 1, m}},
                                 .stream = peer.device.stream()};
      Entrant entrant = peer;
      entrant.name += fmt::format(", {} by {}", name_of(type), by_rows ? "rows" : "columns");
      add(entrant, static_cast<double>(size_of(type) * (m * k + m + k)), references_.back(), y,
          timed(peer.device, [peer, call] {
            if (const char* error = peer.peer->run(call).error)
              throw Error(FLAG_ERROR_BACKEND, peer.name + " failed: " + error);
          }));
    }
  }

  std::vector<Row> run(const Schedule& schedule) { return run_rounds(std::move(field_), low_bit_bytes(), schedule); }

 private:
  View keep(Matrix A) { return storage_.emplace_back(std::move(A)); }

  View vector(Type type, Dim n, const Device& device, Dim offset = 0) {
    return keep(Matrix(type, n + offset, 1, device)).block(offset, 0, n, 1);
  }

  // With that many rows of zeros first.
  Packed<std::vector<std::byte>> arrays_below(Dim rows) const {
    const Quantization format = quantization_of(W_);
    const auto skipped = packed_sizes(rows, W_.width(), format),
               all = packed_sizes(rows + W_.length(), W_.width(), format);
    Packed<std::vector<std::byte>> arrays{std::vector<std::byte>(all.codes), std::vector<std::byte>(all.scales),
                                          std::vector<std::byte>(all.zero_points)};
    download_quantized(
        W_, {std::span(arrays.codes).subspan(skipped.codes), std::span(arrays.scales).subspan(skipped.scales),
             std::span(arrays.zero_points).subspan(skipped.zero_points)});
    return arrays;
  }

  double low_bit_bytes() const {
    const Matrix y(x_.type(), W_.length(), 1, x_.device());
    return operation("qgemv").bytes({.operands = {W_, x_, View(), y}});
  }

  void add(const Entrant& entrant, double bytes, const Reference& reference, const View& y, const auto&... functions) {
    const Row row{
        .entrant = entrant, .n = W_.length(), .flops = operation("qgemv").flops({.operands = {W_}}), .bytes = bytes};
    field_.emplace_back().push_back(std::make_unique<Product>(row, reference, y, functions...));
  }

  Matrix W_, x_;
  Reference exact_;
  std::pair<std::optional<Device>, Dim> placed_;  // where the latest copy of W lies
  View placed_W_;
  std::deque<Matrix> storage_;
  std::deque<Reference> references_;
  Field field_;
};

}  // namespace

LowBitRace::LowBitRace(const Quantization& format, std::span<const Device> devices, int threads)
    : format_(format), devices_(devices.begin(), devices.end()) {
  if (std::ranges::any_of(devices, &Device::on_host)) {
    peers_.push_back(onnx_.emplace(format, threads).peer());
    peers_.push_back(peers::host_peers(threads).front());
  }
  if (const auto gpu = std::ranges::find_if(devices, peers::is_nvidia, &Device::backend_name); gpu != devices.end()) {
    nvidia_ = *gpu;
    peers_.push_back(peers::gpu_peer("gemv"));
  }
}

void LowBitRace::check_memory(Dim m, Dim k) const {
  const auto [codes, scales, zero_points] = packed_sizes(m, k, format_, Site().in("qgemv"));
  const auto packed = static_cast<double>(codes + scales + zero_points);
  const double weights = static_cast<double>(m) * static_cast<double>(k);
  // The dense peers take two copies, and ONNX Runtime several of the packed arrays.
  require_memory(Device("cpu"), weights * sizeof(float) * (onnx_ ? 2 : 1) + 8 * packed, m);
  for (const Device& device : devices_) {
    const double dense = device == nvidia_ ? 2 * weights * size_of(Type::float16) : 0;
    if (!device.on_host()) require_memory(device, dense + 3 * packed, m);
  }
}

LowBitRace::Outcome LowBitRace::run(Matrix A, std::span<const Entrant> entrants, const Schedule& schedule) const {
  const Device cpu = A.device();
  Matrix W = quantize(A, format_), x(format_.type, A.width(), 1, cpu);
  const auto [codes, scales, zero_points] = packed_sizes(A.length(), A.width(), format_);
  const double bits = 8 * static_cast<double>(codes + scales + zero_points);
  const QuantizationLoss loss{A.length(), relative_distance(A, W), bits / static_cast<double>(A.length() * A.width())};
  A = Matrix(Type::float32, x.length(), 1, cpu);
  randomize(A, Structure::general, 2);
  convert(A, x);

  Starters starters(std::move(W), std::move(x));
  for (const Entrant& entrant : entrants) starters.add_own(entrant);
  for (const peers::Peer& peer : peers_) {
    if (!peer.missing.empty()) continue;
    const Entrant entrant{peer.name, peer.on_host ? cpu : nvidia_.value_or(cpu), {}, &peer};
    if (onnx_ && &peer == &peers_.front()) {
      starters.add_onnx(entrant, *onnx_);
    } else {
      starters.add_dense(entrant, peer.on_host ? Type::float32 : Type::float16);
    }
  }
  return {starters.run(schedule), loss};
}

Matrix random_weights(Dim n) {
  Matrix A(Type::float32, n, n, Device("cpu"));
  randomize(A, Structure::general, 1);
  return A;
}

Dispatch time_dispatch(const Device& device) {
  constexpr int rounds = 20, queued = 200;
  const Matrix nothing(Type::float32, 0, 1, device);
  Dispatch best;
  if (device.on_host() || !read_through(nothing)) return best;
  const auto seconds_each = [&](int launches) {
    sync();
    const double seconds = seconds_to_finish([&] {
      for (int i = 0; i < launches; ++i) read_through(nothing);
    });
    return seconds / launches;
  };
  for (int round = 0; round < rounds; ++round) {
    best.queued = std::fmin(best.queued, seconds_each(queued));
    best.awaited = std::fmin(best.awaited, seconds_each(1));
  }
  return best;
}

}  // namespace flag::compare
