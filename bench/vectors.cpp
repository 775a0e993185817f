// Products with a vector, beyond the last cache: against peers, against streaming, at an odd offset, and over the
// kernels' settings.
#include <fmt/format.h>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

const std::vector<Column> problem_columns{{"op", 5, true}, {"case", 12, true}, {"type", 14, true}, {"n", 5}};

Cells problem_cells(const Case& setting, Dim n) {
  return {setting.operation->name, setting.text(), name_of(setting.type), std::to_string(n)};
}

// Each ratio has a column of its own, and one for its target and verdict.
void add_ratio_columns(std::vector<Column>& columns, std::initializer_list<const char*> headings) {
  for (const char* heading : headings) columns.insert(columns.end(), {{heading, 6}, {"target", 12, true}});
}

void add_ratio(Cells& cells, const Cells& judged, bool unfair = false) {
  cells.insert(cells.end(), {judged[0] + compare::mark(unfair), judged[1] + " " + judged[2]});
}

std::vector<Candidate> aligned_and_not(const Device& device) {
  return {{"FLAG", device}, {.name = "odd offset", .device = device, .offset = 1}};
}

// The upper triangle is taken only in double, and only with `both_triangles`, unless every case is asked for.
std::vector<Case> dense_cases(const Selection& selection, const std::vector<Type>& usual_types, bool both_triangles) {
  std::vector<Case> cases;
  for (const Type type : selection.types_or(usual_types)) {
    for (const char* name : {"gemv", is_complex(type) ? "hemv" : "symv"}) {
      if (selection.has(name)) cases = joined(std::move(cases), every_form(case_of(name, type)));
    }
  }
  std::erase_if(cases, [&](const Case& each) {
    return each.upper && !selection.every_case && (!both_triangles || each.type != Type::float64);
  });
  return cases;
}

// The ratio is to the fastest peer on the host, and to the first on a GPU.
void dense_table(const Device& device, std::span<const peers::Peer> peers, const Selection& selection, Tally& tally) {
  std::vector<Candidate> ours = aligned_and_not(device);
  std::vector<std::string> shown{"FLAG"};
  if (!device.on_host()) ours.push_back({shown.emplace_back("atomic"), device, "leaf[sum=atomic]"});
  std::ranges::transform(peers, std::back_inserter(shown), &peers::Peer::name);
  std::vector<Column> columns = problem_columns;
  for (const std::string& name : shown) columns.push_back({name, 6});
  add_ratio_columns(columns, {"ratio", "of streaming", "odd offset"});
  print("\n" + heading_line(columns));

  for (const Case& setting :
       dense_cases(selection, {Type::float64, Type::float32, Type::complex64, Type::complex128}, true)) {
    const VectorTargets targets = vector_targets(setting.operation->name, device.on_host());
    for (const Dim n : selection.sizes_or({sizes_beyond_cache(setting, {&device, 1}).back()})) {
      const std::vector<Result> results =
          tally.run(problem_for(setting, n, device), ours, peers, selection.schedule(device.on_host() ? 2 : 0.2));
      const Result& own = results.front();
      Cells cells = problem_cells(setting, n);
      for (const std::string& name : shown) cells.push_back(figure(named(results, name).bandwidth()));
      const Result peer = device.on_host() ? fastest(results, &Candidate::is_peer) : named(results, peers.front().name);
      add_ratio(cells, tally.judge(peer.seconds / own.seconds, targets.over_peer, own.passed()),
                peer.candidate.is_unfair());
      add_ratio(cells, tally.judge(own.share_of_streaming(), targets.of_streaming, own.passed()));
      add_ratio(cells, tally.judge(own.seconds / results[1].seconds, odd_offset_target, own.passed()));
      print(line(columns, cells));
    }
  }
}

// The dense product that a low-bit one replaces is in float on the host, and in half on a GPU.
void low_bit_table(const Device& device, const Selection& selection, Tally& tally) {
  if (!selection.has("qgemv")) return;
  const std::vector<std::map<std::string, std::string>> formats{
      {},
      {{"group", "32"}},
      {{"group", "32"}, {"activations", "half"}, {"zero-points", "packed"}},
      {{"activations", "bfloat16"}, {"zero-points", "unpacked"}},
      {{"bits", "8"}}};
  std::vector<Column> columns = joined(problem_columns, {{"ms", 7}, {"GB/s", 6}, {"of streaming"}});
  columns[1].width = 45;
  add_ratio_columns(columns, {"vs dense", "vs ONNX Runtime", "odd offset"});
  for (const auto& options : std::span(formats).first(selection.every_case ? formats.size() : 1)) {
    const Case setting = compare::usual_case(operation("qgemv"), {.options = options, .on_gpu = !device.on_host()});
    const std::vector<peers::Peer> peers = peers_for(setting, {&device, 1}, threads());
    if (options.empty()) {
      print(fmt::format("\nLow-bit products on {}\n", device.name()));
      print_peers(peers);
      print("\n" + heading_line(columns));
    }
    for (const Dim n : selection.sizes_or({low_bit_size})) {
      const std::vector<Result> results =
          tally.run(problem_for(setting, n, device), aligned_and_not(device), peers, selection.schedule(4));
      const Result& own = results.front();
      const Result dense = fastest(results, [](const Candidate& each) { return each.peer && !each.peer->load; });
      Cells cells = joined(problem_cells(setting, n), {milliseconds(own.seconds), figure(own.bandwidth()),
                                                       figure(100 * own.share_of_streaming(), "%")});
      for (const auto& [measured, target, unfair] :
           {std::tuple(dense.seconds / own.seconds, device.on_host() ? over_float : over_half,
                       dense.candidate.is_unfair()),
            {named(results, "ONNX Runtime").seconds / own.seconds, over_onnx, false},
            {own.seconds / results[1].seconds, odd_offset_target, false}}) {
        const bool has_target = !options.contains("bits") && n == low_bit_size;
        add_ratio(cells, tally.judge(measured, has_target ? std::optional(target) : std::nullopt, own.passed()),
                  unfair);
      }
      print(line(columns, cells));
    }
  }
}

// The default comes first.
std::vector<Candidate> settings_to_sweep(Type type, const Device& gpu, bool few) {
  std::vector<Candidate> candidates{{"default", gpu}};
  for (const std::size_t lanes : few ? std::vector<std::size_t>{8} : std::vector<std::size_t>{8, 16, 32, 64, 128}) {
    // A thread takes 64 bytes of a column, and a block has at most 256 threads.
    for (const std::size_t threads : {256, 128}) {
      for (const char* blocks : {"", ",blocks=8", ",blocks=32", ",blocks=128"}) {
        for (const char* sum : {"", ",sum=atomic"}) {
          const std::string plan =
              fmt::format("leaf[tile={},columns={}{}{}]", lanes * 64 / size_of(type), threads / lanes, blocks, sum);
          candidates.push_back({plan, gpu, plan});
        }
      }
    }
  }
  return candidates;
}

}  // namespace

void vectors_table(const Selection& selection, Tally& tally) {
  for (const int threads : selection.threads > 0 ? std::vector{selection.threads} : std::vector{1, 2}) {
    set_threads(threads);
    std::vector<peers::Peer> peers = peers::host_peers(threads);
    // libflame would only call the same BLAS.
    peers.erase(std::remove_if(peers.begin() + 1, peers.end(), [](const peers::Peer& each) { return !each.fortran; }),
                peers.end());
    print(fmt::format("\nMatrix times vector on cpu, {}, in GB/s\n", threads_text(threads)));
    print_peers(peers);
    dense_table(Device("cpu"), peers, selection, tally);
  }
}

void gpu_vectors_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  print(fmt::format("\nMatrix times vector on cuda, in GB/s; the ratio is to cuBLAS without atomics\n  {:<10} {}\n",
                    "GPU", gpu.name()));
  dense_table(gpu, peers::gpu_peers(peers::Routine::symv), selection, tally);
}

void qgemv_table(const Selection& selection, Tally& tally) {
  set_threads(std::max(selection.threads, 1));
  low_bit_table(Device("cpu"), selection, tally);
}

void gpu_qgemv_table(const Selection& selection, Tally& tally) { low_bit_table(Device("cuda"), selection, tally); }

void vector_sweep_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  const std::vector<Column> columns =
      joined(problem_columns, {{"plan", 48, true}, {"GB/s", 6}, {"of streaming"}, {"over default"}});
  print(fmt::format("\nThe best settings of the matrix-vector kernels on {}\n\n{}", gpu.name(), heading_line(columns)));
  for (const Case& setting : dense_cases(selection, {Type::float64, Type::float32, Type::complex128}, false)) {
    for (const Dim n : selection.sizes_or({sizes_beyond_cache(setting, {&gpu, 1}).front()})) {
      std::vector<Result> results =
          tally.run(problem_for(setting, n, gpu), settings_to_sweep(setting.type, gpu, selection.quick), {},
                    {.rounds = selection.rounds_or(1), .with_transfers = false});
      const Result usual = results.front();
      std::ranges::sort(results, {}, &Result::seconds);
      const auto show = [&](const Result& result) {
        print(line(columns, joined(problem_cells(setting, n),
                                   {result.candidate.name, figure(result.bandwidth()),
                                    ratio(result.share_of_streaming()), ratio(usual.seconds / result.seconds)})));
      };
      show(usual);
      for (const bool atomic : {false, true}) {
        for (int left = 3; const Result& result : results) {
          if (result.passed() && result.candidate.name.ends_with("atomic]") == atomic && left-- > 0) show(result);
        }
      }
    }
  }
}

}  // namespace flag::bench
