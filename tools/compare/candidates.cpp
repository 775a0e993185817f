#include "tools/compare/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/derive/derivation.hpp"
#include "tools/peers/own.hpp"

namespace flag::compare {

std::string Candidate::label() const {
  if (peer) return name;
  return plan.text() + (tile() > 0 ? " with tiles of " + std::to_string(tile()) : "");
}

std::string Candidate::backend() const {
  if (!peer) return device.backend_name();
  return peer->on_host ? "host" : "gpu";
}

std::vector<Candidate> with_blocks(const Operation& operation, const Plan& plan, std::span<const Dim> blocks,
                                   const Device& device) {
  check_plan(operation, plan);
  const Candidate given{plan.text(), device, plan};
  const bool takes_block =
      !plan.is_default() && plan.variant() != "default" && plan.variant() != "leaf" && !given.is_unblocked();
  if (blocks.empty() || !takes_block || plan.names_block()) return {given};
  std::vector<Candidate> candidates;
  for (const Dim block : blocks) {
    candidates.push_back({given.name, device, plan.text().insert(plan.variant().size(), fmt::format(":{}", block))});
  }
  return candidates;
}

bool has_written_loops(const Operation& operation) {
  return std::ranges::any_of(operation.variants, [&](const Variant& variant) {
    return !variant.name.starts_with("unb_") && !tools::loops::is_derived(operation, variant);
  });
}

std::vector<Candidate> every_variant(const Operation& operation, std::span<const Dim> blocks, const Device& device) {
  std::vector<Candidate> candidates{{"default", device}};
  for (const Variant& variant : operation.variants) {
    if (tools::loops::is_derived(operation, variant) && has_written_loops(operation)) continue;
    std::ranges::move(with_blocks(operation, variant.name, blocks, device), std::back_inserter(candidates));
  }
  if (!operation.pmes.empty()) candidates.push_back({"recursive", device, "recursive"});
  std::ranges::stable_partition(candidates, std::not_fn(&Candidate::is_unblocked));
  return candidates;
}

std::vector<Candidate> every_setting(const Operation& operation, const Device& device) {
  std::vector<Candidate> candidates{{"default", device}};
  std::vector<std::string> lists{""};
  for (const Setting& setting : operation.settings) {
    if (device.on_host() || setting.choices.empty()) continue;
    for (const std::string& list : std::exchange(lists, {})) {
      for (const std::string& choice : setting.choices)
        lists.push_back(fmt::format("{},{}={}", list, setting.name, choice));
    }
  }
  for (const std::string& list : lists) {
    if (list.empty()) continue;
    const std::string plan = fmt::format("leaf[{}]", list.substr(1));
    candidates.push_back({plan, device, plan});
  }
  return candidates;
}

std::vector<peers::Peer> peers_for(const Case& setting, std::span<const Device> devices, int threads) {
  std::vector<peers::Peer> all;
  if (const std::optional<Quantization> format = setting.quantization(); !format) {
    all = peers::host_peers(threads);
  } else if (std::ranges::any_of(devices, &Device::on_host)) {
    all = {peers::onnx_peer(*format, threads), peers::host_peers(threads).front()};
  }
  const bool on_nvidia = std::ranges::any_of(devices, peers::is_nvidia);
  for (peers::Peer& peer : peers::function_peers(*setting.operation)) {
    if (peer.on_host || on_nvidia) all.push_back(std::move(peer));
  }
  if (on_nvidia)
    std::ranges::move(peers::gpu_peers(setting.peer_call().routine, setting.batch > 0), std::back_inserter(all));
  return all;
}

std::vector<Candidate> with_peers(std::vector<Candidate> ours, const Case& setting,
                                  std::span<const peers::Peer> peers) {
  const auto on_nvidia = std::ranges::find_if(ours, peers::is_nvidia, &Candidate::device);
  const std::optional<Device> gpu = on_nvidia == ours.end() ? std::nullopt : std::optional(on_nvidia->device);
  for (const peers::Peer& peer : peers) {
    const std::optional<Device> device = peer.on_host ? Device("cpu") : gpu;
    if (device && peer.missing.empty() && peer.serves(setting.peer_call()))
      ours.push_back({peer.name, *device, {}, peer});
  }
  return ours;
}

}  // namespace flag::compare
