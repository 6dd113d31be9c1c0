#include "coll/runtime/network.hpp"

#include <algorithm>

#include "bootstrap/negotiation.hpp"

namespace fabmark::coll {

std::unique_ptr<Network> Network::open(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                                       bool one_node, const DeviceHeap* heap) {
  const bootstrap::ProviderRequest request{.requirement = {.tagged = true,
                                                           .ordered = true,
                                                           .shared_memory = one_node,
                                                           .provider = options.provider,
                                                           .fabric = options.fabric,
                                                           .domain = options.domain},
                                           .device = heap != nullptr ? &heap->device() : nullptr,
                                           .staged = heap != nullptr && heap->staged()};
  auto network = std::make_unique<Network>();
  auto& policy = bootstrap.wait_policy();
  network->progress_hook_ = policy.while_waiting.add([&own = *network] { own.progress(); });
  network->quiet_time_hook_ =
      policy.quiet_times.add([&own = *network](int rank) { return own.quiet_time(rank); });
  network->passed_over_ =
      negotiate(bootstrap, request, [&](const transport::Provider& provider, Duration timeout) {
        return network->add_rail(bootstrap, provider, timeout);
      });
  std::vector<std::string> cards;
  for (const auto& rail : network->rails_) cards.push_back(rail->provider().domain());
  bootstrap.activity().name_rails(std::move(cards));
  return network;
}

std::string Network::add_rail(bootstrap::MpiBootstrap& bootstrap, const transport::Provider& provider,
                              Duration timeout) {
  const std::size_t before = rails_.size();
  try {
    std::unique_ptr<Rail> rail;
    bootstrap.together([&] { rail = std::make_unique<Rail>(provider, bootstrap.size()); });
    rail->add_peers(bootstrap);
    Rail& added = *rails_.emplace_back(std::move(rail));
    bootstrap.together([&] { added.handshake(bootstrap, timeout); });
    added.endpoint().unlink_shared_memory();
    return "";
  } catch (const FabricError& error) {
    rails_.resize(before);
    if (!bootstrap.usable()) throw;
    return error.what();
  }
}

Duration Network::quiet_time(int rank) const {
  Duration least = Duration::max();
  for (const auto& rail : rails_)
    least = std::min(least, rail->endpoint().quiet_time(rank < 0 ? transport::any_peer : rail->peer(rank)));
  return least;
}

transport::ProviderLimits Network::limits() const {
  transport::ProviderLimits least = provider().limits();
  for (const auto& rail : rails_) {
    const transport::ProviderLimits& own = rail->endpoint().limits();
    least.message = std::min(least.message, own.message);
    least.receive_queue = std::min(least.receive_queue, own.receive_queue);
    least.transmit_queue = std::min(least.transmit_queue, own.transmit_queue);
  }
  return least;
}

std::string Network::domains() const {
  std::string text;
  for (const auto& rail : rails_) append_item(text, " ", rail->provider().domain());
  return text;
}

RailRegions Network::register_memory(std::span<std::byte> memory, std::optional<int> device) {
  RailRegions regions;
  for (const auto& rail : rails_)
    regions.push_back(rail->endpoint().register_memory(memory, transport::Access::local, device));
  return regions;
}

}  // namespace fabmark::coll
