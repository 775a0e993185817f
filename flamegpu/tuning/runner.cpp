// Running a call as a choice says.
#include <flamegpu/api/tuning.hpp>
#include <flamegpu/dispatch/stages.hpp>

#include <fmt/format.h>

namespace flag::tuning {
namespace {

constexpr Site nowhere{nullptr, 0, nullptr};

}  // namespace

std::string Choice::text() const {
  if (vendor) return "the BLAS's routine";
  if (tile == 0) return plan;
  return fmt::format("{}, tiles of {}{}", plan, tile, merge > 0 ? fmt::format(" merged by {}", merge) : "");
}

Runner::Runner(const Operation& operation, const Choice& choice)
    : plan_(choice.plan, nowhere), tile_(choice.tile), merge_(choice.merge) {
  check_plan(operation, plan_, nowhere);
  if (choice.vendor) {
    if (operation.scalars == Scalars::none) throw Error(FLAG_ERROR_PLAN, "the BLAS has no such routine");
    vendor_ = Device("blas", 0, nowhere);
  }
}

Dim Runner::operator()(const Call& call) const {
  const bool is_default = plan_.is_default() && tile_ == 0 && !vendor_;
  return core::submit(call, is_default ? nullptr : this);
}

}  // namespace flag::tuning
