#include "util/tcp.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

namespace fabmark {
inline namespace util {
namespace {

SocketAddress ask_address(int fd, int (*query)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
  query(fd, reinterpret_cast<sockaddr*>(&storage), &length);
  return SocketAddress::of(&storage, length);
}

}  // namespace

SocketAddress SocketAddress::of(const void* sockaddr, std::size_t length) {
  const auto* address = static_cast<const ::sockaddr*>(sockaddr);
  std::array<char, NI_MAXHOST> ip{};
  std::array<char, NI_MAXSERV> port{};
  if (address == nullptr || length < sizeof *address || address->sa_family == AF_UNIX ||
      getnameinfo(address, static_cast<socklen_t>(length), ip.data(), ip.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  // A socket that listens on both families shows IPv4 addresses in IPv6's form.
  std::string_view text = ip.data();
  if (text.starts_with("::ffff:") && text.find('.') != std::string_view::npos) text.remove_prefix(7);
  return {std::string(text), static_cast<std::uint16_t>(std::stoi(port.data()))};
}

SocketAddress SocketAddress::local(int fd) { return ask_address(fd, getsockname); }
SocketAddress SocketAddress::remote(int fd) { return ask_address(fd, getpeername); }

std::string SocketAddress::text() const {
  return !is_ipv6(ip) ? fmt::format("{}:{}", ip, port) : fmt::format("[{}]:{}", ip, port);
}

std::vector<InterfaceAddress> outward_interfaces() {
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<InterfaceAddress> addresses;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const std::string ip = SocketAddress::of(each->ifa_addr, sizeof(sockaddr_in6)).ip;
    if (!ip.empty() && !stays_on_host(ip) && (each->ifa_flags & IFF_LOOPBACK) == 0)
      addresses.push_back({each->ifa_name, ip, (each->ifa_flags & IFF_RUNNING) != 0});
  }
  return addresses;
}

std::vector<int> open_descriptors() {
  std::vector<int> descriptors;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    descriptors.push_back(std::stoi(entry.path().filename()));
  }
  std::erase_if(descriptors, [](int fd) { return fcntl(fd, F_GETFD) < 0; });  // the listing's own
  return descriptors;
}

std::string descriptor_shortage() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const std::size_t open = open_descriptors().size();  // none if there is no descriptor left for the listing
  if (open != 0 && open + 8 < limit.rlim_cur) return "";
  return fmt::format(" (the limit of {} open files is used up: raise it with 'ulimit -n')", limit.rlim_cur);
}

Duration tcp_quiet_time(const std::function<bool(int fd)>& chosen) {
  Duration quiet = Duration::max();
  for (const int fd : open_descriptors()) {
    tcp_info info{};
    socklen_t length = sizeof info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) != 0 || info.tcpi_state != TCP_ESTABLISHED ||
        !chosen(fd)) {
      continue;
    }
    // A sender makes progress only if both are recent: on a cut link it still retransmits, and a frozen
    // receiver's kernel still acknowledges window probes.
    const std::uint32_t sending = std::max(info.tcpi_last_data_sent, info.tcpi_last_ack_recv);
    quiet = std::min<Duration>(quiet, std::chrono::milliseconds(std::min(sending, info.tcpi_last_data_recv)));
  }
  return quiet;
}

}  // namespace util
}  // namespace fabmark
