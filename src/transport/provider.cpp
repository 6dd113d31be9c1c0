#include "transport/provider.hpp"

#include <rdma/fi_errno.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <new>
#include <utility>

#include "util/tcp.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::transport {
namespace {

constexpr std::uint32_t api_version = FI_VERSION(1, 17);

/// The providers over the kernel's sockets, fastest first.
constexpr std::array<std::string_view, 7> socket_providers{"net", "tcp",         "tcp;ofi_rxm", "net;ofi_rxm",
                                                           "udp", "udp;ofi_rxd", "sockets"};

/// Lower is faster. ofi_rxd emulates reliability over datagrams, and is several times slower than a card's
/// other providers. Of equals, the card that has the wanted address comes first.
std::ptrdiff_t speed_rank(const Provider& provider) {
  if (provider.is_shared_memory()) return provider.name() == "shm" ? -6 : -5;
  if (provider.uses_kernel_sockets())
    return std::ranges::find(socket_providers, provider.name()) - socket_providers.begin();
  const std::string& wanted = provider.requirement().address;
  return (provider.name().ends_with(";ofi_rxd") ? -1 : -3) -
         (!wanted.empty() && provider.address() == wanted ? 1 : 0);
}

char* copy_unless_empty(const std::string& text) { return text.empty() ? nullptr : strdup(text.c_str()); }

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
  hints->tx_attr->op_flags = need.delivery_complete ? FI_DELIVERY_COMPLETE : 0;

  fi_domain_attr& domain = *hints->domain_attr;
  domain.mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT |
                   (need.device_memory ? FI_MR_HMEM : 0);
  domain.threading = FI_THREAD_DOMAIN;
  domain.data_progress = FI_PROGRESS_MANUAL;
  domain.resource_mgmt = datagrams ? FI_RM_UNSPEC : FI_RM_ENABLED;
  domain.cq_data_size = need.remote_data ? sizeof(std::uint32_t) : 0;
  hints->fabric_attr->prov_name = copy_unless_empty(need.provider);
  return hints;
}

bool has_address(const Provider& provider, const std::string& wanted) {
  // All of 127/8 is this host, but only its first address is listed. A zone, as in fe80::1%eth0, is optional.
  const std::string own = provider.address();
  return own == wanted || own.starts_with(wanted + "%") || (own == "127.0.0.1" && wanted.starts_with("127."));
}

bool suits(const Provider& provider) {
  const Requirement& need = provider.requirement();
  if (provider.is_shared_memory() && !need.shared_memory) return false;
  if (!need.fabric.empty() && provider.fabric() != need.fabric) return false;
  if (!need.domain.empty() && provider.domain() != need.domain) return false;
  if (need.counters && need.tagged && provider.defects().counts_no_early_tags) return false;
  // These accept the hint and then refuse every atomic call.
  if (need.atomics && (provider.name() == "net" || provider.name() == "tcp")) return false;
  return need.address.empty() || !provider.uses_kernel_sockets() || has_address(provider, need.address);
}

void add_matches(const Requirement& need, std::uint64_t more_order, std::vector<Provider>& found) {
  fi_info* first = nullptr;
  const int code = fi_getinfo(api_version, nullptr, nullptr, 0, hints_for(need, more_order).get(), &first);
  const Info list(first);
  if (code != 0 && code != -FI_ENODATA) fail<FabricError>("fi_getinfo failed: {}", fabric_error_text(code));
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    Provider provider(*info, need);
    const auto same = [&](const Provider& other) { return other.has_same_interface_as(provider); };
    if (suits(provider) && std::none_of(found.begin(), found.end(), same))
      found.push_back(std::move(provider));
  }
}

/// The distinct values of `property` among the matches, as "a, b".
std::string list_matches(const Requirement& need, std::string (Provider::*property)() const) {
  std::vector<std::string> seen;
  for (const Provider& provider : find_providers(need)) {
    const std::string value = (provider.*property)();
    if (value.empty() || std::find(seen.begin(), seen.end(), value) != seen.end()) continue;
    seen.push_back(value);
  }
  return seen.empty() ? "none" : joined(seen, ", ");
}

/// The shm provider hides itself when /dev/shm is short of room.
std::string shm_room_hint(const std::string& provider) {
  std::error_code error;
  const std::uintmax_t room = std::filesystem::space("/dev/shm", error).available;
  if (provider != "shm" || error) return "";
  return fmt::format(" (it needs about 16m free in /dev/shm for each CPU, and {} are free)",
                     format_bytes_rounded(room));
}

/// Adds the parts of the requirement one at a time, until nothing matches.
std::string first_unmet_part(const Requirement& need) {
  const std::string who = need.provider.empty() ? "no provider here" : fmt::format("'{}'", need.provider);
  const char* lacks = need.provider.empty() ? "has" : "has no";
  Requirement partial{.provider = need.provider};
  const auto unmet = [&] { return find_providers(partial).empty(); };

  const auto types = all_of_enum<EndpointType>();
  if (std::all_of(types.begin(), types.end(), [&](auto type) { return partial.type = type, unmet(); })) {
    return fmt::format("{} is not available{}", who, shm_room_hint(need.provider));
  }
  partial.type = need.type;
  if (unmet()) return fmt::format("{} {} {} endpoints (-e)", who, lacks, name_of(need.type));

  for (const auto& [feature, words] : {std::pair{&Requirement::tagged, "tagged messages"},
                                       {&Requirement::ordered, "ordered messages"},
                                       {&Requirement::counters, "working counters (-t counter)"},
                                       {&Requirement::rma, "RMA"},
                                       {&Requirement::remote_data, "remote CQ data"},
                                       {&Requirement::atomics, "atomics"},
                                       {&Requirement::delivery_complete, "delivery completion (-U)"}}) {
    partial.*feature = need.*feature;
    if (unmet()) return fmt::format("{} {} {} on {} endpoints", who, lacks, words, name_of(need.type));
  }
  partial.shared_memory = need.shared_memory;
  if (unmet()) return "shared memory does not reach a peer on another host or libfabric release";

  struct Filter {
    std::string Requirement::*wanted;
    std::string (Provider::*offered)() const;
    const char* words;
  };
  for (const Filter& filter : {Filter{&Requirement::fabric, &Provider::fabric, "fabric (-f)"},
                               Filter{&Requirement::domain, &Provider::domain, "domain (-d)"},
                               Filter{&Requirement::address, &Provider::address, "address"}}) {
    const std::string offered = list_matches(partial, filter.offered);
    partial.*filter.wanted = need.*filter.wanted;
    if (unmet()) {
      return fmt::format("{} {} {} '{}', only {}", who, lacks, filter.words, need.*filter.wanted, offered);
    }
  }
  return "libfabric's answer changed";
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
  return name() == other.name() && domain() == other.domain() && address() == other.address();
}

bool Provider::is_shared_memory() const { return name() == "shm" || name() == "sm2"; }

bool Provider::uses_kernel_sockets() const {
  return std::find(socket_providers.begin(), socket_providers.end(), name()) != socket_providers.end();
}

ProviderLimits Provider::limits() const {
  const std::size_t prefix = (info_->mode & FI_MSG_PREFIX) != 0 ? info_->ep_attr->msg_prefix_size : 0;
  const auto payload = [prefix](std::size_t bytes) { return bytes - std::min(bytes, prefix); };
  return {.inject = payload(info_->tx_attr->inject_size),
          .message = payload(info_->ep_attr->max_msg_size),
          .transmit_queue = info_->tx_attr->size,
          .receive_queue = info_->rx_attr->size,
          .prefix = prefix};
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

std::vector<Provider> find_providers(const Requirement& requirement) {
  std::vector<Provider> found;
  if (requirement.prefer_write_order) add_matches(requirement, FI_ORDER_SAW, found);
  add_matches(requirement, 0, found);
  std::stable_sort(found.begin(), found.end(),
                   [](const Provider& a, const Provider& b) { return speed_rank(a) < speed_rank(b); });
  return found;
}

std::string explain_no_provider(const Requirement& requirement) {
  Requirement anywhere = requirement;
  anywhere.provider = anywhere.fabric = anywhere.domain = "";
  return fmt::format("no provider matches: {}. Providers that would do: {} (see fabmark-info)",
                     first_unmet_part(requirement), list_matches(anywhere, &Provider::name));
}

std::vector<Provider> require_providers(const Requirement& requirement) {
  std::vector<Provider> found = find_providers(requirement);
  if (found.empty()) throw UsageError(explain_no_provider(requirement));
  return found;
}

}  // namespace fabmark::transport
