#include <flamegpu/device/staging.hpp>

#include <flamegpu/backends/cpu/table.hpp>

#include <algorithm>
#include <cstdint>

namespace flag::core {
namespace {

void copy_on_host(const FLAG_Copy_args& args) { cpu::table().runtime->copy(nullptr, &args); }

std::size_t span_of(const FLAG_Copy_args& args, std::size_t pitch) { return (args.runs - 1) * pitch + args.run_bytes; }

}  // namespace

Staging::~Staging() {
  for (const Chunk& chunk : chunks_) {
    if (chunk.done) backend_.runtime.event_destroy(chunk.done);
    if (chunk.memory) backend_.runtime.release_pinned(chunk.memory);
  }
}

void Staging::copy(const FLAG_Copy_args& args, const Site& site) {
  // An upload must see what an earlier download put in the same array.
  if (args.kind == FLAG_HOST_TO_DEVICE && awaits_delivery(args.from, span_of(args, args.from_pitch))) {
    backend_.require(backend_.runtime.queue_wait(queue_), "waiting for the device", site);
    deliver_all();
  }
  const std::size_t runs_at_once = std::max<std::size_t>(chunk_bytes / args.run_bytes, 1);
  for (std::size_t run = 0; run < args.runs; run += runs_at_once) {
    for (std::size_t byte = 0; byte < args.run_bytes; byte += chunk_bytes) {
      FLAG_Copy_args piece = args;
      piece.to = static_cast<std::byte*>(args.to) + run * args.to_pitch + byte;
      piece.from = static_cast<const std::byte*>(args.from) + run * args.from_pitch + byte;
      piece.run_bytes = std::min(chunk_bytes, args.run_bytes - byte);
      piece.runs = std::min(runs_at_once, args.runs - run);
      copy_piece(piece, site);
    }
  }
}

void Staging::copy_piece(const FLAG_Copy_args& piece, const Site& site) {
  const std::size_t bytes = (piece.run_bytes * piece.runs + 63) / 64 * 64;
  Chunk& chunk = chunk_with_room(bytes, site);
  FLAG_Copy_args inward = piece;
  FLAG_Copy_args outward = piece;
  outward.from = inward.to = chunk.memory + chunk.used;
  outward.from_pitch = inward.to_pitch = piece.run_bytes;
  chunk.used += bytes;

  const bool uploading = piece.kind == FLAG_HOST_TO_DEVICE;
  if (uploading) copy_on_host(inward);
  backend_.require(backend_.runtime.copy(queue_, uploading ? &outward : &inward), "copying", site);
  backend_.require(backend_.runtime.event_record(queue_, chunk.done), "recording an event", site);
  if (!uploading) chunk.deliveries.push_back(outward);
}

Staging::Chunk& Staging::chunk_with_room(std::size_t bytes, const Site& site) {
  const FLAG_Runtime& runtime = backend_.runtime;
  if (chunks_[current_].used + bytes > chunk_bytes) {
    current_ = (current_ + 1) % chunks_.size();
    if (Chunk& oldest = chunks_[current_]; oldest.used > 0) {
      backend_.require(runtime.event_wait(oldest.done), "waiting for a copy", site);
      deliver(oldest);
    }
  }
  Chunk& chunk = chunks_[current_];
  if (!chunk.memory) {
    void* memory = nullptr;
    backend_.require(runtime.allocate_pinned(chunk_bytes, &memory), "allocating pinned memory", site);
    chunk.memory = static_cast<std::byte*>(memory);
  }
  if (!chunk.done) backend_.require(runtime.event_create(queue_, &chunk.done), "creating an event", site);
  return chunk;
}

bool Staging::awaits_delivery(const void* host, std::size_t bytes) const {
  const auto begin = reinterpret_cast<std::uintptr_t>(host);
  return std::ranges::any_of(chunks_, [&](const Chunk& chunk) {
    return std::ranges::any_of(chunk.deliveries, [&](const FLAG_Copy_args& delivery) {
      const auto target = reinterpret_cast<std::uintptr_t>(delivery.to);
      return target < begin + bytes && begin < target + span_of(delivery, delivery.to_pitch);
    });
  });
}

void Staging::deliver(Chunk& chunk) {
  for (const FLAG_Copy_args& delivery : chunk.deliveries) copy_on_host(delivery);
  chunk.deliveries.clear();
  chunk.used = 0;
}

void Staging::deliver_all() {
  for (std::size_t age = 1; age <= chunks_.size(); ++age) deliver(chunks_[(current_ + age) % chunks_.size()]);
}

void Staging::drop_deliveries() {
  for (Chunk& chunk : chunks_) chunk.deliveries.clear();
}

}  // namespace flag::core
