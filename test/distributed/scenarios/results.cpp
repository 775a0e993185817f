// Distributed matrices give what ordinary ones do.
#include "../../blocks/program.hpp"
#include "scenarios.hpp"

#include <sched.h>
#include <unistd.h>

namespace test {
namespace {

using namespace flag;
using distributed::Layout;

// One random matrix, spread over the ranks and whole on each.
struct Twins {
  Matrix spread, whole;

  Twins(Type type, Dim m, Dim n, const Layout& layout, Structure structure, int seed)
      : spread(distributed::create(type, m, n, layout)), whole(type, m, n) {
    randomize(spread, structure, seed);
    randomize(whole, structure, seed);
  }
};

bool same_bits(const View& A, const View& B) { return equal(copy_of(A, Device("cpu")), copy_of(B, Device("cpu"))); }

double distance(const View& A, const View& B) {
  const Matrix difference = copy_of(A, Device("cpu"));
  axpy(-1, copy_of(B, Device("cpu")), difference);
  return max_abs(difference) / max_abs(B);
}

// Each grid in turn.
Layout layout_for(int turn, Dim tile) {
  int rows = turn % distributed::ranks() + 1;
  while (distributed::ranks() % rows != 0) --rows;
  return {tile, rows};
}

// The first two operands are views that start within a tile.
Call call_on(const Operation& definition, const std::array<View, 3>& matrices, int turn) {
  const auto triangle = turn % 2 == 0 ? lower : upper;
  const View A = matrices[0].block(2, 2, 17, 17);
  const View B = matrices[1].block(1, 0, 17, 17);
  if (definition.name == "chol") return {.operation = &definition, .operands = {triangle(A)}};
  const View turned = turn % 3 == 0 ? adjoint(A) : A;
  if (definition.name == "gemm") return {&definition, {turned, B, matrices[2].block(0, 0, 17, 17)}, -2, 0.5};
  return {&definition, {triangle(turned), B}, 2, 1, turn % 4 < 2 ? left : right};
}

void run_case(const Operation& definition, const std::string& plan, int turn) {
  const std::array types{Type::float64, Type::complex128, Type::float32, Type::complex64, Type::float64};
  const Type type = types.at(turn % types.size());
  const Layout layout = layout_for(turn, default_device().on_host() ? 4 + turn % 3 : 10);
  const Twins A(type, 19, 19, layout, definition.parameters[0].structure, turn);
  const Twins B(type, 18, 19, layout, Structure::general, turn + 1);
  const Twins C(type, 17, 17, layout, Structure::general, turn + 2);
  const auto run = [&](const std::array<View, 3>& operands, std::uint64_t shuffle) {
    Call call = call_on(definition, operands, turn);
    call.plan = plan;
    Scope scope({.tile = layout.tile, .shuffle = shuffle});
    submit(call);
    require(scope.end() == 0, "info");
    return call;
  };
  const std::array first{copy_of(A.spread), copy_of(B.spread), copy_of(C.spread)};
  const std::array second{copy_of(A.spread), copy_of(B.spread), copy_of(C.spread)};
  const Call done = run({first[0], first[1], first[2]}, 0);
  run({second[0], second[1], second[2]}, turn + 1);
  run({A.whole, B.whole, C.whole}, 0);

  const std::string name = definition.name + " by " + plan;
  const std::size_t output = definition.output();
  require(definition.residual(call_on(definition, {A.spread, B.spread, C.spread}, turn), done) < residual_limit, name);
  require(same_bits(first.at(output), second.at(output)), name + " twice");
  const View alone = std::array<View, 3>{A.whole, B.whole, C.whole}.at(output);
  require(distance(first.at(output), alone) < 100 * epsilon(type), name + " beside one rank's");
}

void every_plan() {
  int turn = 0;
  for (const char* name : {"chol", "trsm", "trmm", "gemm"}) {
    const Operation& definition = operation(name);
    run_case(definition, "default", turn++);
    if (!default_device().on_host() && definition.name != "chol") continue;
    run_case(definition, "recursive:7", turn++);
    for (const Variant& variant : definition.variants) {
      if (!variant.name.starts_with("unb_")) {
        run_case(definition, variant.name + ":7", turn++);
      } else if (variant.name == "unb_var3" && default_device().on_host()) {
        run_case(definition, variant.name, turn++);
      }
    }
  }
}

void bad_pivots() {
  for (const Dim bad : {0, 7, 12}) {
    const Matrix A = distributed::create(Type::float64, 15, 15, layout_for(static_cast<int>(bad), 4));
    set_diagonal(1, A);
    for (const Dim place : {bad + 1, Dim{14}}) set(-1, A.block(place, place, 1, 1));
    const View trailing = A.block(1, 1, 14, 14);
    require(chol(bad == 7 ? upper(trailing) : lower(trailing), bad == 0 ? "default" : "var1:3") == bad + 1, "info");
  }
}

void filling_and_measuring() {
  const Twins A(Type::complex128, 13, 9, layout_for(1, 4), Structure::general, 5);
  require(same_bits(A.spread, A.whole), "random numbers");
  const auto odd = [](const View& X) { return reverse(adjoint(X)).block(1, 2, 7, 10); };
  for (const View& X : {odd(A.spread), odd(A.whole)}) randomize(X, Structure::triangular, 6);
  require(same_bits(A.spread, A.whole), "random numbers in a view");
  require(std::abs(norm1(odd(A.spread)) / norm1(odd(A.whole)) - 1) < 1e-14, "norm1");
  require(std::abs(max_abs(A.spread) / max_abs(A.whole) - 1) < 1e-14, "max_abs");
  set(NAN, A.spread.block(5, 6, 1, 1));
  require(std::isnan(norm1(A.spread)) && std::isnan(max_abs(A.spread)), "a norm of NaN");
  require(norm1(distributed::create(Type::float32, 0, 3)) == 0, "an empty matrix");
}

void tiles_are_dealt_cyclically() {
  const Layout layout = distributed::completed({.tile = 3});
  const int columns = distributed::ranks() / layout.grid_rows;
  const auto owner = [&](Dim i, Dim j) { return i / 3 % layout.grid_rows * columns + j / 3 % columns; };
  const Matrix A = distributed::create(Type::float64, 10, 11, layout);
  distributed::for_each_own_tile(A, [&](const View& tile, Dim, Dim) { set(distributed::rank(), tile); });
  std::vector<double> all(distributed::rank() == 0 ? 110 : 0);
  distributed::gather(A, all.data(), 10);
  for (Dim k = 0; k < std::ssize(all); ++k)
    require(std::exchange(all[k], k) == double(owner(k % 10, k / 10)), "an owner");
  distributed::scatter(all.data(), 10, A);
  require(value_of(A.block(4, 7, 1, 1)) == 74.0, "a scattered element");

  std::vector<TaskRecord> records;
  Scope scope({.record = &records});
  scal(2, A);
  scope.end();
  require(records.size() == 16, "a task for each tile");
  for (const TaskRecord& task : records) {
    require(task.device == owner(task.output.object().row, task.output.object().col) && task.end > task.start,
            "a task's rank");
  }
}

void a_lone_16_bit_element_has_memory() {
  const Matrix A = distributed::create(Type::float16, 1, 1, {}, Device("cpu"));
  const std::uint16_t one = 0x3C00;
  std::uint16_t gathered = 0;
  distributed::scatter(&one, 1, A);
  distributed::gather(A, &gathered, 1);
  require(distributed::rank() != 0 || gathered == one, "a 16-bit element");
}

// Its panels and pivots fit no tile.
void pivoted_lu() {
  const Twins A(Type::float64, 13, 13, layout_for(1, 5), Structure::general, 8);
  const Matrix p = pivots_for(A.spread), q = pivots_for(A.whole);
  require(lu(A.spread, p) == 0 && lu(A.whole, q) == 0, "info");
  require(equal(p, q) && distance(A.spread, A.whole) < 1e-13, "LU");
}

int processors_of(pid_t thread) {
  cpu_set_t allowed{};
  require(sched_getaffinity(thread, sizeof allowed, &allowed) == 0, "the affinity");
  return CPU_COUNT(&allowed);
}

}  // namespace

void results() {
  every_plan();
  bad_pivots();
  filling_and_measuring();
  tiles_are_dealt_cyclically();
  a_lone_16_bit_element_has_memory();
  pivoted_lu();
}

void programs() {
  for (int seed = 1; seed <= 8; ++seed) {
    const Twins start(Type::float64, Program::order, Program::order, layout_for(seed, 2 + seed % 4), Structure::general,
                      0);
    for (const View& A : {View(start.spread), View(start.whole)}) {
      set(1, A);
      set(-2, lower(A));
    }
    // In some, one matrix is an ordinary one.
    Program plain(start.whole, start.whole, seed),
        spread(start.spread, seed % 4 == 0 ? start.whole : start.spread, seed);
    for (int i = 0; i < 30; ++i) plain.step();
    Scope scope({.shuffle = static_cast<std::uint64_t>(seed)});
    for (int i = 0; i < 30; ++i) spread.step();
    scope.end();
    for (const int which : {0, 1})
      require(same_bits(plain.matrix(which), spread.matrix(which)), "seed " + std::to_string(seed));
  }
}

// Enough tasks at once to reach every worker, under whatever settings of StarPU and OpenMP the case has made.
void busy_workers() {
  const Twins A(Type::float64, 400, 400, {.tile = 25}, Structure::positive_definite, 3);
  require(chol(lower(A.spread)) == 0 && chol(lower(A.whole)) == 0, "info");
  require(distance(A.spread, A.whole) < 1e-13, "the factor");

  const auto count_processors = [](const Call& call) {
    set(processors_of(0), call.operands[0]);
    return true;
  };
  const Operation& probe =
      register_operation({.name = "probe", .parameters = {{'A', Access::update, 'm', 'n'}}, .leaf = count_processors});
  const View corner = A.spread.block(0, 0, 1, 1);
  submit({.operation = &probe, .operands = {corner}});
  require(value_of(corner).real() == processors_of(getppid()), "a worker may use all the processors that mpirun may");
}

}  // namespace test
