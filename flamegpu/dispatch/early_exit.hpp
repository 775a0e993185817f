// On the host, a Cholesky factorization stops at its bad pivot. Its variants have no test for that: they go on making
// calls, and the engine skips those that would write the matrix.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/core/context.hpp>

namespace flag::core {

// The outermost running call that overwrites a positive definite operand in A's storage, or null.
inline const Frame* factorization_of(const View& A) {
  const Frame* found = nullptr;
  for (const Frame* frame = context.frame; frame; frame = frame->outer) {
    for (std::size_t i = 0; const Parameter& parameter : frame->call.operation->parameters) {
      if (parameter.structure == Structure::positive_definite && parameter.access == Access::update &&
          frame->call.operands[i].object().slot == A.object().slot) {
        found = frame;
      }
      ++i;
    }
  }
  return found;
}

// Stops that call, and those that are running under it.
inline void stop_factorization(const View& A) {
  const Frame* outermost = factorization_of(A);
  for (const Frame* frame = context.frame; outermost && frame != outermost->outer; frame = frame->outer) {
    frame->stopped_slot = A.object().slot;
  }
}

// For a variant that has taken the failure's info, and may try again.
inline void resume_factorization(const View& A) {
  for (const Frame* frame = context.frame; frame; frame = frame->outer) {
    if (frame->stopped_slot == A.object().slot) frame->stopped_slot = 0;
  }
}

inline bool is_skipped(const Context& thread, const View& output) {
  return thread.frame && thread.frame->stopped_slot == output.object().slot;
}

}  // namespace flag::core
