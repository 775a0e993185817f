// Quantized matrices.
#include <flamegpu/c/entry.hpp>

using namespace flag;
using namespace flag::c;

namespace {

Quantization format_of(const FLAG_Quantization& format) {
  return {format.bits, format.group_size, Type(format.datatype), ZeroPoints(format.zero_points)};
}

template <class Byte>
Packed<std::span<Byte>> spans_of(const FLAG_Packed& arrays) {
  return {{static_cast<Byte*>(arrays.codes), arrays.codes_bytes},
          {static_cast<Byte*>(arrays.scales), arrays.scales_bytes},
          {static_cast<Byte*>(arrays.zero_points), arrays.zero_points_bytes}};
}

}  // namespace

FLAG_DEFINE(void, FLAG_Packed_sizes) {
  FLAG_Packed& result = required(arrays, "arrays", site);
  const auto [codes, scales, zero_points] = packed_sizes(m, k, format_of(format), site);
  result.codes_bytes = codes;
  result.scales_bytes = scales;
  result.zero_points_bytes = zero_points;
}

FLAG_DEFINE(void, FLAG_Quantize) { W = quantize(A, format_of(format), site).release(); }

FLAG_DEFINE(void, FLAG_Obj_upload_quantized) {
  const auto spans = spans_of<const std::byte>(arrays);
  W = upload_quantized(m, k, format_of(format), spans, default_device(site), site).release();
}

FLAG_DEFINE(void, FLAG_Obj_attach_quantized) {
  const auto spans = spans_of<const std::byte>(arrays);
  W = attach_quantized(m, k, format_of(format), spans, default_device(site), site).release();
}

FLAG_DEFINE(void, FLAG_Obj_download_quantized) { download_quantized(W, spans_of<std::byte>(arrays), site); }

FLAG_DEFINE(void, FLAG_Obj_quantization) {
  const auto [bits, group_size, type, zero_points] = quantization_of(W, site);
  required(format, "format", site) = {bits, group_size, FLAG_Datatype(type), FLAG_Zero_points(zero_points)};
}

FLAG_DEFINE(void, FLAG_Dequantize) { dequantize(W, A, site); }
FLAG_DEFINE(void, FLAG_Qgemv) { qgemv(W, x, y, Plan(), site); }
FLAG_DEFINE(void, FLAG_Qgemv_with_bias) { qgemv(W, x, bias, y, Plan(), site); }

FLAG_DEFINE(void, FLAG_Qgemv_with_plan) {
  bias ? qgemv(W, x, *bias, y, Plan(plan, site), site) : qgemv(W, x, y, Plan(plan, site), site);
}
