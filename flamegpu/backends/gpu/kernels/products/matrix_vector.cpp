// GEMV, SYMV and HEMV: the shape of the blocks, and the way in which their sums meet.
#include <flamegpu/backends/gpu/kernels/products/matrix_vector.hpp>

namespace flag::kernels {
namespace {

constexpr int usual_lanes = 32;
// A block's walk should pay for its start and its sums, and a short one is not worth a second launch.
constexpr FLAG_Dim fewest_steps = 8;
// Of blocks, so that the last to finish leave the memory idle only briefly.
constexpr FLAG_Dim waves = 4;

template <class T, Use How>
class Launcher {
  using Kernel = MatrixVector<T, How>;
  static constexpr int thread_rows = Kernel::packets * Kernel::width;
  static constexpr int most_threads = Strips::most_threads;

 public:
  template <class Arguments>
  Launcher(Queue& queue, const Arguments& args, Strips shape, bool hermitian = false)
      : queue_(queue),
        type_(args.type),
        tuning_(args.tuning.value),
        kernel_{shape, args.a.data, args.a.ld, args.x, hermitian, {args.alpha, args.beta, args.y, false}} {
    sums().conjugated = args.a.trans == FLAG_CONJ_TRANSPOSE || args.a.trans == FLAG_CONJ_NO_TRANSPOSE;
    kernel_.x.conjugated = (args.x.conjugated != 0) != sums().conjugated;
    sums().way = tuning_[FLAG_TUNE_SUM] == FLAG_SUM_ATOMIC ? Sums::atomic : Sums::ordered;
  }

  FLAG_Error run() {
    choose_tile();
    const FLAG_Dim slices = choose_slices();
    if (slices < 1) return FLAG_DECLINED;
    if (How == Use::plain ? slices == 1 : !columns_meet()) sums().way = Sums::direct;
    const FLAG_Dim outputs = How == Use::transposed ? strips().cols : strips().rows;

    if (sums().way == Sums::ordered) {
      if (Kernel::sums_cols) sums().of_cols = queue_.workspace;
      if (Kernel::sums_rows) sums().of_rows = advanced(queue_.workspace, column_sums(), type_);
    } else if (sums().way == Sums::atomic && (sums().beta.address || !equals(value_of<T>(sums().beta), 1))) {
      const FLAG_Map_args scale{type_,
                                FLAG_MAP_SCALE,
                                FLAG_FULL_MATRIX,
                                0,
                                outputs,
                                1,
                                sums().beta,
                                {},
                                {sums().y.data, sums().y.step, 1, 0}};
      if (const FLAG_Error error = map(&queue_, &scale)) return error;
    }
    const Grid grid{static_cast<unsigned>(strips().count()), static_cast<unsigned>(slices),
                    strips().lanes * strips().depth};
    if (const FLAG_Error error = launch(queue_, grid, kernel_); error || sums().way != Sums::ordered) return error;
    const int width = threads_for(outputs, 32);
    return launch(queue_, {static_cast<unsigned>(pieces<FLAG_Dim>(outputs, width))},
                  AddSums<T>{strips(), sums(), outputs, width});
  }

 private:
  Strips& strips() { return kernel_.strips; }
  Sums& sums() { return kernel_.sums; }
  FLAG_Dim room() const { return static_cast<FLAG_Dim>(queue_.workspace_bytes / sizeof(T)); }

  // False if a block's sums of columns are all that there is to y.
  bool columns_meet() { return How == Use::both || strips().count() > 1 || strips().held < strips().cols; }

  // How many wait in the workspace.
  FLAG_Dim column_sums() {
    const bool wait = Kernel::sums_cols && columns_meet() && sums().way == Sums::ordered;
    return wait ? strips().count() * strips().held : 0;
  }

  void set_lanes(int wanted) {
    constexpr std::size_t line = 128;
    const auto address = reinterpret_cast<std::uintptr_t>(kernel_.a);
    Strips& s = strips();
    s.lanes = std::clamp(wanted, int{Strips::fewest_lanes}, int{most_threads});
    s.depth = least(most_threads / s.lanes,
                    tuning_[FLAG_TUNE_COLUMNS] > 0 ? tuning_[FLAG_TUNE_COLUMNS] : threads_for(s.held, most_threads));
    s.tile = s.lanes * thread_rows;
    s.aligned = s.held == 1 || kernel_.ld % Kernel::width == 0;
    s.lead = static_cast<int>(address % least<std::size_t>(line, s.lanes * std::size_t{16}) / sizeof(T));
  }

  void choose_tile() {
    if (const int tile = tuning_[FLAG_TUNE_TILE]; tile > 0) return set_lanes(tile / thread_rows);
    const Strips& s = strips();
    const int depth =
        tuning_[FLAG_TUNE_COLUMNS] > 0 ? tuning_[FLAG_TUNE_COLUMNS] : threads_for(s.held, most_threads / usual_lanes);
    set_lanes(most_threads / depth);
    set_lanes(threads_for(pieces<FLAG_Dim>(s.rows + s.lead, thread_rows), s.lanes));
    // Lower strips of a narrow matrix fill more of the device, and their blocks reach the end alone.
    constexpr int low = usual_lanes / 4;
    if (How == Use::plain && s.count() < queue_.units && s.held <= 2 * fewest_steps * most_threads / low) {
      set_lanes(least(s.lanes, low));
    }
    while (column_sums() > room() * 3 / 4 && s.lanes < most_threads) set_lanes(2 * s.lanes);
  }

  // Returns how many blocks share a strip, or 0 if the sums do not fit in the workspace.
  FLAG_Dim choose_slices() {
    constexpr FLAG_Dim most_slices = 65535;
    constexpr FLAG_Dim widest_slice = FLAG_Dim{1} << 30U;
    Strips& s = strips();
    const FLAG_Dim steps = pieces<FLAG_Dim>(s.held, s.depth);
    // Half of a triangle's blocks end at once.
    const FLAG_Dim filling = waves * queue_.units * Kernel::blocks * (How == Use::both ? 2 : 1) / s.count();
    const FLAG_Dim usual = steps <= 2 * fewest_steps ? 1 : std::clamp<FLAG_Dim>(filling, 1, steps / fewest_steps);
    FLAG_Dim slices = least<FLAG_Dim>(tuning_[FLAG_TUNE_BLOCKS] > 0 ? tuning_[FLAG_TUNE_BLOCKS] : usual, most_slices);
    const FLAG_Dim left = room() - column_sums();
    if (Kernel::sums_rows && sums().way == Sums::ordered)
      slices = least(slices, std::max<FLAG_Dim>(left / s.rows, How == Use::plain));
    if (left < 0 || slices < 1) return 0;
    s.slice = pieces(steps, slices) * s.depth;
    return s.slice <= widest_slice ? pieces(s.held, s.slice) : 0;
  }

  Queue& queue_;
  FLAG_Datatype type_;
  const int* tuning_;
  Kernel kernel_;
};

FLAG_Error general(Queue& queue, const FLAG_Gemv_args& args, Share share) {
  return with_floating(args.type, [&](auto zero) {
    using T = decltype(zero);
    if (args.a.trans == FLAG_TRANSPOSE || args.a.trans == FLAG_CONJ_TRANSPOSE) {
      return Launcher<T, Use::transposed>(queue, args, {args.n, args.m, FLAG_FULL_MATRIX, share}).run();
    }
    return Launcher<T, Use::plain>(queue, args, {args.m, args.n, FLAG_FULL_MATRIX, share}).run();
  });
}

FLAG_Error symmetric(Queue& queue, const FLAG_Symv_args& args, Share share) {
  return with_floating(args.type, [&](auto zero) {
    const Strips shape{args.n, args.n, args.uplo, share};
    return Launcher<decltype(zero), Use::both>(queue, args, shape, args.hermitian != 0).run();
  });
}

}  // namespace

FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args) { return general(queue_of(queue), *args, {}); }
FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args) { return symmetric(queue_of(queue), *args, {}); }

FLAG_Error multiply_share(FLAG_Queue* queue, const FLAG_Share_args* args) {
  const Share share{args->origin, args->block, args->period};
  return args->gemv ? general(queue_of(queue), *args->gemv, share) : symmetric(queue_of(queue), *args->symv, share);
}

}  // namespace flag::kernels
