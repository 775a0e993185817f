// Copies and conversions of the 16-bit types.
#include <flamegpu/memory/low_bit.hpp>

#include <flamegpu/backends/common/low_bit.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag {
namespace {

const char* uses_of(Type type) {
  return type == Type::quantized ? "can only be copied to a new matrix, dequantized or used in qgemv"
                                 : "can only be moved, copied, converted or used in qgemv";
}

Type real_type_of(const View& A, std::string_view name, bool writing, const Site& site) {
  const Type type = core::elements_of(A, name, writing, site).type;
  if (type == Type::float32 || type == Type::float64 || is_narrow(type)) return type;
  core::fail(FLAG_ERROR_TYPE, site, "{} ({}) is {}, and must be float, double, half or bfloat16", name,
             core::shape_of(A), name_of(type));
}

void write_reals(const std::vector<double>& values, const View& B, const Site& site) {
  const Type type = B.type();
  if (type == Type::float64) return upload(values.data(), B.length(), B, site);
  std::vector<std::byte> elements(values.size() * size_of(type));
  for (Dim i = 0; const double value : values) {
    low_bit::set_number(FLAG_Datatype(type), elements.data(), i++, core::rounded_to(type, value));
  }
  upload(elements.data(), B.length(), B, site);
}

}  // namespace

void reject_low_bit(Type type) {
  throw Error(FLAG_ERROR_TYPE, fmt::format("a {} matrix {}", name_of(type), uses_of(type)));
}

void core::reject_low_bit(const View& A, std::string_view name, const Site& site) {
  fail(FLAG_ERROR_TYPE, site, "{} ({}) is {}, and {}", name, shape_of(A), name_of(A.type()), uses_of(A.type()));
}

bool core::copy_narrow(const Call& call, const FLAG_Map_args& args) {
  constexpr Dim bytes = 2;
  const Device device = checked_storage(call.operands[0]).device;
  const Backend& backend = *device.backend();
  FLAG_Queue* queue = queue_of(device, call.site).handle();
  const auto at = [](const FLAG_Strided& a, Dim i, Dim j) {
    return static_cast<std::byte*>(a.data) + (i * a.row_stride + j * a.col_stride) * bytes;
  };
  const auto copy_runs = [&](Dim i, Dim j, Dim length, Dim runs, Dim FLAG_Strided::* stride) {
    const auto pitch = [&](const FLAG_Strided& a) { return std::size_t(std::max(a.*stride, length) * bytes); };
    const FLAG_Copy_args runs_of{FLAG_DEVICE_TO_DEVICE, at(args.b, i, j), pitch(args.b),
                                 at(args.a, i, j),      pitch(args.a),    std::size_t(length * bytes),
                                 std::size_t(runs)};
    backend.require(backend.runtime.copy(queue, &runs_of), "copying", call.site);
  };
  const auto both = [&](Dim FLAG_Strided::* stride) { return std::min(args.a.*stride, args.b.*stride); };
  const bool contiguous = args.m == 1 || (args.a.row_stride == 1 && args.b.row_stride == 1);
  if (args.uplo == FLAG_FULL_MATRIX && contiguous && (args.n == 1 || both(&FLAG_Strided::col_stride) > 0)) {
    copy_runs(0, 0, args.m, args.n, &FLAG_Strided::col_stride);
    return true;
  }
  // A column is a set of runs of one element, and a copy cannot go backward.
  for (Dim j = 0; j < args.n; ++j) {
    const Dim first = args.uplo == FLAG_LOWER_TRIANGULAR ? j + args.skip_diagonal : 0;
    const Dim last = args.uplo == FLAG_UPPER_TRIANGULAR ? std::min(j + 1 - args.skip_diagonal, args.m) : args.m;
    const Dim step = both(&FLAG_Strided::row_stride) > 0 ? last - first : 1;
    for (Dim i = first; i < last; i += step) copy_runs(i, j, 1, step, &FLAG_Strided::row_stride);
  }
  return true;
}

float core::rounded_to(Type type, double value) {
  auto single = static_cast<float>(value);
  if (type == Type::float32) return single;
  // A float that is inexact is made odd, so that the second rounding cannot take it for a tie.
  if (single != value && low_bit::same_bits<std::uint32_t>(single) % 2 == 0) {
    single = std::nextafter(single, value > single ? HUGE_VALF : -HUGE_VALF);
  }
  return low_bit::from_bits(FLAG_Datatype(type), low_bit::to_bits(FLAG_Datatype(type), single));
}

std::vector<double> core::read_reals(const View& A, std::string_view name, const Site& site) {
  if (storage_of(A, name, site).weights) return read_quantized(A, site);
  const Type type = real_type_of(A, name, false, site);
  std::vector<double> values(A.length() * A.width());
  if (type == Type::float64) {
    download(A, values.data(), A.length(), site);
    return values;
  }
  std::vector<std::byte> elements(values.size() * size_of(type));
  download(A, elements.data(), A.length(), site);
  for (Dim i = 0; double& value : values) value = low_bit::number_at(FLAG_Datatype(type), elements.data(), i++);
  return values;
}

void core::convert_low_bit(View A, const View& B, Site site) {
  site = site.in("convert", "AB");
  const std::string_view from(site.operands, 1), to(site.operands + 1, 1);
  if (!core::storage_of(A, from, site).weights) real_type_of(A, from, false, site);
  real_type_of(B, to, true, site);
  if (A.is(View::structure) || B.is(View::structure)) {
    fail(FLAG_ERROR_ARGUMENT, site, "{} becomes {} only as a whole rectangle; pass general(...) of {} and {}",
         name_of(A.type()), name_of(B.type()), from, to);
  }
  if (A.length() == B.width() && A.width() == B.length() && std::min(A.length(), A.width()) <= 1 &&
      A.length() != A.width())
    A = transpose(A);
  if (A.length() != B.length() || A.width() != B.width()) {
    core::fail(FLAG_ERROR_SIZE, site, "sizes do not conform: {} is {}, {} is {}", from, core::shape_of(A), to,
               core::shape_of(B));
  }
  core::for_each_row_panel(A, [&](Dim i, Dim rows) {
    write_reals(core::read_reals(A.block(i, 0, rows, A.width()), from, site), B.block(i, 0, rows, A.width()), site);
  });
}

}  // namespace flag
