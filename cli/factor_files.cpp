#include "cli/factor_files.hpp"

#include <flamegpu/api/utilities.hpp>
#include <flamegpu/distributed/distributed.hpp>

#include <set>

#include "cli/command.hpp"
#include "tools/parameters.hpp"

namespace flag::cli {
namespace {

bool is_pivots(const Parameter& each) {
  return each.elements == Elements::pivots && (each.rows == '1') != (each.cols == '1');
}

std::optional<std::size_t> first_where(const Operation& definition, bool (*suits)(const Parameter&)) {
  const auto found = std::ranges::find_if(definition.parameters, suits);
  return found == definition.parameters.end() ? std::nullopt : std::optional(found - definition.parameters.begin());
}

std::vector<int> ints_in(const View& A) {
  std::vector<int> values(A.length() * A.width());
  download(A, values.data(), std::max<Dim>(A.length(), 1));
  return values;
}

std::vector<int> in_lapack_form(const View& p) {
  const Matrix shifted = copy_of(p.width() == 1 ? p : transpose(p));
  pivots_to_lapack(shifted);
  return ints_in(shifted);
}

// Rank 0 gathers A if it is distributed, and adds it to the files.
void add_output(io::OutputFiles& files, const std::string& path, const View& A) {
  Matrix whole;
  if (distributed::is_distributed(A)) {
    if (is_first_rank()) whole = Matrix(A.type(), A.length(), A.width(), Device("cpu"));
    distributed::gather(A, is_first_rank() ? whole.data() : nullptr, is_first_rank() ? whole.col_stride() : 0);
  }
  if (is_first_rank()) files.add_matrix(path, distributed::is_distributed(A) ? whole : A);
}

void add_result(io::OutputFiles& files, const WantedResult& wanted, const Call& factored) {
  const Operation& definition = *factored.operation;
  const auto factor = std::ranges::find(definition.factors, wanted.letter, &Operation::Factor::name);
  if (factor != definition.factors.end()) return add_output(files, wanted.path, general(factor->form(factored)));

  const std::size_t index =
      std::ranges::find(definition.parameters, wanted.letter, &Parameter::name) - definition.parameters.begin();
  const View& A = factored.operands.at(index);
  if (A.is(View::triangle)) triangularize(A);
  if (A.type() != Type::int32) return add_output(files, wanted.path, general(A));
  const Matrix numbers(Type::float64, A.length(), A.width(), Device("cpu"));
  const std::vector<int> ints = is_pivots(definition.parameters[index]) ? in_lapack_form(A) : ints_in(A);
  upload(std::vector<double>(ints.begin(), ints.end()).data(), std::max<Dim>(A.length(), 1), numbers);
  add_output(files, wanted.path, numbers);
}

}  // namespace

std::optional<std::size_t> pivots_of(const Operation& definition) { return first_where(definition, is_pivots); }
std::optional<std::size_t> rank_of(const Operation& definition) { return first_where(definition, tools::is_count); }

std::string result_letters(const Operation& definition) {
  std::string letters;
  for (const Operation::Factor& factor : definition.factors) letters += factor.name;
  for (const Parameter& parameter : definition.parameters) {
    if (letters.find(parameter.name) == std::string::npos) letters += parameter.name;
  }
  return letters;
}

std::vector<int> lapack_pivots(const Call& factored) {
  const std::optional<std::size_t> index = pivots_of(*factored.operation);
  return index ? in_lapack_form(factored.operands.at(*index)) : std::vector<int>();
}

void check_paths(std::span<const WantedResult> wanted) {
  std::set<std::filesystem::path> named;
  for (const auto& [letter, path] : wanted) {
    if (is_first_rank()) io::check_matrix_path(path);
    std::error_code nameless;  // as a pipe is
    const auto found = weakly_canonical(std::filesystem::absolute(path), nameless);
    if (!named.insert(nameless ? std::filesystem::path(path) : found).second)
      reject("{} is named for two outputs", path);
  }
}

void write_results(std::span<const WantedResult> wanted, const Call& factored) {
  io::OutputFiles files;
  for (const WantedResult& each : wanted) add_result(files, each, factored);
  files.commit();
}

}  // namespace flag::cli
