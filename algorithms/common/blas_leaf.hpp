// From calls on views to the level-3 routines of a back end, which know only what the BLAS know.
#include <flamegpu/api/matrix.hpp>
#include <flamegpu/dispatch/validate.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/dispatch/leaf.hpp>

#include <optional>

namespace flag {
namespace {

using core::offer;

// A call's equation, reversed, conjugated and transposed as a whole until its output is plain.
template <std::size_t Operands>
class Plain {
 public:
  explicit Plain(const Call& call) : call_(call), side_(call.side), views_(call.operands.data()) {
    bool reversed = false;
    for (std::size_t i = 0; i < Operands; ++i) reversed |= views_[i].is(View::reversed);
    if (reversed || last().is(View::conjugated | View::transposed)) rewrite(reversed);
  }
  Plain(const Plain&) = delete;
  Plain& operator=(const Plain&) = delete;

  const View& operator[](std::size_t i) const { return views_[i]; }
  Side side() const { return side_; }
  Type type() const { return core::checked_storage(views_[0]).type; }
  FLAG_Datatype datatype() const { return FLAG_Datatype(type()); }
  FLAG_Scalar alpha() const { return core::backend_scalar(call_.alpha, conjugated_); }
  FLAG_Scalar beta() const { return core::backend_scalar(call_.beta, conjugated_); }

  FLAG_Output output() const {
    const core::Storage& storage = core::checked_storage(last());
    return {core::corner_of(last(), storage), storage.ld};
  }

 private:
  using Views = std::array<View, Operands>;

  const View& last() const { return views_[Operands - 1]; }

  void rewrite(bool reversed) {
    Views& views = rewritten_.emplace();
    std::copy_n(views_, Operands, views.begin());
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

  // Reversing a dimension in every operand that has it leaves the equation true.
  void cancel_reversals(Views& views) const {
    std::string settled;
    for (std::size_t i = Operands; i-- > 0;) {
      const auto [rows, cols] = dimensions(i);
      for (const auto& [dimension, flag] : {std::pair(rows, View::rows_reversed), {cols, View::cols_reversed}}) {
        if (settled.find(dimension) == std::string::npos && views_[i].is(flag)) reverse_everywhere(views, dimension);
        settled += dimension;
      }
    }
  }

  void reverse_everywhere(Views& views, char dimension) const {
    for (std::size_t i = 0; i < Operands; ++i) {
      const auto [rows, cols] = dimensions(i);
      if (rows == dimension && cols == dimension) {
        views[i] = reverse(views_[i]);
      } else if (rows == dimension || cols == dimension) {
        views[i] = views_[i].toggled(rows == dimension ? View::rows_reversed : View::cols_reversed);
      }
    }
  }

  std::pair<char, char> dimensions(std::size_t i) const {
    return core::dimensions_of(call_.operation->parameters[i], call_.side);
  }

  const Call& call_;
  Side side_;
  bool conjugated_ = false;
  const View* views_;
  std::optional<Views> rewritten_;
};

// An input as the BLAS can take it: as it is, or as a bounded copy. If it is too large for that, the call is halved.
class Input {
 public:
  Input(const View& view, const Call& call, FLAG_Trans unavailable = FLAG_CONJ_NO_TRANSPOSE) : view_(&view) {
    const FLAG_Trans wanted = trans();
    const bool reversed =
        (view.is(View::rows_reversed) && view.length() > 1) || (view.is(View::cols_reversed) && view.width() > 1);
    if (wanted != unavailable && wanted != FLAG_CONJ_NO_TRANSPOSE && !reversed) return;
    usable_ = view.length() <= most_copied / view.width();
    if (usable_) replace_by_copy({call.site.file, call.site.line, call.site.routine});
  }

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  bool usable() const { return usable_; }
  FLAG_Uplo stored_uplo() const {
    return view_->is(View::lower) != view_->is(View::transposed) ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
  }

  operator FLAG_Input() const {
    const core::Storage& storage = core::checked_storage(*view_);
    return {core::corner_of(*view_, storage), storage.ld, trans()};
  }

 private:
  static constexpr Dim most_copied = Dim{1} << 19U;

  FLAG_Trans trans() const {
    const bool conjugated = view_->is(View::conjugated) && is_complex(core::checked_storage(*view_).type);
    if (view_->is(View::transposed)) return conjugated ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
    return conjugated ? FLAG_CONJ_NO_TRANSPOSE : FLAG_NO_TRANSPOSE;
  }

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

// Has a back end's products follow the call's settings, for as long as it lives.
class ProductSettings {
 public:
  explicit ProductSettings(const Call& call) {
    const Device& device = core::checked_storage(call.operands[0]).device;
    if (device.backend()->table.tune_products) [[unlikely]] {
      apply(call, device);
    }
  }
  ProductSettings(const ProductSettings&) = delete;
  ProductSettings& operator=(const ProductSettings&) = delete;
  ~ProductSettings() {
    static constexpr FLAG_Tuning none{};
    if (tune_) tune_(queue_, &none);
  }

 private:
  [[gnu::noinline]] void apply(const Call& call, const Device& device) {
    // A GEMV may come this way, with settings that mean something else.
    if (call.operation->settings.empty() || call.operation->settings.front().name != "rows") return;
    const FLAG_Tuning settings = backend::tuning(call);
    queue_ = core::queue_of(device, call.site).handle();
    tune_ = device.backend()->table.tune_products;
    tune_(queue_, &settings);
  }

  decltype(FLAG_Backend::tune_products) tune_ = nullptr;
  FLAG_Queue* queue_ = nullptr;
};

bool rank_k(const Call& call, bool conjugates) {
  const Plain<2> plain(call);
  const bool hermitian = conjugates && is_complex(plain.type());
  const View factor = plain.side() == left ? plain[0] : hermitian ? adjoint(plain[0]) : transpose(plain[0]);
  const Input A(factor, call, hermitian ? FLAG_TRANSPOSE : FLAG_CONJ_TRANSPOSE);
  const Dim n = factor.length();
  const ProductSettings settings(call);
  return A.usable() &&
         offer<&FLAG_Backend::rank_k>(call,
                                      FLAG_Rank_k_args{plain.datatype(), hermitian, core::uplo_of(plain[1]), n,
                                                       factor.width(), plain.alpha(), plain.beta(), A, plain.output()},
                                      n);
}

template <auto Routine>
bool triangular(const Call& call) {
  const Plain<2> plain(call);
  const Input A(plain[0], call);
  const View& B = plain[1];
  const FLAG_Diag diag = plain[0].is(View::unit) ? FLAG_UNIT_DIAG : FLAG_NONUNIT_DIAG;
  return A.usable() &&
         offer<Routine>(call,
                        FLAG_Triangular_args{plain.datatype(), FLAG_Side(plain.side()), A.stored_uplo(), diag,
                                             B.length(), B.width(), plain.alpha(), A, plain.output()},
                        plain[0].length());
}

}  // namespace

bool backend::gemm(const Call& call) {
  const Plain<3> plain(call);
  const View& first = plain[plain.side() == left ? 0 : 1];
  const View& second = plain[plain.side() == left ? 1 : 0];
  const Input A(first, call);
  if (!A.usable()) return false;
  const Input B(second, call);
  const ProductSettings settings(call);
  return B.usable() && offer<&FLAG_Backend::gemm>(
                           call, FLAG_Gemm_args{plain.datatype(), first.length(), second.width(), first.width(),
                                                plain.alpha(), plain.beta(), A, B, plain.output()});
}

bool backend::herk(const Call& call) { return rank_k(call, true); }
bool backend::syrk(const Call& call) { return rank_k(call, false); }
bool backend::trsm(const Call& call) { return triangular<&FLAG_Backend::trsm>(call); }
bool backend::trmm(const Call& call) { return triangular<&FLAG_Backend::trmm>(call); }

bool backend::chol(const Call& call) {
  const Plain<1> plain(call);
  const View& A = plain[0];
  core::Queue& queue = core::queue_of(core::checked_storage(A).device, call.site);
  const auto [status, position] = core::watch_pivots(A, queue, call.site);
  // The scope's word may hold an earlier call's failure, so on the host this call reports to a word of its own.
  std::int64_t failure = core::Queue::no_failure;
  std::int64_t* word = queue.backend().runtime.on_host ? &failure : status;
  const bool done = offer<&FLAG_Backend::chol>(
      call, FLAG_Chol_args{plain.datatype(), core::uplo_of(A), A.length(), plain.output(), word, position}, A.length());
  if (failure != core::Queue::no_failure) {
    *status = std::min(*status, failure);
    core::stop_factorization(A);
  }
  return done;
}

}  // namespace flag
