// Every FLAME/C call gets the same arguments in libflame and in FLAG, and must have the same effects.
#include "table.hpp"

using namespace test;

Test(table, every_call_agrees_with_libflame) {
  std::vector<std::string> rows;
  Trials().of_double().run([&](Trial& t) {
    Arguments none{t, false, Arguments::copies};
    rows = libflame().rows(none);
  });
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
