#include "tools/tune/stability.hpp"

#include "tools/check/problems.hpp"

namespace flag::tune {

bool is_as_stable_as_default(const Operation& operation, const Plan& plan) try {
  using namespace tools::loops;
  constexpr Dim order = 40;
  constexpr double slack = 100;
  if (operation.test_case || (!operation.pmes.empty() && !operation.errors)) return true;
  const DefaultDevice on_cpu;
  const Type type = main_types(operation, {}).front();
  const Sample given(operation, type, std::array{order});
  const Call& before = given.call();
  if (const View& A = before.operands[0]; A.length() > 1 && A.width() > 1) {
    randomize_with_condition(A, operation.parameters[0].structure, std::pow(epsilon(type), -2.0 / 3), 1);
  }
  const Sample by_default(before), by_plan(before);
  const Call& usual = by_default.call();
  Call other = by_plan.call();
  other.plan = plan;
  if (submit(usual) != 0 || !(operation.residual(before, usual) < residual_limit)) return true;
  if (submit(other) != 0 || !(operation.residual(before, other) < residual_limit)) return false;

  const auto same_if_ints = [](const View& A, const View& B) { return A.type() != Type::int32 || equal(A, B); };
  if (!std::ranges::equal(operands_of(usual), operands_of(other), same_if_ints)) return false;
  if (!operation.errors) return true;
  const std::map<std::string, double> allowed = operation.errors(before, usual);
  return std::ranges::all_of(operation.errors(before, other), [&](const auto& error) {
    return error.second <= slack * std::max(allowed.at(error.first), order * epsilon(type));
  });
} catch (const Error&) {
  return false;
}

}  // namespace flag::tune
