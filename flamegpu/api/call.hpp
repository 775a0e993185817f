// Every routine becomes a Call and passes through submit().
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/sweep.hpp>

#include <array>
#include <functional>
#include <variant>

namespace flag {

struct Operation;

namespace core {

// A function that an operation supplies. It may capture state, and it may be given as an overloaded name.
template <class Signature>
struct Hook : std::function<Signature> {
  using std::function<Signature>::function;
  Hook() = default;
  Hook(Signature* plain) : std::function<Signature>(plain) {}
};

}  // namespace core

// The limits of one call.
inline constexpr int max_operands = 8;
inline constexpr int max_attributes = 4;

// A call's operands, in the order of its operation's parameters. Those that the operation lacks are empty views.
// A structured binding names the first four, as in `const auto& [A, B, C, D] = call.operands`.
struct Operands : std::array<View, max_operands> {};

// The value of an argument that is no matrix and no coefficient, such as a seed or a tolerance. If it is left empty,
// the call takes the operation's default.
using AttributeValue = std::variant<std::monostate, std::int64_t, std::uint64_t, double>;

// One use of an operation, with all its arguments. It is a plain value, which the tools record and a task holds.
struct Call {
  const Operation* operation = nullptr;
  Operands operands{};
  Scalar alpha = 1;
  Scalar beta = 1;
  Side side = left;  // `right` means that the operation's equation holds for the transposes of the operands
  Plan plan{};
  Site site{};
  std::array<AttributeValue, max_attributes> attributes{};  // in the order of the operation's attributes
};

// Checks the call, shows it to the thread's observer, and runs it: by the plan's variant, else by the operation's leaf,
// else by a PME on halves. Returns LAPACK's info, or 0 inside a scope. Throws an Error if the arguments are wrong.
FLAG_API Dim submit(const Call& call);

// The call's value of an attribute, else the operation's default. Throws if the operation has no such attribute.
FLAG_API AttributeValue attribute_of(const Call& call, std::string_view name);

// The size of one of the operation's dimensions in this call. Throws if the operation has no such dimension.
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
  // A call that `entering` let run has returned.
  virtual void finished(const Call& /*call*/, int /*depth*/) {}
  // Once for each operand of a sweep's step, and for each Repart or Cont_with call.
  virtual void repartitioned(const Exposure& /*step*/, const Site& /*site*/) {}
  virtual void continued(const Exposure& /*step*/, const Site& /*site*/) {}

 private:
  Observer* hidden_;
};

}  // namespace flag

template <>
struct std::tuple_size<flag::Operands> : std::integral_constant<std::size_t, 4> {};
template <std::size_t Index>
struct std::tuple_element<Index, flag::Operands> {
  using type = flag::View;
};
