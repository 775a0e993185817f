#include <flamegpu/io/interrupts.hpp>

#include "cli/command.hpp"

namespace flag::cli {

Declare declare_info, declare_list, declare_compare, declare_factor, declare_solve, declare_convert;
Declare declare_new, declare_check, declare_grade, declare_derive, declare_show, declare_trace, declare_tune;

Status run_flag(int argc, char** argv) {
  io::defer_interrupts();
  const std::vector<Subcommand> subcommands{
      {"info", "Show the back ends and devices, and why any is unavailable", declare_info},
      {"list", "Show the operations and their variants", declare_list},
      {"compare", "Time variants, block sizes and back ends beside other libraries", declare_compare},
      {"factor", "Factor the matrix in a file", declare_factor},
      {"solve", "Solve A X = B, or a least-squares problem", declare_solve},
      {"convert", "Convert a matrix file to another format", declare_convert},
      {"new", "Print the skeleton of a loop variant, to fill in", declare_new},
      {"check", "Check a loop variant against its invariant, iteration by iteration", declare_check},
      {"grade", "Grade a folder of students' loops against one exercise", declare_grade},
      {"derive", "Derive all the invariants and loops of an operation from its PMEs", declare_derive},
      {"show", "Show a loop in FLAME notation, or write its worksheet", declare_show},
      {"trace", "Write a page that steps through a run, and draws its tasks", declare_trace},
      {"tune", "Find the fastest plans on this machine, and make them the defaults", declare_tune},
  };
  return run(subcommands, argc, argv);
}

}  // namespace flag::cli
