// The product of quantized weights and a vector.
#include "numerics/packed.hpp"
#include "support/mock.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>

using namespace test;
using flag::Matrix, flag::View;

namespace {

constexpr double guard = 77;

// A vector among guards: a column at an odd offset, a row with a stride, or a reversed column.
class GuardedVector {
 public:
  GuardedVector(Trial& t, const char* name, const std::vector<double>& numbers) {
    const auto form = t.any<std::string>(name, {"column", "column", "row", "reversed"});
    const Dim n = std::ssize(numbers);
    parent_ = form == "row" ? Matrix(t.type, 3, n + 2) : Matrix(t.type, n + 2, 1);
    assign(parent_, std::vector(parent_.length() * parent_.width(), guard));
    view_ = form == "row" ? parent_.block(1, 1, 1, n) : parent_.block(1, 0, n, 1);
    if (form == "reversed") view_ = flag::reverse_rows(view_);
    assign(view_, numbers);
  }

  operator const View&() const { return view_; }
  std::vector<double> numbers() const { return numbers_of(view_); }
  bool is_guarded() const {
    const std::vector<double> all = numbers_of(parent_);
    return std::ranges::count(all, guard) - std::ranges::count(numbers(), guard) ==
           std::ssize(all) - view_.length() * view_.width();
  }

 private:
  Matrix parent_;
  View view_;
};

// Rows from `top` on. Each element may be off by one rounding to its type, and by the roundings of a sum in float.
void require_product(const PackedWeights& W, Dim top, const std::vector<double>& x, const std::vector<double>& bias,
                     const std::vector<double>& y) {
  for (Dim i = 0; i < std::ssize(y); ++i) {
    double sum = bias.empty() ? 0 : bias[i], sizes = std::abs(sum);
    for (Dim j = 0; j < W.k; ++j) {
      const double term = W(top + i, j) * x[j];
      sum += term;
      sizes += std::abs(term);
    }
    const double subnormal = W.format.type == Type::float16 ? 0x1p-25 : 0;
    const double allowed = epsilon(W.format.type) * std::abs(sum) + 8 * epsilon(Type::float32) * sizes + subnormal;
    require(std::abs(y[i] - sum) <= allowed,
            "y[" + std::to_string(i) + "] is " + std::to_string(y[i]) + ", not " + std::to_string(sum));
  }
}

void try_product(Trial& t, const flag::Quantization& format, Dim m, Dim k, const std::string& plan = "") {
  Random random(t);
  const Dim top = t.between("top", 0, 3);
  const PackedWeights weights(random, top + m + t.between("below", 0, 1), k, format);
  const Matrix whole = weights.on(t.device);
  const View W = whole.block(top, 0, m, k);
  const GuardedVector x(t, "x", random.numbers(k)), bias(t, "bias", random.numbers(m));
  const GuardedVector y(t, "y", std::vector(m, double{NAN}));
  const bool biased = t.either("biased");
  biased ? flag::qgemv(W, x, bias, y, plan) : flag::qgemv(W, x, y, plan);
  require_product(weights, top, x.numbers(), biased ? bias.numbers() : std::vector<double>{}, y.numbers());
  require(y.is_guarded(), "something beside y was written");
}

}  // namespace

Test(qgemv, matches_the_layout_at_any_size) {
  low_bit_trials().rounds(16).run([](Trial& t) {
    const flag::Quantization format = each_format(t);
    try_product(t, format, t.between("m", 0, 21), t.any<Dim>("k", {0, 1, 2, 15, 17, 31, 64, 127, 128, 129, 257, 700}));
  });
}

// Rows that pass a GPU's tile of x, and a last step in which only some lanes have work.
Test(qgemv, takes_long_rows_with_every_setting) {
  low_bit_trials().of({Type::float32}).run([](Trial& t) {
    const std::string plan = "leaf[unroll=" + t.each<std::string>("unroll", {"1", "2", "4"}) +
                             ",reduce=" + t.each<std::string>("reduce", {"shuffle", "shared", "native"}) + "]";
    const auto [bits, group] =
        std::vector<std::pair<int, Dim>>{{4, 16}, {4, 128}, {8, 32}}[t.each<int>("kernel", {0, 1, 2})];
    const ZeroPoints zeros = zero_points_named(t.any<std::string>("zeros", {"none", "packed", "unpacked"}));
    try_product(t, {bits, group, t.type, zeros}, 3, 8192 + t.between("beyond", 1, 1200), plan);
  });
}

// Enough rows for several threads of the host, and for blocks of every size on a GPU.
Test(qgemv, takes_many_rows) {
  low_bit_trials().of({Type::float16}).run([](Trial& t) {
    const auto reduce = t.any<std::string>("reduce", {"shuffle", "shared", "native"});
    flag::set_threads(3);
    try_product(t, {4, 32, t.type, ZeroPoints::packed}, t.each<Dim>("m", {101, 1700, 3301}),
                t.device.on_host() ? 200 : 40, "leaf[reduce=" + reduce + "]");
    flag::set_threads(0);
  });
}

// Σ code x - zero Σ x would lose the one small term.
Test(qgemv, weights_of_zero_add_nothing) {
  low_bit_trials().run([](Trial& t) {
    constexpr Dim n = 70;
    std::vector<double> identity(n * n);
    for (Dim i = 0; i < n; ++i) identity[i * (n + 1)] = 1;
    const Matrix A(Type::float64, n, n), x(t.type, n, 1), y(t.type, n, 1);
    assign(A, identity);
    const Matrix W = flag::quantize(A, each_format(t));
    std::vector<double> numbers = Random(t).numbers(n, 1000, 2000);
    numbers[5] = 0.001;
    assign(x, numbers);
    flag::qgemv(W, x, y);
    const double expected = numbers_of(W.block(5, 5, 1, 1))[0] * numbers_of(x)[5];
    require(std::abs(numbers_of(y)[5] / expected - 1) < 4 * epsilon(t.type));
  });
}

Test(qgemv, a_scale_that_is_not_finite_spoils_only_its_row) {
  low_bit_trials().run([](Trial& t) {
    Random random(t);
    PackedWeights weights(random, 9, 600, {t.each<int>("bits", {4, 8}), 32, t.type});
    const Matrix bad(t.type, 1, 1), x(t.type, 600, 1), y(t.type, 9, 1);
    assign(bad, {t.each<double>("scale", {NAN, HUGE_VAL})});
    flag::download(bad, &weights.scales[(4 * weights.groups + t.any<Dim>("group", {0, 18})) * size_of(t.type)], 1);
    assign(x, random.numbers(600));
    flag::qgemv(weights.on(t.device), x, y);
    for (Dim i = 0; const double each : numbers_of(y)) require(std::isfinite(each) == (i++ != 4));
  });
}

Test(qgemv, reads_attached_arrays_in_place) {
  low_bit_trials().run([](Trial& t) {
    Random random(t);
    const PackedWeights weights(random, 6, 150, each_format(t));
    std::vector<Matrix> buffers;
    const auto on_device = [&](Bytes array) {
      const std::size_t bytes = array.size();
      const Matrix& buffer = buffers.emplace_back(Type::int32, (bytes + 3) / 4, 1);
      array.resize(4 * buffer.length());
      flag::upload(array.data(), buffer.length(), buffer);
      return std::span(static_cast<const std::byte*>(buffer.data()), bytes);
    };
    const flag::PackedBytes arrays{on_device(weights.codes), on_device(weights.scales), on_device(weights.zero_points)};
    const Matrix W = flag::attach_quantized(6, 150, weights.format, arrays, t.device);
    const Matrix x(t.type, 150, 1), y(t.type, 6, 1);
    assign(x, random.numbers(150));
    flag::qgemv(W, x, y);
    require_product(weights, 0, numbers_of(x), {}, numbers_of(y));
    flag::set(0, buffers[1]);
    flag::qgemv(W, x, y);
    require(numbers_of(y) == std::vector(6, 0.0), "the scales were copied");
  });
}

Test(qgemv, runs_in_a_sweep_and_as_tasks) {
  low_bit_trials().run([](Trial& t) {
    Random random(t);
    const PackedWeights weights(random, 23, 23, {4, 16, t.type});
    const Matrix x(t.type, 23, 1), y(t.type, 23, 1), z(t.type, 23, 1), copied(t.type, 23, 1);
    assign(x, random.numbers(23));
    flag::Scope scope(flag::Blocks{.tile = 8});
    {
      const Matrix W = weights.on(t.device);
      for (auto [w, b] : sweep(rows(W), rows(y), flag::forward, 5)) {
        auto [W0, W1, W2] = w;
        auto [y0, y1, y2] = b;
        flag::qgemv(W1, x, y1);
      }
      flag::copy(y, copied);
      flag::qgemv(W, copied, x, z);
    }
    scope.end();
    require_product(weights, 0, numbers_of(x), {}, numbers_of(y));
    require_product(weights, 0, numbers_of(y), numbers_of(x), numbers_of(z));
  });
}

Test(qgemv, rejects_operands_that_do_not_fit) {
  low_bit_trials().of({Type::float16}).run([](Trial& t) {
    Random random(t);
    const Matrix W = PackedWeights(random, 5, 40, {4, 16, t.type}).on(t.device);
    const Matrix x(t.type, 40, 1), y(t.type, 5, 1), A(Type::float32, 5, 40), two(t.type, 5, 2);
    const View wide = A.block(0, 0, 5, 1), x_part = x.block(0, 0, 16, 1);
    constexpr FLAG_Error size = FLAG_ERROR_SIZE, type = FLAG_ERROR_TYPE;
    THROWN_BY(qgemv(W, x_part, y)).is(size, "qgemv", {"W is 5 x 40, x is 16 x 1"});
    THROWN_BY(qgemv(W, x, x_part)).is(size, "qgemv", {"rows of y must match the 5 rows of W"});
    THROWN_BY(qgemv(W, x, x_part, y)).is(size, "qgemv", {"rows of b must match"});
    THROWN_BY(qgemv(W, x, two, y)).is(size, "qgemv", {"bias is 5 x 2"});
    THROWN_BY(qgemv(W, x, wide)).is(type, "qgemv", {"half scales", "y (5 x 1) must be half, not float"});
    THROWN_BY(qgemv(W, x, wide, y)).is(type, "qgemv", {"the bias (5 x 1) must be half"});
    THROWN_BY(qgemv(A, x, y)).is(type, "qgemv", {"W (5 x 40) is float, and must be quantized"});
    THROWN_BY(qgemv(W, x, x.block(3, 0, 5, 1))).is(FLAG_ERROR_OVERLAP, "qgemv", {"overlaps x"});
    THROWN_BY(qgemv(W.block(0, 16, 5, 16), x_part, y)).is(size, "qgemv", {"whole rows"});
    THROWN_BY(qgemv(transpose(W), y, x)).is(FLAG_ERROR_ARGUMENT, "qgemv", {"cannot be transposed"});
    THROWN_BY(qgemv(W, x, W.block(0, 0, 5, 1))).is(type, "qgemv", {"is quantized"});
    THROWN_BY(qgemv(W, x, y, "leaf[unroll=3]")).is(FLAG_ERROR_PLAN, "qgemv", {"unroll must be one of 1, 2, 4"});
    if (t.device.on_host()) return;
    const Matrix far(t.type, 40, 1, flag::Device("cpu"));
    THROWN_BY(qgemv(W, far, y)).is(FLAG_ERROR_DEVICE, "qgemv", {"mixed devices"});
  });
}

Test(qgemv, names_a_back_end_that_lacks_it) {
  low_bit_trials().on({mock::device()}).of({Type::float32}).run([](Trial& t) {
    Random random(t);
    const Matrix W = PackedWeights(random, 2, 16, {}).on(t.device), x(t.type, 16, 1), y(t.type, 2, 1);
    THROWN_BY(qgemv(W, x, y)).is(FLAG_ERROR_BACKEND, "qgemv", {"no routine", "mock"});
  });
}

Test(qgemv, works_from_c) {
  const CApi api;
  low_bit_trials().run([](Trial& t) {
    Random random(t);
    PackedWeights weights(random, 7, 50, {4, 16, t.type, ZeroPoints::packed});
    const FLAG_Quantization format{4, 16, FLAG_Datatype(t.type), FLAG_PACKED_ZERO_POINTS};
    FLAG_Packed arrays{weights.codes.data(), weights.scales.data(), weights.zero_points.data(), 0, 0, 0};
    FLAG_Packed_sizes(7, 50, format, &arrays);
    FLAG_Obj W, again, top, bottom;
    FLAG_Obj_upload_quantized(7, 50, format, arrays, &W);
    FLAG_Quantization found;
    FLAG_Obj_quantization(W, &found);
    require(FLAG_Obj_datatype(W) == FLAG_QUANTIZED && FLAG_Obj_width(W) == 50 && found.datatype == format.datatype);

    const Matrix x(t.type, 50, 1), bias(t.type, 4, 1), y(t.type, 4, 1), A(Type::float32, 7, 50);
    assign(x, random.numbers(50));
    assign(bias, random.numbers(4));
    FLAG_Part_2x1(W, &top, &bottom, 3, FLAG_TOP);
    FLAG_Qgemv(bottom, x, y);
    require_product(weights, 3, numbers_of(x), {}, numbers_of(y));
    FLAG_Qgemv_with_bias(bottom, x, bias, y);
    require_product(weights, 3, numbers_of(x), numbers_of(bias), numbers_of(y));
    FLAG_Qgemv_with_plan(bottom, x, nullptr, y, "leaf[unroll=1]");
    require_product(weights, 3, numbers_of(x), {}, numbers_of(y));

    FLAG_Dequantize(W, A);
    require(numbers_of(A)[8] == static_cast<float>(weights(1, 1)));
    FLAG_Quantize(A, format, &again);
    FLAG_Obj_download_quantized(again, arrays);
    require(numbers_of(again)[8] == weights(1, 1));
    FLAG_Obj_free(&again);
    FLAG_Obj_free(&W);

    --arrays.scales_bytes;
    handled(FLAG_Obj_attach_quantized(7, 50, format, arrays, &W)).is(FLAG_ERROR_SIZE, "FLAG_Obj_attach_quantized", {});
    handled(FLAG_Qgemv(bottom, x, y)).is(FLAG_ERROR_OBJECT, "FLAG_Qgemv", {"already been freed"});
  });
}
