#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "transport/handle.hpp"
#include "transport/requirement.hpp"

namespace fabmark::transport {

struct ProviderLimits {
  std::size_t inject;          ///< the longest payload that may be injected
  std::size_t message;         ///< the longest payload
  std::size_t transmit_queue;  ///< operations that may be outstanding
  std::size_t receive_queue;
  std::size_t prefix;       ///< registered bytes to leave free before every datagram buffer
  std::size_t send_prefix;  ///< the part of `prefix` that a send includes; 0 on verbs
};

/// Faults of particular libfabric releases, each of which has been seen to hang, crash or give wrong data.
struct ProviderDefects {
  bool confirms_no_atomics;     ///< FI_DELIVERY_COMPLETE on a base atomic frees a buffer twice
  bool confirms_nothing_empty;  ///< FI_DELIVERY_COMPLETE on 0 bytes never completes
  bool crashes_on_atomic_read;
  bool stalls_on_empty_read;
  bool counts_no_injects;
  bool counts_no_early_tags;  ///< a counter crashes on a tagged message that came before its receive
};

/// One way to open an endpoint: a provider on one interface, as it answered a requirement.
class Provider {
 public:
  Provider(const fi_info& info, Requirement requirement);

  /// As libfabric returned it, such as "tcp;ofi_rxm".
  std::string name() const { return info_->fabric_attr->prov_name; }
  std::string fabric() const;
  std::string domain() const;

  /// The domain without the suffix for its endpoint type: "mlx5_0" for "mlx5_0-dgram".
  std::string card() const;

  /// Empty, and 0 bit/s, where the provider does not say.
  std::string pci_address() const;
  std::uint64_t link_speed() const;

  /// The interface's numeric IP address, or empty if it has none.
  std::string address() const;

  /// The same provider, fabric, domain and address, whatever was asked of it.
  bool has_same_interface_as(const Provider& other) const;

  bool is_shared_memory() const;
  bool uses_kernel_sockets() const;

  /// Whether it drives a network card itself, past the kernel.
  bool is_card() const;

  ProviderLimits limits() const;
  ProviderDefects defects() const;

  /// Whether a message cannot overtake the writes before it.
  bool orders_writes() const;

  /// Whether a write with data uses up one of the target's receives.
  bool remote_data_takes_receive() const { return (info_->rx_attr->mode & FI_RX_CQ_DATA) != 0; }

  const Requirement& requirement() const { return requirement_; }
  fi_info* info() const { return info_.get(); }

 private:
  std::shared_ptr<fi_info> info_;
  Requirement requirement_;
};

/// Whether `a` is of a faster kind than `b`, in the order of find_providers.
bool is_faster(const Provider& a, const Provider& b);

/// Every match, fastest first: shared memory, network cards, then TCP and UDP. A provider appears once for
/// each of its interfaces and addresses.
std::vector<Provider> find_providers(const Requirement& requirement);

/// For a requirement with no match: the part of it that failed.
std::string first_unmet_part(const Requirement& need);

/// The same as a whole message, with the providers that would do.
std::string explain_no_provider(const Requirement& requirement);

/// As find_providers, but no match throws Unsupported, with that explanation.
std::vector<Provider> require_providers(const Requirement& requirement);

}  // namespace fabmark::transport
