// Every routine becomes a Call and passes through submit().
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/sweep.hpp>

#include <array>

namespace flag {

struct Operation;

inline constexpr int max_operands = 4;

struct Call {
  const Operation* operation = nullptr;
  std::array<View, max_operands> operands{};  // in the order of the operation's parameters, which say what is written
  Scalar alpha = 1;
  Scalar beta = 1;
  Side side = left;  // `right` means that the operation's equation holds for the transposes of the operands
  Plan plan{};
  Site site{};
};

// Checks the call, shows it to the thread's observer, and runs it: by the plan's variant, else by the operation's leaf,
// else by a PME on halves. Returns LAPACK's info, or 0 inside a scope.
FLAG_API Dim submit(const Call& call);

// The size of one of the operation's dimensions in this call.
FLAG_API Dim extent(const Call& call, char dimension);

// The same call as variants and PMEs see it: on the left side, and on the operation's one case.
FLAG_API Call reduced(Call call);

// Sees the calling thread's calls and loop steps for as long as it lives. The newest one hides any older.
class FLAG_API Observer {
 public:
  Observer();
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer();

  // A call before its checks. Returning false drops it.
  virtual bool offered(const Call& /*call*/, int /*depth*/) { return true; }
  // A call that has passed its checks, under `depth` running variants or PMEs. Returning false keeps it from running.
  virtual bool entering(const Call& /*call*/, int /*depth*/) { return true; }
  virtual void finished(const Call& /*call*/, int /*depth*/) {}
  // Once for each operand of a sweep's step, and for each Repart or Cont_with call.
  virtual void repartitioned(const Exposure& /*step*/, const Site& /*site*/) {}
  virtual void continued(const Exposure& /*step*/, const Site& /*site*/) {}

 private:
  Observer* hidden_;
};

}  // namespace flag
