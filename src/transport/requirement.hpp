#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "util/names.hpp"

namespace fabmark::transport {

enum class EndpointType { msg, rdm, dgram };
enum class ProgressModel { any, automatic, manual, unified };
enum class Threading { domain, completion, safe };
enum class AddressFormat { any, sockaddr, sockaddr_in, sockaddr_in6, sockaddr_ib, string };

constexpr auto names_of(EndpointType) { return std::array{"msg", "rdm", "dgram"}; }
constexpr auto names_of(ProgressModel) { return std::array{"any", "auto", "manual", "unified"}; }
constexpr auto names_of(Threading) { return std::array{"domain", "completion", "safe"}; }
constexpr auto names_of(AddressFormat) {
  return std::array{"any",        "fi_sockaddr", "fi_sockaddr_in", "fi_sockaddr_in6", "fi_sockaddr_ib",
                    "fi_addr_str"};
}

/// The hints to libfabric that no benchmark depends on, and that a user may therefore choose.
struct Hints {
  ProgressModel data_progress = ProgressModel::manual;
  ProgressModel control_progress = ProgressModel::any;
  Threading threading = Threading::domain;
  AddressFormat address_format = AddressFormat::any;
  bool no_mr_local = false;        ///< do not offer FI_MR_LOCAL
  bool no_rx_cq_data = false;      ///< do not offer FI_RX_CQ_DATA
  bool prefix = false;             ///< only a provider that takes FI_MSG_PREFIX will do
  std::uint64_t max_msg_size = 0;  ///< of an untagged message; 0 leaves the provider's limit

  void fields(auto& wire) {
    wire(data_progress, control_progress, threading, address_format, no_mr_local, no_rx_cq_data, prefix,
         max_msg_size);
  }
};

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

  Hints hints;
};

}  // namespace fabmark::transport
