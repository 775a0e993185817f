// Running a call as a choice says.
#include <flamegpu/api/scope.hpp>
#include <flamegpu/api/tuning.hpp>
#include <flamegpu/memory/proxy_call.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/format.h>

namespace flag::tuning {
namespace {

constexpr Site nowhere{nullptr, 0, nullptr};

// The host's back ends share their memory, so each operand stands in for itself.
blocks::Place own_place(const View& A, Access /*access*/) {
  const core::Storage& storage = core::checked_storage(A);
  return {core::corner_of(A, storage), storage.ld};
}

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
  // With no plan and no tiles, submit() would come back here.
  if (!choice.is_default() && plan_.is_default() && (tile_ == 0 || vendor_)) plan_ = "leaf";
}

Dim Runner::operator()(Call call) const {
  call.plan = plan_;
  if (vendor_) {
    blocks::submit_on_stand_ins(std::move(call), *vendor_, own_place);
    return 0;
  }
  if (tile_ == 0) return submit(call);
  Scope scope({.tile = tile_, .merge = merge_}, call.site.in(call.operation->name.c_str()));
  submit(call);
  return scope.end(call.site);
}

}  // namespace flag::tuning
