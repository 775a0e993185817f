// ONNX Runtime's MatMulNBits. Its package is for Python, so it runs in a process of its own and times itself there.
#pragma once

#include <sys/types.h>

#include <flamegpu/api/quantized.hpp>

#include "tools/peers/peer.hpp"

namespace flag::peers {

class Onnx {
 public:
  // Starts the program that FLAG_ONNX_PEER names. Without one, or for a format that it lacks, the peer is missing.
  Onnx(const Quantization& format, int threads);
  Onnx(const Onnx&) = delete;
  Onnx& operator=(const Onnx&) = delete;
  ~Onnx();

  const Peer& peer() const { return peer_; }

  // These throw if the program fails. The vectors are contiguous, on the host.
  void load(const View& W, const PackedBytes& arrays, const View& x) const;
  double time_call() const;
  void fetch_result(const View& y) const;

 private:
  void start(const char* program);
  void send(std::span<const std::byte> bytes) const;
  void send(std::string_view text) const { send(std::as_bytes(std::span(text))); }
  void receive(void* to, std::size_t bytes) const;
  std::string receive_line() const;

  Peer peer_;
  int channel_ = -1;
  pid_t process_ = 0;
};

}  // namespace flag::peers
