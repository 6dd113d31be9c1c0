#include "bootstrap/socket.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "util/error.hpp"

namespace fabmark::bootstrap {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t header_bytes = sizeof(std::uint32_t);

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList resolve(std::string host, std::uint16_t port) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    fail<UsageError>("cannot find the host '{}': {}", host, gai_strerror(error));
  }
  return {found, freeaddrinfo};
}

Descriptor open_socket(int family) {
  return Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

bool ready_by(int fd, short events, Clock::time_point end) {
  pollfd request{fd, events, 0};
  int count = 0;
  do {
    const Duration left = std::max<Duration>(end - Clock::now(), 0s);
    const timespec wait{left / 1s, (left % 1s).count()};
    count = ppoll(&request, 1, &wait, nullptr);
  } while (count < 0 && errno == EINTR);
  return count > 0;
}

/// Empty, with the reason in `errno`, if this one attempt fails.
Descriptor try_to_connect(const addrinfo& target, const addrinfo* source, Clock::time_point end) {
  Descriptor socket = open_socket(target.ai_family);
  if (!socket) return {};
  if (source != nullptr && bind(socket.get(), source->ai_addr, source->ai_addrlen) != 0) {
    fail<UsageError>("cannot use the source address: {}", errno_text());
  }
  if (::connect(socket.get(), target.ai_addr, target.ai_addrlen) != 0 && errno != EINPROGRESS) return {};
  int error = ETIMEDOUT;
  socklen_t length = sizeof error;
  if (ready_by(socket.get(), POLLOUT, end)) getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
  // TCP lets a socket that happens to be given the very port that it calls connect to itself.
  if (error == 0 && SocketAddress::local(socket.get()) == SocketAddress::remote(socket.get())) {
    error = ECONNREFUSED;
  }
  errno = error;
  return error == 0 ? std::move(socket) : Descriptor();
}

}  // namespace

Socket Socket::connect(const std::string& host, std::uint16_t port, Duration timeout,
                       const std::string& source) {
  const Clock::time_point end = Clock::now() + timeout;
  const AddressList found = resolve(host, port);
  const AddressList own = source.empty() ? AddressList(nullptr, freeaddrinfo) : resolve(source, 0);
  std::vector<const addrinfo*> targets;
  for (const addrinfo* target = found.get(); target != nullptr; target = target->ai_next) {
    if (!own || own->ai_family == target->ai_family) targets.push_back(target);
  }
  if (targets.empty()) fail<UsageError>("one of '{}' and '{}' is IPv4 and the other IPv6", source, host);

  // An address that swallows packets must leave time for the others.
  const Duration share = timeout / std::ssize(targets);
  std::string reason;
  do {
    for (const addrinfo* target : targets) {
      const Clock::time_point now = Clock::now();
      Descriptor socket =
          try_to_connect(*target, own.get(), std::min(now + share, std::max(end, now + 10ms)));
      if (socket) return Socket(std::move(socket));
      reason = errno_text();
    }
    std::this_thread::sleep_for(20ms);
  } while (Clock::now() < end);
  fail<FabricError>("cannot connect to {} port {} within {} s: {}", host, port, in_seconds(timeout), reason);
}

Socket::Socket(Descriptor connected)
    : fd_(std::move(connected)), own_(SocketAddress::local(fd())), peer_(SocketAddress::remote(fd())) {
  set_option(fd_, IPPROTO_TCP, TCP_NODELAY, 1);
}

void Socket::send(std::string_view message, Duration timeout) {
  if (message.size() > max_message) fail<UsageError>("a message of {} bytes is too long", message.size());
  const Clock::time_point end = Clock::now() + timeout;
  const std::uint32_t header = htonl(static_cast<std::uint32_t>(message.size()));
  const std::string frame = std::string(reinterpret_cast<const char*>(&header), header_bytes).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      fail<FabricError>("the connection to {} broke: {}", peer_.text(), errno_text());
    } else if (!ready_by(fd(), POLLOUT, end)) {
      fail<FabricError>("{} took no data for {} s", peer_.text(), in_seconds(timeout));
    }
  }
}

std::size_t Socket::missing_bytes() const {
  if (partial_.size() < header_bytes) return header_bytes - partial_.size();
  std::uint32_t header = 0;
  std::memcpy(&header, partial_.data(), header_bytes);
  const std::size_t length = ntohl(header);
  if (length > max_message) fail<FabricError>("{} does not speak fabmark's protocol", peer_.text());
  return header_bytes + length - partial_.size();
}

std::optional<std::string> Socket::poll(Duration wait) {
  const Clock::time_point end = Clock::now() + wait;
  // Reading no further than the message's end keeps the descriptor readable while another is waiting.
  for (std::size_t missing = missing_bytes(); missing > 0; missing = missing_bytes()) {
    if (!ready_by(fd(), POLLIN, end)) return std::nullopt;
    std::array<char, 4096> piece;
    const ssize_t count = recv(fd(), piece.data(), std::min(missing, piece.size()), MSG_DONTWAIT);
    if (count == 0) fail<FabricError>("{} closed the connection", peer_.text());
    if (count > 0) {
      partial_.append(piece.data(), static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      fail<FabricError>("the connection to {} broke: {}", peer_.text(), errno_text());
    }
  }
  return std::exchange(partial_, {}).substr(header_bytes);
}

std::string Socket::receive(Duration timeout) {
  std::optional<std::string> message = poll(timeout);
  if (!message) fail<FabricError>("{} was silent for {} s", peer_.text(), in_seconds(timeout));
  return std::move(*message);
}

bool Socket::hung_up() const { return ready_by(fd(), POLLRDHUP, {}); }

Listener::Listener(const std::string& address, std::uint16_t port) {
  const std::string everywhere = open_socket(AF_INET6) ? "::" : "0.0.0.0";
  const AddressList found = resolve(address.empty() ? everywhere : address, port);
  fd_ = open_socket(found->ai_family);
  set_option(fd_, SOL_SOCKET, SO_REUSEADDR, 1);
  if (found->ai_family == AF_INET6) set_option(fd_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(fd_.get(), found->ai_addr, found->ai_addrlen) != 0 || listen(fd_.get(), SOMAXCONN) != 0) {
    const std::string reason = errno_text();
    fail<UsageError>("cannot listen on {}port {}: {}", address.empty() ? "" : address + " ", port, reason);
  }
}

std::optional<Socket> Listener::accept(Duration wait) {
  if (!ready_by(fd_.get(), POLLIN, Clock::now() + wait)) return std::nullopt;
  Descriptor connected(accept4(fd_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connected) return std::nullopt;
  return Socket(std::move(connected));
}

std::optional<Listener::Caller> Listener::next_caller(Duration wait, Duration timeout) {
  std::vector<pollfd> events{{fd_.get(), POLLIN, 0}};
  for (const Pending& each : pending_) events.push_back({each.caller.socket.fd(), POLLIN, 0});
  ::poll(events.data(), events.size(), static_cast<int>(wait / 1ms));

  if (std::optional<Socket> socket = accept()) {
    if (pending_.size() == most_pending) pending_.pop_front();
    await_answer({std::move(*socket)}, timeout);
  }
  for (auto each = pending_.begin(); each != pending_.end(); ++each) {
    std::optional<std::string> message;
    try {
      message = each->caller.socket.poll();
      if (!message && Clock::now() < each->limit) continue;
    } catch (const FabricError&) {
      // It hung up, or sent something that is no message.
    }
    Caller caller{std::move(each->caller.socket), std::move(message), std::move(each->caller.question)};
    pending_.erase(each);
    return caller;
  }
  return std::nullopt;
}

}  // namespace fabmark::bootstrap
