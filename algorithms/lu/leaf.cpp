// The leaves of LU and QR, and what is done with pivots.
#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/dispatch/leaf.hpp>

#include <optional>

namespace flag {
namespace {

static_assert(elementwise::no_reflection == identity_tau);

Site behalf_of(const Call& call) { return {call.site.file, call.site.line, call.site.routine}; }

// An operand by contiguous columns: as it is, or as a copy that goes back.
class ByColumns {
 public:
  ByColumns(const View& A, const Site& site) : given_(A), site_(site) {
    if (needs_copy(A)) copy_.emplace(copy_of(general(A), site));
  }

  static bool needs_copy(const View& A) { return A.is(View::transposed | View::conjugated | View::reversed); }

  operator FLAG_Output() const {
    const View& A = copy_ ? *copy_ : given_;
    const core::Storage& storage = core::checked_storage(A);
    return {core::corner_of(A, storage), storage.ld};
  }

  void write_back() const {
    if (copy_) copy(*copy_, given_, site_);
  }

 private:
  View given_;
  Site site_;
  std::optional<Matrix> copy_;
};

// A wider one is halved first, which bounds the copy.
bool too_wide_to_copy(const View& A) {
  return ByColumns::needs_copy(A) && A.width() > core::checked_storage(A).device.backend()->table.leaf_size;
}

void check_pivot_count(const Call& call) {
  const auto& [B, p] = std::tie(call.operands[0], call.operands[1]);
  if (p.length() > B.length()) {
    core::fail(FLAG_ERROR_SIZE, call.site, "sizes do not conform: there are {} pivots, but only {} rows to swap in {}",
               p.length(), B.length(), core::shape_of(B));
  }
}

// Pivots that a running factorization has found need no watching.
bool inside_factorization() {
  for (const core::Frame* frame = core::context.frame; frame; frame = frame->outer) {
    if (frame->call.operation->companion) return true;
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
  const bool watched = !B.device().on_host() && !inside_factorization();
  const FLAG_Swap_rows_args args{FLAG_Datatype(B.type()),
                                 B.length(),
                                 B.width(),
                                 p.length(),
                                 static_cast<const int*>(p.data()),
                                 p.row_stride(),
                                 Backward,
                                 {B.data(), B.row_stride(), B.col_stride(), false},
                                 watched ? core::queue_of(B.device(), call.site).watch_swaps(call.site) : nullptr};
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
                    .flops = [](const Call&) { return 0.0; }};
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
  if (too_wide_to_copy(A)) return false;
  const auto [status, position] = core::watch_pivots(A, core::queue_of(A.device(), call.site), call.site);
  const ByColumns panel(A, behalf_of(call));
  const ByColumns pivots(p, behalf_of(call));
  const FLAG_Lu_args args{FLAG_Datatype(A.type()),
                          A.length(),
                          A.width(),
                          panel,
                          static_cast<int*>(FLAG_Output(pivots).data),
                          status,
                          position};
  if (!core::offer<&FLAG_Backend::lu>(call, args, A.width())) return false;
  panel.write_back();
  pivots.write_back();
  return true;
}

bool backend::qr(const Call& call, const View& A, const View& T, Reflector kind) {
  if (too_wide_to_copy(A)) return false;
  const ByColumns panel(A, behalf_of(call));
  const ByColumns triangle(T, behalf_of(call));
  const FLAG_Qr_args args{
      FLAG_Datatype(A.type()), kind == Reflector::hermitian, A.length(), A.width(), panel, triangle};
  if (!core::offer<&FLAG_Backend::qr>(call, args, A.width())) return false;
  panel.write_back();
  triangle.write_back();
  return true;
}

bool backend::block_reflector(const Call& call, const View& panel, const View& T, const View& B) {
  const bool adjoint = T.is(View::transposed);
  const View stored = adjoint ? flag::adjoint(T) : T;
  if (ByColumns::needs_copy(panel) || ByColumns::needs_copy(stored) || ByColumns::needs_copy(B)) return false;
  const auto input = [&](const View& A, FLAG_Trans trans) {
    const FLAG_Output at = ByColumns(A, call.site);
    return FLAG_Input{at.data, at.ld, trans};
  };
  const FLAG_Trans flip = is_complex(B.type()) ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  const FLAG_Block_reflector_args args{FLAG_Datatype(B.type()),
                                       B.length(),
                                       B.width(),
                                       T.width(),
                                       input(panel, FLAG_NO_TRANSPOSE),
                                       input(stored, adjoint ? flip : FLAG_NO_TRANSPOSE),
                                       ByColumns(B, call.site)};
  return core::offer<&FLAG_Backend::block_reflector>(call, args, std::max(B.length(), B.width()));
}

void apply_pivots(const View& p, const View& B, Site site) { permute<false>("apply_pivots", p, B, site); }
void undo_pivots(const View& p, const View& B, Site site) { permute<true>("undo_pivots", p, B, site); }
void pivots_to_lapack(const View& p, Site site) { shift<1>("pivots_to_lapack", p, site); }
void pivots_from_lapack(const View& p, Site site) { shift<-1>("pivots_from_lapack", p, site); }

View stacked(const View& top, const View& bottom, Site site) {
  const auto fields = [](const View& view) {
    const FLAG_Obj a = general(view);
    return std::tuple(a.slot, a.generation, a.flags, a.row, a.col, a.m, a.n);
  };
  FLAG_Obj whole = general(top.is(View::rows_reversed) ? bottom : top);
  whole.m = top.length() + bottom.length();
  const View both = whole;
  if (fields(both.unchecked_block(0, 0, top.length(), whole.n)) != fields(top) ||
      fields(both.unchecked_block(top.length(), 0, bottom.length(), whole.n)) != fields(bottom)) {
    core::fail(FLAG_ERROR_PARTITION, site.in("stacked"),
               "the second block ({}) does not lie directly below the first ({})", core::shape_of(bottom),
               core::shape_of(top));
  }
  return both;
}

}  // namespace flag
