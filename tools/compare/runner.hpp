// Running one candidate on one problem, with everything made ready first, so that only the calls are timed.
#pragma once

#include <boost/core/noncopyable.hpp>

#include <deque>

#include "tools/compare/timing.hpp"

namespace flag::compare {

// A problem's operands in the memory of one device. The candidates that run there share it, so they have the same
// addresses and alignment. The problem must outlive it.
class Workspace {
 public:
  // `device` is the cpu or a GPU. With `batches`, there are several sets of outputs, one for each call of a batch.
  Workspace(const Problem& problem, Device device, Dim offset, bool batches);

  const Problem& problem() const { return problem_; }
  const Device& device() const { return device_; }
  // The sets of operands. They share those that are only read.
  const std::vector<std::vector<View>>& sets() const { return sets_; }

  // Gives the outputs of the first few sets their inputs again, and waits.
  void restore(std::size_t count) const;
  // Fills in the residual of the outputs in the first set, which may be in a peer's form, and maybe the errors. Those
  // of a batch are the largest of any member.
  void judge(Result& result, bool converts, bool with_errors) const;
  // On a GPU: the time to upload the first set from pinned memory, make the call, and download the outputs.
  double time_with_transfers(const std::function<void()>& call);

 private:
  bool is_written(std::size_t operand) const;
  View allocate_like(const View& A, Dim offset);

  const Problem& problem_;
  Device device_;
  std::deque<Matrix> storage_;
  std::vector<View> inputs_;
  std::vector<std::vector<View>> sets_;
  std::deque<PinnedBuffer> sources_, destinations_;
};

// A peer was loaded, and then refused a call.
class PeerFailure : public Error {
  using Error::Error;
};

// A candidate's calls on a workspace. Whatever runs a call may throw an Error, or a PeerFailure.
class Runner : boost::noncopyable {
 public:
  Runner(const Candidate& candidate, Workspace& workspace, peers::Setting setting = {});

  const Call& first_call() const { return calls_.front(); }
  // Runs the problem, and fills in the result's info, residual, counters and maybe errors. Gives the time of a call.
  double check(Result& result, bool with_errors = false);
  // The mean time of the calls of one batch, or NaN if a pivot fails.
  double time_batch();
  double time_with_transfers();

 private:
  void prepare(std::size_t calls);
  void call(std::size_t set, bool waits);
  Dim issue(std::size_t set, bool waits);
  // Of our own candidate's latest batch: the first that is not 0.
  Dim info_of_members() const;

  Candidate candidate_;
  Workspace& workspace_;
  BatchTimer timer_;
  std::vector<Matrix> attached_;  // the workspace's operands, for another back end with the same memory
  std::vector<Call> calls_;
  std::vector<peers::PeerCall> peer_calls_;
  std::optional<tuning::Runner> tuned_;
  std::vector<Replay> replays_;
  Matrix member_infos_;  // of a batch
  Dim info_ = 0;
  double own_seconds_ = 0;  // of a peer that times itself
  bool lapack_form_ = false;
};

}  // namespace flag::compare
