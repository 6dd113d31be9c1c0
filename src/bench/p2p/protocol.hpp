#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/p2p/loops/config.hpp"
#include "bootstrap/wire.hpp"

// The control messages between a client and a server, in the order of a run:
//
//   client                       server
//   Hello                 ->
//                         <-     Agreed
//   Proposal              ->
//                         <-     Agreed
//   MoreConfig            ->                        from revision 2
//   Host, Vote, Offer    <->     the same           Vote from revision 2
//   DeviceAccess         <->     DeviceAccess       for each provider that is tried, with device memory
//   Opened, Agreed, Ready <->    the same           for each provider that is tried, and each further stream
//   Vote, Vote           <->     the same           with several streams
//   Run                   ->                        for each batch and stream
//                         <-     Errors
//   Bye                  <->     Bye
//
// Either side may send a Failure at any point, and then hangs up.
namespace fabmark::bench {

using bootstrap::Wire;

/// Sides with different versions refuse each other. Hello and Failure keep their form for good, so that they
/// can say so.
inline constexpr std::uint64_t protocol_version = 2;

/// Sides with different revisions use what the lower one has. The client gives its own among the options of
/// its proposal, which a server of revision 0 ignores.
///
///   1  datagrams carry a sequence number, Errors counts duplicates, and Opened names the domain
///   2  MoreConfig, Vote, and several streams
inline constexpr std::uint64_t protocol_revision = 2;
inline constexpr std::string_view revision_option = "protocol revision";

struct Hello {
  static constexpr std::uint64_t kind = 0;
  std::uint64_t version = protocol_version;
  std::string token;

  void fields(Wire& wire) { wire(version), wire.raw(token); }
};

struct Proposal {
  static constexpr std::uint64_t kind = 3;
  RunConfig config;
  Duration timeout{};
  std::vector<bootstrap::OptionValue> options;

  void fields(Wire& wire) {
    RunConfig& c = config;
    if (c.wait == Wait::fd) c.wait = Wait::sread;  // only MoreConfig can say fd
    wire(c.benchmark, c.pattern, c.rma_op, c.endpoint, c.completion, c.wait, c.memory, c.tagged,
         c.bidirectional, c.delivery_complete, c.inject);
    wire.bounded(c.window, 1, max_window);
    wire.bounded(c.burst, 1, max_window);
    wire.bounded(c.largest, 0, TiB);
    Duration::rep nanoseconds = timeout.count();
    wire.bounded(nanoseconds, 1, Duration(std::chrono::days(366)).count());
    timeout = Duration(nanoseconds);
    wire(options);
  }
};

/// The members of the config that a Proposal has no fields for. A client whose server is too old for this
/// message goes on only if they all have their defaults.
struct MoreConfig {
  static constexpr std::uint64_t kind = 13;
  RunConfig config;

  void fields(Wire& wire) {
    wire.bounded(config.streams, 0, max_streams);
    bool wait_fd = config.wait == Wait::fd;
    wire(config.rate, config.fabtests, wait_fd);
    if (wait_fd) config.wait = Wait::fd;
  }
};

/// A side's answer to a question on which all must act alike, such as whether it has too few cores.
struct Vote {
  static constexpr std::uint64_t kind = 14;
  bool yes = false;

  void fields(Wire& wire) { wire(yes); }
};

struct Host {
  static constexpr std::uint64_t kind = 4;
  std::string name;
  std::string machine;  ///< equal for two processes that can share memory
  std::uint64_t pid = 0;
  std::string binding;
  std::string libfabric_version;
  std::string device;

  void fields(Wire& wire) { wire(name, machine, pid, binding, libfabric_version, device); }
};

/// The endpoint is open, or `error` says why not.
struct Opened {
  static constexpr std::uint64_t kind = 6;
  std::string error;
  std::string address;
  std::string ip;
  std::uint64_t longest_message = 0;
  std::string domain;

  void fields(Wire& wire) { wire(error, ip, longest_message), wire.raw(address), wire.extension(domain); }
};

/// A message has crossed each way, or `error` says why not. The rest is for RMA and atomics.
struct Ready {
  static constexpr std::uint64_t kind = 7;
  std::string error;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  std::string raw_key;  ///< only with providers that revision 0 never offers

  void fields(Wire& wire) { wire(error, address, key), wire.extension(raw_key); }
};

struct Run {
  static constexpr std::uint64_t kind = 8;
  RunPoint point;
  Batch batch{};

  void fields(Wire& wire) {
    wire(point.atomic.form, point.atomic.op, point.atomic.type, point.one_at_a_time);
    wire.bounded(batch.phase, 0, static_cast<std::uint64_t>(Phase::checking));
    wire(batch.verify);
    wire.bounded(point.bytes, 0, TiB);
    wire.bounded(batch.iterations, 1, max_iterations);
  }
};

/// What the server's checks found in a batch.
struct Errors {
  static constexpr std::uint64_t kind = 9;
  std::uint64_t wrong = 0;
  std::uint64_t early_markers = 0;
  std::uint64_t duplicates = 0;

  void fields(Wire& wire) { wire(wrong, early_markers), wire.extension(duplicates); }
};

struct Bye {
  static constexpr std::uint64_t kind = 10;
  bool wrong_data = false;

  void fields(Wire& wire) { wire(wrong_data); }
};

/// Carries control messages to the other side and back: through a bootstrap, or over the channel itself.
struct Control {
  std::function<void(std::string_view)> send_bytes;
  std::function<std::string()> receive_bytes;

  template <class Message>
  void send(const Message& message) const {
    send_bytes(bootstrap::to_bytes(message));
  }

  template <class Message>
  Message receive() const {
    return bootstrap::expect<Message>(receive_bytes());
  }
};

}  // namespace fabmark::bench
