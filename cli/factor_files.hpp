// The results of a factorization that `flag factor` can write, each known by its letter.
#pragma once

#include <flamegpu/api/operation.hpp>

#include <string>
#include <vector>

namespace flag::cli {

// The index of the first output that holds pivots, and of the int 1 x 1 output that holds a rank.
std::optional<std::size_t> pivots_of(const Operation& definition);
std::optional<std::size_t> rank_of(const Operation& definition);

// The letters of the explicit factors, and then of the outputs as they are stored. The first is the main result.
std::string result_letters(const Operation& definition);

// LAPACK's form of a call's pivots: row or column i was swapped with the i-th of these, counted from 1.
std::vector<int> lapack_pivots(const Call& factored);

struct WantedResult {
  char letter;
  std::string path;
};

// Throws if a path is no name for a matrix file, or if two name the same file.
void check_paths(std::span<const WantedResult> wanted);
// Writes all the files or none. All ranks call it. It may clear what the factors do not use.
void write_results(std::span<const WantedResult> wanted, const Call& factored);

}  // namespace flag::cli
