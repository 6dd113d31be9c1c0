#include <algorithm>
#include <set>

#include "bench/info/info.hpp"
#include "topo/cards.hpp"
#include "transport/endpoint.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {
namespace {

using transport::Provider;

/// Why the provider cannot be used between hosts. Empty if it can.
std::string objection_to(const Provider& provider) {
  if (provider.is_shared_memory()) return "it reaches only this host, where it comes first";
  if (stays_on_host(provider.address())) return "its address does not lead to other hosts";
  if (provider.name() == "sockets") return "it is deprecated, and runs only with -p sockets";
  try {
    const transport::Endpoint endpoint(provider);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string why_slower(const Provider& provider, const Provider& chosen) {
  if (provider.name() == chosen.name()) {
    return provider.is_card()
               ? "a rank takes its nearest card, unless -d or the server's address names this one"
               : "-d or the server's address must name this interface";
  }
  if (provider.name().ends_with(";ofi_rxd")) return "it emulates reliability over datagrams, which is slower";
  if (!provider.is_card() && chosen.is_card()) return "it goes through the kernel's sockets, which is slower";
  return fmt::format("it comes after {}", chosen.name());
}

}  // namespace

std::string describe_machine() {
  constexpr auto line = "# {:<16} {:<10} {:<8} {:>7} {:>9}\n";
  std::string text = "#\n" + fmt::format(line, "card", "kind", "state", "Gbit/s", "NUMA node");
  const auto or_dash = [](auto value) { return value ? fmt::format("{}", *value) : "-"; };
  const std::vector<topo::Port> ports = topo::list_ports();
  for (const topo::Port& port : ports) {
    text += fmt::format(line, port.name, port.kind, port.state, or_dash(port.gbit_per_s),
                        or_dash(port.numa_node));
  }
  const std::optional<std::uint64_t> limit = locked_memory_limit();
  const bool matters = limit && std::ranges::any_of(ports, &topo::Port::is_rdma);
  return text + fmt::format(
                    "#\n# locked memory (ulimit -l): {}{}\n", limit ? format_bytes(*limit) : "unlimited",
                    matters
                        ? ". RDMA cards lock their buffers, and ofi_rxm tens of MiB more: set it to unlimited"
                        : "");
}

std::string describe_choice(const FabricOptions& filter, transport::EndpointType type) {
  const std::vector<Provider> all = find_providers(filter.narrow({.type = type}));
  const Provider* chosen = nullptr;
  using Refusal = std::pair<std::string, std::string>;  // a reason, and all that it rules out
  std::vector<Refusal> refusals;
  const auto refuse = [&](const std::string& name, const std::string& reason) {
    auto same = std::ranges::find(refusals, reason, &Refusal::first);
    if (same == refusals.end()) same = refusals.emplace(same, reason, "");
    append_item(same->second, ", ", name);
  };
  std::set<std::string> seen;
  for (const Provider& provider : all) {
    const std::string name = fmt::format("{} on {}", provider.name(), provider.domain());
    if (provider.domain() == "lo" || !seen.insert(name).second) continue;
    const std::string objection = objection_to(provider);
    if (objection.empty() && chosen == nullptr) {
      chosen = &provider;
    } else {
      refuse(name, objection.empty() ? why_slower(provider, *chosen) : objection);
    }
  }
  for (const topo::Port& port : topo::list_ports()) {
    if (!port.is_rdma() || !filter.provider.empty() || !filter.domain.empty() ||
        std::ranges::count(all, port.name, &Provider::card) > 0)
      continue;
    refuse(port.name, port.state != "active"
                          ? "it is " + port.state
                          : "libfabric has no provider for it. It may lack an IP address, the user-space "
                            "driver (ibverbs-providers) or access to /dev/infiniband");
  }
  std::string others;
  for (const auto& [reason, names] : refusals) others += fmt::format("#   not {}: {}\n", names, reason);
  return fmt::format(
      "#\n# between hosts, {} endpoints would use {}\n{}", name_of(type),
      chosen != nullptr ? fmt::format("{} on {}", chosen->name(), chosen->domain()) : "nothing", others);
}

}  // namespace fabmark::bench
