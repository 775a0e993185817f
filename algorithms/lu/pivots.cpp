// The operations on pivots.
#include <flamegpu/api/pivoting.hpp>

#include "../common/fused.hpp"

namespace flag {
namespace {

void check_pivot_count(const Call& call) {
  const auto& [B, p] = std::tie(call.operands[0], call.operands[1]);
  if (p.length() > B.length()) {
    core::fail(FLAG_ERROR_SIZE, call.site, "sizes do not conform: there are {} pivots, but only {} rows to swap in {}",
               p.length(), B.length(), core::shape_of(B));
  }
}

// A loop passes on one or two pivots at a time, and may have made them itself.
constexpr Dim single_pivots = 2;

// More than that, in a running factorization, come from a panel and need no check.
bool inside_factorization() {
  for (const core::Frame* frame = core::context.frame; frame; frame = frame->outer) {
    for (const Parameter& parameter : frame->call.operation->parameters) {
      if (parameter.elements == Elements::pivots && parameter.access == Access::write) return true;
    }
  }
  return false;
}

void check_pivot_values(const Call& call, const FLAG_Step& step) {
  for (Dim i = 0; i < step.k; ++i) {
    const int pivot = static_cast<const int*>(step.d.data)[i * step.d.row_stride];
    if (i + pivot >= 0 && i + pivot < step.m) continue;
    core::fail(FLAG_ERROR_ARGUMENT, call.site,
               "pivot {} is {}, which points outside the {} rows; pivots are offsets from their own row, not LAPACK's "
               "row numbers",
               i, pivot, step.m);
  }
}

// On a GPU a look at the pivots would make the host wait, so there the back end skips a bad one, and the next wait says
// so. In a batch, the member's info does.
FLAG_Step swapping(FLAG_Step_function function, const Call& call, const View& B, bool backward) {
  const View& p = call.operands[1];
  FLAG_Step step = core::step_of(function, call, B);
  step.option = backward;
  step.k = p.length();
  step.d = core::strided(p);
  if (core::in_batch()) return step;
  if (B.device().on_host()) {
    check_pivot_values(call, step);
  } else if (!inside_factorization() || (step.k <= single_pivots && !core::context.scope.in_task)) {
    step.status = core::queue_of(B.device(), call.site).swap_status(call.site);
  }
  return step;
}

template <bool Backward>
bool swap_rows(const Call& call) {
  if (call.operands[1].empty()) return true;
  const FLAG_Step step = swapping(FLAG_STEP_SWAP_ROWS, call, call.operands[0].with(0, View::conjugated), Backward);
  // A step's thread makes the swaps of its column one after another.
  const bool is_small = algorithms::is_small(step.k, 64) &&
                        algorithms::is_small(step.k * step.n, step.k <= single_pivots ? 1 << 14 : 512);
  if (is_small && core::may_fuse(call) && core::run_step(call, step)) return true;
  return core::offer<&FLAG_Backend::swap_rows>(
      call, FLAG_Swap_rows_args{step.type, step.m, step.n, step.k, static_cast<const int*>(step.d.data),
                                step.d.row_stride, Backward, step.c, step.status});
}

template <bool Backward>
bool swap_symmetric(const Call& call) {
  const View& A = call.operands[0];
  if (call.operands[1].empty()) return true;
  const auto symmetry = Symmetry(std::get<Dim>(attribute_of(call, "symmetry")));
  FLAG_Step step = swapping(FLAG_STEP_SWAP_SYMMETRIC, call, A.is(View::lower) ? A : transpose(A), Backward);
  step.hermitian = symmetry == Symmetry::hermitian;
  step.alpha = core::backend_scalar(symmetry == Symmetry::skew ? -1 : 1, false);
  return core::run_step(call, step) || core::run_on_host(call);
}

template <bool Backward>
void permute_symmetric(const char* name, const View& p, const View& A, Symmetry symmetry, const Site& site) {
  static const auto* const operation =
      new Operation{.name = name,
                    .parameters = {{'A', Access::update, 'n', 'n', Structure::symmetric},
                                   {'p', Access::read, 'k', '1', Structure::general, Elements::pivots}},
                    .check = check_pivot_count,
                    .leaf = swap_symmetric<Backward>,
                    .flops = [](const Call&) { return 0.0; },
                    .attributes = {{"symmetry", Dim{0}}},
                    .notation = Backward ? "P⁻¹(p) A P(p)" : "P(p) A P⁻¹(p)",
                    .syntax = name + std::string("(p, A)")};
  submit({.operation = operation,
          .operands = {A, core::column_of(p)},
          .site = site.in(name),
          .attributes = {Dim(symmetry)}});
}

template <bool Backward>
void permute_by_columns(Columns B, View p) {
  for (const View& part : {B.L, B.R}) (Backward ? undo_pivots : apply_pivots)(p, part, {});
}

// The operations are never destroyed, since calls may be made from the destructors of a user's statics.
template <bool Backward>
void permute(const char* name, const View& p, const View& B, const Site& site) {
  static const auto* const operation =
      new Operation{.name = name,
                    .parameters = {{'B', Access::update, 'm', 'n', Structure::general, Elements::any},
                                   {'p', Access::read, 'k', '1', Structure::general, Elements::pivots}},
                    .check = check_pivot_count,
                    .leaf = swap_rows<Backward>,
                    .pmes = {{"n", permute_by_columns<Backward>}},
                    .flops = [](const Call&) { return 0.0; },
                    .notation = Backward ? "P⁻¹(p) B" : "P(p) B",
                    .syntax = name + std::string("(p, B)")};
  submit({.operation = operation, .operands = {B, core::column_of(p)}, .site = site.in(name)});
}

template <int Sign>
void shift(const char* name, const View& p, const Site& site) {
  static const auto* const operation =
      new Operation{.name = name,
                    .parameters = {{'p', Access::update, 'k', '1', Structure::general, Elements::pivots}},
                    .leaf = [](const Call& call) {
                      const View& pivots = call.operands[0];
                      return core::offer<&FLAG_Backend::shift_pivots>(
                          call, FLAG_Shift_pivots_args{pivots.length(), static_cast<int*>(core::strided(pivots).data),
                                                       pivots.row_stride(), Sign});
                    }};
  submit({.operation = operation, .operands = {core::column_of(p)}, .site = site.in(name)});
}

}  // namespace

void apply_pivots(const View& p, const View& B, Site site) { permute<false>("apply_pivots", p, B, site); }
void undo_pivots(const View& p, const View& B, Site site) { permute<true>("undo_pivots", p, B, site); }

void apply_symmetric_pivots(const View& p, const View& A, Symmetry symmetry, Site site) {
  permute_symmetric<false>("apply_symmetric_pivots", p, A, symmetry, site);
}

void undo_symmetric_pivots(const View& p, const View& A, Symmetry symmetry, Site site) {
  permute_symmetric<true>("undo_symmetric_pivots", p, A, symmetry, site);
}

void pivots_to_lapack(const View& p, Site site) { shift<1>("pivots_to_lapack", p, site); }
void pivots_from_lapack(const View& p, Site site) { shift<-1>("pivots_from_lapack", p, site); }

}  // namespace flag
