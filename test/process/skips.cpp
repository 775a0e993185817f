// The tests' own support: how a skip inside a loop over devices is reported.
#include "support/trial.hpp"

#include <cstdio>
#include <cstdlib>

// The case runs itself again, in a process where SKIPPED_TURNS says how many of the two turns skip.
Test(skips, end_only_the_turn_of_one_device) {
  if (const char* count = std::getenv("SKIPPED_TURNS")) {
    int turn = 0;
    return test::Trials().on({flag::Device("cpu"), flag::Device("cpu")}).of_double().run([&](test::Trial&) {
      if (turn++ < *count - '0') test::skip("on purpose");
      std::fputs("a turn ran\n", stderr);
    });
  }
  const auto skipping = [](const std::string& count) {
    return test::run({"env", "-u", "BXFI_MAP", "SKIPPED_TURNS=" + count,
                      std::filesystem::read_symlink("/proc/self/exe"), "--filter", "skips/*"});
  };
  const test::Outcome one = skipping("1"), both = skipping("2");
  cr_expect(one.status == 0 && test::contains(one.err, "a turn ran"));
  cr_expect(test::contains(one.err, "[SKIP] skips::end_only_the_turn_of_one_device: on cpu, on purpose"));
  cr_expect(both.status == 77 && !test::contains(both.err, "a turn ran"));
}
