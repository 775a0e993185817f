// The pivoted, thin and two-sided factorizations, and batches of small ones, on the host and on a GPU.
#include <fmt/format.h>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

// Lines that each set one plan against the fastest of some peers.
class PlanTable {
 public:
  PlanTable(const std::string& title, Device device, const Selection& selection, Tally& tally)
      : device_(device), selection_(selection), tally_(tally) {
    if (device.on_host()) {
      set_threads(std::max(selection.threads, 1));
      host_peers_ = {peers::host_peers(threads()).front()};
    }
    print(fmt::format("\n{}: {} on {}{}\n", title, device.backend_name(), device.name(),
                      device.on_host() ? ", " + threads_text(threads()) : ""));
    print_peers(host_peers_);
    print("\n" + heading_line(columns_));
  }

  // The target holds for double on one thread, or on a card whose double is not weak.
  void add(const Case& setting, const std::string& plan, const Size& size, std::optional<double> target) {
    if (setting.type != Type::float64 || (device_.on_host() ? threads() > 1 : has_weak_double(device_))) target.reset();
    const std::vector<peers::Peer> peers =
        device_.on_host() ? host_peers_ : peers::gpu_peers(setting.peer_call().routine, setting.batch > 0);
    const std::vector<Result> results = tally_.run(problem_for(setting, size, device_), {{"FLAG", device_, plan}},
                                                   peers, selection_.schedule(device_.on_host() ? 4 : 1));
    const Result &ours = results.front(), peer = fastest(results, &Candidate::is_peer);
    Cells verdict = tally_.judge(peer.seconds / ours.seconds, target, ours.passed());
    verdict.front() += compare::mark(peer.candidate.is_unfair());
    print(line(columns_,
               joined({setting.operation->name, plan, name_of(setting.type), size.text(), milliseconds(ours.seconds),
                       figure(ours.gflops()), peer.passed() ? peer.candidate.name : "-", milliseconds(peer.seconds)},
                      verdict)));
  }

 private:
  Device device_;
  const Selection& selection_;
  Tally& tally_;
  std::vector<peers::Peer> host_peers_;
  std::vector<Column> columns_ = joined({{"op", 8, true},
                                         {"plan", 10, true},
                                         {"type", 14, true},
                                         {"n", 8},
                                         {"FLAG ms", 8},
                                         {"GFLOP/s"},
                                         {"peer", 8, true},
                                         {"peer ms", 8}},
                                        verdict_columns);
};

// A rectangle is left out for an operation that does not take it.
bool suits(const Size& size, const Operation& definition) try {
  return !size.of(definition).empty();
} catch (const std::invalid_argument&) {
  return false;
}

void print_factorizations(const Device& device, const Selection& selection, Tally& tally) {
  PlanTable table("Pivoted, thin and two-sided factorizations", device, selection, tally);
  for (const Type type : selection.types_or({Type::float64})) {
    for (const auto& [name, plan, m, n, ratio] : factorization_targets) {
      const Size usual({m, n});
      for (const Size& size : selection.shapes_or({usual}, usual.is_square() ? Size(48) : Size({96, 16}))) {
        if (!selection.has(name) || !suits(size, operation(name))) continue;
        table.add(case_of(name, type), plan, size,
                  device.on_host() && size == usual ? std::optional(ratio) : std::nullopt);
      }
    }
  }
}

void print_batches(const Device& device, const Selection& selection, Tally& tally) {
  const Dim count = selection.quick ? 20 : 10000;
  PlanTable table(fmt::format("Batches of {}", count), device, selection, tally);
  for (const Type type : selection.types_or({Type::float64})) {
    for (const char* name : {"chol", "lu", "qr"}) {
      Case setting = case_of(name, type);
      setting.batch = count;
      for (const Size& size : selection.shapes_or({8, 16, 24, 32}, 8)) {
        if (!selection.has(name) || !suits(size, operation(name))) continue;
        const bool has_target = !selection.quick && size.is_square() && size[0] >= 8 && size[0] <= 32;
        table.add(setting, "default", size, has_target ? batch_target(name, device.on_host()) : std::nullopt);
      }
    }
  }
}

Device nvidia_device() { return peers::is_nvidia(default_device()) ? default_device() : Device("cuda"); }

}  // namespace

void factorizations_table(const Selection& selection, Tally& tally) {
  print_factorizations(Device("cpu"), selection, tally);
}
void batches_table(const Selection& selection, Tally& tally) { print_batches(Device("cpu"), selection, tally); }
void gpu_factorizations_table(const Selection& selection, Tally& tally) {
  print_factorizations(nvidia_device(), selection, tally);
}
void gpu_batches_table(const Selection& selection, Tally& tally) { print_batches(nvidia_device(), selection, tally); }

}  // namespace flag::bench
