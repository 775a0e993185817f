#include "cli/command.hpp"

namespace flag::cli {

Action declare_convert(Options& options);

}  // namespace flag::cli

int main(int argc, char** argv) {
  using namespace flag::cli;
  const std::vector<Subcommand> subcommands{
      {"convert", "Convert a matrix file to another format", declare_convert},
  };
  return static_cast<int>(run(subcommands, argc, argv));
}
