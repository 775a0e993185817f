// The race of qgemv, whose peers each take the weights in a form of their own. docs/low-bit.md describes it.
#pragma once

#include "tools/compare/benchmark.hpp"
#include "tools/peers/onnx.hpp"

namespace flag::compare {

struct QuantizationLoss {
  Dim n;
  double error;  // ‖A − W‖ / ‖A‖, in the Frobenius norm
  double bits_per_weight;
};

class LowBitRace {
 public:
  struct Outcome {
    std::vector<Row> rows;  // the entrants', then the peers'
    QuantizationLoss loss;
  };

  // Its peers are ONNX Runtime and the BLAS's GEMV in float beside the host, and cuBLAS in half beside NVIDIA's cards.
  LowBitRace(const Quantization& format, std::span<const Device> devices, int threads);

  const std::vector<peers::Peer>& peers() const { return peers_; }
  // Throws if a race on m x k weights would not fit.
  void check_memory(Dim m, Dim k) const;
  // A is real, and on the cpu device.
  Outcome run(Matrix A, std::span<const Entrant> entrants, const Schedule& schedule) const;

 private:
  Quantization format_;
  std::vector<Device> devices_;
  std::optional<peers::Onnx> onnx_;
  std::optional<Device> nvidia_;
  std::vector<peers::Peer> peers_;
};

inline constexpr Dim usual_low_bit_size = 16384;
Matrix random_weights(Dim n);

// The seconds that an empty kernel takes: among many that are queued at once, and alone with a wait for it.
struct Dispatch {
  double queued = not_measured, awaited = not_measured;
};
Dispatch time_dispatch(const Device& device);

}  // namespace flag::compare
