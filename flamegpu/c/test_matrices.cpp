// Random matrices with a chosen spectrum, rank or condition number.
#include <flamegpu/api/test_matrices.hpp>
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

namespace {

Structure structure_of_kind(FLAG_Matrix_kind kind, const Site& site) {
  static_assert(int(Structure::triangular) == FLAG_KIND_LOWER_TRIANGULAR &&
                int(Structure::positive_definite) == FLAG_KIND_POSITIVE_DEFINITE);
  if (kind < FLAG_KIND_GENERAL || kind > FLAG_KIND_POSITIVE_DEFINITE) {
    throw Error(FLAG_ERROR_ARGUMENT, site, "kind is " + std::to_string(kind) + ", and must be a FLAG_KIND_ constant");
  }
  return Structure(kind);
}

}  // namespace

FLAG_DEFINE(void, FLAG_Random_matrix_with_spectrum) {
  if (count < 0 || (count > 0 && !values)) throw Error(FLAG_ERROR_ARGUMENT, site, "values must hold `count` numbers");
  randomize_with_spectrum(general(A), structure_of_kind(kind, site), std::span(values, count), seed, site);
}

FLAG_DEFINE(void, FLAG_Random_matrix_with_condition) {
  randomize_with_condition(general(A), structure_of_kind(kind, site), condition, seed, site);
}

FLAG_DEFINE(void, FLAG_Random_matrix_with_rank) {
  randomize_with_rank(general(A), structure_of_kind(kind, site), rank, seed, site);
}
