#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/bootstrap.hpp"

// Control messages as bytes. A message is a struct with a `kind`, whose `fields(wire)` lists its fields once
// for both writing and reading.
namespace fabmark::bootstrap {

/// Every kind of control message. bench/p2p/protocol.hpp gives their order in a run.
enum class MessageKind {
  hello,
  failure,
  challenge,
  proof,
  agreed,
  proposal,
  accepted,
  host,
  vote,
  names,
  interfaces,
  opened,
  ready,
  run,
  errors,
  bye,
  count
};

/// Writes or reads fields. A number is 64 bits, big-endian; a text or a list is its length and then its bytes
/// or items. A reader is safe on any input: after the first fault it gives every field its smallest value.
class Wire {
 public:
  Wire() = default;
  explicit Wire(std::string_view bytes) : reading_(true), rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (field(values), ...);
  }

  template <class Value>
  void bounded(Value& value, std::uint64_t min, std::uint64_t max) {
    value = static_cast<Value>(number(static_cast<std::uint64_t>(value), min, max));
  }

  /// For binary data. In any other text, all but printable ASCII is replaced by '?'.
  void raw(std::string& bytes);

  template <class Message>
  void message(Message& message) {
    header(Message::kind);
    message.fields(*this);
  }

  /// Writes or reads the start of a message. False if the bytes are of another kind, or are no message.
  bool header(MessageKind kind);

  const std::string& written() const { return written_; }
  bool read_whole() const { return good_ && rest_.empty(); }

 private:
  static constexpr std::uint64_t longest_list = 64;

  std::uint64_t number(std::uint64_t value, std::uint64_t min, std::uint64_t max);
  std::string_view take(std::uint64_t count);

  void field(std::uint64_t& value) { bounded(value, 0, UINT64_MAX); }
  void field(bool& value) { bounded(value, 0, 1); }
  void field(std::string& text);
  void field(Duration& time);
  void field(std::optional<std::uint64_t>& value);

  template <class Item>
  void field(std::vector<Item>& items) {
    items.resize(number(std::min<std::uint64_t>(items.size(), longest_list), 0, longest_list));
    for (Item& item : items) field(item);
  }

  template <class Value>
  void field(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      bounded(value, 0, names_of(value).size() - 1);
    } else {
      value.fields(*this);
    }
  }

  bool reading_ = false;
  bool good_ = true;
  std::string_view rest_;
  std::string written_;
};

template <class Message>
std::string to_bytes(Message message) {
  Wire wire;
  wire.message(message);
  return wire.written();
}

/// Empty unless the bytes are exactly one such message, with every field in range.
template <class Message>
std::optional<Message> from_bytes(std::string_view bytes) {
  Message message;
  Wire wire(bytes);
  wire.message(message);
  return wire.read_whole() ? std::optional(std::move(message)) : std::nullopt;
}

/// As from_bytes, but anything else is a FabricError.
template <class Message>
Message expect(std::string_view bytes) {
  if (std::optional<Message> message = from_bytes<Message>(bytes)) return std::move(*message);
  throw FabricError(Wire(bytes).header(Message::kind) ? "a control message is malformed"
                                                      : "a control message came out of turn");
}

/// Every rank's message, by rank.
template <class Message>
std::vector<Message> allgather(Bootstrap& bootstrap, const Message& own) {
  std::vector<Message> all;
  for (const std::string& bytes : bootstrap.allgather(to_bytes(own))) all.push_back(expect<Message>(bytes));
  return all;
}

/// The last message of a side that ends with an error.
struct Failure {
  static constexpr MessageKind kind = MessageKind::failure;
  ErrorType type = ErrorType::fabric;
  std::string reason;

  void fields(Wire& wire) {
    wire.bounded(type, 0, static_cast<std::uint64_t>(ErrorType::out_of_locked_memory));
    wire(reason);
  }
};

/// The sender is ready to go on.
struct Agreed {
  static constexpr MessageKind kind = MessageKind::agreed;

  void fields(Wire& /*wire*/) {}
};

/// A rank's answer to a question on which all must act alike.
struct Vote {
  static constexpr MessageKind kind = MessageKind::vote;
  bool yes = false;

  void fields(Wire& wire) { wire(yes); }
};

/// Collective: true on all ranks if `condition` holds on any.
bool on_any_rank(Bootstrap& bootstrap, bool condition);

}  // namespace fabmark::bootstrap
