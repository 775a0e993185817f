#include "python/binding/arguments.hpp"

namespace flag::python {

HeldCall::HeldCall(const Call& given) : call(given) {
  call.site.operands = call.site.routine = nullptr;
  const auto hold = [&](const View& A) {
    if (auto owner = owner_of(A)) owners.push_back(std::move(owner));
  };
  std::ranges::for_each(call.operands, hold);
  for (const Scalar& scalar : {call.alpha, call.beta}) hold(scalar.view());
}

Plan take(Entry& entry, Like<Plan> plan) {
  if (plan.object.is_none()) return {};
  // It may name a variant that is written in Python.
  entry.may_wait();
  if (nb::isinstance<Plan>(plan.object)) return nb::cast<Plan>(plan.object);
  if (nb::isinstance<nb::str>(plan.object)) return {nb::cast<std::string_view>(plan.object), entry.site};
  throw Error(FLAG_ERROR_TYPE, entry.site,
              fmt::format("a plan is a Plan or a text such as 'var3:128', and not {}", nb::repr(plan.object).c_str()));
}

Type take(Entry& /*entry*/, Like<Type> type) {
  if (Type own = Type::float64; nb::try_cast(type.object, own, false)) return own;
  return nb::cast<Type>(helper("_arrays", "type_of")(type.object));
}

Device take(Entry& entry, Like<Device> device) {
  entry.may_wait();
  if (nb::isinstance<Device>(device.object)) return nb::cast<Device>(device.object);
  return nb::cast<Device>(helper("_arrays", "device_of")(device.object));
}

Path take(Entry& entry, Like<Path> path) {
  entry.may_wait();
  if (Path own; nb::try_cast(path.object, own)) return own;
  throw Error(FLAG_ERROR_TYPE, entry.site, fmt::format("{} is not a path", nb::repr(path.object).c_str()));
}

Call take(Entry& entry, const HeldCall& held) {
  entry.may_wait();
  for (const auto& owner : held.owners) entry.use({}, owner);
  Call call = held.call;
  call.site = entry.site;
  return call;
}

std::vector<View> take(Entry& entry, const std::vector<Like<View>>& views) {
  std::vector<View> taken;
  taken.reserve(views.size());
  for (const Like<View>& A : views) taken.push_back(take(entry, A));
  return taken;
}

nb::typed<nb::object, nb::any> scalar_object(const Scalar& alpha) {
  if (alpha.is_view()) return nb::cast(Handle{alpha.view()});
  return alpha.value().imag() == 0 ? nb::cast(alpha.value().real()) : nb::cast(alpha.value());
}

Number number_in(const View& alpha, Site site) {
  const std::complex<double> value = value_of(alpha, site);
  if (is_complex(alpha.type())) return value;
  return alpha.type() == Type::int32 ? Number(static_cast<std::int64_t>(value.real())) : Number(value.real());
}

}  // namespace flag::python
