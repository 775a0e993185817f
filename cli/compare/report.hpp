// What `flag compare` found, and the forms that it is written in.
#pragma once

#include "tools/compare/low_bit.hpp"
#include "tools/compare/table.hpp"

namespace flag::cli {

struct Result : compare::Row {
  double over_peer = compare::not_measured;  // the speed-up over the fastest peer on the same hardware
  double over_cpu = compare::not_measured;   // on a GPU, with transfers, over the host's LAPACK
  double of_peak = compare::not_measured;    // the share of the card's nominal peak
};

struct Report {
  compare::Case setting;
  std::string matrix{};  // the file's name, if the input is not random
  int threads = 0;
  std::vector<Device> devices{};
  bool tiled = false;
  std::vector<Dim> shared_among{};   // the indices of the GPUs, if they were named
  int grid_rows = 0;                 // FLAG's, on several ranks
  std::vector<peers::Peer> peers{};  // LAPACK first
  std::vector<Result> results{};
  std::vector<std::string> notes{};
  std::string failure{};  // empty if every row passed
  // For qgemv: one for each size, and one for each device.
  std::vector<compare::QuantizationLoss> losses{};
  std::vector<compare::Dispatch> dispatch{};

  bool uses_gpu() const;
  bool times_transfers() const { return uses_gpu() && !setting.weights && grid_rows == 0; }
  std::string title() const;
  // Who took part, as pairs of a name and a description.
  std::vector<std::pair<std::string, std::string>> participants() const;
  void add(std::span<const compare::Row> rows_of_one_size);
  // The host threads that a row was given; 0 on a GPU, or if its library does not say.
  int threads_of(const compare::Row& row) const;

  std::vector<compare::Column> columns() const;
  compare::Cells cells(const Result& result) const;
};

// For a terminal: the title and participants, and the table of the results at one size.
std::string heading_text(const Report& report);
std::string table_text(const Report& report, Dim n);

void print_as_json(const Report& report);
std::string as_csv(const Report& report);
std::string as_html(const Report& report);

}  // namespace flag::cli
