#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/routines.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/core/storage.hpp>

#include <vector>

namespace flag {
namespace {

// SplitMix64's output function. An element is a hash of its place, so that (i, j) can know (j, i).
std::uint64_t mixed(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

double in_unit_range(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-52 - 1; }

std::complex<double> element(Structure structure, std::uint64_t seed, Dim i, Dim j, double root_of_order) {
  const bool mirrored = structure >= Structure::symmetric && i < j;
  if (mirrored) std::swap(i, j);
  const std::uint64_t bits = mixed(mixed(seed + j) + i);
  const std::complex<double> value(in_unit_range(bits), in_unit_range(mixed(bits)));
  if (structure == Structure::triangular) return i == j ? 1.5 + value / 2.0 : value / root_of_order;
  if (structure < Structure::hermitian) return value;
  if (i != j) return mirrored ? std::conj(value) : value;
  // The rest has eigenvalues within about 1.7 √n of zero. A larger shift would hide faults in the updates.
  return value.real() + (structure == Structure::positive_definite ? 3 * root_of_order + 2 : 0);
}

}  // namespace

void randomize(const View& A, Structure structure, std::uint64_t seed, Site site) {
  site = site.in("randomize");
  const Type type = core::elements_of(A, "A", true, site).type;
  if (type == Type::int32)
    core::fail(FLAG_ERROR_TYPE, site, "A ({}) is int, and must be floating-point", core::shape_of(A));
  if (structure >= Structure::symmetric && A.length() != A.width()) {
    core::fail(FLAG_ERROR_SIZE, site, "sizes do not conform: A is {}, and must be square", core::shape_of(A));
  }
  if (A.empty()) return;
  const double root_of_order = std::sqrt(static_cast<double>(std::max(A.length(), A.width())));
  const Dim m = A.length();
  const Dim panel_width = std::clamp<Dim>((Dim{1} << 20U) / m, 1, A.width());
  seed = mixed(seed);

  with_element(type, [&]<class T>(T) {
    std::vector<T> panel(m * panel_width);
    for (Dim first = 0; first < A.width(); first += panel_width) {
      const Dim width = std::min(panel_width, A.width() - first);
#pragma omp parallel for num_threads(threads()) if (m * width > 100000)
      for (Dim j = 0; j < width; ++j) {
        for (Dim i = 0; i < m; ++i) {
          const std::complex<double> value = element(structure, seed, i, first + j, root_of_order);
          if constexpr (is_complex(type_of<T>)) {
            panel[i + j * m] = T(value);
          } else {
            panel[i + j * m] = static_cast<T>(value.real());
          }
        }
      }
      upload(panel.data(), m, A.block(0, first, m, width), site);
    }
  });
}

}  // namespace flag
