#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "util/clock.hpp"
#include "util/descriptor.hpp"
#include "util/tcp.hpp"

namespace fabmark::bootstrap {

/// A TCP connection that carries whole messages. No call blocks for longer than it is told to. Failures are
/// FabricErrors that name the peer.
class Socket {
 public:
  /// A longer message is refused from its header, before any of it is stored.
  static constexpr std::size_t max_message = 65536;

  /// Tries every address of `host`, again and again until `timeout`, as the server may start later.
  /// `source` is the local address to use, if any.
  static Socket connect(const std::string& host, std::uint16_t port, Duration timeout,
                        const std::string& source = "");

  /// Takes over a connected descriptor.
  explicit Socket(Descriptor connected);

  void send(std::string_view message, Duration timeout);

  /// The next message, if all of it arrives within `wait`. Throws once the peer has hung up and every
  /// message before that has been read.
  std::optional<std::string> poll(Duration wait = {});

  /// As poll(), but silence is an error too.
  std::string receive(Duration timeout);

  /// Whether the peer has closed its end. It reads nothing, so any thread may ask.
  bool hung_up() const;

  int fd() const { return fd_.get(); }
  const SocketAddress& own_address() const { return own_; }
  const SocketAddress& peer_address() const { return peer_; }

 private:
  std::size_t missing_bytes() const;

  Descriptor fd_;
  SocketAddress own_;
  SocketAddress peer_;
  std::string partial_;
};

/// A listening TCP port. No caller can hold up another.
class Listener {
 public:
  struct Caller {
    Socket socket;
    std::optional<std::string> message;  ///< none if it hung up, stalled or sent nonsense
    std::string question;                ///< what that message answers; empty for the caller's first
  };

  /// An empty `address` means all of this host's, IPv4 and IPv6. Port 0 means any free one.
  Listener(const std::string& address, std::uint16_t port);

  /// The next connection, if one arrives within `wait`.
  std::optional<Socket> accept(Duration wait = {});

  /// Accepts connections for at most `wait`, and returns the first caller that has sent a message, or has
  /// failed to within `timeout`.
  std::optional<Caller> next_caller(Duration wait, Duration timeout);

  /// Takes back a caller that has been sent its `question`. next_caller returns it again with the answer.
  void await_answer(Caller caller, Duration timeout) {
    pending_.push_back({std::move(caller), Clock::now() + timeout});
  }

  SocketAddress address() const { return SocketAddress::local(fd_.get()); }

 private:
  struct Pending {
    Caller caller;
    Clock::time_point limit;
  };

  /// Beyond this many, the oldest is dropped.
  static constexpr std::size_t most_pending = 512;

  Descriptor fd_;
  std::list<Pending> pending_;
};

}  // namespace fabmark::bootstrap
