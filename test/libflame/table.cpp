// Every FLAME/C call gets the same arguments in libflame and in FLAG, and must have the same effects.
#include "table.hpp"

#include "support/mock.hpp"

#include <flamegpu/api/scope.hpp>

using namespace test;

namespace {

std::vector<std::string> all_rows() {
  std::vector<std::string> rows;
  Trials().of_double().run([&](Trial& t) {
    Arguments none{t, false, Arguments::copies};
    rows = libflame().rows(none);
  });
  return rows;
}

// The mock has no fill or steps, for which the library would go to the host. No value matters here, so these do
// nothing.
flag::Device mock_with_fill() {
  static FLAG_Backend table = mock::table();
  table.name = "mock-with-fill";
  table.fill = [](FLAG_Queue*, const FLAG_Fill_args*) -> FLAG_Error { return FLAG_SUCCESS; };
  table.steps = [](FLAG_Queue*, const FLAG_Steps_args*) -> FLAG_Error { return FLAG_SUCCESS; };
  flag::register_backend(table);
  return flag::Device(table.name);
}

// Whether the row asks for something that only the host can hold or make.
bool is_for_the_host(const std::string& row) {
  return std::ranges::any_of(
      std::array{"FLA_Finalize()", "FLA_Clock", "_buffer_to_object", "_object_to_buffer", "FLA_Obj_buffer_at_view",
                 "_PTR", "pointed_at", "FLA_Obj_equals", "_real_scalar", "_complex_scalar", "FLA_Max_elemwise_diff",
                 "shown", "FLA_Random", "at_pointers"},
      [&](const char* name) { return contains(row, name); });
}

}  // namespace

// A trip through the host would have to wait for the device. The scope puts off the wait for a factorization's info.
Test(table, no_call_waits_unless_its_result_is_for_the_host) {
  const std::vector<std::string> rows = all_rows();
  Trials().on({mock_with_fill()}).run([&](Trial& t) {
    const std::string text = t.each("row", rows);
    if (is_for_the_host(text)) return;
    Arguments arguments{t, t.either("by_rows"), Arguments::transfers, [](const std::function<void()>& row) {
                          const flag::Scope scope;
                          const long waits = mock::state.waits;
                          row();
                          require(mock::state.waits == waits, "the host waited");
                        }};
    flame_over_flag().run(std::ranges::find(rows, text) - rows.begin(), arguments);
  });
}

Test(table, every_call_agrees_with_libflame) {
  const std::vector<std::string> rows = all_rows();
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    bool agreed = true;
    Trials().rounds(2).run([&](Trial& t) {
      // A period of 7 keeps the layouts out of step with the options.
      const std::size_t layout = count++ % 7 % 6;
      Arguments arguments{t, layout % 2 == 1, Arguments::Way(layout / 2)};
      const Effects expected = libflame().run(row, arguments);
      for (const auto& [name, values] : flame_over_flag().run(row, arguments)) {
        const double error = max_abs(values - expected.at(name)) / std::max(max_abs(values), 1.0);
        if (error < 30 * flag::epsilon(t.type) || !agreed) continue;
        std::string options;
        for (const auto& [option, value] : arguments.options) options += " " + option + "=" + std::to_string(value);
        cr_expect_fail("%s\n  differs by %g in %s, for %s on %s with layout=%zu%s", rows[row].c_str(), error,
                       name.c_str(), flag::name_of(t.type), t.device.backend_name().c_str(), layout, options.c_str());
        agreed = false;
      }
    });
  }
}
