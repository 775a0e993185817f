// Comparing an operation's variants, block sizes and back ends with each other and with other libraries.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/compare/benchmark.hpp"
#include "tools/compare/table.hpp"

namespace flag::compare {

// A first operand, in place of random ones. With several ranks, only rank 0 needs the matrix.
struct Input {
  std::string name;
  Matrix matrix{};     // on the cpu device, and not empty
  std::string note{};  // for the report, if there is anything to say about it
};

// The fields are the options of `flag compare`. Whatever is left empty takes its default.
struct Request {
  std::string operation;
  std::optional<Type> type{};
  std::string side{}, trans{};
  bool lower = false, upper = false, unit = false;
  std::map<std::string, std::string> options{};  // the operation's own: see Operation::test_options
  std::optional<Input> input{};
  Generator generator{};
  std::vector<double> conditions{};  // with any, the comparison is one of stability, and runs the generator at each
  std::vector<Size> sizes{};
  std::vector<Dim> blocks{};
  std::vector<std::string> plans{}, backends{};
  Tiling tiling{};
  int rounds = 0;
  Dim batch = 0;
};

// A result, beside the others of its size.
struct Row : Result {
  double over_peer = not_measured;               // the speed-up over the fastest peer on the same hardware
  double over_cpu = not_measured;                // on a GPU, with transfers, over the host's LAPACK
  double of_peak = not_measured;                 // the share of the card's nominal peak
  bool unfair_peer = false, unfair_cpu = false;  // whether the peer of each speed-up has a warning
  bool disturbed = false;                        // whether other programs took the cores; if so, there are no speed-ups
  double condition = not_measured;               // of the first operand, in a comparison of stability
};

// What an operation that makes its own operands has found about them at one size.
struct Finding {
  std::string topic;
  Size n;
  std::map<std::string, double> figures;
};

// All that a comparison found.
struct Report {
  Case setting{};
  std::string matrix{};  // the input's name or description, if it is not the usual random one
  int threads = 0;
  std::vector<Device> devices{};
  Tiling tiling{};
  int grid_rows = 0;  // FLAG's, on several ranks
  std::vector<peers::Peer> peers{};
  std::vector<Row> rows{};
  std::vector<Finding> findings{};
  std::vector<LaunchTimes> launches{};  // for each device, if the operation is a single kernel
  std::vector<std::string> notes{};
  std::string failure{};  // a sentence on the rows that failed, which the caller may add for JSON and the page

  std::vector<double> conditions{};  // of a comparison of stability, in which no row is a failure

  bool disturbed() const { return std::ranges::any_of(rows, &Row::disturbed); }
  bool uses_gpu() const { return !std::ranges::all_of(devices, &Device::on_host); }
  bool times_transfers() const { return uses_gpu() && grid_rows == 0 && !setting.quantization(); }
};

// The operation of that name. Throws, listing the choices, unless it has a residual and a count of flops.
const Operation& comparable(const std::string& name);

// Runs the comparison. A bad request throws before anything is timed, but a wrong result is only a row that has not
// passed. If the tiling is distributed, all ranks call this alike.
Report run(Request request, const Listener& listener = {});

// Adds a row for each result of one size.
void add_rows(Report& report, std::span<const Result> results, bool disturbed, double condition = not_measured);

// ---- The forms of a report ----

// For a terminal: the title with the participants, and the table of some rows of one size.
std::string heading_text(const Report& report);
std::string table_text(const Report& report, std::span<const Row> rows);
// For a comparison of stability: a table for the residual and for each error, of the rows of one size.
std::string stability_text(const Report& report, std::span<const Row> rows);

nlohmann::ordered_json as_json(const Report& report);
std::string as_csv(const Report& report);
// One page with the table and plots, which needs no other file.
std::string as_html(const Report& report);

}  // namespace flag::compare
