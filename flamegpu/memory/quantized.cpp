// Quantized matrices as storage: their packed arrays.
#include <flamegpu/memory/low_bit.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/storage.hpp>

#include <bit>
#include <memory>

namespace flag {
namespace {

using core::fail, core::Weights;

constexpr std::array array_names{"codes", "scales", "zero points"};

template <class Arrays>
auto each_of(Arrays& arrays) {
  return std::array{&arrays.codes, &arrays.scales, &arrays.zero_points};
}

void check_format(const Quantization& format, const Site& site) {
  constexpr Dim min_group = 16, max_group = Dim{1} << 30U;
  if (format.bits != 4 && format.bits != 8) {
    fail(FLAG_ERROR_ARGUMENT, site, "a weight has 4 or 8 bits, and not {}", format.bits);
  }
  const Dim group = format.group_size;
  if (group < min_group || group > max_group || !std::has_single_bit<std::uint64_t>(group)) {
    fail(FLAG_ERROR_ARGUMENT, site, "the group size is {}, and must be a power of two from 16 to 2^30", group);
  }
  if (format.type != Type::float32 && !is_narrow(format.type)) {
    fail(FLAG_ERROR_TYPE, site, "the type of the scales and the vectors must be float, half or bfloat16");
  }
  if (format.zero_points < ZeroPoints::none || format.zero_points > ZeroPoints::unpacked) {
    fail(FLAG_ERROR_ARGUMENT, site,
         "the kind of zero points is {}, and must be FLAG_NO_ZERO_POINTS, FLAG_PACKED_ZERO_POINTS or "
         "FLAG_UNPACKED_ZERO_POINTS",
         static_cast<int>(format.zero_points));
  }
}

Dim groups_in(Dim k, const Quantization& format) { return (k + format.group_size - 1) / format.group_size; }

template <class Span>
void check_arrays(Dim m, Dim k, const Quantization& format, const Packed<Span>& arrays, const Site& site) {
  const Packed<std::size_t> sizes = packed_sizes(m, k, format, site), pitches = packed_sizes(1, k, format, site);
  for (std::size_t i = 0; i < array_names.size(); ++i) {
    const Span& array = *each_of(arrays)[i];
    const std::size_t needed = *each_of(sizes)[i];
    if (&array == &arrays.zero_points && format.zero_points == ZeroPoints::none && !array.empty()) {
      fail(FLAG_ERROR_SIZE, site, "{} bytes of zero points were given, but the format has none", array.size());
    }
    if (array.size() != needed) {
      fail(FLAG_ERROR_SIZE, site,
           "the array of {} has {} bytes, and must have {}: {} x {} weights of {} bits, in groups of {} with {} "
           "scales, take {} for each row",
           array_names[i], array.size(), needed, m, k, format.bits, format.group_size, name_of(format.type),
           *each_of(pitches)[i]);
    }
    if (needed > 0 && !array.data()) fail(FLAG_ERROR_ARGUMENT, site, "the array of {} is null", array_names[i]);
  }
}

Matrix adopt(Dim m, Dim k, const Quantization& format, const PackedBytes& arrays, Device device, Matrix memory,
             const Site& site) {
  const Packed<std::size_t> pitches = packed_sizes(1, k, format, site);
  auto weights = std::make_unique<Weights>(format, Packed<FLAG_Packed_rows>{}, std::move(memory));
  for (std::size_t i = 0; i < array_names.size(); ++i) {
    *each_of(weights->rows)[i] = {each_of(arrays)[i]->data(), static_cast<Dim>(*each_of(pitches)[i])};
  }
  Matrix W;
  static_cast<View&>(W) = core::create_without_buffer(format.type, m, k, device, site);
  core::Storage& storage = *core::find_storage(W);
  storage.type = Type::quantized;
  storage.kind = core::Storage::Kind::quantized;
  storage.element_bytes = 0;
  storage.weights = weights.release();
  return W;
}

void move_array(FLAG_Copy_kind kind, void* to, const void* from, std::size_t bytes, Device device, const Site& site) {
  if (bytes == 0) return;
  const core::FlushOnError guard;
  core::Queue& queue = core::queue_of(device, site);
  queue.copy({kind, to, bytes, from, bytes, bytes, 1}, site);
  queue.wait(site);
}

}  // namespace

Packed<std::size_t> packed_sizes(Dim m, Dim k, const Quantization& format, Site site) {
  site = site.in("packed_sizes");
  check_format(format, site);
  if (m < 0 || k < 0) fail(FLAG_ERROR_ARGUMENT, site, "the size {} x {} is negative", m, k);
  if ((static_cast<double>(m) + 1) * (static_cast<double>(k) + static_cast<double>(format.group_size)) > 0x1p60) {
    fail(FLAG_ERROR_MEMORY, site, "a {} x {} matrix is too large for any memory", m, k);
  }
  const std::size_t rows = m, groups = groups_in(k, format), scales = groups * size_of(format.type);
  const std::size_t zero_points = format.zero_points == ZeroPoints::packed     ? (groups * format.bits + 7) / 8
                                  : format.zero_points == ZeroPoints::unpacked ? scales
                                                                               : 0;
  return {rows * groups * (format.group_size * format.bits / 8), rows * scales, rows * zero_points};
}

Matrix attach_quantized(Dim m, Dim k, const Quantization& format, const PackedBytes& arrays, Device device, Site site) {
  site = site.in("attach_quantized");
  check_arrays(m, k, format, arrays, site);
  const std::size_t element = size_of(format.type);
  // A kernel loads 16 bytes of codes at once, and a misaligned access would ruin the device's context.
  const std::array<std::size_t, 3> alignments{device.on_host() ? 1U : 16U, element,
                                              format.zero_points == ZeroPoints::unpacked ? element : 1};
  for (std::size_t i = 0; i < array_names.size(); ++i) {
    const auto& array = *each_of(arrays)[i];
    if (array.empty() || reinterpret_cast<std::uintptr_t>(array.data()) % alignments[i] == 0) continue;
    fail(FLAG_ERROR_ARGUMENT, site, "the array of {} must be aligned to {} bytes on {}", array_names[i], alignments[i],
         core::label(device));
  }
  return adopt(m, k, format, arrays, device, {}, site);
}

Matrix upload_quantized(Dim m, Dim k, const Quantization& format, const PackedBytes& arrays, Device device, Site site) {
  site = site.in("upload_quantized");
  check_arrays(m, k, format, arrays, site);
  constexpr std::size_t line = 128;
  const auto room = [](std::span<const std::byte> array) { return (array.size() + line - 1) / line * line; };
  const std::size_t bytes = room(arrays.codes) + room(arrays.scales) + room(arrays.zero_points);
  Matrix memory(Type::int32, static_cast<Dim>(bytes / sizeof(int)), 1, device, site);
  std::byte* next = core::checked_storage(memory).data;
  PackedBytes copies = arrays;
  for (std::span<const std::byte>* array : each_of(copies)) {
    move_array(FLAG_HOST_TO_DEVICE, next, array->data(), array->size(), device, site);
    *array = {next, array->size()};
    next += room(*array);
  }
  return adopt(m, k, format, copies, device, std::move(memory), site);
}

void download_quantized(const View& W, const Packed<std::span<std::byte>>& arrays, Site site) {
  site = site.in("download_quantized");
  const FLAG_Qgemv_args rows = core::rows_of(W, site);
  check_arrays(W.length(), W.width(), quantization_of(W), arrays, site);
  for (std::size_t i = 0; i < array_names.size(); ++i) {
    const std::span<std::byte> to = *each_of(arrays)[i];
    move_array(FLAG_DEVICE_TO_HOST, to.data(), each_of(rows)[i]->data, to.size(), W.device(), site);
  }
}

Quantization quantization_of(const View& W, Site site) {
  return core::weights_of(W, "W", site.in("quantization_of")).format;
}

core::HostArrays::HostArrays(Dim m, Dim k, const Quantization& format, const Site& site) {
  const Packed<std::size_t> sizes = packed_sizes(m, k, format, site);
  try {
    for (std::size_t i = 0; i < array_names.size(); ++i) each_of(*this)[i]->resize(*each_of(sizes)[i]);
  } catch (const std::bad_alloc&) {
    fail(FLAG_ERROR_MEMORY, site, "out of host memory for {} x {} weights in groups of {}", m, k, format.group_size);
  }
}

const Weights& core::weights_of(const View& W, std::string_view name, const Site& site) {
  if (const Weights* weights = storage_of(W, name, site).weights) return *weights;
  fail(FLAG_ERROR_TYPE, site, "{} ({}) is {}, and must be quantized", name, shape_of(W),
       name_of(elements_of(W, name, false, site).type));
}

FLAG_Qgemv_args core::rows_of(const View& W, const Site& site) {
  const auto& [format, rows, memory] = weights_of(W, "W", site);
  if (W.is(View::transposed | View::reversed)) {
    fail(FLAG_ERROR_ARGUMENT, site, "W ({}) is quantized along its rows, and cannot be transposed or reversed",
         shape_of(W));
  }
  if (const Dim width = checked_storage(W).width; W.width() != width) {
    fail(FLAG_ERROR_SIZE, site, "W ({}) must be whole rows of a quantized matrix, which has {} columns", shape_of(W),
         width);
  }
  FLAG_Qgemv_args args{};
  args.type = FLAG_Datatype(format.type);
  args.bits = format.bits;
  args.group_size = format.group_size;
  args.zero_kind = FLAG_Zero_points(format.zero_points);
  args.m = W.length();
  args.k = W.width();
  for (std::size_t i = 0; i < array_names.size(); ++i) {
    const auto [data, pitch] = *each_of(rows)[i];
    *each_of(args)[i] = {static_cast<const std::byte*>(data) + W.object().row * pitch, pitch};
  }
  return args;
}

Matrix core::copy_quantized(const View& W, Device device, const Site& site) {
  const Quantization format = quantization_of(W, site);
  HostArrays arrays(W.length(), W.width(), format, site);
  download_quantized(W, arrays.spans<std::byte>(), site);
  return upload_quantized(W.length(), W.width(), format, arrays.spans<const std::byte>(), device, site);
}

}  // namespace flag
