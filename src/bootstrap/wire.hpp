#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/bootstrap.hpp"

// Control messages as bytes. A message is a struct with a `kind`, whose `fields(wire)` lists its fields once
// for both directions. Released programs speak this format, so a message can only grow by an extension.
namespace fabmark::bootstrap {

/// Writes or reads fields: each is a big-endian 64-bit number, or one of those and then that many bytes or
/// items. A reader takes any bytes, and after the first fault reads every field as its smallest value.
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

  /// Bytes that are never printed. Other text is read without its control characters.
  void raw(std::string& bytes);

  /// A last field that is left out when it is 0 or empty. Give it a value only for a peer that is known to
  /// read it.
  void extension(std::uint64_t& value) {
    if (reading_ ? !rest_.empty() : value != 0) bounded(value, 1, std::numeric_limits<std::uint64_t>::max());
  }

  void extension(std::string& bytes) {
    if (reading_ ? rest_.empty() : bytes.empty()) return;
    raw(bytes);
    good_ = good_ && !bytes.empty();
  }

  template <class Message>
  void message(Message& message) {
    mark();
    number(Message::kind, Message::kind, Message::kind);
    message.fields(*this);
  }

  const std::string& written() const { return written_; }
  bool read_whole() const { return good_ && rest_.empty(); }

 private:
  static constexpr std::uint64_t longest_list = 64;

  void mark();
  std::uint64_t number(std::uint64_t value, std::uint64_t min, std::uint64_t max);
  std::string_view take(std::uint64_t count);

  void field(std::uint64_t& value) { bounded(value, 0, std::numeric_limits<std::uint64_t>::max()); }
  void field(bool& value) { bounded(value, 0, 1); }
  void field(std::string& text);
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

/// Empty unless the bytes are exactly one such message, with every field in range. Members that are no fields
/// keep their values in `message`.
template <class Message>
std::optional<Message> from_bytes(std::string_view bytes, Message message = {}) {
  Wire wire(bytes);
  wire.message(message);
  return wire.read_whole() ? std::optional(std::move(message)) : std::nullopt;
}

[[noreturn]] void fail_unexpected(std::string_view bytes, std::uint64_t expected_kind);

/// As from_bytes, but anything else is a FabricError.
template <class Message>
Message expect(std::string_view bytes, Message defaults = {}) {
  std::optional<Message> message = from_bytes(bytes, std::move(defaults));
  if (!message) fail_unexpected(bytes, Message::kind);
  return std::move(*message);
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
  static constexpr std::uint64_t kind = 1;
  bool bad_usage = false;
  std::string reason;

  void fields(Wire& wire) { wire(bad_usage, reason); }
};

/// Nothing speaks against going on.
struct Agreed {
  static constexpr std::uint64_t kind = 2;
  std::uint64_t revision = 0;  ///< of the protocol, in the answer to a client that gave its own

  void fields(Wire& wire) { wire.extension(revision); }
};

}  // namespace fabmark::bootstrap
