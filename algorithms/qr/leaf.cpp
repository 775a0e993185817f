// The leaves of QR: a panel, and a block reflector.
#include <flamegpu/backends/common/panel.hpp>

#include "../common/panel_leaf.hpp"
#include "../elementwise/primitives.hpp"

namespace flag {
namespace {

static_assert(elementwise::no_reflection == identity_tau);

bool clear_identities(const Call& call) {
  FLAG_Fill_args args = core::fill_args(FLAG_FILL_CLEAR, call.operands.data(), call.operands[1]);
  args.a.row_stride += std::exchange(args.a.col_stride, 0);
  args.alpha = identity_tau;
  // This is not worth a trip to the host in QR's loop.
  core::offer<&FLAG_Backend::fill>(call, args);
  return true;
}

}  // namespace

bool backend::qr(const Call& call, const View& A, const View& T, Reflector kind) {
  return algorithms::with_panel(call, A, T, [&](FLAG_Output panel, FLAG_Output triangle) {
    const bool hermitian = kind == Reflector::hermitian;
    const FLAG_Qr_args args{FLAG_Datatype(A.type()), hermitian, A.length(), A.width(), panel, triangle};
    return core::offer<&FLAG_Backend::qr>(call, args, A.width());
  });
}

bool backend::block_reflector(const Call& call, const View& panel, const View& T, const View& B) {
  const bool adjoint = T.is(View::transposed);
  const View stored = adjoint ? flag::adjoint(T) : T;
  // A T that lies by rows is stored as a lower triangle.
  if (stored.is(View::lower) || std::ranges::any_of(std::array{panel, stored, B}, algorithms::needs_copy)) return false;
  const auto input = [&](const View& A, FLAG_Trans trans) {
    const FLAG_Output at = core::by_columns(A);
    return FLAG_Input{at.data, at.ld, trans};
  };
  const FLAG_Trans flip = is_complex(B.type()) ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  const FLAG_Block_reflector_args args{FLAG_Datatype(B.type()),
                                       B.length(),
                                       B.width(),
                                       T.width(),
                                       input(panel, FLAG_NO_TRANSPOSE),
                                       input(stored, adjoint ? flip : FLAG_NO_TRANSPOSE),
                                       core::by_columns(B)};
  return core::offer<&FLAG_Backend::block_reflector>(call, args, std::max(B.length(), B.width()));
}

void backend::skip_identities(const View& T, const View& W) {
  static const Operation* const operation =
      core::primitive("skip_identities", {{'T', Access::read, 'k', 'k'}, {'W', Access::update, 'k', 'n'}},
                      Scalars::none, clear_identities);
  submit({.operation = operation, .operands = {general(T), W}});
}

}  // namespace flag
