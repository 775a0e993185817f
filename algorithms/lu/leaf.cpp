// The leaf of LU, and the operations on its pivots.
#include "../common/panel_leaf.hpp"

namespace flag {
namespace {

void check_pivot_count(const Call& call) {
  const auto& [B, p] = std::tie(call.operands[0], call.operands[1]);
  if (p.length() > B.length()) {
    core::fail(FLAG_ERROR_SIZE, call.site, "sizes do not conform: there are {} pivots, but only {} rows to swap in {}",
               p.length(), B.length(), core::shape_of(B));
  }
}

// Pivots that a running factorization has found need no check.
bool inside_factorization() {
  for (const core::Frame* frame = core::context.frame; frame; frame = frame->outer) {
    for (const Parameter& parameter : frame->call.operation->parameters) {
      if (parameter.elements == Elements::pivots && parameter.access == Access::write) return true;
    }
  }
  return false;
}

// On a GPU a look would make the host wait, so there the back end skips such a pivot, and the next wait says so.
void check_pivot_values(const Call& call, const FLAG_Swap_rows_args& args) {
  for (Dim i = 0; i < args.count; ++i) {
    const int pivot = args.pivots[i * args.pivot_stride];
    if (i + pivot >= 0 && i + pivot < args.m) continue;
    core::fail(FLAG_ERROR_ARGUMENT, call.site,
               "pivot {} is {}, which points outside the {} rows; pivots are offsets from their own row, not LAPACK's "
               "row numbers",
               i, pivot, args.m);
  }
}

template <bool Backward>
bool swap_rows(const Call& call) {
  const auto& [B, p] = std::tie(call.operands[0], call.operands[1]);
  if (p.empty()) return true;
  const bool checked = !B.device().on_host() && !inside_factorization();
  const FLAG_Swap_rows_args args{FLAG_Datatype(B.type()),
                                 B.length(),
                                 B.width(),
                                 p.length(),
                                 static_cast<const int*>(p.data()),
                                 p.row_stride(),
                                 Backward,
                                 {B.data(), B.row_stride(), B.col_stride(), false},
                                 checked ? core::queue_of(B.device(), call.site).swap_status(call.site) : nullptr};
  if (B.device().on_host()) check_pivot_values(call, args);
  return core::offer<&FLAG_Backend::swap_rows>(call, args);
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
  static const auto* const operation = new Operation{
      .name = name,
      .parameters = {{'p', Access::update, 'k', '1', Structure::general, Elements::pivots}},
      .leaf = [](const Call& call) {
        const View& pivots = call.operands[0];
        return core::offer<&FLAG_Backend::shift_pivots>(
            call, FLAG_Shift_pivots_args{pivots.length(), static_cast<int*>(pivots.data()), pivots.row_stride(), Sign});
      }};
  submit({.operation = operation, .operands = {core::column_of(p)}, .site = site.in(name)});
}

}  // namespace

bool backend::lu(const Call& call, const View& A, const View& p) {
  return algorithms::with_panel(call, A, p, [&](FLAG_Output panel, FLAG_Output output) {
    const auto [status, position] = core::status_word(A, call.site);
    auto* pivots = static_cast<int*>(output.data);
    const FLAG_Lu_args args{FLAG_Datatype(A.type()), A.length(), A.width(), panel, pivots, status, position};
    return core::offer<&FLAG_Backend::lu>(call, args, A.width());
  });
}

void apply_pivots(const View& p, const View& B, Site site) { permute<false>("apply_pivots", p, B, site); }
void undo_pivots(const View& p, const View& B, Site site) { permute<true>("undo_pivots", p, B, site); }
void pivots_to_lapack(const View& p, Site site) { shift<1>("pivots_to_lapack", p, site); }
void pivots_from_lapack(const View& p, Site site) { shift<-1>("pivots_from_lapack", p, site); }

}  // namespace flag
