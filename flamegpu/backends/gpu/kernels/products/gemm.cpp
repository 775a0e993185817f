// GEMM, HERK and SYRK: the choice of a kernel, and the splitting of a long k when C is too small to fill the device.
#include <flamegpu/backends/gpu/kernels/products/product.hpp>

#include <flamegpu/backends/common/arguments.hpp>

#include <cstdlib>
#include <limits>

namespace flag::kernels {
namespace {

// Adds the slices' products in a fixed order, so that results repeat bit for bit.
template <class T>
struct AddSlices {
  static constexpr int side = 16;
  static constexpr int threads = side * side;
  using Shared = NoShared;

  Product product;
  Tiling tiling;
  const void* partial;
  int slices;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    const Tile<T, side, side> tile(context, product, tiling);
    const int i = context.thread() % side;
    const int j = context.thread() / side;
    const Output<T> output(context, product, tile, i, j);
    if (!output.has(0, 0)) return;
    const T* from = follow<T>(partial) + (tile.row + i + (tile.col + j) * product.m);
    T sum{};
    if (tile.depth > 0) {
      for (int slice = 0; slice < slices; ++slice) sum = sum + load(from + slice * product.m * product.n);
    }
    const auto here = [](int) { return 0; };
    output.template store<1, 1, 1>([&](int, int) { return sum; }, here, here);
  }
};

struct Choice {
  const GemmKernel* kernel = nullptr;
  FLAG_Dim slice = 0;
  double cost = std::numeric_limits<double>::infinity();
};

// The cost is the busiest multiprocessor's time, counted in multiply-adds at its peak.
Choice estimate(const Queue& queue, const Product& product, const GemmKernel& kernel) {
  constexpr FLAG_Dim min_slice = 128;
  constexpr double real_launch = 600'000;  // 3 µs, at 128 a cycle
  constexpr double real_sum = 400;         // for each element of C that is added up from slices
  const Tiling tiling(product, kernel.rows, kernel.cols);
  const FLAG_Dim tiles = FLAG_Dim{tiling.down} * tiling.across;
  const auto sliced = [&](FLAG_Dim slice, FLAG_Dim blocks) {
    const auto rounds = static_cast<double>(ceil_div(blocks, queue.units));
    const double steps = kernel.start + rounds * (static_cast<double>(slice) + kernel.overhead);
    return Choice{&kernel, slice, kernel.rows * kernel.cols * steps / kernel.rate};
  };

  const Choice whole = sliced(product.k, tiles);
  if (product.band != Band::all) {
    // Tiles take half of k on average, and the longest all of it. The workspace is taken, so there are no slices.
    const auto rounds = static_cast<double>(ceil_div(tiles, queue.units));
    return {&kernel, product.k, std::max(sliced(ceil_div(product.k, 2), tiles).cost, whole.cost / rounds)};
  }
  const auto room = static_cast<FLAG_Dim>(queue.workspace_bytes / bytes_of(product.type)) / product.m / product.n;
  const FLAG_Dim slices = std::min({2 * FLAG_Dim{queue.units} / tiles, product.k / min_slice, room});
  if (slices < 2) return whole;
  const FLAG_Dim slice = ceil_div(ceil_div(product.k, slices), 32) * 32;
  Choice split = sliced(slice, tiles * ceil_div(product.k, slice));
  const double adding = real_launch + real_sum * static_cast<double>(product.m * product.n) / queue.units;
  split.cost += product.type >= FLAG_COMPLEX ? adding / 4 : adding;
  return split.cost < whole.cost ? split : whole;
}

Choice choose(const Queue& queue, const Product& product) {
  Choice best;
  int min_misses = std::numeric_limits<int>::max();
  for (const GemmKernel& kernel : gemm_kernels()) {
    if (kernel.type != product.type || !can_run(queue, kernel)) continue;
    const bool named = queue.tile && kernel.name == queue.tile;
    if (kernel.tensor && !queue.tensor_cores && !named) continue;
    Choice choice = estimate(queue, product, kernel);
    if (named) choice.cost = 0;
    const auto miss = [](int wanted, int side) { return wanted > 0 && wanted != side ? 1 : 0; };
    const int misses = named ? 0 : miss(product.wanted_rows, kernel.rows) + miss(product.wanted_cols, kernel.cols);
    if (std::pair(misses, choice.cost) >= std::pair(min_misses, best.cost)) continue;
    best = choice;
    min_misses = misses;
  }
  return best;
}

FLAG_Error launch_slices(Queue& queue, Product product, const Choice& choice) {
  product.alpha = by_value(1);
  product.beta = by_value(0);
  product.c = {queue.workspace, product.m};
  product.slice = choice.slice;
  return choice.kernel->launch(queue, product);
}

// The kernels count the steps of k in an int.
constexpr FLAG_Dim max_k = FLAG_Dim{1} << 30U;

std::string joined(std::initializer_list<int> numbers) {
  std::string text;
  for (const int number : numbers) text += (text.empty() ? "" : "x") + std::to_string(number);
  return text;
}

}  // namespace

std::string kernel_name(const char* family, std::initializer_list<int> tile, std::initializer_list<int> details) {
  return std::string(family) + "-" + joined(tile) + "-" + joined(details);
}

FLAG_Error find_named_tile(Queue& queue) {
  const char* wanted = std::getenv("FLAG_GEMM_TILE");
  if (!wanted || !*wanted) return FLAG_SUCCESS;
  std::string known;
  for (const GemmKernel& kernel : gemm_kernels()) {
    if (!can_run(queue, kernel)) continue;
    if (kernel.name == wanted) queue.tile = kernel.name.c_str();
    known += " " + std::string(1, "sdcz"[kernel.type - FLAG_FLOAT]) + ":" + kernel.name;
  }
  if (queue.tile) return FLAG_SUCCESS;
  return fail(FLAG_ERROR_BACKEND, "FLAG_GEMM_TILE names no kernel of this device. By type, it has", known.c_str() + 1);
}

FLAG_Error multiply(Queue& queue, const Product& product) {
  if (product.k > max_k) return FLAG_DECLINED;
  const Choice choice = choose(queue, product);
  if (!choice.kernel) return fail(FLAG_ERROR_BACKEND, "multiplying", "the device has too little shared memory");
  if (choice.slice == product.k) return choice.kernel->launch(queue, product);

  if (const FLAG_Error error = launch_slices(queue, product, choice)) return error;
  return with_floating(product.type, [&](auto zero) {
    using Kernel = AddSlices<decltype(zero)>;
    const Tiling tiling(product, Kernel::side, Kernel::side);
    const auto count = static_cast<int>(ceil_div(product.k, choice.slice));
    return launch(queue, tiling.grid(product), Kernel{product, tiling, queue.workspace, count});
  });
}

FLAG_Error multiply_slices(Queue& queue, const Product& product, int& slices) {
  const Choice choice = choose(queue, product);
  const bool splits = choice.kernel && choice.slice < product.k && choice.slice <= max_k;
  slices = splits ? static_cast<int>(ceil_div(product.k, choice.slice)) : 0;
  return splits ? launch_slices(queue, product, choice) : FLAG_SUCCESS;
}

Product product_of(const FLAG_Gemm_args& args) {
  const Factor a{args.a.data, args.a.ld, args.a.trans != FLAG_NO_TRANSPOSE, args.a.trans == FLAG_CONJ_TRANSPOSE};
  const Factor b{args.b.data, args.b.ld, args.b.trans == FLAG_NO_TRANSPOSE, args.b.trans == FLAG_CONJ_TRANSPOSE};
  Product product{args.type, args.m, args.n, args.k, args.alpha, args.beta, a, b, args.c};
  product.wanted_rows = args.tuning.value[FLAG_TUNE_TILE_ROWS];
  product.wanted_cols = args.tuning.value[FLAG_TUNE_TILE_COLUMNS];
  return product;
}

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  if (min_of(args->m, args->n) == 1 && !queue_of(queue).tile) {
    const FLAG_Gemv_args with_vector = as_gemv(*args);
    if (const FLAG_Error code = gemv(queue, &with_vector); code != FLAG_DECLINED) return code;
  }
  return multiply(queue_of(queue), product_of(*args));
}

namespace {

// One triangle of C := alpha op(A) op(B)' + beta C.
Product triangle_of(const FLAG_Rank_k_args& args, const FLAG_Input& a, const FLAG_Input& b) {
  const FLAG_Trans flip = args.hermitian ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  const FLAG_Input second{b.data, b.ld, b.trans == FLAG_NO_TRANSPOSE ? flip : FLAG_NO_TRANSPOSE};
  Product product =
      product_of({args.type, args.n, args.n, args.k, args.alpha, args.beta, a, second, args.c, args.tuning});
  product.uplo = args.uplo;
  product.hermitian = args.hermitian != 0;
  return product;
}

}  // namespace

FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args) {
  return multiply(queue_of(queue), triangle_of(*args, args->a, args->a));
}

FLAG_Error rank_2k(FLAG_Queue* queue, const FLAG_Rank_2k_args* args) {
  // The kernels take the scalars of a Hermitian product as real.
  FLAG_Rank_k_args update = args->update;
  if (update.hermitian && (update.alpha.address || update.alpha.im != 0)) return FLAG_DECLINED;
  if (const FLAG_Error code = multiply(queue_of(queue), triangle_of(update, update.a, args->b))) return code;
  update.beta = by_value(1);
  return multiply(queue_of(queue), triangle_of(update, args->b, update.a));
}

}  // namespace flag::kernels
