// Matrices of 4-bit or 8-bit weights, and their product with a vector. docs/guide/matrix-vector.md gives the layout.
//
// A quantized matrix is a Matrix of Type::quantized, which never changes once it is made. Its blocks of whole rows are
// views like any other, and copy_of moves one to another device.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/plan.hpp>

#include <span>

namespace flag {

// How a group's zero point, the code that stands for 0, is stored.
enum class ZeroPoints : FLAG_Zero_points {
  none = FLAG_NO_ZERO_POINTS,            // all are 2^(bits - 1)
  packed = FLAG_PACKED_ZERO_POINTS,      // integers, packed like the codes
  unpacked = FLAG_UNPACKED_ZERO_POINTS,  // any numbers, in the scales' type
};

// "none", "packed" or "unpacked".
constexpr const char* name_of(ZeroPoints kind) {
  return kind == ZeroPoints::none ? "none" : kind == ZeroPoints::packed ? "packed" : "unpacked";
}

// A weight is (code - zero point) scale. Each row is cut into groups, which have a scale and a zero point each.
struct Quantization {
  int bits = 4;               // or 8
  Dim group_size = 128;       // a power of two, from 16
  Type type = Type::float32;  // of the scales, x, the bias and y: or float16, or bfloat16
  ZeroPoints zero_points = ZeroPoints::none;

  bool operator==(const Quantization&) const = default;
};

// One thing for each of the three arrays of ONNX Runtime's MatMulNBits.
template <class Each>
struct Packed {
  Each codes{}, scales{}, zero_points{};
};
using PackedBytes = Packed<std::span<const std::byte>>;

// The bytes that the arrays of an m x k matrix take.
FLAG_API Packed<std::size_t> packed_sizes(Dim m, Dim k, const Quantization& format, Site site = {});

// Rounds the real matrix A to the nearest weights, on A's device or another. The work is done on the host.
FLAG_API Matrix quantize(const View& A, const Quantization& format, Site site = {});
FLAG_API Matrix quantize(const View& A, const Quantization& format, Device device, Site site = {});

// An m x k matrix with a copy of arrays in the host's memory.
FLAG_API Matrix upload_quantized(Dim m, Dim k, const Quantization& format, const PackedBytes& arrays, Device device,
                                 Site site = {});
// An m x k matrix over the caller's arrays, which lie in `device`'s memory and outlive it.
FLAG_API Matrix attach_quantized(Dim m, Dim k, const Quantization& format, const PackedBytes& arrays, Device device,
                                 Site site = {});
// Copies the arrays of W's rows to the host.
FLAG_API void download_quantized(const View& W, const Packed<std::span<std::byte>>& arrays, Site site = {});

// The format of a quantized matrix. Throws for any other.
FLAG_API Quantization quantization_of(const View& W, Site site = {});

// A := any block of W, rounded to A's type: float, double, half or bfloat16. A may be on any device, since the work is
// done on the host.
FLAG_API void dequantize(const View& W, const View& A, Site site = {});

// y := W x, and y := W x + bias, with sums in float. A vector is a row or a column.
FLAG_API void qgemv(const View& W, const View& x, const View& y, const Plan& plan = {}, Site site = {});
FLAG_API void qgemv(const View& W, const View& x, const View& bias, const View& y, const Plan& plan = {},
                    Site site = {});

}  // namespace flag
