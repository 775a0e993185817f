// What the engine needs of quantized matrices and of the 16-bit types.
#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/call.hpp>
#include <flamegpu/api/quantized.hpp>

#include <vector>

namespace flag::core {

struct Weights {
  Quantization format;
  Packed<FLAG_Packed_rows> rows;  // in the device's memory
  Matrix memory;                  // holds them, unless they are the caller's
};

// Packed arrays in the host's memory, all zeros at first.
struct HostArrays : Packed<std::vector<std::byte>> {
  HostArrays(Dim m, Dim k, const Quantization& format, const Site& site);

  template <class Byte>
  Packed<std::span<Byte>> spans() {
    return {codes, scales, zero_points};
  }
};

[[noreturn]] void reject_low_bit(const View& A, std::string_view name, const Site& site);

// Throws unless W is quantized.
const Weights& weights_of(const View& W, std::string_view name, const Site& site);
// The arguments that describe W, without the vectors. Throws unless W is whole rows.
FLAG_Qgemv_args rows_of(const View& W, const Site& site);

Matrix copy_quantized(const View& W, Device device, const Site& site);
// The map that copies 16-bit elements, done with the runtime's copies so that no back end need know those types.
bool copy_narrow(const Call& call, const FLAG_Map_args& args);

// B := A by way of the host, where one of them has 16-bit elements or A is quantized.
void convert_low_bit(View A, const View& B, Site site);

// The elements of a real or quantized view, column after column.
std::vector<double> read_reals(const View& A, std::string_view name, const Site& site);
std::vector<double> read_quantized(const View& W, const Site& site);

// The nearest float, half or bfloat16.
float rounded_to(Type type, double value);

// Calls visit(first row, count) for panels of whole rows, of a size that the caches hold.
void for_each_row_panel(const View& A, const auto& visit) {
  const Dim step = std::max<Dim>(16, (Dim{1} << 18U) / std::max<Dim>(A.width(), 1));
  for (Dim i = 0; i < A.length(); i += step) visit(i, std::min(step, A.length() - i));
}

}  // namespace flag::core
