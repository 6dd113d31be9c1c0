#include "transport/provider.hpp"

#include <rdma/fi_errno.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "util/tcp.hpp"
#include "util/text.hpp"

namespace fabmark::transport {
namespace {

/// The newest that both the headers and the library have: below 1.18, older EFA devices leave out RDMA and
/// device memory.
std::uint32_t api_version() {
  return std::min<std::uint32_t>(FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION), fi_version());
}

/// The providers over the kernel's sockets, fastest first.
constexpr std::array<std::string_view, 7> socket_providers{"net", "tcp",         "tcp;ofi_rxm", "net;ofi_rxm",
                                                           "udp", "udp;ofi_rxd", "sockets"};

/// Lower is faster. ofi_rxd emulates reliability over datagrams, and is several times slower than a card's
/// other providers.
std::ptrdiff_t speed_rank(const Provider& provider) {
  if (provider.is_shared_memory()) return provider.name() == "shm" ? -4 : -3;
  if (provider.is_card()) return provider.name().ends_with(";ofi_rxd") ? -1 : -2;
  const std::string name = provider.uses_kernel_sockets() ? provider.name() : "udp;ofi_rxd";  // or psm3 there
  return std::ranges::find(socket_providers, name) - socket_providers.begin();
}

/// Of a card's entries, the one with the wanted address comes first, and then those that other hosts can
/// reach.
int address_rank(const Provider& provider) {
  const std::string address = provider.address();
  if (!address.empty() && address == provider.requirement().address) return 0;
  return stays_on_host(address) ? 4 : address.empty() ? 3 : is_ipv6(address) ? 2 : 1;
}

char* copy_unless_empty(const std::string& text) { return text.empty() ? nullptr : strdup(text.c_str()); }

/// The last is FI_PROGRESS_CONTROL_UNIFIED, which headers before 1.21 lack.
fi_progress to_libfabric(ProgressModel model) {
  constexpr std::array models{FI_PROGRESS_UNSPEC, FI_PROGRESS_AUTO, FI_PROGRESS_MANUAL, fi_progress(3)};
  return models.at(static_cast<std::size_t>(model));
}

void apply(const Hints& chosen, fi_info& hints) {
  constexpr std::array threadings{FI_THREAD_DOMAIN, FI_THREAD_COMPLETION, FI_THREAD_SAFE};
  constexpr std::array formats{FI_FORMAT_UNSPEC, FI_SOCKADDR,    FI_SOCKADDR_IN,
                               FI_SOCKADDR_IN6,  FI_SOCKADDR_IB, FI_ADDR_STR};
  fi_domain_attr& domain = *hints.domain_attr;
  domain.data_progress = to_libfabric(chosen.data_progress);
  domain.control_progress = to_libfabric(chosen.control_progress);
  domain.threading = threadings.at(static_cast<std::size_t>(chosen.threading));
  hints.addr_format = formats.at(static_cast<std::size_t>(chosen.address_format));
  if (chosen.no_mr_local) domain.mr_mode &= ~FI_MR_LOCAL;
  if (chosen.no_rx_cq_data) hints.mode &= ~FI_RX_CQ_DATA;
}

/// Checks the user's hints that fi_getinfo ignores, on some providers or on all.
bool keeps_hints(const Provider& provider) {
  const Hints& chosen = provider.requirement().hints;
  const fi_info& info = *provider.info();
  const bool unified =
      chosen.data_progress == ProgressModel::unified || chosen.control_progress == ProgressModel::unified;
  if (unified && fi_version() < FI_VERSION(1, 21)) return false;
  if (chosen.no_mr_local && (info.domain_attr->mr_mode & FI_MR_LOCAL) != 0) return false;
  if (chosen.no_rx_cq_data && provider.requirement().remote_data && provider.remote_data_takes_receive())
    return false;
  return (!chosen.prefix || provider.limits().prefix > 0) &&
         chosen.max_msg_size <= info.ep_attr->max_msg_size;
}

Info hints_for(const Requirement& need, std::uint64_t more_order) {
  Info hints(fi_allocinfo());
  if (!hints) throw std::bad_alloc();
  constexpr std::array types{FI_EP_MSG, FI_EP_RDM, FI_EP_DGRAM};
  const bool datagrams = need.type == EndpointType::dgram;
  hints->ep_attr->type = types.at(static_cast<std::size_t>(need.type));
  hints->caps = (need.tagged ? FI_TAGGED : FI_MSG) | (need.rma ? FI_RMA : 0) |
                (need.atomics ? FI_ATOMIC : 0) | (need.device_memory ? FI_HMEM : 0);
  hints->mode =
      FI_CONTEXT | FI_CONTEXT2 | (datagrams ? FI_MSG_PREFIX : 0) | (need.remote_data ? FI_RX_CQ_DATA : 0);
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = (need.ordered ? FI_ORDER_SAS : 0) | more_order;
  hints->tx_attr->op_flags = need.acknowledged_only   ? FI_TRANSMIT_COMPLETE
                             : need.delivery_complete ? FI_DELIVERY_COMPLETE
                                                      : 0;

  fi_domain_attr& domain = *hints->domain_attr;
  domain.mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT |
                   FI_MR_RAW | (need.device_memory ? FI_MR_HMEM : 0);
  domain.resource_mgmt = datagrams ? FI_RM_UNSPEC : FI_RM_ENABLED;
  domain.cq_data_size = need.remote_data ? sizeof(std::uint32_t) : 0;
  hints->fabric_attr->prov_name = copy_unless_empty(need.provider);
  apply(need.hints, *hints);
  return hints;
}

bool has_address(const Provider& provider, const std::string& wanted) {
  // All of 127/8 is this host, but only its first address is listed. A zone, as in fe80::1%eth0, is optional.
  const std::string own = provider.address();
  return own == wanted || own.starts_with(wanted + "%") || (own == "127.0.0.1" && wanted.starts_with("127."));
}

bool suits(const Provider& provider) {
  const Requirement& need = provider.requirement();
  if ((provider.is_shared_memory() && !need.shared_memory) || !keeps_hints(provider)) return false;
  if (!need.fabric.empty() && provider.fabric() != need.fabric) return false;
  if (!need.domain.empty() && provider.domain() != need.domain && provider.card() != need.domain)
    return false;
  if (need.counters && need.tagged && provider.defects().counts_no_early_tags) return false;
  // These accept the hint and then refuse every atomic call.
  if (need.atomics && (provider.name() == "net" || provider.name() == "tcp")) return false;
  return need.address.empty() || !provider.uses_kernel_sockets() || has_address(provider, need.address);
}

std::vector<Provider> matches(const Requirement& need, std::uint64_t more_order = 0) {
  std::vector<Provider> found;
  fi_info* first = nullptr;
  const int code = fi_getinfo(api_version(), nullptr, nullptr, 0, hints_for(need, more_order).get(), &first);
  const Info list(first);
  if (code != 0 && code != -FI_ENODATA) fail<FabricError>("fi_getinfo failed: {}", fabric_error_text(code));
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    Provider provider(*info, need);
    const auto same = [&](const Provider& other) { return other.has_same_interface_as(provider); };
    if (suits(provider) && std::none_of(found.begin(), found.end(), same))
      found.push_back(std::move(provider));
  }
  return found;
}

}  // namespace

Provider::Provider(const fi_info& info, Requirement requirement)
    : info_(fi_dupinfo(&info), FreeInfo()), requirement_(std::move(requirement)) {
  if (!info_) throw std::bad_alloc();
}

std::string Provider::fabric() const { return info_->fabric_attr->name ? info_->fabric_attr->name : ""; }

std::string Provider::domain() const { return info_->domain_attr->name ? info_->domain_attr->name : ""; }

std::string Provider::address() const {
  const std::uint32_t format = info_->addr_format;
  const bool is_ip = format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
  return is_ip ? SocketAddress::of(info_->src_addr, info_->src_addrlen).ip : "";
}

bool Provider::has_same_interface_as(const Provider& other) const {
  return name() == other.name() && fabric() == other.fabric() && domain() == other.domain() &&
         address() == other.address();
}

std::string Provider::card() const {
  std::string name = domain();
  for (const std::string_view suffix : {"-dgram", "-dgrm", "-rdm"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

std::string Provider::pci_address() const {
  const fi_bus_attr* bus = info_->nic != nullptr ? info_->nic->bus_attr : nullptr;
  if (bus == nullptr || bus->bus_type != FI_BUS_PCI) return "";
  const fi_pci_attr& pci = bus->attr.pci;
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id, pci.bus_id, pci.device_id, pci.function_id);
}

std::uint64_t Provider::link_speed() const {
  return info_->nic != nullptr && info_->nic->link_attr != nullptr ? info_->nic->link_attr->speed : 0;
}

bool Provider::is_card() const {
  // Without a card, psm3 runs over the kernel's sockets, and names its fabrics after their protocol.
  const bool psm3_on_sockets =
      name() == "psm3" && (fabric().starts_with("TCP-") || fabric().starts_with("UDP-"));
  return !is_shared_memory() && !uses_kernel_sockets() && !psm3_on_sockets;
}

bool Provider::is_shared_memory() const { return name() == "shm" || name() == "sm2"; }

bool Provider::uses_kernel_sockets() const {
  return std::find(socket_providers.begin(), socket_providers.end(), name()) != socket_providers.end();
}

ProviderLimits Provider::limits() const {
  // The mode of the whole entry counts only if neither direction has its own.
  const std::uint64_t own_modes = info_->tx_attr->mode | info_->rx_attr->mode;
  const auto prefix_for = [this](std::uint64_t mode) {
    return (mode & FI_MSG_PREFIX) != 0 ? info_->ep_attr->msg_prefix_size : 0;
  };
  const std::size_t send_prefix =
      prefix_for((own_modes & FI_MSG_PREFIX) != 0 ? info_->tx_attr->mode : info_->mode);
  const auto payload = [send_prefix](std::size_t bytes) { return bytes - std::min(bytes, send_prefix); };
  const Requirement& need = requirement_;
  const bool bounded = need.hints.max_msg_size != 0 && !need.tagged && !need.rma && !need.atomics;
  return {.inject = payload(info_->tx_attr->inject_size),
          .message = payload(bounded ? need.hints.max_msg_size : info_->ep_attr->max_msg_size),
          .transmit_queue = info_->tx_attr->size,
          .receive_queue = info_->rx_attr->size,
          .prefix = prefix_for(info_->mode | own_modes),
          .send_prefix = send_prefix};
}

ProviderDefects Provider::defects() const {
  const bool old_shm = name() == "shm" && FI_MAJOR(fi_version()) == 1;
  const bool rxd = name().ends_with(";ofi_rxd");
  return {.confirms_no_atomics = old_shm,
          .confirms_nothing_empty = old_shm,
          .crashes_on_atomic_read = rxd && FI_MAJOR(fi_version()) == 1,
          .stalls_on_empty_read = rxd,
          .counts_no_injects = name() == "tcp" && fi_version() < FI_VERSION(1, 18),
          .counts_no_early_tags = name() == "net"};
}

bool Provider::orders_writes() const {
  return requirement_.prefer_write_order && (info_->tx_attr->msg_order & FI_ORDER_SAW) != 0;
}

bool is_faster(const Provider& a, const Provider& b) { return speed_rank(a) < speed_rank(b); }

std::vector<Provider> find_providers(const Requirement& requirement) {
  std::vector<Provider> found = matches(requirement);
  const auto same_as = [&found](const Provider& provider) {
    return std::ranges::find_if(found,
                                [&](const Provider& each) { return each.has_same_interface_as(provider); });
  };
  Requirement less = requirement;
  if (found.empty() && requirement.order_optional && !requirement.fabric.empty()) {
    less.ordered = false;
    found = matches(less);
  }
  // An entry with ordered writes replaces its plain twin and adds no provider, so that RMA chooses the same
  // provider as messages.
  for (const Provider& ordered :
       less.prefer_write_order ? matches(less, FI_ORDER_SAW) : std::vector<Provider>()) {
    if (const auto plain = same_as(ordered); plain != found.end()) *plain = ordered;
  }
  less.acknowledged_only = requirement.delivery_complete && requirement.type == EndpointType::msg;
  for (const Provider& each : less.acknowledged_only ? matches(less) : std::vector<Provider>()) {
    if (each.is_card() && same_as(each) == found.end()) found.push_back(each);
  }
  std::ranges::stable_sort(
      found, {}, [](const Provider& each) { return std::pair(speed_rank(each), address_rank(each)); });
  return found;
}

}  // namespace fabmark::transport
