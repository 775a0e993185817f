// Matrices of 4-bit or 8-bit weights.
#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

using Bytes = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> bytes_of(const std::optional<Bytes>& array) {
  return array ? std::span(static_cast<const std::byte*>(array->data()), array->nbytes())
               : std::span<const std::byte>();
}

nb::typed<nb::tuple, nb::bytes, nb::bytes, nb::bytes> downloaded(Like<View> given) {
  Entry entry;
  const View W = take(entry, given);
  const Packed<std::size_t> sizes = packed_sizes(W.length(), W.width(), quantization_of(W, entry.site), entry.site);
  std::vector<std::byte> codes(sizes.codes), scales(sizes.scales), zero_points(sizes.zero_points);
  entry.run([&] { download_quantized(W, {codes, scales, zero_points}, entry.site); });
  const auto copied = [](const std::vector<std::byte>& array) { return nb::bytes(array.data(), array.size()); };
  return nb::make_tuple(copied(codes), copied(scales), copied(zero_points));
}

}  // namespace

void bind_quantized(nb::module_& m) {
  nb::enum_<ZeroPoints>(m, "ZeroPoints", "How a group's zero point is stored.")
      .value("none", ZeroPoints::none)
      .value("packed", ZeroPoints::packed)
      .value("unpacked", ZeroPoints::unpacked);
  const Quantization usual;
  nb::class_<Quantization>(m, "Quantization",
                           "The format of a quantized matrix. A weight is (code − zero point) scale.")
      .def(nb::init<int, Dim, Type, ZeroPoints>(), "bits"_a = usual.bits, "group_size"_a = usual.group_size,
           "type"_a = usual.type, "zero_points"_a = usual.zero_points)
      .def_ro("bits", &Quantization::bits)
      .def_ro("group_size", &Quantization::group_size)
      .def_ro("type", &Quantization::type)
      .def_ro("zero_points", &Quantization::zero_points)
      .def("__repr__", repr_of_fields);

  m.def("quantize", bound(+[](const View& A, const Quantization& format, std::optional<Device> device, Site site) {
          return quantize(A, format, device.value_or(A.device(site)), site);
        }),
        "A"_a, "format"_a, or_none("device"), "Rounds a real matrix to the nearest weights.");
  m.def("dequantize", bound(dequantize), "W"_a, "A"_a, "A := W, rounded to A's type.");
  m.def("quantization_of", bound(quantization_of), "W"_a, "The format of a quantized matrix.");
  m.def("upload_quantized",
        bound(+[](Dim rows, Dim cols, const Quantization& format, const Bytes& codes, const Bytes& scales,
                  const std::optional<Bytes>& zero_points, std::optional<Device> device, Site site) {
          return upload_quantized(rows, cols, format, {bytes_of(codes), bytes_of(scales), bytes_of(zero_points)},
                                  device ? *device : default_device(site), site);
        }),
        "m"_a, "k"_a, "format"_a, "codes"_a, "scales"_a, or_none("zero_points"), or_none("device"),
        nb::sig("def upload_quantized(m: int, k: int, format: Quantization, codes: object, scales: object, "
                "zero_points: object = None, device: Device | str | None = None) -> Matrix"),
        "An m x k matrix with a copy of the arrays of ONNX Runtime's MatMulNBits.");
  m.def("download_quantized", downloaded, "W"_a, "The bytes of W's codes, scales and zero points.");
  using Plain = void(const View&, const View&, const View&, const Plan&, Site);
  using WithBias = void(const View&, const View&, const View&, const View&, const Plan&, Site);
  m.def("qgemv", bound(static_cast<Plain*>(qgemv)), "W"_a, "x"_a, "y"_a, nb::kw_only(), or_none("plan"), "y := W x");
  m.def("qgemv", bound(static_cast<WithBias*>(qgemv)), "W"_a, "x"_a, "bias"_a, "y"_a, nb::kw_only(), or_none("plan"),
        "y := W x + bias");
}

}  // namespace flag::python
