#include "bootstrap/negotiation.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "transport/device_memory.hpp"

namespace fabmark::bootstrap {
namespace {

using transport::Provider;
using Providers = std::vector<Provider>;

/// How long a card or an interface gets to connect while others remain to be tried.
constexpr Duration trial_timeout = std::chrono::seconds(3);

bool is_ipv6(const std::string& ip) { return ip.find(':') != std::string::npos; }

bool stays_on_host(const std::string& ip) {
  return ip.starts_with("127.") || ip == "::1" || ip.starts_with("fe80:");
}

/// Data follows the bootstrap's address if it has one, unless the user has named another interface.
Providers own_providers(const ProviderRequest& request, const std::string& own_ip) {
  transport::Requirement need = request.requirement;
  need.address = own_ip;
  Providers found = find_providers(need);
  if (found.empty() && !request.loopback_only && !(need.domain.empty() && need.fabric.empty())) {
    need.address.clear();
    found = find_providers(need);
    std::ranges::stable_partition(found,
                                  [&](const Provider& p) { return is_ipv6(p.address()) == is_ipv6(own_ip); });
  }
  if (request.loopback_only && need.provider.empty()) {
    std::erase_if(found, [](const Provider& p) { return !p.is_shared_memory() && !p.uses_kernel_sockets(); });
  }
  if (found.empty()) throw UsageError(explain_no_provider(need));
  if (own_ip.empty()) std::erase_if(found, [](const Provider& p) { return stays_on_host(p.address()); });
  if (found.empty()) fail<UsageError>("no matching provider has an interface that leads to other hosts");
  return found;
}

/// The providers that all ranks have, in the order of rank 0.
std::vector<std::string> common_names(Bootstrap& bootstrap, const Providers& own) {
  Offer offer;
  for (const Provider& provider : own) {
    if (std::ranges::count(offer.providers, provider.name()) == 0) offer.providers.push_back(provider.name());
  }
  const std::vector<Offer> offers = allgather(bootstrap, offer);
  std::vector<std::string> common = offers[0].providers;
  for (int rank = 1; rank < bootstrap.size(); ++rank) {
    const std::vector<std::string>& theirs = offers[rank].providers;
    std::erase_if(common, [&](const std::string& name) { return std::ranges::count(theirs, name) == 0; });
    if (!common.empty()) continue;
    fail<UsageError>("-p: no provider suits both sides: {} can use {}, and {} {}", bootstrap.name(0),
                     joined(offers[0].providers, ", "), bootstrap.name(rank), joined(theirs, ", "));
  }
  return common;
}

/// This rank's end of a network that all ranks are on.
struct Candidate {
  Provider provider;
  std::string network;  ///< rank 0's address on it, if the bootstrap has none
};

struct Interface {
  std::string address;
  std::string fabric;
  std::string domain;

  void fields(Wire& wire) { wire(address, fabric, domain); }
};

struct Interfaces {
  static constexpr std::uint64_t kind = 12;
  std::vector<Interface> list;

  void fields(Wire& wire) { wire(list); }
};

/// A container bridge has the same address on every host, and leads nowhere.
bool hosts_share_an_address(const Bootstrap& bootstrap, const std::vector<std::string>& addresses) {
  std::map<std::string_view, std::uint64_t> owners;
  for (int rank = 0; rank < bootstrap.size(); ++rank) {
    const std::uint64_t host = bootstrap.host_id(rank);
    if (!addresses[rank].empty() && owners.emplace(addresses[rank], host).first->second != host) return true;
  }
  return false;
}

/// Without an address to follow, rank 0 proposes each of its interfaces, and every rank takes its own on the
/// same subnet or, behind a router, with the same name.
void match_interfaces(Bootstrap& bootstrap, const Providers& own, std::vector<Candidate>& candidates) {
  Interfaces interfaces;
  for (const Provider& each : own) interfaces.list.push_back({each.address(), each.fabric(), each.domain()});
  interfaces = expect<Interfaces>(bootstrap.broadcast(to_bytes(interfaces), 0));
  for (const Interface& proposed : interfaces.list) {
    const auto likeness = [&](const Provider& each) {
      if (is_ipv6(each.address()) != is_ipv6(proposed.address)) return -1;
      return (each.fabric() == proposed.fabric ? 2 : 0) + (each.domain() == proposed.domain ? 1 : 0);
    };
    const Provider& best = *std::ranges::max_element(own, {}, likeness);
    const std::vector<std::string> addresses =
        bootstrap.allgather(likeness(best) < 0 ? "none" : best.address());
    if (std::ranges::count(addresses, "none") == 0 && !hosts_share_an_address(bootstrap, addresses)) {
      candidates.push_back({best, proposed.address});
    }
  }
}

std::vector<Candidate> common_candidates(Bootstrap& bootstrap, const ProviderRequest& request) {
  const std::string own_ip = bootstrap.address(bootstrap.rank());
  Providers own;
  bootstrap.together([&] {
    own = own_providers(request, own_ip);
    // It comes last, so it runs only if rank 0 has no other or another rank names it.
    const bool named = !request.requirement.provider.empty() || std::getenv("FI_PROVIDER") != nullptr;
    if (bootstrap.rank() == 0 && own.front().name() == "sockets" && !named) {
      fail<UsageError>(
          "only the provider 'sockets' can do this. It is deprecated and has stalled under load, so it runs "
          "only with -p sockets");
    }
  });
  std::vector<Candidate> candidates;
  for (const std::string& name : common_names(bootstrap, own)) {
    Providers named = own;
    std::erase_if(named, [&](const Provider& each) { return each.name() != name; });
    own_ip.empty() ? match_interfaces(bootstrap, named, candidates) : candidates.push_back({named.front()});
  }
  return candidates;
}

Provider with_device_access(Bootstrap& bootstrap, const ProviderRequest& request, const Provider& provider) {
  if (request.device == nullptr) return provider;
  std::optional<Provider> direct;
  bootstrap.together([&] {
    if (request.staged) return;
    const compute::Allocation sample = request.device->allocate(page_size);
    direct = with_device_memory(provider, sample.bytes(), request.device->identity().ordinal);
  });
  const std::vector<DeviceAccess> all = allgather(bootstrap, DeviceAccess{direct.has_value()});
  return std::ranges::all_of(all, &DeviceAccess::direct) ? *direct : provider;
}

}  // namespace

std::vector<std::string> negotiate(Bootstrap& bootstrap, const ProviderRequest& request,
                                   const ProviderAttempt& attempt) {
  const std::vector<Candidate> candidates = common_candidates(bootstrap, request);
  const Duration timeout = bootstrap.timeout();
  const bool has_address = !bootstrap.address(bootstrap.rank()).empty();
  std::set<std::string> dead_networks;  // what stops one provider over the kernel's sockets stops them all
  std::vector<std::string> reasons;
  for (const Candidate& candidate : candidates) {
    const Provider& provider = candidate.provider;
    if (provider.uses_kernel_sockets() && dead_networks.contains(candidate.network)) continue;
    // A card may be present and not connected, and an interface may lead nowhere.
    const bool doubtful = !provider.is_shared_memory() && !(provider.uses_kernel_sockets() && has_address);
    const std::string error =
        attempt(with_device_access(bootstrap, request, provider),
                doubtful && &candidate != &candidates.back() ? std::min(timeout, trial_timeout) : timeout);
    if (error.empty()) return reasons;
    reasons.push_back(error);
    if (provider.uses_kernel_sockets()) dead_networks.insert(candidate.network);
  }
  reasons.emplace_back("name a provider and its interface with -p and -d, and check firewalls");
  fail<FabricError>("no provider connects {}: {}", bootstrap.size() == 2 ? "both sides" : "all ranks",
                    joined(reasons, "; "));
}

}  // namespace fabmark::bootstrap
