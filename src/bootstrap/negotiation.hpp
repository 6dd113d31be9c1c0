#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bootstrap/passed_over.hpp"
#include "bootstrap/wire.hpp"
#include "compute/device/device.hpp"
#include "transport/provider.hpp"

// How the ranks of any run agree on a provider and a card.
namespace fabmark::bootstrap {

struct ProviderRequest {
  transport::Requirement requirement;  ///< its domain may be "A,B" or "all", as -d is; its address is ignored
  bool loopback_only = false;          ///< also leaves out network cards, unless a provider is named
  compute::Device* device = nullptr;   ///< that holds the buffers, if one does
  bool staged = false;                 ///< use no FI_HMEM, even where the provider reaches the device
  bool every_rail = false;             ///< as with the domain "all", but a named domain stays the only one
};

/// Opens a provider on all ranks together, and gives them `timeout` to reach each other. Every rank returns
/// the reason why that failed, or an empty text.
using ProviderAttempt = std::function<std::string(const transport::Provider&, Duration timeout)>;

/// Tries the providers and cards that all ranks have, fastest first, until one works. Where several
/// rails are asked for, it goes on with the other rails of that provider. A provider gets
/// FI_HMEM only if it reaches the devices of all ranks, since that can slow it down for host memory. Returns
/// why the faster ones, and any other rails, were passed over.
std::vector<PassedOver> negotiate(Bootstrap& bootstrap, const ProviderRequest& request,
                                  const ProviderAttempt& attempt);

}  // namespace fabmark::bootstrap
