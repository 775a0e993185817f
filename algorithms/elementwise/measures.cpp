// Norms and searches.
#include "../common/definitions.hpp"
#include "primitives.hpp"

#include <flamegpu/dispatch/short_cuts.hpp>
#include <flamegpu/dispatch/stages.hpp>
#include <flamegpu/memory/tiles.hpp>

namespace flag {
namespace {

using core::primitive, core::strided;

// The operands are A and the result.
FLAG_Step measuring(FLAG_Step_function function, const Call& call) {
  const View &A = call.operands[0], &result = call.operands[1];
  FLAG_Step step = core::step_of(function, call);
  const bool turned =
      function != FLAG_STEP_COLUMN_NORMS && A.width() > 1 && (A.length() == 1 || A.is(View::transposed));
  step.m = turned ? A.width() : A.length();
  step.n = turned ? A.length() : A.width();
  step.a = strided(turned ? transpose(A) : A);
  step.option = core::checked_storage(result).type != core::checked_storage(A).type;
  (function == FLAG_STEP_SEARCH ? step.d : step.c) = strided(result);
  return step;
}

bool run_search(FLAG_Search rule, const Call& call) {
  FLAG_Step step = measuring(FLAG_STEP_SEARCH, call);
  step.option = rule;
  return core::run_step(call, step);
}

// A leaf that gives 0 for an empty operand.
template <bool (*Leaf)(const Call&)>
bool unless_empty(const Call& call) {
  if (!call.operands[0].empty()) return Leaf(call);
  set(0, call.operands[1], core::behalf_of(call));
  return true;
}

template <FLAG_Reduce_function Function>
bool reduce(const Call& call) {
  const View& A = call.operands[0];
  if (Function != FLAG_REDUCE_NORM1 && core::may_fuse(call) &&
      (Function == FLAG_REDUCE_AMAX ? run_search(FLAG_SEARCH_AMAX, call)
                                    : algorithms::is_small(A.length() * A.width(), Dim{1} << 16U) &&
                                          core::run_step(call, measuring(FLAG_STEP_MAX_ABS, call)))) {
    return true;
  }
  return core::offer<&FLAG_Backend::reduce>(
      call, FLAG_Reduce_args{FLAG_Datatype(A.type()), Function, A.length(), A.width(), strided(A),
                             strided(call.operands[1]).data});
}

template <FLAG_Step_function Function>
bool two_norm(const Call& call) {
  return core::run_step(call, measuring(Function, call)) || core::run_on_host(call);
}

bool find_largest_real_part(const Call& call) {
  return run_search(FLAG_SEARCH_ARGMAX, call) || core::run_on_host(call);
}

template <FLAG_Reduce_function Function>
void measure(const char* name, const View& A, const View& result, const Site& site) {
  static const Operation* const operation = primitive(
      name, {{'A', Access::read, 'm', 'n'}, {'r', Access::write, '1', '1', Structure::general, Elements::real}},
      Scalars::none, unless_empty<reduce<Function>>);
  core::with_dense(A, site.in(name), [&](const View& dense) {
    const Call call{.operation = operation, .operands = {dense, core::whole(result)}, .site = site.in(name)};
    if (const core::RemoteTiles* remote = core::remote_tiles_of(dense)) {
      core::check_call(call);
      set(remote->measure(Function, dense, call.site), general(result), call.site);
    } else {
      submit(call);
    }
  });
}

double on_host(void (*norm)(const View&, const View&, Site), const View& A, const Site& site) {
  const core::Storage& storage = core::elements_of(A, "A", false, site);
  const Matrix result(real_type(storage.type), 1, 1, storage.device, site);
  const core::IgnoreStop always;
  norm(A, result, site);
  return value_of(result, site).real();
}

template <bool (*Leaf)(const Call&)>
void search(const char* name, const View& x, const View& index, const Site& site) {
  static const Operation* const operation = primitive(
      name, {{'x', Access::read, 'm', '1'}, {'i', Access::write, '1', '1', Structure::general, Elements::pivots}},
      Scalars::none, unless_empty<Leaf>);
  const View column = core::column_of(x);
  if (column.length() > std::numeric_limits<int>::max()) {
    core::fail(FLAG_ERROR_SIZE, site.in(name), "x ({}) is too long for an int index", core::shape_of(x));
  }
  submit({.operation = operation, .operands = {column, core::whole(index)}, .site = site.in(name)});
}

const Operation* define_two_norm(const char* name, char rows) {
  return primitive(
      name, {{'A', Access::read, 'm', 'n'}, {'r', Access::write, rows, '1', {}, Elements::real_valued}}, Scalars::none,
      rows == '1' ? unless_empty<two_norm<FLAG_STEP_NORM>> : unless_empty<two_norm<FLAG_STEP_COLUMN_NORMS>>);
}

void require_vector(const View& x, const Site& site) {
  if (std::min(x.length(), x.width()) > 1) algorithms::reject_shape("x", x, "be a row or a column", site);
}

}  // namespace

void norm1(const View& A, const View& result, Site site) { measure<FLAG_REDUCE_NORM1>("norm1", A, result, site); }
void max_abs(const View& A, const View& result, Site site) { measure<FLAG_REDUCE_MAX_ABS>("max_abs", A, result, site); }
double norm1(const View& A, Site site) { return on_host(norm1, A, site.in("norm1")); }
double max_abs(const View& A, Site site) { return on_host(max_abs, A, site.in("max_abs")); }

void amax(const View& x, const View& index, Site site) { search<reduce<FLAG_REDUCE_AMAX>>("amax", x, index, site); }
void argmax(const View& x, const View& index, Site site) { search<find_largest_real_part>("argmax", x, index, site); }

void norm_frobenius(const View& A, const View& result, Site site) {
  static const Operation* const operation = define_two_norm("norm_frobenius", '1');
  site = site.in("norm_frobenius");
  const auto run = [&](const View& dense) {
    submit({.operation = operation, .operands = {dense, core::whole(result)}, .site = site});
  };
  const Dim panel = std::max<Dim>((Dim{1} << 20U) / std::max<Dim>(A.length(), 1), 1);
  if (A.width() <= panel || !core::storage_of(A, "A", site).tiles || A.is(View::structure)) {
    return core::with_dense(A, site, run);
  }
  // A task gathers its operands in one place, so a spread matrix is measured a panel at a time.
  const Matrix norms(real_type(A.type()), (A.width() + panel - 1) / panel, 1, A.device(), site);
  for (Dim j = 0; j < A.width(); j += panel) {
    norm_frobenius(A.block(0, j, A.length(), std::min(panel, A.width() - j)), norms.block(j / panel, 0, 1, 1), site);
  }
  run(core::converted(norms, A.type(), site));
}

void nrm2(const View& x, const View& result, Site site) {
  if (core::norm_directly(x, result)) return;
  static const Operation* const operation = define_two_norm("nrm2", '1');
  site = site.in("nrm2", "xr");
  require_vector(x, site);
  core::with_dense(x, site, [&](const View& dense) {
    submit({.operation = operation, .operands = {dense, core::whole(result)}, .site = site});
  });
}

void column_nrm2(const View& A, const View& d, Site site) {
  static const Operation* const operation = define_two_norm("column_nrm2", 'n');
  site = site.in("column_nrm2", "Ad");
  core::with_dense(A, site, [&](const View& dense) {
    submit({.operation = operation, .operands = {dense, core::column_of(d)}, .site = site});
  });
}

void asum(const View& x, const View& result, Site site) {
  site = site.in("asum", "xr");
  x.require_alive("x", site);
  require_vector(x, site);
  const View column = core::column_of(x);
  if (!is_complex(x.type()) || x.empty()) return norm1(column, result, site);
  const Dim n = column.length();
  const Matrix parts(real_type(x.type()), 2 * n, 1, x.device(), site);
  real_part(column, parts.block(0, 0, n, 1), site);
  imag_part(column, parts.block(n, 0, n, 1), site);
  norm1(parts, result, site);
}

}  // namespace flag
