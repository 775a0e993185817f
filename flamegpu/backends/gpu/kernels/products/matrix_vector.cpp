// GEMV, SYMV and HEMV: the shape of the thread blocks, and the way in which their partial sums are combined.
#include <flamegpu/backends/gpu/kernels/products/matrix_vector.hpp>

#include <flamegpu/backends/common/arguments.hpp>

namespace flag::kernels {
namespace {

constexpr int usual_lanes = 32;
// A block should take enough steps to pay for its start and its sums, and a few steps are not worth a second launch.
constexpr FLAG_Dim min_steps = 8;
// The device is filled with blocks this many times, so that the last to finish leave the memory idle only briefly.
constexpr FLAG_Dim waves = 4;

template <class T, Use How>
class Launcher {
  using Kernel = MatrixVector<T, How>;
  static constexpr int thread_rows = Kernel::packets * Kernel::width;
  static constexpr int max_threads = RowPanels::max_threads;

 public:
  template <class Arguments>
  Launcher(Queue& queue, const Arguments& args, RowPanels shape, bool hermitian = false)
      : queue_(queue),
        type_(args.type),
        tuning_(args.tuning.value),
        kernel_{shape, args.a.data, args.a.ld, args.x, hermitian, {args.alpha, args.beta, args.y, false}} {
    sums().conjugated = is_conjugated(args.a);
    kernel_.x.conjugated = (args.x.conjugated != 0) != sums().conjugated;
    sums().way = tuning_[FLAG_TUNE_SUM] == FLAG_SUM_ATOMIC ? Sums::atomic : Sums::ordered;
  }

  FLAG_Error run() {
    choose_tile();
    const FLAG_Dim slices = choose_slices();
    if (slices < 1) return FLAG_DECLINED;
    if (How == Use::plain ? slices == 1 : !combines_columns()) sums().way = Sums::direct;
    const FLAG_Dim outputs = How == Use::transposed ? panels().cols : panels().rows;

    if (sums().way == Sums::ordered) {
      if (Kernel::sums_cols) sums().of_cols = queue_.workspace;
      if (Kernel::sums_rows) sums().of_rows = advanced(queue_.workspace, column_sums(), type_);
    } else if (sums().way == Sums::atomic && (sums().beta.address || !equals(value_of<T>(sums().beta), 1))) {
      if (const FLAG_Error error = map_vector(&queue_, type_, FLAG_MAP_SCALE, sums().beta, sums().y, outputs))
        return error;
    }
    const Grid grid{static_cast<unsigned>(panels().count()), static_cast<unsigned>(slices),
                    panels().lanes * panels().depth};
    if (const FLAG_Error error = launch(queue_, grid, kernel_); error || sums().way != Sums::ordered) return error;
    const int width = threads_for(outputs, 32);
    return launch(queue_, {static_cast<unsigned>(ceil_div<FLAG_Dim>(outputs, width))},
                  AddSums<T>{panels(), sums(), outputs, width});
  }

 private:
  RowPanels& panels() { return kernel_.panels; }
  Sums& sums() { return kernel_.sums; }
  FLAG_Dim room() const { return static_cast<FLAG_Dim>(queue_.workspace_bytes / sizeof(T)); }

  // Whether the column sums of several blocks must be combined. If not, each block's sums are final.
  bool combines_columns() { return How == Use::both || panels().count() > 1 || panels().held < panels().cols; }

  // The number of partial column sums that are kept in the workspace.
  FLAG_Dim column_sums() {
    const bool wait = Kernel::sums_cols && combines_columns() && sums().way == Sums::ordered;
    return wait ? panels().count() * panels().held : 0;
  }

  void set_lanes(int wanted) {
    constexpr std::size_t line = 128;
    const auto address = reinterpret_cast<std::uintptr_t>(kernel_.a);
    RowPanels& s = panels();
    s.lanes = std::clamp(wanted, int{RowPanels::min_lanes}, int{max_threads});
    s.depth = min_of(max_threads / s.lanes,
                     tuning_[FLAG_TUNE_COLUMNS] > 0 ? tuning_[FLAG_TUNE_COLUMNS] : threads_for(s.held, max_threads));
    s.tile = s.lanes * thread_rows;
    s.aligned = s.held == 1 || kernel_.ld % Kernel::width == 0;
    s.lead = static_cast<int>(address % min_of<std::size_t>(line, s.lanes * std::size_t{16}) / sizeof(T));
  }

  void choose_tile() {
    if (const int tile = tuning_[FLAG_TUNE_TILE]; tile > 0) return set_lanes(tile / thread_rows);
    const RowPanels& s = panels();
    const int depth =
        tuning_[FLAG_TUNE_COLUMNS] > 0 ? tuning_[FLAG_TUNE_COLUMNS] : threads_for(s.held, max_threads / usual_lanes);
    set_lanes(max_threads / depth);
    set_lanes(threads_for(ceil_div<FLAG_Dim>(s.rows + s.lead, thread_rows), s.lanes));
    // With shorter row panels, a narrow matrix fills more of the device, and each block takes all the columns.
    constexpr int low = usual_lanes / 4;
    if (How == Use::plain && s.count() < queue_.units && s.held <= 2 * min_steps * max_threads / low) {
      set_lanes(min_of(s.lanes, low));
    }
    while (column_sums() > room() * 3 / 4 && s.lanes < max_threads) set_lanes(2 * s.lanes);
  }

  // Returns how many blocks share a row panel, or 0 if the sums do not fit in the workspace.
  FLAG_Dim choose_slices() {
    constexpr FLAG_Dim max_slices = 65535;
    constexpr FLAG_Dim max_slice = FLAG_Dim{1} << 30U;
    RowPanels& s = panels();
    const FLAG_Dim steps = ceil_div<FLAG_Dim>(s.held, s.depth);
    // Half of a triangle's blocks end at once.
    const FLAG_Dim filling = waves * queue_.units * Kernel::blocks * (How == Use::both ? 2 : 1) / s.count();
    const FLAG_Dim usual = steps <= 2 * min_steps ? 1 : std::clamp<FLAG_Dim>(filling, 1, steps / min_steps);
    FLAG_Dim slices = min_of<FLAG_Dim>(tuning_[FLAG_TUNE_BLOCKS] > 0 ? tuning_[FLAG_TUNE_BLOCKS] : usual, max_slices);
    const FLAG_Dim left = room() - column_sums();
    if (Kernel::sums_rows && sums().way == Sums::ordered)
      slices = min_of(slices, std::max<FLAG_Dim>(left / s.rows, How == Use::plain));
    if (left < 0 || slices < 1) return 0;
    s.slice = ceil_div(steps, slices) * s.depth;
    return s.slice <= max_slice ? ceil_div(s.held, s.slice) : 0;
  }

  Queue& queue_;
  FLAG_Datatype type_;
  const int* tuning_;
  Kernel kernel_;
};

FLAG_Error general(Queue& queue, const FLAG_Gemv_args& args, LocalColumns local) {
  return with_floating(args.type, [&](auto zero) {
    using T = decltype(zero);
    if (is_transposed(args.a)) {
      return Launcher<T, Use::transposed>(queue, args, {args.n, args.m, FLAG_FULL_MATRIX, local}).run();
    }
    return Launcher<T, Use::plain>(queue, args, {args.m, args.n, FLAG_FULL_MATRIX, local}).run();
  });
}

FLAG_Error symmetric(Queue& queue, const FLAG_Symv_args& args, LocalColumns local) {
  return with_floating(args.type, [&](auto zero) {
    const RowPanels shape{args.n, args.n, args.uplo, local};
    return Launcher<decltype(zero), Use::both>(queue, args, shape, args.hermitian != 0).run();
  });
}

}  // namespace

FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args) { return general(queue_of(queue), *args, {}); }
FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args) { return symmetric(queue_of(queue), *args, {}); }

FLAG_Error multiply_share(FLAG_Queue* queue, const FLAG_Share_args* args) {
  const LocalColumns local{args->origin, args->block, args->period};
  return args->gemv ? general(queue_of(queue), *args->gemv, local) : symmetric(queue_of(queue), *args->symv, local);
}

}  // namespace flag::kernels
