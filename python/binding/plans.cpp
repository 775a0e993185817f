#include "python/binding/arguments.hpp"

namespace flag::python {

void bind_plans(nb::module_& m) {
  nb::class_<Plan>(m, "Plan", "Which variant and block size to use at each level, such as 'var3:256/unb_var2'.")
      .def(
          "__init__", [](Plan* self, std::string_view text) { new (self) Plan(text, user_site()); },
          "text"_a = "default")
      .def_prop_ro("is_default", &Plan::is_default, "Whether the plan names nothing.")
      .def_prop_ro("variant", &Plan::variant, "The variant of the first level.")
      .def_prop_ro("block", &Plan::block, "The block size of the first level.")
      .def_prop_ro("names_block", &Plan::names_block, "Whether the text gave that block size.")
      .def_prop_ro("inner", &Plan::inner, "The next level.")
      .def_prop_ro("overrides", &Plan::overrides, nb::rv_policy::copy, "The plans of the operations that it calls.")
      .def_prop_ro("settings", &Plan::settings, "The settings for the back end's kernel.")
      .def_prop_ro("text", &Plan::text, "The plan as text.")
      .def("with_default_block", &Plan::with_default_block, "block"_a,
           "The same plan, with this block size wherever the text gave none.")
      .def("__eq__", &Plan::operator==, nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Plan& self) { return nb::hash(nb::cast(self.text())); })
      .def("__reduce__",
           [](const Plan& self) -> Reduced { return nb::make_tuple(nb::type<Plan>(), nb::make_tuple(self.text())); })
      .def("__str__", &Plan::text)
      .def("__repr__", [](const Plan& self) { return fmt::format("Plan('{}')", self.text()); });
}

}  // namespace flag::python
