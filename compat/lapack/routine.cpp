#include "compat/lapack/routine.hpp"

#include <flamegpu/platform/environment.hpp>

#include <cstdio>
#include <cstdlib>

namespace flag::fortran {
namespace {

// Whether this thread is already in a routine. The blas back end calls a CBLAS, which may call these symbols in turn.
constinit thread_local bool inside = false;

Device host_device() {
  static const Device device("cpu");
  return device;
}

// FLAG_PLAN lists a plan for each operation, in the syntax of the overrides between a plan's braces.
Plan read_plans() {
  const std::string text = platform::variable("FLAG_PLAN");
  if (text.empty()) return {};
  const Site site{nullptr, 0, "FLAG_PLAN"};
  if (text.find('=') == std::string::npos) {
    throw Error(FLAG_ERROR_PLAN, site, "'" + text + "' names no operation; write OPERATION=PLAN, as in chol=var1:64");
  }
  Plan plans("leaf{" + text + "}", site);
  for (const auto& [name, plan] : plans.overrides()) check_plan(operation(name, site), plan, site);
  return plans;
}

// What the environment asks for.
struct Settings {
  // Transfers in every call would slow most programs down, so a GPU is used only if it is asked for.
  Device device = platform::variable("FLAG_BACKEND").empty() ? host_device() : default_device({nullptr, 0, nullptr});
  Plan plans = read_plans();
  bool is_cpu = device == host_device();
  bool has_plans = !plans.overrides().empty();
};

[[gnu::noinline]] const Settings* read_settings() { return new Settings; }

const Settings& settings() {
  // Never destroyed, since other threads may still be calling as the program ends.
  static const Settings* const all = read_settings();
  return *all;
}

[[gnu::noinline]] const Plan* find_plan(const Plan& plans, std::string_view operation) {
  const auto found = std::ranges::find(plans.overrides(), operation, &Plan::Overrides::value_type::first);
  return found == plans.overrides().end() ? nullptr : &found->second;
}

}  // namespace

[[gnu::noinline]] void stop_program(const char* symbol, const char* reason) {
  std::fprintf(stderr, "libflag_lapack: %s: %s\n", symbol, reason);
  std::exit(EXIT_FAILURE);
}

Plan Arrays::plan(std::string_view operation) const {
  const Plan* found = find_plan(plans_, operation);
  return found ? *found : Plan();
}

View Arrays::attach(Type type, void* data, int m, int n, Dim row_stride, Dim col_stride) {
  return held_.emplace_back(
      Matrix::attach(type, m, n, data, row_stride, col_stride, device_.on_host() ? device_ : host_device()));
}

View Arrays::attach_vector(VectorIn x, int n) {
  const View stored = attach(type_, x.data, n, 1, std::abs(Dim{x.step}), 1);
  return x.step > 0 ? stored : reverse_rows(stored);
}

// Returns the view to compute on. A reversed vector is always copied, since otherwise the call would copy its matrix.
View Arrays::place(const View& original, bool written) {
  if (device_.on_host() && !original.is(View::reversed) && (written || inputs_ != Inputs::copied)) return original;
  const View copied = held_.emplace_back(copy_of(original, device_));
  if (written) results_.emplace_back(copied, original);
  return copied;
}

View Arrays::scaled(const Scalar& factor, const View& x) {
  const View copied = held_.emplace_back(copy_of(x));
  scal(factor, copied);
  return copied;
}

void Arrays::write_back() const {
  for (const auto& [copied, original] : results_) transfer(copied, original);
  if (!device_.on_host()) sync();
}

Direct Routine::direct(int order, std::string_view operation) const try {
  const Settings& all = settings();
  const bool is_plain = order > 0 && all.is_cpu && !(all.has_plans && find_plan(all.plans, operation));
  return {is_plain ? core::direct_route(order) : core::DirectRoute(), symbol_};
} catch (const std::exception& error) {
  stop_program(symbol_, error.what());
}

[[gnu::noinline]] void Routine::run_on_arrays(const char* symbol, Type type,
                                              const std::function<void(Arrays&)>& work) try {
  const bool nested = std::exchange(inside, true);
  const Plan none;
  const auto attempt = [&](Arrays::Inputs how) {
    Arrays arrays(type, nested ? host_device() : settings().device, how, nested ? none : settings().plans);
    work(arrays);
    arrays.write_back();
  };
  try {
    attempt(Arrays::Inputs::in_place);
  } catch (const Error& error) {
    // LAPACK's rectangular packed formats keep an output in the unused half of a triangular input, which FLAG sees as
    // an overlap.
    if (error.code() != FLAG_ERROR_OVERLAP) throw;
    attempt(Arrays::Inputs::copied);
  }
  inside = nested;
} catch (const std::exception& error) {
  stop_program(symbol, error.what());
}

}  // namespace flag::fortran
