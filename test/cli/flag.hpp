// Running the flag command in a folder of its own.
#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace test {

using Words = std::vector<std::string>;

class Session : public Scratch {
 public:
  Outcome flag(Words arguments, const Words& environment = {}) const {
    arguments.insert(arguments.begin(), built("flag"));
    return run(arguments, {.environment = environment, .folder = path()});
  }

  // For pipes and redirections. The script calls the command as $0.
  Outcome shell(const std::string& script) const {
    return run({"/bin/sh", "-c", script, built("flag")}, {.folder = path()});
  }

  // Runs with --json, and demands this status and one object on standard output.
  nlohmann::json json(Words arguments, int status = 0) const {
    arguments.emplace_back("--json");
    const Outcome outcome = flag(arguments);
    cr_assert_eq(outcome.status, status, "%s: status %d: %s", arguments[0].c_str(), outcome.status,
                 outcome.err.c_str());
    nlohmann::json object = nlohmann::json::parse(outcome.out, nullptr, false);
    cr_assert(object.is_object(), "%s", outcome.out.c_str());
    return object;
  }

  // Demands this status, and a message with each of the parts.
  void expect_failure(const Words& arguments, int status, const Words& parts) const {
    const Outcome outcome = flag(arguments);
    cr_expect_eq(outcome.status, status, "status %d: %s", outcome.status, outcome.err.c_str());
    for (const std::string& part : parts) {
      cr_expect(contains(outcome.err, part), "no \"%s\" in: %s", part.c_str(), outcome.err.c_str());
    }
  }

  void expect_file(const std::string& name, const std::string& expected) const {
    const std::string found = read_file(path() / name);
    cr_expect(found == expected, "%s holds\n%s\nnot\n%s", name.c_str(), found.c_str(), expected.c_str());
  }
};

}  // namespace test
