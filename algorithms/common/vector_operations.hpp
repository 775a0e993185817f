// What DOT, AXPY, GER, TRMV and TRSV share. They are operations so that the tools can serve their loops. Their public
// functions do not go through them, since a second call would double the overhead of an unblocked loop.
#pragma once

#include "product.hpp"

namespace flag::algorithms {

// A call of one of these operations themselves, as their PMEs make it.
inline void submit_to(const char* name, const Operands& operands, const Scalar& alpha = 1, Site site = {}) {
  submit({.operation = &library_operation(name), .operands = operands, .alpha = alpha, .site = site.in(name)});
}

// What the definitions of TRMV and TRSV have in common. The leaf is the public function.
template <void (*Function)(const View&, const View&, Site)>
Operation triangular_vector_operation(const char* name, const char* summary, void (*pme)(Quadrants, Rows)) {
  const auto leaf = [](const Call& call) {
    const auto [A, x, none, nor] = reduced(call).operands;
    Function(A, x, call.site);
    return true;
  };
  const auto bytes = [](const Call& call) {
    const auto n = static_cast<double>(extent(call, 'n'));
    return (n * (n + 1) / 2 + 2 * n) * static_cast<double>(size_of(call.operands[0].type()));
  };
  const auto with_blas = [name](const Call& call, Lapack& lapack) {
    const auto& [A, x, none, nor] = call.operands;
    const char diagonal = A.is(View::unit) ? 'U' : 'N';
    return lapack(name, Lapack::uplo(A), Lapack::trans(A), diagonal, A.length(), A, Lapack::ld(A), x, Dim{1});
  };
  return {.name = name,
          .summary = summary,
          .parameters = {{'A', Access::read, 'n', 'n', Structure::triangular}, {'x', Access::update, 'n', '1'}},
          .reduce = reduce_to_lower,
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .flops = flops_of("nn", 2),
          .bytes = bytes,
          .kind = Operation::Kind::matrix_vector,
          .syntax = name + std::string("(A, x);"),
          .peer = {.routine = name, .lapack = with_blas}};
}

}  // namespace flag::algorithms
