// QR with libflame's reflectors, which differ from LAPACK's in two ways. They are Hermitian, so the diagonal of R may
// be complex. And a column that is already reduced gets the reflector that negates its row (τ = ½), not the identity.
#include "algorithms/qr/qr.hpp"
#include "compat/flame/flame.hpp"

using namespace flag;
using namespace flag::flame;

namespace {

using algorithms::helper, algorithms::min_dim;

// The height of the T that libflame makes, and the widest panel that a back end is offered.
constexpr Dim panel_width = 32;

View columns_of(const View& A, Dim j, Dim n) { return A.block(0, j, A.length(), n); }

// libflame treats −0 and +0 alike, so this adds 0 to the diagonal, which turns −0 into +0.
void drop_sign_of_zeros(const View& A) { shift_diagonal(0, A); }

// Replaces each identity among the reflectors by a negation. That changes only its τ in the row t, and its row of R.
// The selection is done by arithmetic on the device, so that the host need not wait. It works because any other τ is at
// most 1, which is negligible beside identity_tau.
void negate_reduced(const View& R, const View& t) {
  const Dim k = t.width();
  const Matrix work(real_type(t.type()), k, 3, t.device());
  const View tau = columns_of(work, 0, 1), is_identity = columns_of(work, 1, 1), factor = columns_of(work, 2, 1);
  real_part(transpose(t), tau);
  axpby(1 / identity_tau, tau, 0, is_identity);
  set(1, factor);
  axpy(-1, is_identity, factor);  // 0 for an identity, and 1 for any other
  multiply_elements(factor, tau);
  axpy(0.5, is_identity, tau);
  convert(tau, transpose(t));

  axpy(-1, is_identity, factor);  // now −1 and 1
  const Matrix square = copy_of(columns_of(R, 0, k));
  apply_diagonal(left, factor, square);
  copy(square, upper(columns_of(R, 0, k)));
  apply_diagonal(left, factor, columns_of(R, k, R.width() - k));
}

void factor_hermitian(const View& A, const View& t);

void factor_halves(const View& A, const View& t) {
  const Dim half = A.width() / 2, rest = A.width() - half;
  factor_hermitian(columns_of(A, 0, half), columns_of(t, 0, half));
  apply_q_adjoint(columns_of(A, 0, half), columns_of(t, 0, half), columns_of(A, half, rest));
  factor_hermitian(A.block(half, half, A.length() - half, rest), columns_of(t, half, rest));
}

bool factor_panel(const Call& call) {
  const auto& [A, t] = std::tie(call.operands[0], call.operands[1]);
  const Matrix T(A.type(), A.width(), A.width(), A.device());
  if (backend::qr(call, A, T, Reflector::hermitian)) {
    recover_tau(T, t);
    return true;
  }
  if (A.width() > 1) factor_halves(A, t);
  return A.width() > 1;
}

// A has no more columns than rows, and the row t gets the τ.
void factor_hermitian(const View& A, const View& t) {
  static const Operation& panel =
      helper("qr_ut_panel", {{'A', Access::update, 'm', 'n'}, {'t', Access::write, '1', 'n'}}, factor_panel);
  if (A.width() > panel_width) return factor_halves(A, t);
  submit({.operation = &panel, .operands = {A, t}});
}

bool factor(const Call& call) {
  const auto& [A, T] = std::tie(call.operands[0], call.operands[1]);
  const Dim k = T.width();
  const Matrix t(A.type(), 1, k, A.device());
  drop_sign_of_zeros(A);
  if (is_complex(A.type())) {
    factor_hermitian(columns_of(A, 0, k), t);
    apply_q_adjoint(columns_of(A, 0, k), t, columns_of(A, k, A.width() - k));
  } else {
    qr(A, t);  // for real types, LAPACK's reflectors are Hermitian too
  }
  negate_reduced(A.block(0, 0, k, A.width()), t);
  accumulate_t(A, t, T);
  return true;
}

const Operation& define_qr() {
  Operation& self = helper("qr_ut", {{'A', Access::update, 'm', 'n'}, {'T', Access::write, 'b', 'k'}}, factor);
  self.check = [](const Call& call) {
    const auto& [A, T] = std::tie(call.operands[0], call.operands[1]);
    if (T.width() == min_dim(A) && (A.empty() || !T.empty())) return;
    core::fail(FLAG_ERROR_SIZE, call.site, "sizes do not conform: A is {}, so T ({}) needs a row and {} columns",
               core::shape_of(A), core::shape_of(T), min_dim(A));
  };
  self.by_blocks = [](const Call& call, Dim) { return factor(call); };
  // The tiles are those of FLAG's own QR, which is given just a row for the τ.
  self.default_blocks = [](const Call& call) {
    static const Operation& own = library_operation("qr");
    const View& T = call.operands[1];
    const View t = T.block(0, 0, std::min<Dim>(T.length(), 1), T.width());
    return own.default_blocks({.operation = &own, .operands = {call.operands[0], t}});
  };
  return self;
}

bool make_reflector(const Call& call) {
  const auto& [chi, x, tau] = std::tie(call.operands[0], call.operands[1], call.operands[2]);
  drop_sign_of_zeros(chi);
  householder(chi, x, tau, Reflector::hermitian);
  negate_reduced(chi, tau);
  return true;
}

}  // namespace

void flame::flame_qr(const View& A, const View& T, const Site& site) {
  static const Operation& self = define_qr();
  const View used = general(T).block(0, 0, T.length(), std::min(T.width(), min_dim(A)), site);
  submit({.operation = &self, .operands = {general(A), used}, .site = site});
}

FLAG_DEFINE(void, FLAG_Flame_QR_UT) { flame_qr(A, T, site); }

FLAG_DEFINE(void, FLAG_Flame_QR_UT_create_T) {
  const core::Storage& storage = core::storage_of(A, "A", site);
  const Dim m = std::min(panel_width, min_dim(A));
  T = core::create_without_buffer(storage.type, m, A.n, storage.device, site);
  create_flame_buffer(T, storage.row_major ? A.n : 0, storage.row_major ? 1 : 0, site);
  set(0, general(T), site);
}

FLAG_DEFINE(void, FLAG_Flame_Househ2_UT) {
  static const Operation& self = algorithms::householder_with(make_reflector);
  const bool on_right = side() == right;
  const View x = core::column_of(x2);
  submit({.operation = &self, .operands = {general(chi_1), x, general(tau)}, .site = site});
  if (on_right && is_complex(x.type())) conjugate_elements(x, site);
}
