#include "util/traffic.hpp"

#include <dirent.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <string_view>

namespace fabmark::inline util {

std::uint64_t tcp_bytes_moved(std::span<const int> except) {
  const std::unique_ptr<DIR, int (*)(DIR*)> descriptors(opendir("/proc/self/fd"), closedir);
  std::uint64_t total = 0;
  while (const dirent* entry = descriptors ? readdir(descriptors.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    int fd = -1;
    std::from_chars(name.data(), name.data() + name.size(), fd);
    if (std::find(except.begin(), except.end(), fd) != except.end()) continue;

    tcp_info info{};
    socklen_t length = sizeof info;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) == 0) {
      total += info.tcpi_bytes_received + info.tcpi_bytes_acked;
    }
  }
  return total;
}

}  // namespace fabmark::inline util
