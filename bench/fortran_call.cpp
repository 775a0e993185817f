#include "bench/fortran_call.hpp"

#include <flamegpu/device/timer.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace flag::bench {
namespace {

constexpr std::string_view prefixes = "sdcz";
constexpr std::array prefixed_types{Type::float32, Type::float64, Type::complex64, Type::complex128};

template <class Real>
void draw(std::span<std::byte> bytes, std::size_t seed, int rows, int parts, bool triangle) {
  const std::span numbers(reinterpret_cast<Real*>(bytes.data()), bytes.size() / sizeof(Real));
  std::minstd_rand random(seed);
  // With small elements beside the diagonal, a triangle is well conditioned and stands for a positive definite matrix.
  const double scale = (triangle ? 1.0 / rows : 2.0) / std::minstd_rand::max();
  for (Real& x : numbers)
    x = static_cast<Real>(scale * (static_cast<double>(random()) - std::minstd_rand::max() / 2.0));
  for (std::size_t i = 0; triangle && std::cmp_less(i, rows); ++i) {
    Real* diagonal = &numbers[i * (rows + 1) * parts];
    diagonal[parts - 1] = 0;
    diagonal[0] = static_cast<Real>(1.1 + 0.1 * static_cast<double>(i % 7));
  }
}

}  // namespace

double Shape::order() const {
  std::vector<double> sorted(sizes.begin(), sizes.end());
  std::ranges::sort(sorted, std::greater());
  return std::sqrt(sorted[0] * sorted[sorted.size() > 1 ? 1 : 0]);
}

std::string Shape::text() const {
  std::string shown = letters;
  if (!is_complex(type())) std::ranges::replace(shown, 'C', 'T');
  return fmt::format("{:<6} {:<4} {}", routine, shown, fmt::join(sizes, " x "));
}

Shape Shape::in_type(Type other) const {
  const char prefix = prefixes.at(std::ranges::find(prefixed_types, other) - prefixed_types.begin());
  return {prefix + (is_complex(other) ? signature().complex_name : signature().real_name), letters, sizes};
}

Type Shape::type() const { return prefixed_types.at(prefixes.find(routine[0])); }

const Signature& Shape::signature() const {
  return *std::ranges::find(signatures(), routine.substr(1),
                            is_complex(type()) ? &Signature::complex_name : &Signature::real_name);
}

const std::vector<Signature>& signatures() {
  static const std::vector<Signature> all{{"gemm", "gemm", {"NC", "NC"}, 3, "gemm"},
                                          {"symm", "hemm", {"LR", "LU"}, 2},
                                          {"syrk", "herk", {"LU", "NC"}, 2, "herk"},
                                          {"syr2k", "her2k", {"LU", "NC"}, 2},
                                          {"trsm", "trsm", {"LR", "LU", "NC", "NU"}, 2, "trsm"},
                                          {"trmm", "trmm", {"LR", "LU", "NC", "NU"}, 2, "trmm"},
                                          {"gemv", "gemv", {"NC"}, 2, "gemv"},
                                          {"symv", "hemv", {"LU"}, 1, "symv"},
                                          {"trsv", "trsv", {"LU", "NC", "NU"}, 1},
                                          {"trmv", "trmv", {"LU", "NC", "NU"}, 1},
                                          {"ger", "gerc", {}, 2},
                                          {"syr", "her", {"LU"}, 1},
                                          {"syr2", "her2", {"LU"}, 1},
                                          {"potrf", "potrf", {"LU"}, 1, "chol"},
                                          {"getrf", "getrf", {}, 2, "lu"},
                                          {"geqrf", "geqrf", {}, 2, "qr"},
                                          {"trtri", "trtri", {"LU", "NU"}, 1, "trinv"},
                                          {"lauum", "lauum", {"LU"}, 1}};
  return all;
}

std::vector<Shape> random_shapes(int count) {
  constexpr double max_order = 1500, max_work = 1.5e9;
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs should repeat
  const auto pick = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const auto between = [&](double low, double high) {
    return static_cast<int>(low * std::pow(high / low, static_cast<double>(random()) / std::mt19937::max()));
  };
  std::vector<Shape> shapes;
  while (std::ssize(shapes) < count) {
    const Signature& signature = signatures()[shapes.size() % signatures().size()];
    Shape shape = Shape{"d" + signature.real_name}.in_type(pick(prefixed_types));
    for (const std::string& choices : signature.letters) shape.letters += pick(choices);
    // Half of the later sizes are near the first, and the others have nothing to do with it.
    const int first = between(4, max_order);
    shape.sizes = {first};
    while (std::ssize(shape.sizes) < signature.sizes) {
      shape.sizes.push_back(random() % 2 == 0 ? between(0.7 * first, 1.4 * first) : between(2, 4 * max_order));
    }
    if (random() % 2 == 0) std::ranges::reverse(shape.sizes);
    const double longest = std::ranges::max(shape.sizes), shortest = std::ranges::min(shape.sizes);
    // Where a routine has a square operand, either size may be its order.
    const bool has_square = signature.sizes == 2 && signature.letters.size() > 1;
    const double order = has_square ? longest : shape.order();
    if (order <= max_order && order * order * shortest <= max_work) shapes.push_back(shape);
  }
  return shapes;
}

FortranCall::FortranCall(const Shape& shape)
    : single_(is_single(shape.type())), complex_(is_complex(shape.type())), letters_(shape.letters) {
  if (!complex_) std::ranges::replace(letters_, 'C', 'T');
  for (char& letter : letters_) arguments_.push_back(&letter);
  for (const int size : shape.sizes) add(size);
  add_operands(shape);
  // The lengths of the letters follow, and are not read.
  arguments_.resize(15, reinterpret_cast<void*>(1));
}

void FortranCall::add_operands(const Shape& shape) {
  const std::string& name = shape.signature().real_name;
  const int m = shape.sizes.front(), n = shape.sizes[shape.sizes.size() > 1 ? 1 : 0], k = shape.sizes.back();
  const int order = letters_.starts_with('R') ? n : m;
  const auto add_operand = [&](char trans, int rows, int cols) {
    trans == 'N' ? add_matrix(rows, cols) : add_matrix(cols, rows);
  };
  const auto add_updated = [&](int rows, int cols) {
    add_one();
    add_matrix(rows, cols);
    mark_output(true);
  };
  const bool is_lapack = name.ends_with("rf") || name == "trtri" || name == "lauum";
  if (!is_lapack && name != "trsv" && name != "trmv") add_one();

  if (name == "gemm") {
    add_operand(letters_[0], m, k);
    add_operand(letters_[1], k, n);
    add_updated(m, n);
  } else if (name == "symm") {
    add_matrix(order, order, Kind::triangle);
    add_matrix(m, n);
    add_updated(m, n);
  } else if (name == "syrk" || name == "syr2k") {
    for (int i = name == "syrk" ? 1 : 2; i > 0; --i) add_operand(letters_[1], m, k);
    add_updated(m, m);
  } else if (name == "trsm" || name == "trmm") {
    add_matrix(order, order, Kind::triangle);
    add_matrix(m, n);
    mark_output(false);
  } else if (name == "gemv" || name == "symv") {
    add_matrix(m, n, name == "symv" ? Kind::triangle : Kind::general);
    add_vector(letters_ == "N" ? n : m);
    add_one();
    add_vector(letters_ == "N" ? m : n);
    mark_output(true);
  } else if (name == "trsv" || name == "trmv") {
    add_matrix(n, n, Kind::triangle);
    add_vector(n);
    mark_output(false);
  } else if (!is_lapack) {
    add_vector(m);
    if (name != "syr") add_vector(n);
    add_matrix(m, n);
    mark_output(true);
  } else {
    add_matrix(m, n, shape.sizes.size() == 1 ? Kind::triangle : Kind::general);
    mark_output(false);
    if (name == "getrf") {
      pivots_.resize(std::min(m, n));
      arguments_.push_back(pivots_.data());
    } else if (name == "geqrf") {
      constexpr int widest_block = 64;
      add_array(n, 1);
      add_array(n, widest_block);
      add(n * widest_block);
    }
    add(0);
  }
}

void FortranCall::add_one() {
  const float single = 1;
  if (single_) {
    std::memcpy(one_.data(), &single, sizeof single);
  } else {
    one_[0] = 1;
  }
  arguments_.push_back(one_.data());
}

void FortranCall::add_array(int rows, int cols, Kind kind) {
  const int parts = complex_ ? 2 : 1;
  const std::size_t bytes = (single_ ? sizeof(float) : sizeof(double)) * parts * rows * cols;
  Bytes& array = arrays_.emplace_back((bytes + 63) / 64 * 64);
  (single_ ? draw<float> : draw<double>)(array, arrays_.size(), rows, parts, kind == Kind::triangle);
  arguments_.push_back(array.data());
}

void FortranCall::add_matrix(int rows, int cols, Kind kind) {
  add_array(rows, cols, kind);
  add(rows);
}

void FortranCall::add_vector(int length) {
  add_array(length, 1);
  add(1);
}

void FortranCall::mark_output(bool accumulates) {
  original_ = &arrays_.back();
  output_argument_ = arguments_.size() - 2;
  accumulates_ = accumulates;
}

void FortranCall::restore(int copies) {
  outputs_.resize(std::max(outputs_.size(), copies * original_->size()));
  for (int i = 0; i < copies; ++i) std::memcpy(&outputs_[i * original_->size()], original_->data(), original_->size());
}

double FortranCall::time_batch(Routine* routine, int calls) {
  using P = void*;
  const auto run = reinterpret_cast<void (*)(P, P, P, P, P, P, P, P, P, P, P, P, P, P, P)>(routine);
  if (!accumulates_) restore(calls);
  const std::size_t step = accumulates_ ? 0 : original_->size();
  P* a = arguments_.data();
  const double start = core::seconds_now();
  for (int i = 0; i < calls; ++i) {
    a[output_argument_] = &outputs_[i * step];
    run(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14]);
  }
  return (core::seconds_now() - start) / calls;
}

std::vector<double> FortranCall::best_times(std::span<Routine* const> routines, double seconds) {
  // Short turns give each library the same share of a machine's quiet moments.
  constexpr double turn = 5e-4;
  constexpr int min_rounds = 3;
  // Short calls are timed in batches, whose outputs all stay in the first-level cache.
  const int calls = static_cast<int>(std::clamp<std::size_t>(16384 / original_->size(), 1, 64));
  std::vector<double> best(routines.size(), HUGE_VAL);
  restore(1);
  const double end = core::seconds_now() + seconds;
  for (int round = 0; round < min_rounds || core::seconds_now() < end; ++round) {
    for (std::size_t i = 0; i < routines.size(); ++i) {
      const double end_of_turn = core::seconds_now() + turn;
      do {
        best[i] = std::min(best[i], time_batch(routines[i], best[i] < 1e-5 ? calls : 1));
      } while (core::seconds_now() < end_of_turn);
    }
  }
  return best;
}

double FortranCall::mean_time(Routine* routine, double seconds) {
  restore(1);
  time_batch(routine, 1);
  double total = 0;
  int calls = 0;
  for (const double end = core::seconds_now() + seconds; calls == 0 || core::seconds_now() < end; ++calls)
    total += time_batch(routine, 1);
  return total / calls;
}

std::vector<double> FortranCall::result_of(Routine* routine) {
  restore(1);
  time_batch(routine, 1);
  const auto as = [&]<class Real>(Real) {
    const std::span numbers(reinterpret_cast<const Real*>(outputs_.data()), original_->size() / sizeof(Real));
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  return single_ ? as(0.0F) : as(0.0);
}

bool FortranCall::agree(Routine* first, Routine* second) {
  const std::vector<double> x = result_of(first);
  const std::vector<int> first_pivots = pivots_;
  const std::vector<double> y = result_of(second);
  // In float, rounding may decide between two candidates for a pivot, and the factors then differ altogether.
  if (pivots_ != first_pivots) return single_;
  double difference = 0, size = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    difference += (x[i] - y[i]) * (x[i] - y[i]);
    size += y[i] * y[i];
  }
  return std::sqrt(difference) <= (single_ ? 1e-3 : 1e-11) * std::sqrt(size);
}

}  // namespace flag::bench
