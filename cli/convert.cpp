#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/structure.hpp"

namespace flag::cli {

Action declare_convert(Options& options) {
  struct Arguments {
    std::string input, output;
    io::ReadOptions reading;
  };
  const auto arguments = std::make_shared<Arguments>();
  options.positional("IN", arguments->input, "Matrix Market, .npy or delimited text");
  options.positional("OUT", arguments->output, "Ends in .mtx, .npy, .csv, .tsv or .txt");
  options.text_layout(arguments->reading);
  options.footer("Example: flag convert stiffness.mtx stiffness.npy --type s");

  return [arguments](const Common& common) {
    arguments->reading.type = common.type;
    io::check_matrix_path(arguments->output);
    const Matrix A = read_input(arguments->input, arguments->reading).matrix;
    io::write_matrix(arguments->output, A);
    if (common.json) print_json({{"rows", A.length()}, {"columns", A.width()}, {"type", name_of(A.type())}});
    return Status::success;
  };
}

}  // namespace flag::cli
