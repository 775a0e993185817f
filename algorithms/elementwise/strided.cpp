// Maps over what a view cannot show but strides can: a diagonal, a repeated vector, and the parts of complex numbers.
#include "../common/definitions.hpp"
#include "primitives.hpp"

namespace flag {
namespace {

using core::column_of, core::map, core::map_args, core::primitive, core::strided;

enum Part { re, im };

FLAG_Strided part_of(const FLAG_Strided& a, Type type, Part part) {
  if (!is_complex(type)) return a;
  return {static_cast<std::byte*>(a.data) + part * size_of(real_type(type)), 2 * a.row_stride, 2 * a.col_stride, false};
}

// The operands are A and R.
template <Part Which, bool Reading>
bool copy_part(const Call& call) {
  const View A = call.operands[0].with(0, View::conjugated), &R = call.operands[1];
  const Site site = core::behalf_of(call);
  if (Which == im && !is_complex(A.type())) {
    if (Reading) set(0, R, site);
    return true;
  }
  FLAG_Map_args args = map_args(call, FLAG_MAP_COPY, Reading ? &A : &R, Reading ? R : A);
  FLAG_Strided& whole = Reading ? args.a : args.b;
  whole = part_of(whole, A.type(), Which);
  args.type = FLAG_Datatype(R.type());
  if (!map(call, args)) return false;
  if (Which == im && call.operands[0].is(View::conjugated)) Reading ? scal(-1, R, site) : conjugate_elements(A, site);
  return true;
}

template <Part Which, bool Reading>
void exchange_part(const char* name, const View& A, const View& R, const Site& site) {
  static const Operation* const operation = primitive(
      name,
      {{'A', Reading ? Access::read : Access::update, 'm', 'n', Structure::general, Elements::floating, !Reading},
       {'R', Reading ? Access::write : Access::read, 'm', 'n', Structure::general, Elements::real}},
      Scalars::none, copy_part<Which, Reading>, nullptr, {}, "", name + std::string(Reading ? "(A, R)" : "(R, A)"));
  const bool crosswise = R.length() != A.length() && std::min(R.length(), R.width()) <= 1;
  const auto run = [&](const View& matrix) {
    submit({.operation = operation,
            .operands = {matrix, core::whole(crosswise ? transpose(R) : R)},
            .site = site.in(name)});
  };
  Reading ? core::with_dense(A, site.in(name), run) : run(A);
}

// Calls `use` with x as a column that has A's type.
void with_promoted(const View& x, const View& A, const Site& site, const auto& use) {
  const Type type = A.type(site);
  if (!is_complex(type) || x.type(site) != real_type(type)) return use(column_of(x));
  const Matrix promoted = algorithms::constant(0, type, x.length(), x.width(), x.device(), site);
  set_real_part(x, promoted, site);
  use(column_of(promoted));
}

// The operands are A and d.
template <bool Reading>
bool copy_along_diagonal(const Call& call) {
  const View &A = call.operands[0], &d = call.operands[1];
  FLAG_Strided diagonal = strided(A);
  diagonal.row_stride += diagonal.col_stride;
  FLAG_Strided from = Reading ? diagonal : strided(d), to = Reading ? strided(d) : diagonal;
  from.conjugated ^= std::exchange(to.conjugated, false);
  return d.empty() ||
         map(call, {FLAG_Datatype(A.type()), FLAG_MAP_COPY, FLAG_FULL_MATRIX, false, d.length(), 1, {}, from, to});
}

void check_diagonal(const Call& call) {
  const View &A = call.operands[0], &d = call.operands[1];
  if (d.length() != std::min(A.length(), A.width())) {
    core::fail(FLAG_ERROR_SIZE, call.site, "sizes do not conform: A is {}, but d has {} elements for its diagonal",
               core::shape_of(A), d.length());
  }
}

template <bool Reading>
void exchange_diagonal(const char* name, const View& A, const View& d, const Site& site) {
  static const Operation* const operation =
      primitive(name,
                {{'A', Reading ? Access::read : Access::update, 'm', 'n', Structure::general, Elements::any},
                 {'d', Reading ? Access::write : Access::read, 'k', '1', Structure::general, Elements::any}},
                Scalars::none, copy_along_diagonal<Reading>, check_diagonal, {}, "",
                name + std::string(Reading ? "(A, d)" : "(d, A)"));
  if (!Reading) core::require_stored_diagonal(A, site.in(name, "Ad"));
  submit({.operation = operation, .operands = {general(A), d}, .site = site.in(name)});
  if (A.is(View::unit)) set(1, d, site.in(name));
}

bool scale_rows(const Call& call) {
  const View& A = call.operands[1];
  FLAG_Map_args args = map_args(call, FLAG_MAP_MULTIPLY, call.operands.data(), A);
  (A.is(View::transposed) ? args.a.row_stride : args.a.col_stride) = 0;
  return map(call, args);
}

}  // namespace

void real_part(const View& A, const View& R, Site site) { exchange_part<re, true>("real_part", A, R, site); }
void imag_part(const View& A, const View& R, Site site) { exchange_part<im, true>("imag_part", A, R, site); }
void set_real_part(const View& R, const View& A, Site site) { exchange_part<re, false>("set_real_part", A, R, site); }
void set_imag_part(const View& R, const View& A, Site site) { exchange_part<im, false>("set_imag_part", A, R, site); }

void copy_diagonal(const View& A, const View& d, Site site) {
  exchange_diagonal<true>("copy_diagonal", A, column_of(d), site);
}

void copy_to_diagonal(const View& d, const View& A, Site site) {
  with_promoted(d, A, site.in("copy_to_diagonal"),
                [&](const View& column) { exchange_diagonal<false>("copy_to_diagonal", A, column, site); });
}

void apply_diagonal(Side side, const View& x, const View& A, Site site) {
  static const Operation* const operation = primitive(
      "apply_diagonal",
      {{'x', Access::read, 'm', '1'}, {'A', Access::update, 'm', 'n', Structure::general, Elements::floating, true}},
      Scalars::none, scale_rows, nullptr, {}, "diag(x) A", "apply_diagonal(left, x, A)");
  site = site.in("apply_diagonal");
  core::require_stored_diagonal(A, site.in(nullptr, "A"));
  with_promoted(x, A, site, [&](const View& column) {
    submit({.operation = operation, .operands = {column, side == left ? A : transpose(A)}, .site = site});
  });
}

}  // namespace flag
