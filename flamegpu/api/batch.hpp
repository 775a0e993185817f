// One loop on many small matrices at once.
#pragma once

#include <flamegpu/api/call.hpp>

#include <functional>

namespace flag {

// A batch of m x n matrices is one matrix of m rows that holds them side by side. This gives the one with that index.
FLAG_API View member_of(const View& batch, Dim count, Dim index, Site site = {});

// Runs `loop` on each member of the batches. The int vector `info` has an element for each member, and gets its info,
// or −i if it has a pivot number i (from 1) that is out of range. The loop is called once, with the first members, and
// its calls are repeated for the others. So it cannot read an element on the host.
FLAG_API void for_each_member(std::span<const View> batches, const View& info,
                              const std::function<void(std::span<const View> members)>& loop, Site site = {});

// The same for one call, such as `{.operation = &operation("lu"), .operands = {A, p}}`, whose operands are batches.
FLAG_API void submit_batch(const Call& call, const View& info);

// The library's factorizations and solves, on batches. The triangle that A names is that of each member.
FLAG_API void chol_batch(const View& A, const View& info, const Plan& plan = {}, Site site = {});
FLAG_API void lu_batch(const View& A, const View& p, const View& info, const Plan& plan = {}, Site site = {});
FLAG_API void qr_batch(const View& A, const View& T, const View& info, const Plan& plan = {}, Site site = {});
FLAG_API void chol_solve_batch(const View& A, const View& B, const View& info, Site site = {});
FLAG_API void lu_solve_batch(const View& A, const View& p, const View& B, const View& info, Site site = {});
FLAG_API void qr_solve_batch(const View& A, const View& T, const View& B, const View& info, Site site = {});

}  // namespace flag
