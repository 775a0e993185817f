#include "compat/lapack/routine.hpp"

#include <flamegpu/platform/environment.hpp>

#include <cstdio>
#include <cstdlib>

namespace flag::fortran {
namespace {

// Whether this thread is already in a routine. The blas back end calls a CBLAS, which may call these symbols in turn.
constinit thread_local bool inside = false;

// Transfers in every call would slow most programs down, so a GPU is used only if it is asked for.
Device chosen_device() {
  static const Device device =
      platform::variable("FLAG_BACKEND").empty() ? Device("cpu") : default_device({nullptr, 0, nullptr});
  return device;
}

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

}  // namespace

std::complex<double> value_at(const void* address, Type type) {
  return with_element(type, [&]<class T>(T) { return std::complex<double>(*static_cast<const T*>(address)); });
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

Routine::Routine(const char* symbol, Type type, void* const* addresses)
    : symbol_(symbol), type_(type), nested_(inside), addresses_(addresses) {}

Plan Routine::plan(std::string_view operation) const {
  // Never destroyed, since other threads may still be calling as the program ends.
  static const Plan& plans = *new Plan(read_plans());
  const auto found = std::ranges::find(plans.overrides(), operation, &Plan::Overrides::value_type::first);
  return nested_ || found == plans.overrides().end() ? Plan() : found->second;
}

int Routine::rejects(std::initializer_list<Check> checks) const {
  int first = first_bad_;
  for (const auto& [position, valid] : checks) {
    if (!valid && (first == 0 || position < first)) first = position;
  }
  if (first != 0) report_bad_argument(symbol_, first);
  return first;
}

void Routine::run(const std::function<void(Arrays&)>& work) const try {
  inside = true;
  const auto attempt = [&](Arrays::Inputs how) {
    Arrays arrays(type_, nested_ ? host_device() : chosen_device(), how);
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
  inside = nested_;
} catch (const std::exception& error) {
  // The Fortran interface has no way to report such an error to the caller.
  std::fprintf(stderr, "libflag_lapack: %s: %s\n", symbol_, error.what());
  std::exit(EXIT_FAILURE);
}

}  // namespace flag::fortran
