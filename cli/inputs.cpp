#include "cli/inputs.hpp"

#include <fmt/ranges.h>

#include "cli/structure.hpp"

namespace flag::cli {

void Inputs::declare(Options& options, const std::string& help_for_sizes, const std::string& help_for_conditions) {
  options.option("--n", "N|MxN,...", sizes, help_for_sizes);
  options.option("--matrix", "FILE", matrix,
                 "Take the first operand from a file, or name one of the operation's test matrices");
  options.option("--cond", "K,...", conditions, help_for_conditions);
  options.option("--rank", "R", rank, "Give the first operand this rank");
  options.option("--spectrum", "DECAY|V,...", spectrum,
                 "Its singular values or eigenvalues, or their decay: geometric, arithmetic, one-small or one-large");
  for (const char* generated : {"--cond", "--rank", "--spectrum"}) options.exclusive("--matrix", generated);
  options.text_layout(reading);
}

bool Inputs::names_file(const Operation& operation) const {
  if (matrix.empty() || tools::find_test_matrix(operation, matrix)) return false;
  if (std::error_code missing; !held && !operation.test_matrices.empty() && !std::filesystem::exists(matrix, missing) &&
                               matrix != "-" && is_first_rank()) {
    std::vector<std::string> names;
    std::ranges::transform(operation.test_matrices, std::back_inserter(names), &TestMatrix::name);
    reject("--matrix {} is neither a file nor one of the test matrices of {}: {}", matrix, operation.name,
           fmt::join(names, ", "));
  }
  if (!sizes.empty()) reject("--n cannot be used with --matrix {}, since a file has its own size", matrix);
  return true;
}

io::MatrixFile Inputs::read(const Operation& operation, std::optional<Type> type) const {
  if (held && type && is_complex(held->type()) && !is_complex(*type))
    reject("{} is complex, and cannot be {}", matrix, name_of(*type));
  io::ReadOptions options = reading;
  options.type = type;
  io::MatrixFile file =
      held ? io::MatrixFile{core::converted(*held, type.value_or(held->type()))} : read_input(matrix, options);
  if (file.matrix.empty()) reject("{}: the matrix is empty, so there is nothing to compute", matrix);
  check_shape(file.matrix, matrix, operation);
  return file;
}

tools::Generator Inputs::generator(const Operation& operation) const {
  tools::Generator made{.name = names_file(operation) ? "" : matrix, .rank = rank};
  made.set_spectrum(spectrum);
  return made;
}

}  // namespace flag::cli
