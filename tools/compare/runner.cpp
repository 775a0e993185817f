#include "tools/compare/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "tools/compare/batch.hpp"

namespace flag::compare {
namespace {

std::size_t bytes_of(const View& A) { return A.length() * A.width() * size_of(A.type()); }

// flag::copy might wake OpenMP's threads, which would then spin beside a peer.
void copy_on_this_thread(const View& from, const View& to) {
  const auto element = static_cast<Dim>(size_of(from.type()));
  const auto* source = static_cast<const char*>(from.data());
  auto* target = static_cast<char*>(to.data());
  const Dim source_step = from.col_stride() * element;
  const Dim target_step = to.col_stride() * element;
  for (Dim j = 0; j < from.width(); ++j) {
    std::memcpy(target + j * target_step, source + j * source_step, from.length() * element);
  }
}

}  // namespace

std::size_t sets_for_batches(const Problem& problem, const Device& device) {
  // On the host the outputs stay in the first cache together. On a GPU, a larger one than this is no short call's.
  const std::size_t room =
      device.on_host() ? 16 << 10 : std::min<std::size_t>(128 << 20, device.available_memory() / 16);
  const std::size_t fitting = room / bytes_of(problem.inputs()[problem.setting().operation->output()]);
  return std::clamp<std::size_t>(fitting, 1, device.on_host() ? 64 : largest_gpu_batch);
}

Arena::Arena(const Problem& problem, Device device, Dim offset, std::size_t sets)
    : setting_(problem.setting()), device_(device), offset_(offset), inputs_(problem.inputs()) {
  for (View& A : inputs_) {
    if (!device.on_host() && A.device() != device) A = storage_.emplace_back(copy_of(A, device));
  }
  if (View& A = inputs_.front(); offset > 0) {
    const View parent = storage_.emplace_back(A.type(), A.length() + offset, A.width() + offset, device);
    const View part = parent.block(offset, offset, A.length(), A.width());
    transfer(A, part);
    A = part;
  }
  sets_.assign(sets, inputs_);
  for (Operands& set : sets_) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (is_written(i)) set[i] = storage_.emplace_back(set[i].type(), set[i].length(), set[i].width(), device);
    }
  }
}

void* Arena::pin(const View& A) {
  void* buffer = pinned_.emplace_back(bytes_of(A), device_).data();
  flag::download(A, buffer, A.length());
  return buffer;
}

void Arena::prepare_transfers() {
  for (std::size_t i = sources_.size(); i < inputs_.size(); ++i) {
    sources_.push_back(pin(inputs_[i]));
    destinations_.push_back(is_written(i) ? pin(inputs_[i]) : nullptr);
  }
}

std::vector<Arena::Operands> Arena::operands_for(const Device& user) {
  std::vector<Operands> sets = sets_;
  if (user == device_) return sets;
  for (Operands& set : sets) {
    for (View& A : set) {
      A = storage_.emplace_back(
          Matrix::attach(A.type(), A.length(), A.width(), A.data(), A.row_stride(), A.col_stride(), user));
    }
  }
  return sets;
}

void Arena::restore(std::size_t sets) const {
  for (const Operands& set : std::span(sets_).first(sets)) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (!is_written(i)) continue;
      if (device_.on_host()) {
        copy_on_this_thread(inputs_[i], set[i]);
      } else {
        transfer(inputs_[i], set[i]);
      }
    }
  }
  if (!device_.on_host()) sync();
}

double Arena::residual() const {
  return setting_.operation->residual(setting_.call(inputs_), setting_.call(sets_.front()));
}

void Arena::upload() const {
  const Operands& set = sets_.front();
  for (std::size_t i = 0; i < set.size(); ++i) upload_async(sources_[i], set[i].length(), set[i]);
}

void Arena::download() const {
  const Operands& set = sets_.front();
  for (std::size_t i = 0; i < set.size(); ++i) {
    if (is_written(i)) download_async(set[i], destinations_[i], set[i].length());
  }
}

}  // namespace flag::compare
