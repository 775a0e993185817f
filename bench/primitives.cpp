// The calls that a pivoted or two-sided loop makes for each column: FLAG's C++ functions, with all their overhead,
// beside the BLAS.
#include <fmt/format.h>

#include "bench/bench.hpp"
#include "tools/peers/fortran.hpp"

namespace flag::bench {
namespace {

struct Primitive {
  const char* name;
  std::array<const char*, 4> routines;  // in the types s, d, c and z
  Dim calls;                            // that are timed together
  std::function<void()> own;
  std::function<void(peers::Fortran*)> theirs;
};

compare::Sample mean_of(Dim calls, const std::function<void()>& call) {
  return [=] {
    const compare::Stopwatch watch;
    for (Dim i = 0; i < calls; ++i) call();
    return watch.seconds() / static_cast<double>(calls);
  };
}

void print_primitives(Type type, Dim n, const peers::Peer& peer, const std::vector<Column>& columns, int rounds,
                      Tally& tally) {
  const Device cpu("cpu");
  compare::check_memory(case_of("chol", type), n, {&cpu, 1});
  const Matrix A(type, n, n, cpu), x(type, n, 1, cpu), y(type, n, 1, cpu), one(type, 1, 1, cpu);
  const Matrix norm(real_type(type), 1, 1, cpu);
  set(0, A);
  set(1, one);
  randomize(x, Structure::general, 1);
  randomize(y, Structure::general, 2);
  const int order = static_cast<int>(n), ld = static_cast<int>(A.col_stride()), unit = 1;
  void *a = A.data(), *first = x.data(), *second = y.data(), *alpha = one.data();
  const View top = A.block(0, 0, 1, n), bottom = A.block(n - 1, 0, 1, n);
  void* last = bottom.data();
  const Dim many = 200000 / n + 1;
  // NRM2's result is dropped, which leaves its calling convention as it is.
  const std::vector<Primitive> primitives{
      {"nrm2",
       {"snrm2", "dnrm2", "scnrm2", "dznrm2"},
       many,
       [&] { nrm2(x, norm); },
       [&](peers::Fortran* routine) { peers::fortran(routine, &order, first, &unit); }},
      {"swap_elements",
       {"sswap", "dswap", "cswap", "zswap"},
       many,
       [&] { swap_elements(x, y); },
       [&](peers::Fortran* routine) { peers::fortran(routine, &order, first, &unit, second, &unit); }},
      {"swap, by rows",
       {"sswap", "dswap", "cswap", "zswap"},
       many,
       [&] { swap_elements(top, bottom); },
       [&](peers::Fortran* routine) { peers::fortran(routine, &order, a, &ld, last, &ld); }},
      {"her2",
       {"ssyr2", "dsyr2", "cher2", "zher2"},
       many / n + 1,
       [&] { her2(1, x, y, lower(A)); },
       [&](peers::Fortran* routine) {
         peers::fortran(routine, "L", &order, alpha, first, &unit, second, &unit, a, &ld);
       }}};
  for (const Primitive& each : primitives) {
    peers::Fortran* routine = peer.fortran(each.routines.at((is_complex(type) ? 2 : 0) + (is_single(type) ? 0 : 1)));
    if (!routine) continue;
    const std::vector<double> seconds = compare::best_in_rounds(
        {mean_of(each.calls, each.own), mean_of(each.calls, [&] { each.theirs(routine); })}, rounds);
    const bool has_target = type == Type::float64 && n >= 200;
    print(line(columns,
               joined<std::string>(
                   {each.name, name_of(type), std::to_string(n), figure(1e6 * seconds[0]), figure(1e6 * seconds[1])},
                   tally.judge(seconds[1] / seconds[0], has_target ? std::optional(1.0) : std::nullopt))));
  }
}

}  // namespace

void primitives_table(const Selection& selection, Tally& tally) {
  set_threads(1);
  const std::vector<peers::Peer> peers = peers::fortran_peers(1);
  if (peers.empty()) reject("this table needs OpenBLAS or the system's LAPACK, and neither can be loaded");
  print("\nThe calls of a column's loop on cpu, through the C++ API, on one thread, in microseconds\n");
  print_peers(std::span(peers).first(1));
  const std::vector<Column> columns = joined<Column>(
      {{"call", 14, true}, {"type", 14, true}, {"n", 5}, {"FLAG", 8}, {peers.front().name, 8}}, verdict_columns);
  print("\n" + heading_line(columns));
  for (const Type type : selection.types_or({Type::float64, Type::complex128})) {
    for (const Dim n : selection.sizes_or({200, 500, 2000})) {
      print_primitives(type, n, peers.front(), columns, selection.rounds_or(40), tally);
    }
  }
}

}  // namespace flag::bench
