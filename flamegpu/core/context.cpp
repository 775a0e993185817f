#include <flamegpu/core/context.hpp>

#include <flamegpu/core/embedding.hpp>

#include <fmt/format.h>

namespace flag {
namespace core {

constinit thread_local Context context{};
constinit std::atomic<void (*)()> interrupt_check = nullptr;

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void reject_in_batch(const Site& site) {
  const Frame* frame = context.frame;
  fail(FLAG_ERROR_STATE, site.in("for_each_member"),
       "a batch's loop runs once for all members, so it cannot wait, or reach elements by other means than a call{}",
       frame && !frame->call.operation->variants.empty()
           ? fmt::format("; this plan of {} does", frame->call.operation->name)
           : "");
}

Site site_of(const Call& call) { return call.site.in(call.operation->name.c_str()); }

void raise(FLAG_Error code, const Site& site, fmt::string_view format, fmt::format_args values) {
  throw Error(code, site, fmt::vformat(format, values));
}

bool is_observed() { return context.observer != nullptr; }

void note_repartition(const Exposure& step, const Site& site) {
  if (context.observer) context.observer->repartitioned(step, site);
}

void note_continue(const Exposure& step, const Site& site) {
  if (context.observer) context.observer->continued(step, site);
}

namespace {

std::string heading(const Site& site) {
  const std::string place = site.file ? fmt::format("{}:{}: ", site.file, site.line) : "";
  return site.routine ? fmt::format("{}{}: ", place, site.routine) : place;
}

std::string located(const Site& site, const std::string& message) {
  const Frame* outermost = outermost_frame();
  if (!outermost) return heading(site) + message;
  const Site first = site_of(outermost->call);
  if (first.file == site.file && first.line == site.line) return heading(first) + message;
  return heading(first) + "in " + heading(site) + message;
}

}  // namespace
}  // namespace core

Error::Error(FLAG_Error code, const Site& site, const std::string& message)
    : Error(code, core::located(site, message)) {}

Observer::Observer() : hidden_(core::context.observer) { core::context.observer = this; }
Observer::~Observer() { core::context.observer = hidden_; }

}  // namespace flag
