#pragma once

#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/p2p/loops/config.hpp"
#include "bootstrap/candidates.hpp"
#include "bootstrap/wire.hpp"

// The control messages between a client and a server, in the order of a run:
//
//   client                       server
//   Hello                 ->                        --local starts at Proposal
//                         <-     Challenge
//   Proof                 ->
//                         <-     Agreed
//   Proposal              ->
//                         <-     Accepted
//   Host, Vote, Names    <->     the same           to choose the providers to try
//   Interfaces, Names    <->     the same           where there are several cards or interfaces
//   Vote                 <->     Vote               for each provider that is tried, with device memory
//   Opened, Agreed, Ready <->    the same           for each provider that is tried, and each further stream
//   Vote, Vote           <->     the same           with several streams
//   Run                   ->                        for each batch and stream
//                         <-     Errors
//   Bye                  <->     Bye
//
// Either side may send a Failure at any point, and then hangs up.
namespace fabmark::bench {

using bootstrap::MessageKind;
using bootstrap::Wire;

/// Raise it with any change to a message or a loop: sides with different versions refuse each other. Hello
/// and Failure never change their form, so that any two releases can say so.
inline constexpr std::uint64_t protocol_version = 3;

struct Hello {
  static constexpr MessageKind kind = MessageKind::hello;
  std::uint64_t version = protocol_version;
  std::string unused;  ///< never print it: a client of version 2 puts its token here

  void fields(Wire& wire) { wire(version), wire.raw(unused); }
};

struct Challenge {
  static constexpr MessageKind kind = MessageKind::challenge;
  std::string nonce;

  void fields(Wire& wire) { wire.raw(nonce); }
};

struct Proof {
  static constexpr MessageKind kind = MessageKind::proof;
  std::string tag;

  void fields(Wire& wire) { wire.raw(tag); }
};

struct Proposal {
  static constexpr MessageKind kind = MessageKind::proposal;
  RunConfig config;
  Duration timeout{};
  std::vector<bootstrap::OptionValue> options;

  void fields(Wire& wire) {
    RunConfig& c = config;
    wire(c.benchmark, c.pattern, c.rma_op, c.endpoint, c.completion, c.wait, c.memory, c.tagged,
         c.bidirectional, c.delivery_complete, c.inject, c.rate, c.fabtests);
    wire.bounded(c.window, 1, max_window);
    wire.bounded(c.burst, 1, max_window);
    wire.bounded(c.largest, 0, TiB);
    wire.bounded(c.streams, 0, max_streams);
    wire(timeout, options);
  }
};

struct Accepted {
  static constexpr MessageKind kind = MessageKind::accepted;
  Duration server_timeout = longest_timeout;  ///< for the client's RunConfig

  void fields(Wire& wire) { wire(server_timeout); }
};

struct Host {
  static constexpr MessageKind kind = MessageKind::host;
  std::string name;
  std::string machine;  ///< equal for two processes that can share memory
  std::uint64_t pid = 0;
  std::string binding;
  std::string libfabric_version;
  std::string device;

  void fields(Wire& wire) { wire(name, machine, pid, binding, libfabric_version, device); }
};

/// A side's endpoint and its address, or in `error` the reason why it did not open.
struct Opened {
  static constexpr MessageKind kind = MessageKind::opened;
  std::string error;
  std::string address;
  std::string ip;
  std::uint64_t longest_message = 0;
  std::string domain;

  void fields(Wire& wire) { wire(error, ip, longest_message, domain), wire.raw(address); }
};

/// Sent once a message has crossed each way, or with the `error` that prevented it. The other fields locate
/// the buffer for RMA and atomics.
struct Ready {
  static constexpr MessageKind kind = MessageKind::ready;
  std::string error;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  std::string raw_key;  ///< in place of `key`, on a provider with FI_MR_RAW

  void fields(Wire& wire) { wire(error, address, key), wire.raw(raw_key); }
};

struct Run {
  static constexpr MessageKind kind = MessageKind::run;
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
  static constexpr MessageKind kind = MessageKind::errors;
  std::uint64_t wrong = 0;
  std::uint64_t early_markers = 0;
  std::uint64_t duplicates = 0;

  void fields(Wire& wire) { wire(wrong, early_markers, duplicates); }
};

struct Bye {
  static constexpr MessageKind kind = MessageKind::bye;
  bool wrong_data = false;

  void fields(Wire& wire) { wire(wrong_data); }
};

/// Any message, in the order of MessageKind. The fuzzer tries them all.
using ControlMessage =
    std::variant<Hello, bootstrap::Failure, Challenge, Proof, bootstrap::Agreed, Proposal, Accepted, Host,
                 bootstrap::Vote, bootstrap::Names, bootstrap::Interfaces, Opened, Ready, Run, Errors, Bye>;

template <std::size_t... kinds>
constexpr bool lists_each_kind(std::index_sequence<kinds...> /*all*/) {
  return ((std::variant_alternative_t<kinds, ControlMessage>::kind == MessageKind{kinds}) && ...);
}
static_assert(lists_each_kind(std::make_index_sequence<static_cast<std::size_t>(MessageKind::count)>()));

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
