// What the library asks of the module that links StarPU and MPI.
#pragma once

#include <flamegpu/api/call.hpp>

#include <boost/core/noncopyable.hpp>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace flag::distributed {

struct Tile {
  std::byte* data;  // its own memory, or room for a copy; null on a rank that needs neither
  std::size_t bytes;
  int owner;
};

// A job updates its first tile, on the rank that owns that tile, and reads the others.
struct Job {
  std::array<std::uint32_t, max_operands> tiles{};
  int count = 0;
  double urgency = 0;  // from 0 to 1
};

// Columns of `run_bytes` each.
struct Strided {
  std::byte* corner;
  std::size_t run_bytes, pitch, runs;
};

inline constexpr int every_rank = -1;

class Runtime : boost::noncopyable {
 public:
  struct Facts {
    int rank = 0, ranks = 1;
    int neighbours = 1;  // the ranks on this machine, with this one
    int workers = 1;
    bool owns_mpi = false;  // the program had not started it
    std::string obstacle;   // why no job can run, in the same words on every rank; or empty
  };

  virtual ~Runtime() = default;

  virtual const Facts& facts() const = 0;

  // These calls are collective: every rank must make them in the same order.
  virtual std::vector<std::string> exchange(const std::string& mine) = 0;
  virtual void add_up(std::span<double> values) = 0;
  virtual void move(const Strided& data, int from, int to) = 0;
  // Runs the jobs as if in order. `work` gets a job's index and a worker's, on that worker's thread, and never throws.
  virtual void run(std::span<const Tile> tiles, std::span<const Job> jobs,
                   const std::function<void(std::size_t job, int worker)>& work) = 0;
};

}  // namespace flag::distributed

// Starts MPI with up to `threads` workers, or throws. The runtime calls `ending` just before it stops with MPI.
extern "C" FLAG_API flag::distributed::Runtime* flag_distributed_v1(int threads, void (*ending)());
