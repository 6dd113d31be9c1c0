#pragma once

#include <array>
#include <string>

#include "util/names.hpp"

namespace fabmark::transport {

enum class EndpointType { msg, rdm, dgram };

constexpr auto names_of(EndpointType) { return std::array{"msg", "rdm", "dgram"}; }

/// What a benchmark needs of a provider. Ask for no more: each feature can cost speed or ordering.
struct Requirement {
  EndpointType type = EndpointType::rdm;
  bool tagged = false;   ///< tagged messages in place of plain ones
  bool ordered = false;  ///< messages to one peer match receives in the order sent (FI_ORDER_SAS)
  bool rma = false;
  bool remote_data = false;  ///< writes that carry 32 bits to the target's completion queue
  bool atomics = false;
  bool counters = false;
  bool delivery_complete = false;   ///< every transmit completes only once its data is visible
  bool device_memory = false;       ///< FI_HMEM; see with_device_memory
  bool prefer_write_order = false;  ///< FI_ORDER_SAW where it is offered; see Provider::orders_writes
  bool order_optional = false;      ///< a fabric that is named may lack `ordered`, as efa-direct does

  /// Set by find_providers for a card that cannot confirm delivery: its transmits complete once the target's
  /// card has acknowledged them (FI_TRANSMIT_COMPLETE).
  bool acknowledged_only = false;

  bool shared_memory = true;  ///< false if a peer is on another host
  std::string provider;
  std::string fabric;
  std::string domain;

  /// A numeric IP address of this host. Providers that run over the kernel's sockets must use it. Network
  /// cards have networks of their own, so for them it only puts the card that has it first.
  std::string address;
};

}  // namespace fabmark::transport
