#include "tools/compare/runner.hpp"

#include <flamegpu/backends/common/arguments.hpp>

#include <algorithm>

namespace flag::compare {
namespace {

std::size_t bytes_of(const View& A) { return A.length() * A.width() * size_of(A.type()); }

// flag::copy might wake FLAG's threads, which would then spin beside a peer.
void copy_on_this_thread(const View& from, const View& to) {
  if (from.empty()) return;
  const std::size_t element = size_of(from.type()), columns = from.width();
  copy_runs({FLAG_DEVICE_TO_DEVICE, to.data(), to.col_stride() * element, from.data(), from.col_stride() * element,
             from.length() * element, columns},
            0, columns);
}

// On the host, the outputs of a batch stay in the first cache together. On a GPU, a call with a larger output than
// this room is not short, and so needs no batch.
std::size_t sets_for_batches(const View& output, const Device& device) {
  const std::size_t room =
      device.on_host() ? 16 << 10 : std::min<std::size_t>(128 << 20, device.available_memory() / 16);
  return std::clamp<std::size_t>(room / std::max<std::size_t>(bytes_of(output), 1), 1,
                                 device.on_host() ? 64 : max_gpu_batch);
}

// A copy of the quantized W below that many rows of zeros.
Matrix below_zeros(const View& W, Dim rows, const Device& device) {
  const Quantization format = quantization_of(W);
  const auto skipped = packed_sizes(rows, W.width(), format), all = packed_sizes(rows + W.length(), W.width(), format);
  std::vector<std::byte> codes(all.codes), scales(all.scales), zero_points(all.zero_points);
  download_quantized(W, {std::span(codes).subspan(skipped.codes), std::span(scales).subspan(skipped.scales),
                         std::span(zero_points).subspan(skipped.zero_points)});
  return upload_quantized(rows + W.length(), W.width(), format, {codes, scales, zero_points}, device);
}

}  // namespace

Workspace::Workspace(const Problem& problem, Device device, Dim offset, bool batches)
    : problem_(problem), device_(device), inputs_(problem.inputs()) {
  // The rows of quantized weights are aligned at any offset, so the vectors beside them get the offset too.
  const auto offset_of = [&](std::size_t i) { return i == 0 || problem.is_quantized() ? offset : 0; };
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const View A = inputs_[i];
    if (offset_of(i) == 0) {
      if (!device.on_host() && A.device() != device) inputs_[i] = storage_.emplace_back(copy_of(A, device));
    } else if (A.type() == Type::quantized) {
      inputs_[i] = storage_.emplace_back(below_zeros(A, offset, device)).block(offset, 0, A.length(), A.width());
    } else {
      inputs_[i] = allocate_like(A, offset);
      transfer(A, inputs_[i]);
    }
  }
  sets_.assign(batches ? sets_for_batches(inputs_[problem.setting().operation->output()], device) : 1, inputs_);
  for (std::vector<View>& set : sets_) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (is_written(i)) set[i] = allocate_like(set[i], offset_of(i));
    }
  }
}

bool Workspace::is_written(std::size_t operand) const {
  return problem_.setting().operation->parameters[operand].access != Access::read;
}

View Workspace::allocate_like(const View& A, Dim offset) {
  const Dim across = A.width() > 1 ? offset : 0;
  const View parent = storage_.emplace_back(A.type(), A.length() + offset, A.width() + across, device_);
  return parent.block(offset, across, A.length(), A.width());
}

void Workspace::restore(std::size_t count) const {
  for (const std::vector<View>& set : std::span(sets_).first(count)) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (is_written(i)) device_.on_host() ? copy_on_this_thread(inputs_[i], set[i]) : transfer(inputs_[i], set[i]);
    }
  }
  if (!device_.on_host()) sync();
}

void Workspace::judge(Result& result, bool converts, bool with_errors) const {
  const Case& setting = problem_.setting();
  const Operation& operation = *setting.operation;
  const auto raise = [](double& worst, double value) {
    if (!std::isnan(worst) && !(value <= worst)) worst = value;
  };
  const auto judge_one = [&](const Call& before, const Call& after) {
    if (converts && operation.peer.convert) operation.peer.convert(after);
    raise(result.residual, operation.residual(before, after));
    if (!with_errors || !operation.errors) return;
    for (const auto& [name, error] : operation.errors(before, after)) raise(result.errors[name], error);
  };
  result.residual = 0;
  if (setting.batch == 0) return judge_one(setting.call(inputs_), setting.call(sets_.front()));
  // On a GPU, each member's residual would wait several times.
  std::vector<Matrix> copies;
  for (const View& A : sets_.front()) copies.push_back(copy_of(A, Device("cpu")));
  const std::vector<View> inputs = problem_.inputs(), outputs(copies.begin(), copies.end());
  for (Dim member = 0; member < setting.batch; ++member) {
    judge_one(setting.call(members_of(inputs, setting.batch, member)),
              setting.call(members_of(outputs, setting.batch, member)));
  }
}

double Workspace::time_with_transfers(const std::function<void()>& call) {
  // Pinning a large matrix takes far longer than a call on it, so it is done once.
  for (std::size_t i = sources_.size(); i < inputs_.size(); ++i) {
    download(inputs_[i], sources_.emplace_back(bytes_of(inputs_[i]), device_).data(), inputs_[i].length());
    destinations_.emplace_back(is_written(i) ? bytes_of(inputs_[i]) : 0, device_);
  }
  const std::vector<View>& set = sets_.front();
  return seconds_to_finish([&] {
    for (std::size_t i = 0; i < set.size(); ++i) upload_async(sources_[i].data(), set[i].length(), set[i]);
    call();
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (is_written(i)) download_async(set[i], destinations_[i].data(), set[i].length());
    }
  });
}

Runner::Runner(const Candidate& candidate, Workspace& workspace, peers::Setting setting)
    : candidate_(candidate), workspace_(workspace), timer_(candidate.device, workspace.sets().size()) {
  const Case& form = workspace.problem().setting();
  const Device& device = candidate.device;
  for (std::vector<View> operands : workspace.sets()) {
    for (View& A : operands) {
      if (device == workspace.device()) break;
      A = attached_.emplace_back(
          A.type() == Type::quantized || A.empty()
              ? copy_of(A, device)
              : Matrix::attach(A.type(), A.length(), A.width(), A.data(), A.row_stride(), A.col_stride(), device));
    }
    calls_.emplace_back(form.call(operands)).plan = candidate.plan;
    if (candidate.peer) peer_calls_.emplace_back(form.peer_call(operands)).setting = setting;
  }
  for (std::size_t set = 0; set < peer_calls_.size(); ++set) peer_calls_[set].own = &calls_[set];
  if (form.batch > 0 && !candidate.peer) member_infos_ = Matrix(Type::int32, form.batch, 1, device);
  if (candidate.peer && candidate.peer->load) candidate.peer->load(calls_.front());
  if (candidate.choice) tuned_.emplace(*form.operation, *candidate.choice);
}

double Runner::check(Result& result, bool with_errors) {
  // The calls of a batch on a GPU do not wait for `info`, so there a single call finds it.
  const bool on_host = workspace_.device().on_host();
  if (!on_host) prepare(1);
  const double seconds = on_host ? time_batch() : seconds_to_finish([&] { call(0, true); });
  result.info = member_infos_.empty() ? info_ : info_of_members();
  if (result.info != 0) return not_measured;
  workspace_.judge(result, lapack_form_, with_errors);
  if (counters_of(candidate_.device)) {
    // The first call may also have made workspaces that later calls reuse.
    prepare(1);
    const Counters before = counters_of(candidate_.device).value_or(Counters());
    call(0, true);
    result.counters = counters_of(candidate_.device).value_or(before) - before;
  }
  return seconds;
}

double Runner::time_batch() {
  const bool waits = workspace_.device().on_host();
  const double seconds =
      timer_.seconds_each([&](std::size_t set) { call(set, waits); }, [&](std::size_t calls) { prepare(calls); });
  if (info_ != 0) return not_measured;
  return own_seconds_ > 0 ? own_seconds_ / static_cast<double>(calls_.size()) : seconds;
}

double Runner::time_with_transfers() {
  return workspace_.time_with_transfers([&] { call(0, true); });
}

void Runner::prepare(std::size_t calls) {
  while (candidate_.replayed && replays_.size() < calls) {
    replays_.emplace_back(candidate_.device, [this, set = replays_.size()] { issue(set, true); });
  }
  workspace_.restore(calls);
  own_seconds_ = 0;
}

void Runner::call(std::size_t set, bool waits) { info_ = candidate_.replayed ? replays_[set]() : issue(set, waits); }

Dim Runner::info_of_members() const {
  std::vector<int> infos(member_infos_.length());
  download(member_infos_, infos.data(), member_infos_.length());
  const auto failed = std::ranges::find_if(infos, [](int info) { return info != 0; });
  return failed == infos.end() ? 0 : *failed;
}

Dim Runner::issue(std::size_t set, bool waits) {
  if (!member_infos_.empty()) {
    submit_batch(calls_[set], member_infos_);
    return 0;
  }
  if (candidate_.blocks) {
    Scope scope(*candidate_.blocks);
    submit(calls_[set]);
    return scope.end();
  }
  if (tuned_) return (*tuned_)(calls_[set]);
  if (!candidate_.peer) return submit(calls_[set]);
  peer_calls_[set].waits = waits;
  const auto [info, error, lapack_form, seconds] = candidate_.peer->run(peer_calls_[set]);
  if (error) throw PeerFailure(FLAG_ERROR_BACKEND, candidate_.name + " failed: " + error);
  lapack_form_ = lapack_form;
  own_seconds_ += seconds;
  return info;
}

}  // namespace flag::compare
