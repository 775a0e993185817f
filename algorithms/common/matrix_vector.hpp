// What GEMV, SYMV and HEMV share.
#pragma once

#include "symmetric_product.hpp"

namespace flag::algorithms {

inline void submit_product(const Operation& operation, const Scalar& alpha, const View& A, const View& x,
                           const Scalar& beta, const View& y, const Plan& plan, Site site) {
  site = site.in(operation.name.c_str());
  submit({&operation, {A, as_column(x, "x", site), as_column(y, "y", site)}, alpha, beta, left, plan, site});
}

// The product with a matrix that is spread over GPUs. False if it should be split into tasks.
bool multiply_spread(const Call& call);

// The columns of such a matrix's rectangle that a device holds. The numbers are those of FLAG_Share_args.
struct LocalPart {
  View held;
  Dim origin, block, period;
};

// Whether A's back end has a routine for local parts.
bool takes_local_parts(const View& A);

// For a call on the left side, whose vectors and scalars lie on the part's device. False if the routine declines.
bool multiply_local_part(const Call& call, const LocalPart& part);

// In the order of backend.h's FLAG_TUNE_ places.
inline std::vector<Setting> matrix_vector_settings() {
  return {{"tile",
           "rows of A that a GPU's thread block takes",
           {"16", "32", "64", "128", "256", "512", "1024", "2048", "4096"}},
          {"columns", "thread columns in a block", {"1", "2", "4", "8", "16", "32", "64"}},
          {"blocks", "thread blocks that share the same rows", {}, 65535},
          {"sum",
           "how the thread blocks' partial sums are added; atomic additions vary in the last bits",
           {"ordered", "atomic"}}};
}

// Of the stored part of A, once, and of x and y, where y is read and written.
inline double matrix_vector_bytes(const Call& call) {
  const auto m = static_cast<double>(call.operands[2].length() * call.operands[2].width());
  const auto n = static_cast<double>(call.operands[1].length() * call.operands[1].width());
  const double stored = call.operation->parameters[0].structure == Structure::general ? m * n : n * (n + 1) / 2;
  return (stored + n + 2 * m) * static_cast<double>(size_of(call.operands[0].type()));
}

// Every vector is taken twice, so that a GEMM kernel does the checking.
inline double matrix_vector_residual(const Call& before, const Call& after) {
  const auto twice = [](const View& v) {
    Matrix pair(v.type(), v.length(), 2, v.device());
    for (const Dim j : {0, 1}) copy(v, pair.block(0, j, v.length(), 1));
    return pair;
  };
  const Call given = reduced(before);
  const View& A = given.operands[0];
  const Structure structure = given.operation->parameters[0].structure;
  const Matrix full = structure == Structure::general ? Matrix() : filled(A, structure == Structure::hermitian);
  return product_residual(given.alpha, full.empty() ? A : View(full), twice(given.operands[1]), given.beta,
                          twice(given.operands[2]), twice(reduced(after).operands[2]));
}

// SYMV and HEMV, which differ only in whether the triangle that is not stored is conjugated.
template <bool Hermitian>
struct SymmetricTimesVector {
  using Product = SymmetricProduct<Hermitian>;
  static constexpr auto multiply = Hermitian ? hemv : symv;

  static void by_triangle(Scalar alpha, Quadrants A, Rows x, Rows y) {
    multiply(alpha, lower(A.TL), x.T, 1, y.T, {}, {});
    gemv(alpha, Product::flipped(A.BL), x.B, 1, y.T);
    gemv(alpha, A.BL, x.T, 1, y.B);
    multiply(alpha, lower(A.BR), x.B, 1, y.B, {}, {});
  }

  static bool leaf(const Call& call) {
    return (Hermitian ? backend::hemv : backend::symv)(call) || Product::leaf(call);
  }

  static Operation define(const char* name, const char* summary) {
    return {.name = name,
            .summary = summary,
            .parameters = {{'A', Access::read, 'n', 'n', Hermitian ? Structure::hermitian : Structure::symmetric},
                           {'x', Access::read, 'n', '1'},
                           {'y', Access::update, 'n', '1'}},
            .scalars = Scalars::alpha_beta,
            .reduce = flip_if_upper<0, Product::flipped>,
            .leaf = leaf,
            .pmes = {{"n", by_triangle}},
            .flops = flops_of("nn"),
            .residual = matrix_vector_residual,
            .bytes = matrix_vector_bytes,
            .settings = matrix_vector_settings(),
            .spread_leaf = multiply_spread,
            .kind = Operation::Kind::matrix_vector,
            .notation = "β y + α A x",
            .peer = {name}};
  }
};

}  // namespace flag::algorithms
