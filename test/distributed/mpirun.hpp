// Starting ranks that talk only to each other, on this machine.
#pragma once

#include <sstream>

#include "cli/flag.hpp"

namespace test {

// Open MPI 5 cannot be told to keep quiet about a rank's status. Its notices lie between two rules.
inline std::string without_notices(std::string text) {
  const std::string rule = std::string(74, '-') + '\n';
  for (std::size_t start = text.find(rule); start != std::string::npos; start = text.find(rule, start)) {
    const std::size_t end = text.find(rule, start + rule.size());
    if (end == std::string::npos) break;
    text.erase(start, end + rule.size() - start);
  }
  // Nor can its PMIx as ranks end, or one of StarPU 1.4's schedulers.
  std::istringstream lines(text);
  text.clear();
  for (std::string line; std::getline(lines, line);) {
    if (!contains(line, "] PMIX ERROR: ") && !contains(line, "[HETEROPRIO]")) text += line + '\n';
  }
  return text;
}

class Job : public Session {
 public:
  // A case that is about no back end in particular runs where cpu is under test.
  explicit Job(const std::string& backend = "cpu") {
    device_or_skip(backend);
    if (!exists(built("lib/flamegpu/starpu.so"))) skip("this build has no StarPU-MPI");
    if (run({"/bin/sh", "-c", "command -v mpirun"}).status != 0) skip("there is no mpirun");
  }

  // The words after mpirun's own options. A job that hangs is ended, and fails the case.
  Outcome launch(const Words& words) const {
    // Open MPI 5 ignores these variables, but would refuse the same settings as options.
    Words command{"env",
                  "OMPI_MCA_orte_execute_quiet=1",
                  "OMPI_MCA_oob_tcp_if_include=lo",
                  "timeout",
                  "300",
                  "mpirun",
                  "--allow-run-as-root",
                  "--oversubscribe",
                  "--bind-to",
                  "none"};
    // A container may forbid one rank to read another's memory, which Open MPI would complain of.
    for (const auto& [name, value] :
         {std::pair("pml", "ob1"), {"btl", "self,vader"}, {"btl_vader_single_copy_mechanism", "none"}}) {
      command.insert(command.end(), {"--mca", name, value});
    }
    command.insert(command.end(), words.begin(), words.end());
    Outcome outcome = run_apart(command);
    outcome.err = without_notices(outcome.err);
    cr_assert_neq(outcome.status, 124, "it hung: %s", outcome.err.c_str());
    return outcome;
  }

  // Two mpiruns at once would race for one temporary folder. Open MPI leaks, from libraries that it has unloaded by the
  // time of the report.
  Outcome run_apart(const Words& command) const {
    const Scratch temporary;
    const Words environment{"TMPDIR=" + temporary.path().string(), "LSAN_OPTIONS=detect_leaks=0", "FLAG_BACKEND=cpu"};
    const Outcome outcome = run(command, {.environment = environment, .folder = path()});
    for (const auto& left : std::filesystem::directory_iterator(temporary.path())) {
      cr_expect(!contains(left.path().filename().string(), "flag"), "%s was left behind", left.path().c_str());
    }
    return outcome;
  }

  Outcome on(int ranks, const Path& program, const Words& arguments, const Words& environment = {}) const {
    Words words{"-np", std::to_string(ranks)};
    for (const std::string& setting : environment) words.insert(words.end(), {"-x", setting});
    words.push_back(built(program));
    words.insert(words.end(), arguments.begin(), arguments.end());
    return launch(words);
  }
};

// Demands the status, and just one line on standard error, with each of the parts.
inline void expect_one_message(const Outcome& outcome, int status, const Words& parts) {
  cr_expect_eq(outcome.status, status, "status %d: %s", outcome.status, outcome.err.c_str());
  cr_expect_eq(std::ranges::count(outcome.err, '\n'), 1, "%s", outcome.err.c_str());
  for (const std::string& part : parts) {
    cr_expect(contains(outcome.err, part), "no \"%s\" in: %s", part.c_str(), outcome.err.c_str());
  }
}

}  // namespace test
