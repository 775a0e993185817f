// Test operands for the low-bit product, and its residual.
#include <flamegpu/flag.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

namespace flag::algorithms {
namespace {

Matrix converted_on_host(const View& A, Type type) {
  const Device cpu("cpu");
  return A.device() == cpu ? core::converted(A, type) : core::converted(copy_of(A, cpu), type);
}

// Shows a few rows of W at a time, in double. That saves memory, and keeps the work in the cache.
void for_each_wide_panel(const View& W, const std::function<void(Dim top, const View& panel)>& visit) {
  constexpr Dim step = 16;
  const auto as_stored = [&](const View& A) { return W.is(View::transposed) ? transpose(A) : A; };
  for (Dim top = 0; top < W.length(); top += step) {
    const View rows = W.block(top, 0, std::min(step, W.length() - top), W.width());
    visit(top, as_stored(converted_on_host(as_stored(rows), Type::float64)));
  }
}

// ‖A − W‖ / ‖A‖, in the Frobenius norm.
double quantization_error(const View& A, const View& W) {
  const Matrix norm(Type::float64, 1, 1, A.device());
  double error = 0, size = 0;
  const auto add_norm = [&](const View& part, double& total) {
    norm_frobenius(part, norm);
    total = std::hypot(total, value_of(norm).real());
  };
  for_each_wide_panel(W, [&](Dim top, const View& panel) {
    const Matrix difference = converted_on_host(A.block(top, 0, panel.length(), panel.width()), Type::float64);
    add_norm(difference, size);
    axpy(-1, panel, difference);
    add_norm(difference, error);
  });
  return size == 0 ? 0 : error / size;
}

TestOperands quantized_operands(const Quantization& format, const View& A) {
  if (is_complex(A.type())) throw Error(FLAG_ERROR_TYPE, "the matrix is complex, and qgemv takes real weights");
  const Dim m = A.length(), k = A.width();
  const Matrix x(Type::float32, k, 1, A.device()), y(Type::float32, m, 1, A.device());
  randomize(x, Structure::general, 2);
  set(0, y);
  std::vector<Matrix> operands;
  operands.push_back(quantize(A, format));
  operands.push_back(converted_on_host(x, format.type));
  operands.emplace_back(format.type, m, 0, A.device());
  operands.push_back(converted_on_host(y, format.type));

  const auto [codes, scales, zero_points] = packed_sizes(m, k, format);
  const double bits = 8 * static_cast<double>(codes + scales + zero_points) / static_cast<double>(m * k);
  const double error = quantization_error(A, operands.front());
  return {std::move(operands),
          fmt::format("the quantization error is {:.3g} of the Frobenius norm, with {:.4g} bits a weight", error, bits),
          "quantization",
          {{"error", error}, {"bits_per_weight", bits}}};
}

// These two leave the value as it is if the option was not given.
void read_number(const TestCase::Request& request, const char* option, std::integral auto& value) {
  if (!request.options.contains(option)) return;
  const std::string& text = request.options.at(option);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return;
  throw Error(FLAG_ERROR_ARGUMENT, fmt::format("--{} is a whole number, and not '{}'", option, text));
}

template <class Choice>
void read_word(const TestCase::Request& request, const char* option, Choice& value,
               std::initializer_list<Choice> choices) {
  if (!request.options.contains(option)) return;
  const std::string& word = request.options.at(option);
  std::vector<std::string_view> names;
  for (const Choice choice : choices) {
    value = choice;
    if (word == names.emplace_back(name_of(choice))) return;
  }
  throw Error(FLAG_ERROR_ARGUMENT,
              fmt::format("--{} is one of {}, and not '{}'", option, fmt::join(names, ", "), word));
}

}  // namespace

// ‖y − ŷ‖∞ / (ε ‖ŷ‖∞ + ε₃₂ ‖ |W| |x| + |b| ‖∞), where ŷ is computed in double. That allows for one rounding to the type
// of y, and for sums in float. W may also be an ordinary real matrix, such as the dequantized one that a peer takes.
double qgemv_residual(const Call& before, const Call& after) {
  const auto& [W, factors, bias, y] = before.operands;
  const Matrix x = converted_on_host(factors, Type::float64), x_sizes = copy_of(x);
  const Matrix exact(Type::float64, y.length(), 1, x.device());
  bias.empty() ? set(0, exact) : copy(converted_on_host(bias, Type::float64), exact);
  const Matrix sizes = copy_of(exact);
  absolute_value(x_sizes);
  absolute_value(sizes);
  for_each_wide_panel(W, [&](Dim top, const View& panel) {
    gemv(1, panel, x, 1, exact.block(top, 0, panel.length(), 1));
    absolute_value(panel);
    gemv(1, panel, x_sizes, 1, sizes.block(top, 0, panel.length(), 1));
  });
  // Below the smallest normal number, a rounding error no longer shrinks with the result.
  const double smallest_normal = y.type() == Type::float16 ? 0x1p-14 : 0x1p-126;
  const double scale =
      epsilon(y.type()) * std::max(max_abs(exact), smallest_normal) + epsilon(Type::float32) * max_abs(sizes);
  axpy(-1, converted_on_host(after.operands[3], Type::float64), exact);
  return max_abs(exact) / scale;
}

// The format that the options name. Throws if there is no such format.
TestCase qgemv_test_case(const TestCase::Request& request) {
  if (request.type && (request.type != Type::float32 || request.options.contains("activations"))) {
    throw Error(FLAG_ERROR_TYPE, "for qgemv, give --activations float, half or bfloat16 in place of --type");
  }
  Quantization format{.type = request.type.value_or(request.on_gpu ? Type::float16 : Type::float32)};
  read_number(request, "bits", format.bits);
  read_number(request, "group", format.group_size);
  read_word(request, "activations", format.type, {Type::float32, Type::float16, Type::bfloat16});
  read_word(request, "zero-points", format.zero_points, {ZeroPoints::none, ZeroPoints::packed, ZeroPoints::unpacked});
  packed_sizes(0, 0, format, Site().in("qgemv"));
  std::string text = fmt::format("{} bits in groups of {}", format.bits, format.group_size);
  if (format.zero_points != ZeroPoints::none) text += fmt::format(", {} zero points", name_of(format.zero_points));
  return {text, format.type, 16384, std::bind_front(quantized_operands, format)};
}

}  // namespace flag::algorithms
