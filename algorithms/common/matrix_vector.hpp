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

// Of A, once, and of x and y, where y is read and written.
inline double matrix_vector_bytes(const Call& call, double elements_of_a) {
  const auto length = [&](std::size_t i) {
    return static_cast<double>(call.operands[i].length() * call.operands[i].width());
  };
  return (elements_of_a + length(1) + 2 * length(2)) * static_cast<double>(size_of(call.operands[0].type()));
}

// Of a reduced call whose whole matrix is A. Every vector is taken twice, so that a GEMM kernel does the checking.
inline double matrix_vector_residual(const Call& given, const View& A, const View& result) {
  const auto twice = [](const View& v) {
    Matrix pair(v.type(), v.length(), 2, v.device());
    for (const Dim j : {0, 1}) copy(v, pair.block(0, j, v.length(), 1));
    return pair;
  };
  return product_residual(given.alpha, A, twice(given.operands[1]), given.beta, twice(given.operands[2]),
                          twice(result));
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

  static double order(const Call& call) { return static_cast<double>(extent(call, 'n')); }
  static double bytes(const Call& call) { return matrix_vector_bytes(call, order(call) * (order(call) + 1) / 2); }

  static double residual(const Call& before, const Call& after) {
    const Call given = reduced(before);
    return matrix_vector_residual(given, Product::filled(given.operands[0]), reduced(after).operands[2]);
  }

  static Operation define(const char* name, const char* summary) {
    return {.name = name,
            .summary = summary,
            .parameters = {{'A', Access::read, 'n', 'n', Hermitian ? Structure::hermitian : Structure::symmetric},
                           {'x', Access::read, 'n', '1'},
                           {'y', Access::update, 'n', '1'}},
            .scalars = Scalars::alpha_beta,
            .reduce = Product::reduce,
            .leaf = leaf,
            .pmes = {{"n", by_triangle}},
            .flops = flops_of("nn"),
            .residual = residual,
            .bytes = bytes,
            .settings = matrix_vector_settings(),
            .spread_leaf = multiply_spread,
            .kind = Operation::Kind::matrix_vector,
            .notation = "β y + α A x",
            .peer = {name}};
  }
};

}  // namespace flag::algorithms
