// Registered operations, and calls of them.
#include "python/binding/arguments.hpp"
#include "tools/derive/notation.hpp"

namespace flag::python {
namespace {

using Attributes = std::map<std::string, std::variant<std::int64_t, std::uint64_t, double>>;

void set_operands(Entry& entry, Call& call, const std::vector<Like<View>>& operands) {
  const std::size_t count = call.operation->parameters.size();
  if (operands.size() > count) {
    throw Error(FLAG_ERROR_ARGUMENT, entry.site,
                fmt::format("{} takes {} operands, and not {}", call.operation->name, count, operands.size()));
  }
  call.operands = {};
  std::ranges::copy(take(entry, operands), call.operands.begin());
}

// Python has one kind of integer, and may give one for a float.
void set_attributes(Call& call, const Attributes& given) {
  const auto& known = call.operation->attributes;
  for (const auto& [name, value] : given) {
    const AttributeValue usual = attribute_of(call, name);
    const auto fitted = [&]<class T>(T number) -> AttributeValue {
      if (std::holds_alternative<double>(usual)) return static_cast<double>(number);
      if (std::integral<T> && std::holds_alternative<std::uint64_t>(usual) && !(number < T(0)))
        return static_cast<std::uint64_t>(number);
      return number;
    };
    call.attributes.at(std::ranges::find(known, name, &Operation::Attribute::name) - known.begin()) =
        std::visit(fitted, value);
  }
}

// Changes a call, and holds on to what it names then.
void change(HeldCall& self, const std::function<void(Entry&, Call&)>& edit) {
  Entry entry;
  Call call = self.call;
  edit(entry, call);
  self = HeldCall(call);
}

void bind_operation(nb::module_& m) {
  nb::class_<Operation>(m, "Operation", "An operation that is registered. Calling it runs it.")
      .def_ro("name", &Operation::name)
      .def_ro("summary", &Operation::summary)
      .def_ro("parameters", &Operation::parameters, nb::rv_policy::copy)
      .def_ro("scalars", &Operation::scalars)
      .def_prop_ro(
          "variants",
          [](const Operation& self) {
            nb::typed<nb::dict, nb::str, nb::str> invariants;
            for (const Variant& variant : self.variants) invariants[variant.name.c_str()] = variant.invariant;
            return invariants;
          },
          "The name of each variant, with the invariant that it states.")
      .def_prop_ro("_arguments", tools::loops::arguments_of)
      .def(
          "__call__",
          [](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
            return helper("_operations", "call_operation")(self, *args, **kwargs);
          },
          nb::sig("def __call__(self, *arguments: object, plan: Plan | str | None = None, **attributes: float) -> int"),
          "Takes alpha if there is one, and the operands, with beta before the output. Returns the info.")
      .def(
          "__eq__", [](const Operation& self, const Operation& other) { return &self == &other; }, nb::is_operator(),
          nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Operation& self) { return reinterpret_cast<std::intptr_t>(&self); })
      .def("__reduce__",
           [](const Operation& self) -> Reduced {
             return nb::make_tuple(helper("_operations", "_named"), nb::make_tuple(self.name));
           })
      .def("__repr__", [](const Operation& self) {
        return fmt::format("<Operation {}{}{}>", self.name, self.summary.empty() ? "" : ": ", self.summary);
      });
  m.def("is_built_in", is_built_in, "operation"_a, "Whether the operation is the library's own.");
  m.def("operations", operations, nb::rv_policy::reference, "All registered operations.");
  m.def(
      "operation", [](std::string_view name) { return &operation(name, user_site()); }, nb::rv_policy::reference,
      "name"_a, "The operation of that name.");
  m.def("check_plan", bound(check_plan), "operation"_a, "plan"_a,
        "Raises an error unless the plan suits the operation.");
}

void bind_call(nb::module_& m) {
  nb::class_<HeldCall> held(m, "Call", "One use of an operation, with all its arguments.");
  held.def(
          "__init__",
          [](HeldCall* self, const Operation& operation, const std::vector<Like<View>>& operands, Like<Scalar> alpha,
             Like<Scalar> beta, Side side, Like<Plan> plan, const std::optional<Attributes>& attributes) {
            Entry entry;
            Call call{&operation, {}, take(entry, alpha), take(entry, beta), side, take(entry, plan), entry.site};
            set_operands(entry, call, operands);
            if (attributes) set_attributes(call, *attributes);
            new (self) HeldCall(call);
          },
          "operation"_a, "operands"_a, nb::kw_only(), "alpha"_a = 1, "beta"_a = 1, "side"_a = left, or_none("plan"),
          or_none("attributes"))
      .def_prop_ro(
          "operation", [](const HeldCall& self) { return self.call.operation; }, nb::rv_policy::reference)
      .def_prop_rw(
          "operands",
          [](const HeldCall& self) {
            return tuple_of(std::span(self.call.operands).first(self.call.operation->parameters.size()));
          },
          [](HeldCall& self, const std::vector<Like<View>>& operands) {
            change(self, [&](Entry& entry, Call& call) { set_operands(entry, call, operands); });
          },
          "The operands, in the order of the parameters.")
      .def_prop_ro("side", [](const HeldCall& self) { return self.call.side; })
      .def_prop_ro("plan", [](const HeldCall& self) { return self.call.plan; })
      .def_prop_ro(
          "attributes",
          [](const HeldCall& self) {
            nb::typed<nb::dict, nb::str, nb::any> values;
            for (const auto& each : self.call.operation->attributes)
              values[each.name.c_str()] = attribute_of(self.call, each.name);
            return values;
          },
          "The value of each attribute.")
      .def("__repr__", repr_of_fields);
  for (const auto& [name, member] : {std::pair("alpha", &Call::alpha), {"beta", &Call::beta}}) {
    held.def_prop_rw(
        name, [member](const HeldCall& self) { return scalar_object(self.call.*member); },
        [member](HeldCall& self, Like<Scalar> value) {
          change(self, [&](Entry& entry, Call& call) { call.*member = take(entry, value); });
        });
  }

  m.def("submit", bound(+[](const Call& call, Site) { return submit(call); }), "call"_a,
        "Checks the call and runs it. Returns its info, or 0 inside a scope.");
  m.def("submit_batch", bound(+[](const Call& call, const View& info, Site) { submit_batch(call, info); }), "call"_a,
        "info"_a, "Runs a call whose operands are batches.");
  m.def("reduced", bound(+[](const Call& call, Site) { return reduced(call); }), "call"_a,
        "The same call as variants and PMEs see it.");
  m.def("output_for", bound(+[](const Call& call, std::size_t index, Site) { return output_for(call, index); }),
        "call"_a, "index"_a, "Makes the call's output with that index, filled with zeros.");
  m.def(
      "extent",
      [](const HeldCall& self, char dimension) {
        Entry entry;
        return extent(take(entry, self), dimension);
      },
      "call"_a, "dimension"_a, "The size of one of the operation's dimensions in this call.");
  m.def(
      "multiply_adds", [](const HeldCall& self, double count) { return multiply_adds(self.call, count); }, "call"_a,
      "count"_a, "The flops of so many multiply-adds in the call's type.");
}

}  // namespace

void bind_operations(nb::module_& m) {
  bind_operation(m);
  bind_call(m);
}

}  // namespace flag::python
