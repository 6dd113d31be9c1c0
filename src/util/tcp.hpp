#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "util/clock.hpp"

// What the kernel says of this process's sockets.
namespace fabmark {
inline namespace util {

/// A numeric IPv4 or IPv6 address and a port. `ip` is empty for any other kind of address.
struct SocketAddress {
  std::string ip;
  std::uint16_t port = 0;

  static SocketAddress of(const void* sockaddr, std::size_t length);
  static SocketAddress local(int fd);
  static SocketAddress remote(int fd);

  /// "10.0.0.1:9228" or "[::1]:9228".
  std::string text() const;

  bool operator==(const SocketAddress&) const = default;
};

inline bool is_ipv6(const std::string& ip) { return ip.find(':') != std::string::npos; }

inline bool is_loopback(const std::string& ip) { return ip.starts_with("127.") || ip == "::1"; }

/// True for a loopback or link-local address, which is no way to reach other hosts.
inline bool stays_on_host(const std::string& ip) { return is_loopback(ip) || ip.starts_with("fe80:"); }

struct InterfaceAddress {
  std::string name;  ///< "eth0"
  std::string ip;
  bool running;  ///< up, and with a carrier
};

/// This host's addresses, except for those that stay on it.
std::vector<InterfaceAddress> outward_interfaces();

/// This process's open file descriptors, in ascending order.
std::vector<int> open_descriptors();

/// A hint to append to an error message if the limit on open files is nearly reached, or else an empty text.
/// A provider that runs out of descriptors gives no error: it only stops accepting connections.
std::string descriptor_shortage();

/// How long ago one of the chosen TCP connections last moved data, or Duration::max() if there is none. A
/// large message on a slow link gives no completion for a long time, and this shows that it is still moving.
/// It costs a system call for each descriptor, so ask only when a wait is about to be given up.
Duration tcp_quiet_time(const std::function<bool(int fd)>& chosen);

}  // namespace util
}  // namespace fabmark
