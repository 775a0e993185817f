#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <flamegpu/flag.hpp>

#include "cli/command.hpp"

NB_MODULE(_core, m) {
  m.def("version", flag::version);
  m.def("_run_command", [](std::vector<std::string> words) {
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    return static_cast<int>(flag::cli::run_flag(static_cast<int>(argv.size()), argv.data()));
  });
}
