#include "bench/p2p/provider_choice.hpp"

#include <algorithm>

#include "transport/device_memory.hpp"

namespace fabmark::bench {
namespace {

bool is_ipv6(const std::string& ip) { return ip.find(':') != std::string::npos; }

std::vector<transport::Provider> own_providers(const bootstrap::Socket& socket, const TwoHostOptions& options,
                                               const RunConfig& config, bool share_memory) {
  const FabricOptions& fabric = options.fabric;
  const std::string& own = socket.own_address().ip;
  const std::string& peer = socket.peer_address().ip;
  transport::Requirement need = requirement_of(config, fabric);
  need.address = own;
  // Network namespaces share memory, but whoever runs between them means to measure their link.
  need.shared_memory = share_memory && (own == peer || own.starts_with("127.") || !fabric.provider.empty());

  std::vector<transport::Provider> found = find_providers(need);
  const bool chose_interface = !fabric.domain.empty() || !fabric.fabric.empty();
  if (found.empty() && chose_interface && !options.local) {
    need.address.clear();
    found = find_providers(need);
    std::stable_partition(found.begin(), found.end(),
                          [&](const transport::Provider& p) { return is_ipv6(p.address()) == is_ipv6(own); });
  }
  if (options.local && fabric.provider.empty()) {
    std::erase_if(found, [](const transport::Provider& p) {
      return !p.is_shared_memory() && !p.uses_kernel_sockets();
    });
  }
  if (found.empty()) throw UsageError(explain_no_provider(need));
  return found;
}

}  // namespace

transport::Requirement requirement_of(const RunConfig& config, const FabricOptions& fabric) {
  transport::Requirement need = requirement_of(config);
  need.provider = fabric.provider;
  need.fabric = fabric.fabric;
  need.domain = fabric.domain;
  return need;
}

std::vector<transport::Provider> common_providers(Control& control, const TwoHostOptions& options,
                                                  const RunConfig& config, bool share_memory) {
  const std::vector<transport::Provider> own = own_providers(control.socket(), options, config, share_memory);
  const auto named = [&](const std::string& name) {
    return std::find_if(own.begin(), own.end(),
                        [&](const transport::Provider& p) { return p.name() == name; });
  };
  Offer offer;
  for (const transport::Provider& provider : own) {
    if (&*named(provider.name()) == &provider) offer.providers.push_back(provider.name());
  }
  const Offer theirs = control.exchange(offer);
  const bool client = control.side() == Side::client;
  const std::vector<std::string>& clients = (client ? offer : theirs).providers;
  const std::vector<std::string>& servers = (client ? theirs : offer).providers;

  std::vector<transport::Provider> common;
  for (const std::string& name : clients) {
    if (std::find(servers.begin(), servers.end(), name) != servers.end()) common.push_back(*named(name));
  }
  if (common.empty()) {
    fail<UsageError>("-p: no provider suits both sides: the client can use {}, and the server {}",
                     joined(clients, ", "), joined(servers, ", "));
  }
  return common;
}

transport::Provider agree_on_path(Control& control, const transport::Provider& provider,
                                  compute::Device& device, bool staged) {
  const std::optional<transport::Provider> direct =
      staged ? std::nullopt
             : reaching_device(provider, device.allocate(page_size).bytes(), device.identity().ordinal);
  const Reach theirs = control.exchange(Reach{direct.has_value()});
  return direct && theirs.direct ? *direct : provider;
}

}  // namespace fabmark::bench
