#include "support/operand.hpp"

#include <flamegpu/FLAG.h>

#include <cstring>

namespace test {
namespace {

bool transposes(FLAG_Trans trans) { return trans == FLAG_TRANSPOSE || trans == FLAG_CONJ_TRANSPOSE; }
bool conjugates(FLAG_Trans trans) { return trans == FLAG_CONJ_TRANSPOSE || trans == FLAG_CONJ_NO_TRANSPOSE; }

// From what is stored to what the view shows, and also back.
Dense apply(const Form& form, const Dense& A) { return test::apply(form.trans, form.reversed ? reverse(A) : A); }

flag::View apply(const Form& form, flag::View A) {
  if (transposes(form.trans)) A = flag::transpose(A);
  if (conjugates(form.trans)) A = flag::conjugate(A);
  if (form.reversed) A = flag::reverse(A);
  if (!form.part.above) A = flag::lower(A);
  if (!form.part.below) A = flag::upper(A);
  return form.part.diagonal ? A : flag::unit(A);
}

Dense reshaped(const Dense& A, Dim m, Dim n) {
  return generate(m, n, [&](Dim i, Dim j) { return A((i + j * m) % A.m(), (i + j * m) / A.m()); });
}

}  // namespace

HostArray::HostArray(flag::Type type, const Dense& values)
    : type_(type), m_(values.m()), n_(values.n()), bytes_((m_ * n_ + 1) * flag::size_of(type)) {
  flag::with_element(type, [&]<class T>(T element) {
    char* next = bytes_.data();
    for (Dim j = 0; j < n_; ++j) {
      for (Dim i = 0; i < m_; ++i, next += sizeof element) {
        element = as<T>(values(i, j));
        std::memcpy(next, &element, sizeof element);
      }
    }
  });
}

Dense HostArray::values() const {
  return flag::with_element(type_, [&](auto element) {
    return generate(m_, n_, [&](Dim i, Dim j) {
      std::memcpy(&element, &bytes_[(i + j * m_) * sizeof element], sizeof element);
      return Number(element);
    });
  });
}

flag::Matrix to_device(const Trial& trial, const Dense& values) {
  flag::Matrix A(trial.type, values.m(), values.n(), trial.device);
  HostArray host(trial.type, values);
  flag::upload(host.data(), host.ld(), A);
  return A;
}

Dense to_host(const flag::View& A) {
  HostArray host(A.type(), Dense(A.length(), A.width()));
  flag::download(A, host.data(), host.ld());
  return host.values();
}

Dense apply(FLAG_Trans trans, const Dense& A) {
  const Dense turned = transposes(trans) ? transpose(A) : A;
  return conjugates(trans) ? conjugate(turned) : turned;
}

Part either_triangle(Trial& trial) { return trial.either("upper") ? upper_part : lower_part; }
Part each_triangle(Trial& trial) { return trial.both("upper") ? upper_part : lower_part; }

Part each_triangle_and_diagonal(Trial& trial) {
  Part part = each_triangle(trial);
  part.diagonal = !trial.both("unit");
  return part;
}

Operand::Operand(Trial& trial, Role role, const Dense& values, Form form)
    : form_(form), top_(trial.any<Dim>("top", {0, 1, 3})), left_(trial.any<Dim>("left", {0, 1, 2})) {
  const auto storage = trial.any<std::string>("storage", {"own", "own", "columns", "rows"});
  const bool ordinary = trial.type == flag::Type::int32 || (role == output && trial.either("ordinary_band"));
  const Number band = ordinary ? -7 : NaN;
  const Dense inside = apply(form, merge(form.part, values, band));
  const Dim m = top_ + inside.m() + 2;
  const Dim n = left_ + inside.n() + 1;
  initial_ = Dense(m, n, band);
  initial_.set_block(top_, left_, inside);

  by_rows_ = storage == "rows";
  if (storage == "own") {
    memory_ = to_device(trial, initial_);
    block_ = memory_.block(top_, left_, inside.m(), inside.n());
  } else {
    memory_ = to_device(trial, reshaped(by_rows_ ? transpose(initial_) : initial_, m * n, 1));
    attached_ =
        flag::Matrix::attach(trial.type, m, n, memory_.data(), by_rows_ ? n : 1, by_rows_ ? 1 : m, trial.device);
    block_ = attached_.block(top_, left_, inside.m(), inside.n());
  }
  view_ = apply(form, block_);
}

FLAG_Uplo Operand::uplo() const {
  return form_.part.below == transposes(form_.trans) ? FLAG_UPPER_TRIANGULAR : FLAG_LOWER_TRIANGULAR;
}

Dense Operand::stored() const {
  const Dense memory = to_host(memory_);
  return by_rows_ ? transpose(reshaped(memory, initial_.n(), initial_.m()))
                  : reshaped(memory, initial_.m(), initial_.n());
}

Dense Operand::result(flag::Site site) const {
  const auto shown = [&](const Dense& all) {
    return apply(form_, all.block(top_, left_, block_.length(), block_.width()));
  };
  Dense now = stored();
  const Dense values = shown(now);
  now.set_block(top_, left_, apply(form_, merge(form_.part, shown(initial_), values)));
  require(now == initial_, "an element outside the view or its triangle was written", site);
  return merge(form_.part, values, 0);
}

void Operand::require_unchanged(flag::Site site) const {
  require(stored() == initial_, "an operand was written", site);
}

ScalarArgument::ScalarArgument(Trial& trial, Number value, bool of_real_type)
    : value_(value),
      in_memory_(trial.either("scalar_view")),
      memory_(of_real_type ? flag::real_type(trial.type) : trial.type, 2, 2, trial.device) {
  HostArray host(memory_.type(), {{-7, -7}, {-7, value}});
  flag::upload(host.data(), host.ld(), memory_);
}

ScalarArgument::operator flag::Scalar() const {
  if (in_memory_) return memory_.block(1, 1, 1, 1);
  return value_;
}

FLAG_Obj ScalarArgument::object() const {
  if (!in_memory_ && value_ == 0.0) return FLAG_ZERO;
  if (!in_memory_ && value_ == 1.0) return FLAG_ONE;
  if (!in_memory_ && value_ == -1.0) return FLAG_MINUS_ONE;
  return memory_.block(1, 1, 1, 1);
}

}  // namespace test
