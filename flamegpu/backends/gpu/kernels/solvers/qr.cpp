// Householder QR, in four launches for each panel: the panel, and its block reflector's three.
#include <flamegpu/backends/gpu/kernels/solvers/panel.hpp>

#include <bit>
#include <limits>

namespace flag::kernels {
namespace {

// A column is scaled by a power of two that brings its largest element near 1, so that squares neither overflow nor
// vanish. That element's exponent is kept as a level, which is positive, and 0 for a column of zeros.
template <class Real>
class Scale {
 public:
  FLAG_DEVICE static unsigned level_of(Real size) {
    const bool subnormal = size < smallest_normal<Real>;
    const Real normal = subnormal ? size * power_of_two(margin) : size;
    const auto field = static_cast<unsigned>(same_bits<Bits>(normal) << 1U >> (fraction_bits + 1U));
    return subnormal ? field : field + margin;
  }

  // What takes a number scaled for one level to the scale of a higher one.
  FLAG_DEVICE static Real ratio(unsigned from, unsigned to) { return power_of_two(static_cast<int>(from - to)); }

  FLAG_DEVICE explicit Scale(unsigned level) : exponent_(static_cast<int>(level) - margin - bias) {}

  template <class T>
  FLAG_DEVICE T operator()(T x) const {
    return times_power(x, -exponent_);
  }
  template <class T>
  FLAG_DEVICE T undo(T x) const {
    return times_power(x, exponent_);
  }

 private:
  using Bits = BitsOf<Real>;
  static constexpr unsigned fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  static constexpr int margin = 64;

  // 0 below the normal numbers.
  FLAG_DEVICE static Real power_of_two(int exponent) {
    return same_bits<Real>(static_cast<Bits>(exponent > -bias ? exponent + bias : 0) << fraction_bits);
  }

  // In two factors, since one could overflow.
  template <class T>
  FLAG_DEVICE static T times_power(T x, int exponent) {
    const int half = exponent / 2;
    return scaled(make<T>(power_of_two(exponent - half)), scaled(make<T>(power_of_two(half)), x));
  }

  int exponent_;
};

// With x the scaled column below the diagonal, a summary has xᴴ a for every column a, and xᴴ x in its key. So one
// exchange gives the column's norm, its update and its part of T.
template <class T>
struct QrPanel {
  using Element = T;
  using Real = RealOf<T>;

  struct Key {
    Real squares = 0;
    BitsOf<Real> level = 0;
  };
  using Tally = Summary<T, Key>;
  struct Decision {
    PanelRow<T> update;
    T factor;
    unsigned level;
  };

  Panel<T> panel;
  FLAG_Output t;
  bool hermitian;
  unsigned headroom;

  // Scaling further down, by the headroom, leaves ‖x‖ below 1, so that xᴴ a cannot overflow unless ‖a‖ does.
  static unsigned headroom_for(FLAG_Dim rows) {
    return static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(rows)) + 1) / 2 + 2;
  }
  FLAG_DEVICE Scale<Real> scale_at(unsigned level) const { return Scale<Real>(level + headroom); }

  FLAG_DEVICE static Tally none() { return {}; }

  template <int Count>
  FLAG_DEVICE static Tally combine(const Tally (&parts)[Count]) {
    unsigned level = 0;
    FLAG_UNROLL
    for (const Tally& part : parts) level = static_cast<unsigned>(part.key.level) > level ? part.key.level : level;
    Tally total{T{}, {0, level}};
    FLAG_UNROLL
    for (const Tally& part : parts) {
      const Real ratio = Scale<Real>::ratio(part.key.level, level);
      total.value = total.value + scaled(make<T>(ratio), part.value);
      total.key.squares += ratio * ratio * part.key.squares;
    }
    return total;
  }

  // The row on the diagonal is cleared, so that it adds nothing now or later, even if it holds an Inf.
  FLAG_DEVICE void measure(const Warp& warp, Tally& tally, PanelRow<T>& row, FLAG_Dim i, int j) const {
    if (i == j) row = {};
    const T entry = row.x[0];
    const unsigned level = warp.max(Scale<Real>::level_of(largest_part(entry)));
    const T x = scale_at(level)(entry);
    T products[panel_width<T>];
    FLAG_UNROLL
    for (int k = 0; k < panel_width<T>; ++k) products[k] = conjugate_if(true, x) * row.x[k];
    const Tally parts[] = {tally, {warp.sums(products), {warp.sum(squared_modulus(x)), level}}};
    tally = parts[1];
    if (parts[0].key.level > 0) tally = combine(parts);
  }

  template <class RowAt>
  FLAG_DEVICE Key summarise(const Warp& warp, const Tally& tally, RowAt /*row_at*/, PanelRow<T>& values) const {
    if (warp.lane() < panel_width<T>) store(&values.x[warp.lane()], tally.value);
    return tally.key;
  }

  FLAG_DEVICE void decide(const Context& context, int j, const Tally& below, const PanelRow<T>& top_row,
                          Decision& decision) const {
    const int k = context.thread();
    if (k >= panel_width<T>) return;
    const int column = top_row.column_of(k, j);
    const T alpha = load(&top_row.x[0]);
    const T top = load(&top_row.x[k]);
    const Tally parts[] = {below, {T{}, {0, Scale<Real>::level_of(largest_part(alpha))}}};
    const Tally all = combine(parts);
    const Scale<Real> scale = scale_at(all.key.level);
    const bool reflects = below.key.level > 0 || !is_reduced(alpha, hermitian);
    const Reflection<T> h = reflection_of(scale(alpha), all.key.squares, hermitian);
    const T product = reflects ? plus_product(top, conjugate_if(true, h.factor), all.value) : top;
    const T update = product / conjugate_if(true, h.tau);
    store(&decision.update.x[k], reflects && column > j ? update : T{});
    if (k == 0) {
      decision.factor = reflects ? h.factor : T{};
      decision.level = all.key.level + headroom;
    }
    if (context.block_x() > 0 || column >= panel.n) return;
    const T tau = reflects ? h.tau : make<T>(no_reflection);
    if (column <= j) store(follow<T>(t.data) + (column + j * t.ld), k == 0 ? tau : conjugate_if(true, product));
    store(panel.at(j, column), column < j || !reflects ? top : k == 0 ? scale.undo(h.beta) : top - update);
  }

  FLAG_DEVICE int apply(const Decision& decision, PanelRow<T>& row, FLAG_Dim /*i*/, int j) const {
    row.eliminate(j, decision.factor * Scale<Real>(decision.level)(row.x[0]), decision.update);
    return j;
  }
};

}  // namespace

FLAG_Error qr(FLAG_Queue* queue, const FLAG_Qr_args* args, decltype(&gemm) run_gemm) {
  const auto& [type, hermitian, m, n, a, t] = *args;
  const int step = panel_width_for(queue_of(queue), type, m, n);
  if (step == 0) return FLAG_DECLINED;
  const auto from = [args](const FLAG_Output& matrix, FLAG_Dim i, FLAG_Dim j) {
    return FLAG_Output{advanced(matrix.data, i + j * matrix.ld, args->type), matrix.ld};
  };
  for (FLAG_Dim j = 0; j < n; j += step) {
    const auto width = static_cast<int>(min_of(n - j, step));
    const FLAG_Output panel = from(a, j, j);
    const FLAG_Output t11 = from(t, j, j);
    const FLAG_Error factored = with_floating(type, [&](auto zero) {
      using Rules = QrPanel<decltype(zero)>;
      const FLAG_Dim rows = args->m - j;
      return factor_panel(queue_of(queue),
                          Rules{{panel, rows, width}, t11, args->hermitian != 0, Rules::headroom_for(rows)});
    });
    if (factored != FLAG_SUCCESS || width == n) return factored;
    const FLAG_Input u{panel.data, a.ld, FLAG_NO_TRANSPOSE};
    const FLAG_Input adjoint{t11.data, t.ld, type >= FLAG_COMPLEX ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE};
    const FLAG_Block_reflector_args rest{type, m - j, n, width, u, adjoint, from(a, j, 0)};
    const Joining joining{j, j + width, from(t, 0, j)};
    if (const FLAG_Error error = block_reflector(queue, &rest, run_gemm, joining)) return error;
  }
  return FLAG_SUCCESS;
}

}  // namespace flag::kernels
