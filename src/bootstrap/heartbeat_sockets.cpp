#include "bootstrap/heartbeat_sockets.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "util/deadline.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::bootstrap {
namespace {

using namespace std::chrono_literals;

/// The addresses by which another host might reach this one.
std::vector<std::string> outward_addresses() {
  std::vector<std::string> addresses;
  for (const InterfaceAddress& each : outward_interfaces()) {
    if (each.running) addresses.push_back(each.ip);
  }
  return addresses;
}

/// Rank 0's addresses, without those that this host has too, and with those that look like its own first.
std::vector<std::string> ranked_addresses(std::span<const std::string_view> advertised) {
  const std::vector<std::string> own = outward_addresses();
  std::multimap<std::ptrdiff_t, std::string, std::greater<>> ranked;
  for (const std::string_view address : advertised) {
    if (std::find(own.begin(), own.end(), address) != own.end()) continue;
    std::ptrdiff_t likeness = 0;
    for (const std::string& mine : own) {
      likeness =
          std::max(likeness, std::mismatch(mine.begin(), mine.end(), address.begin(), address.end()).first -
                                 mine.begin());
    }
    ranked.emplace(likeness, address);
  }
  std::vector<std::string> addresses;
  for (auto& entry : ranked) addresses.push_back(std::move(entry.second));
  return addresses;
}

std::optional<Socket> call(const std::vector<std::string>& addresses, std::uint16_t port,
                           const std::string& hello) {
  for (const std::string& address : addresses) {
    try {
      Socket socket = Socket::connect(address, port, 2s);
      socket.send(hello, 2s);
      return socket;
    } catch (const FabricError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<Socket>> connect_to_rank_0(MpiBootstrap& bootstrap) {
  std::optional<Listener> listener;
  std::string invitation;  // a password, the port and the addresses
  bootstrap.together([&] {
    if (bootstrap.rank() != 0) return;
    std::random_device random;
    invitation = fmt::format("{:x}-{:x}- {} {}", random(), random(),
                             listener.emplace(bootstrap.address(0), 0).address().port,
                             joined(outward_addresses(), " "));
  });
  invitation = bootstrap.broadcast(invitation, 0);
  const Words words = words_of(invitation);
  const std::string password(words[0]);

  std::map<int, Socket> sockets;  // by rank
  const auto admit = [&] {
    while (std::optional<Listener::Caller> caller = listener->next_caller({}, bootstrap.timeout())) {
      if (!caller->message.value_or("").starts_with(password)) continue;
      sockets.emplace(std::strtol(caller->message->c_str() + password.size(), nullptr, 10),
                      std::move(caller->socket));
    }
  };
  Hook admitting;
  if (listener) {
    admitting = bootstrap.wait_policy().while_waiting.add(admit);
  } else if (std::optional<Socket> own =
                 call(bootstrap.host_id(bootstrap.rank()) == bootstrap.host_id(0)
                          ? std::vector<std::string>{"127.0.0.1"}
                          : ranked_addresses(std::span(words).subspan(2)),
                      parse_whole(words[1], 1, 65535), password + std::to_string(bootstrap.rank()))) {
    sockets.emplace(0, std::move(*own));
  }
  const bool all_connected = bootstrap.all(listener || !sockets.empty());

  const auto complete = [&] { return !listener || std::ssize(sockets) == bootstrap.size() - 1; };
  for (Deadline deadline(2s, true); all_connected && !complete() && !deadline.idle();) admit();
  if (!bootstrap.all(complete())) return std::nullopt;
  std::vector<Socket> ordered;
  ordered.reserve(sockets.size());
  for (auto& entry : sockets) ordered.push_back(std::move(entry.second));
  return ordered;
}

}  // namespace fabmark::bootstrap
