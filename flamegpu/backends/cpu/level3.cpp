// From the level-3 routines' arguments to operations on blocks.
#include <flamegpu/backends/cpu/level3.hpp>

#include <flamegpu/backends/common/arguments.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// op(A), which is rows x cols.
template <class T>
Block<const T> block_of(const FLAG_Input& a, Dim rows, Dim cols) {
  const auto* data = static_cast<const T*>(a.data);
  if (a.trans == FLAG_NO_TRANSPOSE) return {data, rows, cols, 1, a.ld};
  return {data, rows, cols, a.ld, 1, a.trans == FLAG_CONJ_TRANSPOSE};
}

template <class T>
Block<T> block_of(const FLAG_Output& c, Dim rows, Dim cols) {
  return {static_cast<T*>(c.data), rows, cols, 1, c.ld};
}

// Calls work(team, zero of the type) for a job of about m n k multiplications.
FLAG_Error with_team(FLAG_Queue* queue, FLAG_Datatype type, Dim m, Dim n, Dim k, const auto& work) {
  return with_floating(type, [&]<class T>(T zero) -> FLAG_Error {
    const int threads = threads_for(flops_of<T>(m, n, k), ThreadTeam::flops_per_thread);
    const Dim bytes_each = ThreadTeam::micro_panel_room * (threads <= 2 ? 4 : 2);
    std::byte* memory = workspace(queue, threads * bytes_each);
    if (!memory) return FLAG_ERROR_MEMORY;
    work(ThreadTeam{memory, bytes_each, threads}, zero);
    return FLAG_SUCCESS;
  });
}

// A left-side equation, transposed, is a right-side one.
FLAG_Error triangular(FLAG_Queue* queue, const FLAG_Triangular_args& args, bool solves) {
  const bool left = args.side == FLAG_LEFT;
  const Dim order = order_of(args);
  return with_team(queue, args.type, args.m, args.n, order, [&]<class T>(const ThreadTeam& team, T) {
    const Block<const T> a = block_of<T>(args.a, order, order);
    const Block<T> b = block_of<T>(args.b, args.m, args.n);
    const bool upper = (args.uplo == FLAG_UPPER_TRIANGULAR) == (args.a.trans == FLAG_NO_TRANSPOSE);
    run(team, Triangular<T>{solves, value_of<T>(args.alpha), left ? a.transposed() : a, upper != left,
                            args.diag == FLAG_UNIT_DIAG, left ? b.transposed() : b});
  });
}

}  // namespace

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  return with_team(queue, args->type, args->m, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    // A small matrix times a vector is rounded as a column of a wider product is, so that LAPACK finds the same
    // eigenvalues with and without eigenvectors. For dot products and larger matrices that would cost too much.
    constexpr Dim small = 128;
    const bool in_tiles = args->m * args->n > 1 && std::max({args->m, args->n, args->k}) <= small;
    const Block<const T> a = block_of<T>(args->a, args->m, args->k), b = block_of<T>(args->b, args->k, args->n);
    const Block<T> c = block_of<T>(args->c, args->m, args->n);
    run(team, Product<T>{value_of<T>(args->alpha), a, b, value_of<T>(args->beta), c, {}, in_tiles});
  });
}

FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    const auto scalar = [&](const FLAG_Scalar& given) {
      return args->hermitian ? make<T>(given.re) : value_of<T>(given);
    };
    const Block<const T> a = block_of<T>(args->a, args->n, args->k);
    const Block<T> c = block_of<T>(args->c, args->n, args->n);
    run(team, Product<T>{scalar(args->alpha), a, args->hermitian ? a.adjoint() : a.transposed(), scalar(args->beta), c,
                         args->uplo == FLAG_LOWER_TRIANGULAR ? Band::lower() : Band::upper()});
    if (!args->hermitian) return;
    for (Dim i = 0; i < c.rows; ++i) c(i, i) = make<T>(real_part(c(i, i)));
  });
}

FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, true); }
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, false); }

FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->n / 6, [&]<class T>(const ThreadTeam& team, T) {
    const Block<T> a = block_of<T>(args->a, args->n, args->n);
    if (const auto failure = cholesky(team, args->uplo == FLAG_LOWER_TRIANGULAR ? a : a.transposed())) {
      *args->status = std::min(*args->status, args->position + *failure);
    }
  });
}

}  // namespace flag::cpu
