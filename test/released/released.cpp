// What was released stays, and the library exports nothing else.
#include "support/support.hpp"

#include <iterator>
#include <set>
#include <sstream>

using namespace test;

namespace {

std::string from_every_release(const char* name) {
  std::string text;
  for (const auto& folder : std::filesystem::directory_iterator(source("test/released"))) {
    if (folder.is_directory()) text += read_file(folder.path() / name);
  }
  return text;
}

std::set<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::set<std::string> exported() {
  const Outcome nm = run({"nm", "--dynamic", "--defined-only", "--just-symbols", built("lib/libflamegpu.so")});
  cr_assert_eq(nm.status, 0, "%s", nm.err.c_str());
  return words_of(nm.out);
}

}  // namespace

Test(released, the_exported_c_symbols_are_the_listed_ones) {
  std::set<std::string> listed;
  std::istringstream lines(from_every_release("declarations.txt"));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = line.find_first_of("(;");
    const std::size_t start = line.find_last_of(" *", end) + 1;
    listed.insert(line.substr(start, end - start));
  }
  for (const std::string& name : exported()) {
    const bool in_namespace = name.starts_with("_Z") && name.find("N4flag") <= 4;
    cr_expect(listed.erase(name) == 1 || in_namespace || name.starts_with("_ZNK4flag"),
              "%s is exported, but not in a declarations.txt", name.c_str());
  }
  for (const std::string& name : listed) cr_expect_fail("%s was released, and is gone", name.c_str());
}

Test(released, c_functions_keep_their_types) {
  const std::string file = "#define FLAG_NO_CALL_MACROS\n#include <flamegpu/FLAG.h>\n#include <compat/FLAME.h>\n";
  const std::vector<std::string> compile{"cc", "-I" + source("").string(), "-fsyntax-only", "-x", "c", "-"};
  const Outcome outcome = run(compile, {.input = file + from_every_release("declarations.txt")});
  cr_expect_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect_neq(run(compile, {.input = file + "FLAG_Error FLAG_Chol(FLAG_Obj);"}).status, 0);
}

Test(released, the_command_keeps_its_options) {
  std::istringstream lines(from_every_release("options.txt"));
  for (std::string command, options; lines >> command && std::getline(lines, options);) {
    const Outcome offered = run({built("flag"), "__complete", command, "-"});
    for (const std::string& option : words_of(options)) {
      cr_expect(words_of(offered.out).contains(option), "flag %s has lost %s", command.c_str(), option.c_str());
    }
  }
}
