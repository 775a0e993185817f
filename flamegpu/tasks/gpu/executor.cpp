// The executor on GPUs. It gives each task a device and a stream, and issues them in program order, with no wait.
#include <flamegpu/tasks/executor.hpp>

#include <flamegpu/dispatch/stages.hpp>
#include <flamegpu/tasks/gpu/steps.hpp>

namespace flag::tasks {
namespace {

// Measures when each task of a window runs, by the clock of its GPU.
class Timeline {
 public:
  // Waits for the devices, and relates the clock of each to the host's.
  Timeline(std::span<const Device> devices, const Site& site) : site_(site) {
    std::map<int, core::Queue*> queues;
    for (const Device device : devices) queues[device.index()] = &core::queue_of(device, site);
    for (const auto& [index, queue] : queues) queue->wait(site);
    const double start = core::seconds_now();
    for (const auto& [index, queue] : queues) {
      core::Timer timer = mark(*queue);
      queue->wait(site);
      origins_.emplace(index, Origin{std::move(timer), core::seconds_now() - start});
    }
  }

  // Issues the task between two timers. On a back end without timers the host waits, so that tasks never overlap.
  void time(Task& task, const Stream& stream, const std::function<void()>& issue) {
    task.device = stream.device().index();
    task.worker = static_cast<int>(stream.stream_class());
    core::Timer start = mark(stream.queue());
    issue();
    spans_.push_back({&task, std::move(start), mark(stream.queue())});
  }

  // Waits for the tasks, and fills in their times.
  void finish() const {
    for (const auto& [task, start, end] : spans_) {
      const Origin& origin = origins_.at(task->device);
      task->start = origin.seconds + start.seconds_since(origin.timer);
      task->end = origin.seconds + end.seconds_since(origin.timer);
    }
  }

 private:
  struct Origin {
    core::Timer timer;
    double seconds;  // the same moment on the host's clock, from the start of the window
  };
  struct Span {
    Task* task;
    core::Timer start, end;
  };

  core::Timer mark(core::Queue& queue) const {
    core::Timer timer(queue, site_);
    timer.record();
    return timer;
  }

  Site site_;
  std::map<int, Origin> origins_;
  std::vector<Span> spans_;
};

// For a shuffled graph. Streams run at their own pace, so the tasks run in a random legal order.
StreamClass random_stream_class(const Task& task) {
  return compute_classes.at(std::hash<double>()(task.priority) % compute_classes.size());
}

class GpuExecutor final : public Executor {
 public:
  GpuExecutor(Device home, const Blocks& options, bool for_spread)
      : Executor(tile_for(home, options)),
        home_(home),
        devices_(options.devices.empty() ? std::vector{home} : devices_beside(home, options.devices, site())),
        merge_(options.merge),
        one_stream_(options.threads == 1),
        shuffles_(options.shuffle != 0),
        for_spread_(for_spread) {}

  // A spread matrix and its parts are different storages over the same elements, so they never share a graph.
  bool takes(const Call& call) const override {
    bool fits = core::checked_storage(call.operands[0]).device == home_;
    for_each_access(call, [&](const View& A, Access) {
      const core::Storage& storage = core::checked_storage(A);
      fits = fits && (storage.tiles ? has_matching_layout(A) : !(for_spread_ && storage.is_part));
    });
    return fits;
  }

  Grain grain(const Call& call) const override {
    const Parameter& output = call.operation->parameters[call.operation->output()];
    Grain grain = layout_of(output_of(call)) ? Grain{Grain::uncut, Grain::uncut, Grain::uncut} : in_groups(call);
    // A task's operand should not reach from one GPU's block column into another's.
    for (std::size_t i = 0; i < call.operation->parameters.size(); ++i) {
      const View& A = call.operands[i];
      if (!core::checked_storage(A).tiles) continue;
      const Parameter& parameter = call.operation->parameters[i];
      if (!has_matching_layout(A)) {
        core::fail(FLAG_ERROR_ARGUMENT, call.site,
                   "{} ({}) is not spread in block columns of {} as an earlier operand is; a call takes one block size",
                   parameter.name, core::shape_of(A), tile());
      }
      const char across = A.is(View::transposed) ? parameter.rows : parameter.cols;
      (across == output.cols ? grain.columns : across == output.rows ? grain.rows : grain.depth) = 1;
    }
    return grain;
  }

  // A panel runs where its operands are stored, which for a spread matrix is not one place.
  bool takes_panels() const override { return !for_spread_; }

  void run(Graph& graph) override {
    const std::vector<Device> devices = place(graph);
    const bool needs_transfers = for_spread_ || std::ranges::count(devices, home_) < std::ssize(devices);
    const Site here = graph.tasks[0].call.site;
    if (needs_transfers) core::queue_of(home_, here).require_uncaptured(here);
    std::vector classes(devices.size(), StreamClass::own);
    if (shuffles_) std::ranges::transform(graph.tasks, classes.begin(), random_stream_class);
    if (!shuffles_ && !one_stream_) classes = stream_classes_of(graph, devices, tile());

    Steps steps(here);
    const std::unique_ptr<Timeline> timeline = graph.timed ? std::make_unique<Timeline>(devices, here) : nullptr;
    steps.start_of(home_);
    std::vector<Index> step_of(graph.tasks.size());
    const auto add_task = [&](Index task, std::vector<Index> after, MakeProxy make_proxy) {
      for (const Index earlier : graph.predecessors(task)) after.push_back(step_of[earlier]);
      Stream& stream = stream_of(devices[task], classes[task], here);
      return step_of[task] = steps.add(stream, std::move(after), [&, task, make_proxy = std::move(make_proxy)] {
        const auto issue = [&] {
          const Task& own = graph.tasks[task];
          if (make_proxy && !own.panel) return core::execute(make_proxy().call(), own.call.plan, stream.queue());
          own.for_each_call(
              [&](const Call& call, bool, const int* guard) { execute_guarded(call, guard, stream.queue()); });
        };
        timeline ? timeline->time(graph.tasks[task], stream, issue) : issue();
      });
    };
    if (needs_transfers) {
      run_with_transfers(graph, devices, tile(), steps, add_task);
    } else {
      for (Index task = 0; task < graph.tasks.size(); ++task) add_task(task, {}, nullptr);
      steps.run();
    }
    if (timeline) timeline->finish();
  }

 private:
  // The source location of the call that is being admitted.
  static Site site() { return core::site_of(core::outermost_frame()->call); }

  bool has_matching_layout(const View& A) const {
    const Spread* layout = layout_of(A);
    return for_spread_ && layout && layout->block == tile();
  }

  // The number of tiles in a group. With a fixed number of groups across an ordinary matrix, the launches grow only
  // linearly with its block columns.
  Dim group_of(const View& A) const {
    const Dim groups = 8 * std::ssize(devices_);
    const core::Storage& storage = core::checked_storage(A);
    return merge_ > 0 ? merge_ : (std::max(storage.length, storage.width) - 1) / (tile() * groups) + 1;
  }

  // A triangle is cut too, so that a solve can start before its factorization ends. The solve of a panel is too little
  // work to cut, unless its parts belong to different GPUs.
  Grain in_groups(const Call& call) const {
    const View& output = output_of(call);
    const Dim group = group_of(output);
    if (std::ranges::count(call.operation->parameters, Structure::triangular, &Parameter::structure) == 0) {
      return {Grain::uncut, group, Grain::uncut};
    }
    const bool whole = output.length() <= tile() && (devices_.size() == 1 || output.is(View::transposed));
    return {group, whole ? Grain::uncut : group, Grain::uncut};
  }

  // The operand whose position decides the task's device. It is the output, unless that is an ordinary matrix and a
  // spread operand is larger.
  static View anchor_of(const Call& call) {
    View anchor = output_of(call);
    if (layout_of(anchor)) return anchor;
    for_each_access(call, [&](const View& A, Access) {
      if (layout_of(A) && A.length() * A.width() > anchor.length() * anchor.width()) anchor = A;
    });
    return anchor;
  }

  // A task runs on the device that owns the first tile of its anchor. An ordinary matrix is distributed
  // block-cyclically in the direction in which most of its updates were cut, which for an upper triangle is by rows.
  std::vector<Device> place(const Graph& graph) const {
    if (!for_spread_ && devices_ == std::vector{home_}) return std::vector(graph.tasks.size(), home_);
    std::map<std::uint32_t, double> favour_rows;
    for (const Task& task : graph.tasks) {
      const View output = output_of(reduced(task.call));
      favour_rows[output.object().slot] += output.is(View::transposed) ? task.flops : -task.flops;
    }
    std::vector<Device> devices;
    devices.reserve(graph.tasks.size());
    for (const Task& task : graph.tasks) {
      const View anchor = anchor_of(task.call);
      const TileRange tiles = tiles_of(anchor, tile());
      const Dim position = favour_rows[anchor.object().slot] > 0 ? tiles.first_row : tiles.first_col;
      const Spread* layout = layout_of(anchor);
      devices.push_back(task.panel ? home_
                        : layout   ? layout->column(tiles.first_col).device()
                                   : devices_[position / group_of(anchor) % devices_.size()]);
    }
    return devices;
  }

  Device home_;
  std::vector<Device> devices_;
  Dim merge_;
  bool one_stream_, shuffles_, for_spread_;
};

}  // namespace

std::unique_ptr<Executor> make_gpu_executor(Device home, const Blocks& options, bool for_spread) {
  return std::make_unique<GpuExecutor>(home, options, for_spread);
}

}  // namespace flag::tasks
