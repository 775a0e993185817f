// From numbers to codes and back, on the host.
#include <flamegpu/memory/low_bit.hpp>

#include <flamegpu/backends/common/low_bit.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/memory/storage.hpp>

#include <cmath>

namespace flag {
namespace {

// The numbers that a group's codes stand for.
struct Grid {
  float scale, zero;
};

// Rounded away from 0, so that the grid still covers the weights.
float scale_in(Type type, double wanted) {
  const float nearest = core::rounded_to(type, wanted);
  if (std::abs(nearest) >= std::abs(wanted)) return nearest;
  return low_bit::from_bits(FLAG_Datatype(type), low_bit::to_bits(FLAG_Datatype(type), nearest) + 1);
}

// Every grid spans 0. Without zero points it has one more code on one side, which goes to the largest weight.
Grid grid_for(double min, double max, const Quantization& format) {
  const auto middle = static_cast<float>(low_bit::middle_code(format.bits));
  if (format.zero_points == ZeroPoints::none) {
    return {scale_in(format.type, (max > -min ? max : min) / -middle), middle};
  }
  const float scale = scale_in(format.type, (max - min) / (2 * middle - 1));
  const double zero = scale == 0 ? 0 : std::abs(min) / scale;
  const bool whole = format.zero_points == ZeroPoints::packed;
  return {scale, whole ? static_cast<float>(std::nearbyint(zero)) : core::rounded_to(format.type, zero)};
}

// The row starts as zeros.
void put_code(int bits, std::byte* row, Dim i, int code) {
  row[bits == 8 ? i : i / 2] |= std::byte(bits == 8 ? code : code << 4 * (i % 2));
}

}  // namespace

Matrix quantize(const View& A, const Quantization& format, Site site) {
  return quantize(A, format, core::storage_of(A, "A", site.in("quantize")).device, site);
}

Matrix quantize(const View& A, const Quantization& format, Device device, Site site) {
  site = site.in("quantize");
  if (core::whole(A).is(View::structure)) return quantize(copy_of(A, site), format, device, site);
  // The type of a matrix with no rows is checked too.
  core::read_reals(A.unchecked_block(0, 0, 0, 0), "A", site);
  const Dim k = A.width();
  core::HostArrays arrays(A.length(), k, format, site);
  const Packed<std::size_t> pitches = packed_sizes(1, k, format);
  // The group of row i that starts at column `first`. The row's elements are `stride` apart.
  const auto add_group = [&](Dim i, Dim first, const double* row, Dim stride) {
    const Dim last = std::min(k, first + format.group_size);
    double min = 0, max = 0;
    for (Dim j = first; j < last; ++j) {
      const double weight = row[j * stride];
      if (!std::isfinite(weight)) {
        core::fail(FLAG_ERROR_ARGUMENT, site, "element ({}, {}) of A is {}, which no code stands for", i, j, weight);
      }
      min = std::min(min, weight);
      max = std::max(max, weight);
    }
    const Grid grid = grid_for(min, max, format);
    if (!std::isfinite(grid.scale)) {
      core::fail(FLAG_ERROR_ARGUMENT, site, "row {} of A reaches {:g}, which needs a scale beyond the range of {}", i,
                 max > -min ? max : min, name_of(format.type));
    }
    const Dim group = first / format.group_size;
    const auto type = FLAG_Datatype(format.type);
    low_bit::set_number(type, arrays.scales.data() + i * pitches.scales, group, grid.scale);
    std::byte* zero_points = arrays.zero_points.data() + i * pitches.zero_points;
    if (format.zero_points == ZeroPoints::unpacked) low_bit::set_number(type, zero_points, group, grid.zero);
    if (format.zero_points == ZeroPoints::packed)
      put_code(format.bits, zero_points, group, static_cast<int>(grid.zero));
    const double inverse = grid.scale == 0 ? 0 : 1 / double{grid.scale};
    const int bits = format.bits, highest = (1 << bits) - 1;
    std::byte* codes = arrays.codes.data() + i * pitches.codes;
    for (Dim j = first; j < last; ++j) {
      const double half_above = row[j * stride] * inverse + grid.zero + 0.5;
      put_code(bits, codes, j, static_cast<int>(std::clamp<double>(half_above, 0, highest)));
    }
  };
  core::for_each_row_panel(A, [&](Dim top, Dim rows) {
    const std::vector<double> panel = core::read_reals(general(A).block(top, 0, rows, k), "A", site);
    // The panel is stored by columns. Taking one group of every row in turn keeps those columns in the cache.
    for (Dim first = 0; first < k; first += format.group_size) {
      for (Dim i = 0; i < rows; ++i) add_group(top + i, first, &panel[i], rows);
    }
  });
  return upload_quantized(A.length(), k, format, arrays.spans<const std::byte>(), device, site);
}

std::vector<double> core::read_quantized(const View& W, const Site& site) {
  std::vector<double> values(W.length() * W.width());
  if (W.empty()) return values;
  const View stored = W.is(View::transposed) ? transpose(W) : W;
  const Rectangle area = rectangle_of(W);
  const Matrix rows =
      copy_quantized(base_of(W).block(area.row, 0, area.m, checked_storage(W).width), cpu_device(), site);
  const FLAG_Qgemv_args host = rows_of(rows, site);
  const auto [row_stride, col_stride] = W.is(View::transposed) ? std::pair(area.n, Dim{1}) : std::pair(Dim{1}, area.m);
  const bool rows_reversed = stored.is(View::rows_reversed), cols_reversed = stored.is(View::cols_reversed);
  // One group of every row in turn, so that the columns which it writes stay in the cache.
  for (Dim first = 0, last = 0; first < area.n; first = last) {
    const Dim group = (area.col + first) / host.group_size;
    last = std::min(area.n, (group + 1) * host.group_size - area.col);
    for (Dim i = 0; i < area.m; ++i) {
      double* row = &values[(rows_reversed ? area.m - 1 - i : i) * row_stride];
      const double scale = low_bit::number_at(host.type, low_bit::row_of(host.scales, i), group);
      const double zero = low_bit::zero_point(host, i, group);
      for (Dim j = first; j < last; ++j) {
        row[(cols_reversed ? area.n - 1 - j : j) * col_stride] =
            (low_bit::code_at(host.bits, low_bit::row_of(host.codes, i), area.col + j) - zero) * scale;
      }
    }
  }
  return values;
}

void dequantize(const View& W, const View& A, Site site) {
  site = site.in("dequantize", "WA");
  core::weights_of(W, "W", site);
  core::convert_low_bit(W, A, site);
}

}  // namespace flag
