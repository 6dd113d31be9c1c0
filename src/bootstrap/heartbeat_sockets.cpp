#include "bootstrap/heartbeat_sockets.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <memory>
#include <random>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::bootstrap {
namespace {

using namespace std::chrono_literals;

/// The addresses by which another host might reach this one.
std::vector<std::string> outward_addresses() {
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<std::string> addresses;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
      continue;
    std::array<char, NI_MAXHOST> text{};
    const bool is_ip = getnameinfo(each->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                                   NI_NUMERICHOST) == 0;
    if (is_ip && !std::string_view(text.data()).starts_with("fe80:")) addresses.emplace_back(text.data());
  }
  return addresses;
}

/// Rank 0's addresses, without those that this host has too, and with those that look like its own first.
std::vector<std::string> ways_to(std::string_view advertised) {
  const std::vector<std::string> own = outward_addresses();
  std::multimap<std::ptrdiff_t, std::string, std::greater<>> ranked;
  for (const std::string_view address : split(advertised, ' ')) {
    if (address.empty() || std::find(own.begin(), own.end(), address) != own.end()) continue;
    std::ptrdiff_t likeness = 0;
    for (const std::string& mine : own) {
      likeness =
          std::max(likeness, std::mismatch(mine.begin(), mine.end(), address.begin(), address.end()).first -
                                 mine.begin());
    }
    ranked.emplace(likeness, address);
  }
  std::vector<std::string> ways;
  for (auto& entry : ranked) ways.push_back(std::move(entry.second));
  return ways;
}

std::optional<Socket> answer_roll_call(const std::vector<std::string>& ways, std::uint16_t port,
                                       const std::string& hello) {
  for (const std::string& address : ways) {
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

/// Rank 0's side. A connection that does not give the job's password is dropped.
class Register {
 public:
  Register(const std::string& address, int ranks) : listener_(address, 0), ranks_(ranks) {}

  std::uint16_t port() const { return listener_.address().port; }
  const std::string& password() const { return password_; }
  bool complete() const { return std::ssize(present_) == ranks_ - 1; }

  void poll() {
    while (std::optional<Socket> socket = listener_.accept()) strangers_.push_back(std::move(*socket));
    strangers_.remove_if([this](Socket& socket) {
      try {
        const std::optional<std::string> hello = socket.poll();
        if (hello && hello->starts_with(password_)) {
          present_.emplace(parse_whole(hello->substr(password_.size()), 1, ranks_ - 1), std::move(socket));
        }
        return hello.has_value();
      } catch (const Error&) {
        return true;
      }
    });
  }

  std::vector<Socket> sockets() && {
    std::vector<Socket> sockets;
    for (auto& entry : present_) sockets.push_back(std::move(entry.second));
    return sockets;
  }

 private:
  Listener listener_;
  int ranks_;
  std::string password_ = fmt::format("{:x}-{:x}-", std::random_device()(), std::random_device()());
  std::list<Socket> strangers_;
  std::map<std::uint64_t, Socket> present_;
};

}  // namespace

std::optional<std::vector<Socket>> connect_to_rank_0(MpiBootstrap& bootstrap) {
  const bool on_first_host = bootstrap.host(bootstrap.rank()) == bootstrap.host(0);
  const bool one_host = bootstrap.all(on_first_host);
  std::optional<Register> roll;
  std::string addresses;
  bootstrap.together([&] {
    if (bootstrap.rank() != 0) return;
    roll.emplace(one_host ? "127.0.0.1" : "", bootstrap.size());
    for (const std::string& address : outward_addresses()) addresses += address + " ";
  });
  const auto port = static_cast<std::uint16_t>(bootstrap.reduce(roll ? roll->port() : 0, MPI_MAX));
  const std::string hello =
      bootstrap.broadcast(roll ? roll->password() : "") + std::to_string(bootstrap.rank());
  addresses = bootstrap.broadcast(addresses);

  std::optional<Socket> own;
  if (roll) {
    bootstrap.wait_policy().while_waiting = [&roll] { roll->poll(); };
  } else {
    own = answer_roll_call(on_first_host ? std::vector<std::string>{"127.0.0.1"} : ways_to(addresses), port,
                           hello);
  }
  const bool all_connected = bootstrap.all(roll || own);
  bootstrap.wait_policy().while_waiting = nullptr;
  for (const auto end = Clock::now() + 2s;
       roll && all_connected && !roll->complete() && Clock::now() < end;) {
    roll->poll();
    sched_yield();
  }
  if (!bootstrap.all(!roll || roll->complete())) return std::nullopt;
  if (roll) return std::move(*roll).sockets();
  std::vector<Socket> sockets;
  sockets.push_back(std::move(*own));
  return sockets;
}

}  // namespace fabmark::bootstrap
