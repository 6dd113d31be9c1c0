#pragma once

#include <memory>
#include <vector>

#include "bootstrap/passed_over.hpp"
#include "coll/lowering/instructions.hpp"
#include "coll/runtime/device_heap.hpp"
#include "coll/runtime/rail.hpp"
#include "fabmark/options.hpp"

namespace fabmark::coll {

/// The rails of a communicator, all of the same provider. There is one unless the options name several.
class Network {
 public:
  /// All ranks together take the fastest provider and interface over which they reach each other.
  /// With `heap`, it has FI_HMEM if it can reach the device of every rank. It must not outlive `bootstrap`,
  /// whose waits keep it moving.
  static std::unique_ptr<Network> open(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                                       bool one_node, const DeviceHeap* heap);

  std::size_t rails() const { return rails_.size(); }
  Rail& rail(std::size_t index) { return *rails_[index]; }
  const transport::Provider& provider() const { return rails_.front()->provider(); }

  /// What every rail of this rank allows.
  transport::ProviderLimits limits() const;

  /// This rank's cards or interfaces: "mlx5_0 mlx5_1".
  std::string domains() const;

  /// Why each faster provider or card was passed over.
  const std::vector<bootstrap::PassedOver>& passed_over() const { return passed_over_; }

  RailRegions register_memory(std::span<std::byte> memory, std::optional<int> device = std::nullopt);

  /// True if any transfer has completed.
  bool progress() {
    bool moved = false;
    for (const auto& rail : rails_) moved |= rail->endpoint().progress();
    return moved;
  }

 private:
  /// All ranks together. Returns why the rail does not work, or nothing.
  std::string add_rail(bootstrap::MpiBootstrap& bootstrap, const transport::Provider& provider,
                       Duration timeout);
  Duration quiet_time(int rank) const;

  std::vector<bootstrap::PassedOver> passed_over_;
  std::vector<std::unique_ptr<Rail>> rails_;
  Hook progress_hook_;
  Hook quiet_time_hook_;
};

}  // namespace fabmark::coll
