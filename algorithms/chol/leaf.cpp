#include <flamegpu/dispatch/early_exit.hpp>

#include "../common/blas_leaf.hpp"

namespace flag {

bool backend::chol(const Call& call) {
  if (const View& given = call.operands[0]; core::may_fuse(call)) {
    if (algorithms::fuse_factorization(call, FLAG_STEP_CHOL, given.is(View::lower) ? given : transpose(given)))
      return true;
  }
  const algorithms::Plain<1> plain(call);
  const View& A = plain[0];
  const auto [status, position] = core::status_word(A, call.site);
  // The scope's word may hold an earlier call's failure, so on the host this call reports to a word of its own.
  std::int64_t failure = core::no_failure;
  std::int64_t* word = core::checked_storage(A).device.backend()->runtime.on_host ? &failure : status;
  const bool done = core::offer<&FLAG_Backend::chol>(
      call, FLAG_Chol_args{plain.datatype(), core::uplo_of(A), A.length(), plain.output(), word, position}, A.length());
  if (failure != core::no_failure) {
    *status = std::min(*status, failure);
    core::stop_factorization(A);
  }
  return done;
}

}  // namespace flag
