#include "bootstrap/negotiation.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "bootstrap/candidates.hpp"
#include "topo/cards.hpp"
#include "transport/device_memory.hpp"

namespace fabmark::bootstrap {
namespace {

using transport::Provider;
using Providers = std::vector<Provider>;

/// How long a card or an interface gets to connect while others remain to be tried.
constexpr Duration trial_timeout = std::chrono::seconds(3);

class Negotiation {
 public:
  Negotiation(Bootstrap& bootstrap, const ProviderRequest& request)
      : bootstrap_(bootstrap),
        request_(request),
        need_(request.requirement),
        own_ip_(bootstrap.address(bootstrap.rank())) {
    for (const std::string_view card : split(request.requirement.domain, ','))
      listed_.emplace(card, listed_.size());
    if (need_.domain.find(',') == std::string::npos) listed_.clear();
    every_rail_ = request.every_rail || need_.domain == "all" || !listed_.empty();
    if (need_.domain == "all" || !listed_.empty()) need_.domain.clear();
    // The address of a control connection between two hosts is that of only one rail.
    if (every_rail_ && bootstrap.host_id(0) != bootstrap.host_id(bootstrap.size() - 1)) own_ip_.clear();
    need_.address = own_ip_;
    // A request for several rails leaves out shared memory, unless -p names it.
    need_.shared_memory = need_.shared_memory && (!every_rail_ || !need_.provider.empty());
    bootstrap.together([this] { find_own(); });
    for (const std::string& name : common_names()) add_candidates(name);
  }

  std::vector<PassedOver> run(const ProviderAttempt& attempt) {
    const Duration timeout = bootstrap_.timeout();
    std::set<std::string> dead_rails;  // if one socket provider fails on an interface, all would
    std::vector<const Candidate*> opened;
    std::vector<std::pair<const Provider*, std::string>> failures;
    for (const Candidate& candidate : candidates_) {
      const Provider& provider = candidate.provider;
      if (!opened.empty() && (!every_rail_ || provider.name() != opened[0]->provider.name())) break;
      if (provider.uses_kernel_sockets() && dead_rails.contains(candidate.rail)) continue;
      // A card may be present and not connected, and an interface may lead nowhere.
      const bool doubtful =
          !provider.is_shared_memory() && !(provider.uses_kernel_sockets() && !own_ip_.empty());
      const std::string error =
          attempt(with_device_access(provider),
                  doubtful && &candidate != &candidates_.back() ? std::min(timeout, trial_timeout) : timeout);
      if (error.empty()) {
        opened.push_back(&candidate);
        continue;
      }
      failures.emplace_back(&provider, error);
      if (provider.uses_kernel_sockets()) dead_rails.insert(candidate.rail);
    }
    for (const auto& [provider, error] : failures) {
      passed_over_.push_back({fmt::format("{} on {}", provider->name(), provider->domain()), error,
                              opened.empty() || is_faster(*provider, opened[0]->provider)});
    }
    if (opened.empty()) {
      fail<FabricError>(
          "no provider connects {}: {}; name a provider and its interface with -p and -d, and check "
          "firewalls",
          bootstrap_.size() == 2 ? "both sides" : "all ranks",
          joined(passed_over_, "; ", &PassedOver::remark));
    }
    if (opened.size() != listed_.size())
      std::ranges::copy(missing_rails_[opened[0]->provider.name()], std::back_inserter(passed_over_));
    if (opened.size() < listed_.size()) {
      fail<FabricError>("-d: only {} of {} can be used: {}", opened.size(), request_.requirement.domain,
                        joined(passed_over_, "; ", &PassedOver::remark));
    }
    if (!names_anything()) explain_faster_than(opened[0]->provider);
    return passed_over_;
  }

 private:
  bool names_provider() const { return !need_.provider.empty() || std::getenv("FI_PROVIDER") != nullptr; }
  bool names_interface() const { return !need_.domain.empty() || !need_.fabric.empty() || !listed_.empty(); }
  bool names_anything() const { return names_provider() || names_interface(); }

  Providers find_listed() const {
    Providers found = find_providers(need_);
    std::erase_if(found, [this](const Provider& each) {
      if (request_.loopback_only && need_.provider.empty() && !each.is_shared_memory() &&
          !each.uses_kernel_sockets())
        return true;
      return !listed_.empty() && !listed_.contains(each.card()) && !listed_.contains(each.domain());
    });
    return found;
  }

  /// Data follows the bootstrap's address if it has one, unless the user has named another interface.
  void find_own() {
    own_ = find_listed();
    if (own_.empty() && !request_.loopback_only && names_interface()) {
      need_.address.clear();
      own_ = find_listed();
      std::stable_partition(own_.begin(), own_.end(), [this](const Provider& each) {
        return is_ipv6(each.address()) == is_ipv6(own_ip_);
      });
    }
    for (const auto& [card, position] : listed_) {
      transport::Requirement one = need_;
      one.domain = card;
      require_providers(one);
    }
    if (own_.empty()) throw Unsupported(explain_no_provider(need_));
    if (own_ip_.empty())
      std::erase_if(own_, [](const Provider& each) { return stays_on_host(each.address()); });
    if (own_.empty()) fail<UsageError>("no matching provider has an interface that leads to other hosts");
    // 'sockets' is sorted last, so if it is first here, it is the only one. The other ranks may still name
    // it.
    if (bootstrap_.rank() == 0 && own_.front().name() == "sockets" && !names_provider()) {
      fail<Unsupported>(
          "only the provider 'sockets' can do this. It is deprecated and has stalled under load, so it runs "
          "only with -p sockets");
    }
  }

  /// The providers that all ranks have, in the order of rank 0.
  std::vector<std::string> common_names() {
    Names offer;
    for (const Provider& each : own_) {
      if (std::ranges::count(offer.list, each.name()) == 0) offer.list.push_back(each.name());
    }
    const std::vector<Names> offers = allgather(bootstrap_, offer);
    std::vector<std::string> common = offers[0].list;
    std::map<std::string, int> lacking;  // the first rank that lacks each provider
    for (int rank = 1; rank < bootstrap_.size(); ++rank) {
      const std::vector<std::string>& theirs = offers[rank].list;
      std::erase_if(common, [&](const std::string& name) {
        return std::ranges::count(theirs, name) == 0 && lacking.emplace(name, rank).second;
      });
      if (!common.empty()) continue;
      fail<Unsupported>("-p: no provider suits both sides: {} can use {}, and {} {}", bootstrap_.name(0),
                        joined(offers[0].list, ", "), bootstrap_.name(rank), joined(theirs, ", "));
    }
    std::set<std::string> preferred;
    for (const Names& each : offers)
      preferred.insert(each.list.begin(), std::ranges::find(each.list, common[0]));
    for (const std::string& name : preferred) {
      if (names_anything() || std::ranges::count(common, name) > 0) continue;
      passed_over_.push_back({name, bootstrap_.name(lacking[name]) + " does not offer it"});
    }
    return common;
  }

  /// Rails are in the order of -d, or else of their names. libfabric's order changes when a host restarts.
  std::pair<std::size_t, std::string> rail_order(const Provider& provider) const {
    auto listed = listed_.find(provider.card());
    if (listed == listed_.end()) listed = listed_.find(provider.domain());
    return {listed != listed_.end() ? listed->second : 0, provider.card()};
  }

  /// Each rank's nearest card is tried first. That fails where no switch joins the rails, so the rails that
  /// all ranks have in common come next.
  void add_candidates(const std::string& name) {
    Providers named = own_;
    std::erase_if(named, [&](const Provider& each) { return each.name() != name; });
    if (every_rail_)
      std::ranges::stable_sort(named, {}, [this](const Provider& each) { return rail_order(each); });
    const Provider& first = named.front();
    const bool follows_address = !own_ip_.empty() && first.address() == own_ip_;
    if (first.is_shared_memory() || (!every_rail_ && !own_ip_.empty() && !first.is_card()))
      return candidates_.push_back({first});
    if (first.is_card() && !every_rail_) {
      const Candidate nearest = nearest_card(bootstrap_, named);
      candidates_.push_back(follows_address ? Candidate{first} : nearest);
      if (!own_ip_.empty()) return;
    }
    std::vector<PassedOver> missing;
    const std::vector<Candidate> rails = common_rails(bootstrap_, named, missing);
    // With one card on each rank, that rail is the nearest card, which is already a candidate.
    if (every_rail_ || !first.is_card() || rails.size() + missing.size() > 1)
      std::ranges::copy(rails, std::back_inserter(candidates_));
    if (every_rail_) missing_rails_[name] = missing;
  }

  Provider with_device_access(const Provider& provider) {
    if (request_.device == nullptr) return provider;
    std::optional<Provider> direct;
    bootstrap_.together([&] {
      if (request_.staged) return;
      const compute::Allocation sample = request_.device->allocate(page_size);
      direct = with_device_memory(provider, sample.bytes(), request_.device->identity().ordinal);
    });
    return on_any_rank(bootstrap_, !direct) ? provider : *direct;
  }

  /// Records why shared memory, or a card that this rank has, was not even a candidate.
  void explain_faster_than(const Provider& chosen) {
    if (chosen.is_shared_memory()) return;
    std::set<std::string> faster;
    if (need_.shared_memory && need_.type == transport::EndpointType::rdm) faster.insert("shm");
    bool has_cards = request_.loopback_only;
    for (const Provider& each : has_cards ? Providers() : transport::find_providers({.type = need_.type})) {
      has_cards = has_cards || each.is_card();
      if (each.is_card() && is_faster(each, chosen)) faster.insert(each.name());
    }
    for (const std::string& name : faster) {
      if (std::ranges::count(own_, name, &Provider::name) > 0) continue;
      transport::Requirement only = need_;
      only.provider = name;
      passed_over_.push_back({name, first_unmet_part(only)});
    }
    for (const topo::Port& port : request_.loopback_only ? std::vector<topo::Port>() : topo::list_ports()) {
      if (!port.is_rdma() || chosen.is_card() || (has_cards && port.state == "active")) continue;
      passed_over_.push_back({port.name, port.state == "active"
                                             ? "libfabric has no provider for it (see fabmark-info)"
                                             : "it is " + port.state});
    }
  }

  Bootstrap& bootstrap_;
  const ProviderRequest& request_;
  transport::Requirement need_;
  std::string own_ip_;
  std::map<std::string_view, std::size_t> listed_;  // by -d A,B, with their positions
  bool every_rail_;
  Providers own_;
  std::vector<Candidate> candidates_;
  std::map<std::string, std::vector<PassedOver>> missing_rails_;  // by provider
  std::vector<PassedOver> passed_over_;
};

}  // namespace

std::vector<PassedOver> negotiate(Bootstrap& bootstrap, const ProviderRequest& request,
                                  const ProviderAttempt& attempt) {
  return Negotiation(bootstrap, request).run(attempt);
}

}  // namespace fabmark::bootstrap
