// The tuning file: its place, its format, and adding to it.
#include <flamegpu/api/tuning.hpp>

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "support/support.hpp"

using namespace test;
namespace tuning = flag::tuning;

namespace {

std::string format_1() { return read_file(source("test/tune/files/format-1.json")); }

tuning::Entry entry(const std::string& device, flag::Dim n, const std::string& plan = "var3:64") {
  return {{"cpu", device, 1, "chol", "double", "A lower"}, n - n / 4, n + n / 4, {plan}, n, 1.25};
}

std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

std::string error_of(const auto& work) {
  try {
    work();
  } catch (const flag::Error& error) {
    return error.what();
  }
  return "no error";
}

auto files_in(const Scratch& folder) { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

}  // namespace

Test(file, is_named_by_the_environment) {
  unsetenv("FLAG_TUNING");
  unsetenv("HOME");
  for (const auto& [name, value, expected] : {std::tuple{"XDG_CACHE_HOME", "relative", ""},
                                              {"HOME", "/h", "/h/.cache/flamegpu/tuning.json"},
                                              {"XDG_CACHE_HOME", "/c", "/c/flamegpu/tuning.json"},
                                              {"FLAG_TUNING", "", "/c/flamegpu/tuning.json"},
                                              {"FLAG_TUNING", "mine.json", "mine.json"},
                                              {"FLAG_TUNING", "off", ""}}) {
    setenv(name, value, 1);
    cr_expect(tuning::path() == expected, "%s=%s gives %s", name, value, tuning::path().c_str());
  }
}

Test(file, the_first_format_still_opens) {
  const Scratch folder;
  for (const std::string& text : {format_1(), "\xEF\xBB\xBF" + replaced(format_1(), "\n", "\r\n")}) {
    const auto [plans, routines] = tuning::read(folder.write("t.json", text));
    cr_assert(plans.size() == 3 && routines.size() == 1);
    const auto& [key, from, to, choice, n, gain] = plans[0];
    cr_expect(key == tuning::Key("cpu", "An example processor", 8, "lu", "double", "plain"));
    cr_expect(from == 707 && to == 1414 && n == 1000 && gain == 1.21 && choice == tuning::Choice("default", 96, 2));
    cr_expect(plans[1].choice.vendor && plans[2].choice.plan == "var2:8");
    cr_expect(routines[0].type == "double complex" && routines[0].n == 512 && routines[0].ours_is_faster());
  }
}

Test(file, adding_replaces_only_what_it_supersedes) {
  const Scratch folder;
  const Path file =
      folder.write("t.json", replaced(replaced(format_1(), "{", "{\"note\": [1],"), "\"n\":1000", "\"x\":7"));
  tuning::add(file, {{entry("mine", 100), entry("mine", 400), entry("yours", 100)}});
  tuning::add(file, {{entry("mine", 110, "var1:8")}, {{"An example card", "trsm", "double complex", 512, 3, 2}}});
  const auto [plans, routines] = tuning::read(file);
  cr_assert(plans.size() == 6 && routines.size() == 1);
  cr_expect(plans[3].n == 400 && plans[4].key.device == "yours" && plans[5].choice.plan == "var1:8");
  cr_expect(routines[0].ours == 3);
  cr_expect(contains(read_file(file), "\"note\"") && contains(read_file(file), "\"x\":7"));
  cr_expect_eq(files_in(folder), 1);
}

Test(file, a_whole_number_may_have_a_point) {
  const Scratch folder;
  const auto tile_from = [&](const std::string& number) {
    return tuning::read(folder.write("t.json", replaced(format_1(), ":96", ":" + number))).plans.at(0).choice.tile;
  };
  cr_expect_eq(tile_from("96.0"), 96);
  cr_expect(contains(error_of([&] { tile_from("96.5"); }), "\"tile\" must be a whole number"));
}

Test(file, a_damaged_or_newer_one_is_named_and_left_alone) {
  const Scratch folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {format_1().substr(0, 100), "damaged: line 4 is not valid JSON"},
      {replaced(format_1(), "\"version\": 1", "\"version\": 2"), "version 2, newer than the 1"},
      {"[]", "\"version\" must be a whole number"},
      {R"({"version": 1, "plans": 3})", "\"plans\" must be a list"},
      {replaced(format_1(), "\"from\":88", "\"from\":-88"), R"(item 2 of "plans", "from" must be a whole number)"},
      {replaced(format_1(), "\"from\":88", "\"from\":880"), "must not exceed"},
      {replaced(format_1(), "\"tile\":96", "\"tile\":9999999999"), "\"tile\" is too large"},
      {replaced(format_1(), "0.00025", "0"), "\"ours\" must be positive"},
      {replaced(format_1(), "0.00025", "1e999"), "a number is too large"},
      {std::string(100000, '['), "nested too deeply"},
      {"gemm d 8 1 2 a card\n", "line 1 is not valid JSON"}};
  for (const auto& [text, reason] : cases) {
    const Path file = folder.write("t.json", text);
    const std::string error = error_of([&] { tuning::read(file); });
    cr_expect(error.starts_with(file.string()) && contains(error, reason), "%s", error.c_str());
    cr_expect(error_of([&] { tuning::add(file, {{entry("mine", 100)}}); }) == error);
    cr_expect(read_file(file) == text && files_in(folder) == 1);
  }
  cr_expect(contains(error_of([&] { tuning::read(folder.path()); }), "must be a regular file"));
}

Test(file, is_replaced_whole_or_not_at_all) {
  const Scratch folder;
  const Path file = folder.write("t.json", format_1());
  std::ifstream reader(file);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{200, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  const std::string error = error_of([&] { tuning::add(file, {{entry("mine", 100)}}); });
  setrlimit(RLIMIT_FSIZE, &usual);
  cr_expect(contains(error, "cannot write"), "%s", error.c_str());
  cr_expect(contains(error_of([&] { tuning::add(file, {{entry("mine", -100)}}); }), "whole number"));
  cr_expect(read_file(file) == format_1() && files_in(folder) == 1);

  tuning::add(file, {{entry("mine", 100)}});
  cr_expect(std::string(std::istreambuf_iterator<char>(reader), {}) == format_1());
  cr_expect_eq(tuning::read(file).plans.size(), 4);
}

Test(file, writers_at_once_lose_nothing) {
  const Scratch folder;
  const Path file = folder / "new/t.json";
  {
    std::vector<std::jthread> writers;
    for (const char* name : {"a", "b", "c", "d"}) {
      writers.emplace_back([&file, name] {
        for (int i = 0; i < 8; ++i) tuning::add(file, {{entry(name + std::to_string(i), 100)}});
      });
    }
  }
  cr_expect_eq(tuning::read(file).plans.size(), 32);
}
