// From a call on views to the arguments of a level-3 routine, which knows only what the BLAS know.
#pragma once

#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/dispatch/parameters.hpp>

#include "fused.hpp"

#include <boost/core/noncopyable.hpp>

#include <optional>

namespace flag::algorithms {

// A call's equation, reversed, conjugated and transposed as a whole until its output is plain.
template <std::size_t Count>
class Plain : boost::noncopyable {
 public:
  explicit Plain(const Call& call) : call_(call), side_(call.side), views_(call.operands.data()) {
    bool reversed = false;
    for (std::size_t i = 0; i < Count; ++i) reversed |= views_[i].is(View::reversed);
    if (reversed || last().is(View::conjugated | View::transposed)) rewrite(reversed);
  }

  const View& operator[](std::size_t i) const { return views_[i]; }
  Side side() const { return side_; }
  Type type() const { return core::checked_storage(views_[0]).type; }
  FLAG_Datatype datatype() const { return FLAG_Datatype(type()); }
  FLAG_Scalar alpha() const { return core::backend_scalar(call_.alpha, conjugated_); }
  FLAG_Scalar beta() const { return core::backend_scalar(call_.beta, conjugated_); }

  FLAG_Output output() const { return core::by_columns(last()); }

 private:
  using Views = std::array<View, Count>;

  const View& last() const { return views_[Count - 1]; }

  void rewrite(bool reversed) {
    Views& views = rewritten_.emplace();
    std::copy_n(views_, Count, views.begin());
    views_ = views.data();
    if (reversed) cancel_reversals(views);
    conjugated_ = last().is(View::conjugated);
    const bool transposed = last().is(View::transposed);
    for (View& view : views) {
      if (conjugated_) view = conjugate(view);
      if (transposed) view = transpose(view);
    }
    if (transposed) side_ = side_ == left ? right : left;
  }

  // Reversing a dimension in every operand that has it leaves the equation true. The last operand with a dimension
  // decides whether to reverse it, so the output ends up with no reversal.
  void cancel_reversals(Views& views) const {
    std::array<bool, 256> is_reversed{};  // by the dimension's letter
    for (std::size_t i = 0; i < Count; ++i) {
      const auto [rows, cols] = dimensions(i);
      is_reversed[cols] = views[i].is(View::cols_reversed);
      is_reversed[rows] = views[i].is(View::rows_reversed);
    }
    for (std::size_t i = 0; i < Count; ++i) {
      const auto [rows, cols] = dimensions(i);
      const auto flags =
          (is_reversed[rows] ? View::rows_reversed : 0U) | (is_reversed[cols] ? View::cols_reversed : 0U);
      views[i] = rows == cols && flags != 0 ? reverse(views[i]) : views[i].toggled(flags);
    }
  }

  std::pair<unsigned char, unsigned char> dimensions(std::size_t i) const {
    return core::dimensions_of(call_.operation->parameters[i], call_.side);
  }

  const Call& call_;
  Side side_;
  bool conjugated_ = false;
  const View* views_;
  std::optional<Views> rewritten_;
};

inline FLAG_Trans trans_of(bool transposed, bool conjugated) {
  if (transposed) return conjugated ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  return conjugated ? FLAG_CONJ_NO_TRANSPOSE : FLAG_NO_TRANSPOSE;
}

// How a view lies in its storage.
inline FLAG_Trans trans_of(const View& A) {
  return trans_of(A.is(View::transposed), A.is(View::conjugated) && is_complex(core::checked_storage(A).type));
}

inline FLAG_Input input_of(const View& A) {
  const FLAG_Output stored = core::by_columns(A);
  return {stored.data, stored.ld, trans_of(A)};
}

inline FLAG_Uplo stored_uplo(const View& A) {
  return A.is(View::lower) != A.is(View::transposed) ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
}

// An input as the BLAS can take it: as it is, or as a bounded copy. If it is too large for that, the call is halved.
class Input : boost::noncopyable {
 public:
  Input(const View& view, const Call& call, FLAG_Trans unavailable = FLAG_CONJ_NO_TRANSPOSE) : view_(&view) {
    const FLAG_Trans wanted = trans_of(view);
    const bool reversed =
        (view.is(View::rows_reversed) && view.length() > 1) || (view.is(View::cols_reversed) && view.width() > 1);
    if (wanted != unavailable && wanted != FLAG_CONJ_NO_TRANSPOSE && !reversed) return;
    usable_ = view.length() <= max_copied / view.width();
    if (usable_) replace_by_copy(core::behalf_of(call));
  }

  bool usable() const { return usable_; }
  FLAG_Uplo stored_uplo() const { return algorithms::stored_uplo(*view_); }
  operator FLAG_Input() const { return input_of(*view_); }

 private:
  static constexpr Dim max_copied = Dim{1} << 19U;

  void replace_by_copy(const Site& site) {
    const Matrix& copied = copy_.emplace(view_->type(), view_->length(), view_->width(), view_->device(), site);
    const View target = copied.with(view_->object().flags & View::structure);
    copy(*view_, target, site);
    view_ = &target_.emplace(target);
  }

  const View* view_;
  std::optional<View> target_;
  std::optional<Matrix> copy_;
  bool usable_ = true;
};

// GEMM's leaf. An operation whose own settings mean something else leaves them out.
bool offer_gemm(const Call& call, bool with_settings);

}  // namespace flag::algorithms
