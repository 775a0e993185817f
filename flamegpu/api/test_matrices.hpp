// Random matrices with a chosen spectrum, rank or condition number.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/api/routines.hpp>

#include <string>
#include <vector>

namespace flag {

// How values fall from the largest to the smallest: by equal ratios, by equal differences, or in one step, which comes
// before the last value or after the first.
enum class Decay { geometric, arithmetic, one_small, one_large };

// That many values, which fall from 1 to 1 / condition. Throws unless the condition number is finite and at least 1.
FLAG_API std::vector<double> decaying_values(Dim count, double condition, Decay decay = Decay::geometric,
                                             Site site = {});

// These fill A, or the triangle that it names, with a matrix of that structure, alike on every back end. A `triangular`
// one is lower triangular unless A names its upper triangle.

// The values are the eigenvalues of a `hermitian` or `positive_definite` A, and the singular values of any other. If
// there are fewer than min(m, n), the rest are 0. Only a `hermitian` A takes negative ones.
FLAG_API void randomize_with_spectrum(const View& A, Structure structure, std::span<const double> values,
                                      std::uint64_t seed, Site site = {});
// The singular values fall by equal ratios from 1 to 1 / condition.
FLAG_API void randomize_with_condition(const View& A, Structure structure, double condition, std::uint64_t seed,
                                       Site site = {});
// The first `rank` singular values fall by equal ratios from 1 to 0.1, and the rest are 0.
FLAG_API void randomize_with_rank(const View& A, Structure structure, Dim rank, std::uint64_t seed, Site site = {});

// One of an operation's own test matrices.
struct TestMatrix {
  std::string name;
  // Fills the whole of the operation's first operand, which is on the host and may have any size and type.
  core::Hook<void(const View& A)> fill;
};

}  // namespace flag
