// Copies from one GPU to another.
#include <flamegpu/tasks/gpu/steps.hpp>

#include <flamegpu/api/spread.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::tasks {
namespace {

std::size_t pitch_of(const Position& position) {
  const core::Storage& storage = core::checked_storage(*position.matrix);
  return storage.ld * storage.element_bytes;
}

void issue_copy(const Stream& stream, const FLAG_Copy_args& args, const Site& site) {
  const core::Backend& backend = stream.queue().backend();
  backend.require(backend.runtime.copy(stream.queue().handle(), &args), "copying between devices", site);
}

}  // namespace

std::byte* Position::address() const {
  return core::corner_of(matrix->unchecked_block(row, col, 1, 1), core::checked_storage(*matrix));
}

Index Steps::add_copy(StreamClass stream_class, const Position& from, const Position& to, Dim m, Dim n,
                      std::size_t element_bytes, std::vector<Index> after) {
  Stream& target = stream_of(to.device, stream_class, site_);
  if (target.has_peer_access(from.device.index())) {
    return add(target, std::move(after), [=, this, &target] {
      issue_copy(target,
                 {FLAG_DEVICE_TO_DEVICE, to.address(), pitch_of(to), from.address(), pitch_of(from), m * element_bytes,
                  std::size_t(n)},
                 site_);
    });
  }

  Stream& source = stream_of(from.device, stream_class, site_);
  std::vector<Index>& emptied = emptied_[&source];
  const auto room = static_cast<Dim>(Stream::bounce_buffer_bytes / element_bytes);
  const Dim rows = std::min(m, room), cols = room / rows;
  for (Dim j = 0; j < n; j += cols) {
    for (Dim i = 0; i < m; i += rows) {
      const std::size_t bytes = std::min(rows, m - i) * element_bytes, runs = std::min(cols, n - j);
      const Position out{from.device, from.matrix, from.row + i, from.col + j};
      const Position in{to.device, to.matrix, to.row + i, to.col + j};
      std::byte* bounce_buffer = source.bounce_buffer(emptied.size() % Stream::bounce_buffers, site_);
      if (emptied.size() >= Stream::bounce_buffers) after.push_back(emptied[emptied.size() - Stream::bounce_buffers]);
      const Index filled = add(source, std::exchange(after, {}), [=, this, &source] {
        issue_copy(source, {FLAG_DEVICE_TO_HOST, bounce_buffer, bytes, out.address(), pitch_of(out), bytes, runs},
                   site_);
      });
      emptied.push_back(add(target, {filled}, [=, this, &target] {
        issue_copy(target, {FLAG_HOST_TO_DEVICE, in.address(), pitch_of(in), bounce_buffer, bytes, bytes, runs}, site_);
      }));
    }
  }
  return emptied.back();
}

}  // namespace flag::tasks

void flag::transfer_async(const View& from, const View& to, Site site) {
  site = site.in("transfer_async");
  const core::Storage& source = core::elements_of(from, "the source", false, site);
  const core::Storage& target = core::elements_of(to, "the target", true, site);
  const auto is_plain = [](const View& A, const core::Storage& storage) {
    return storage.data && !storage.device.on_host() && !A.empty() &&
           !A.is(View::transposed | View::conjugated | View::reversed | View::structure);
  };
  const bool is_peer_copy = is_plain(from, source) && is_plain(to, target) &&
                            source.device.backend()->root == target.device.backend()->root &&
                            source.device.index() != target.device.index();
  const bool conforms = source.type == target.type && from.length() == to.length() && from.width() == to.width();
  if (!is_peer_copy || !conforms || core::context.scope.in_task) return transfer(from, to, site);

  core::drain_tasks();
  for (const Device device : {source.device, target.device}) core::queue_of(device, site).require_uncaptured(site);
  tasks::Steps steps(site);
  steps.add_copy(tasks::StreamClass::own, {source.device, &from, 0, 0}, {target.device, &to, 0, 0}, from.length(),
                 from.width(), source.element_bytes, {steps.start_of(source.device)});
  steps.run();
}
