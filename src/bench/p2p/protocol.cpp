#include "bench/p2p/protocol.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "bench/harness/options.hpp"

namespace fabmark::bench {
namespace {

constexpr std::string_view wire_mark = "fabmark";
constexpr std::uint64_t any_number = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t longest_text = 4096;
constexpr std::uint64_t longest_list = 64;
constexpr std::uint64_t longest_timeout = Duration(std::chrono::hours(24 * 366)).count();

/// Every field is a big-endian 64-bit number, or one of those and then that many bytes or items.
struct WireWriter {
  std::string bytes{wire_mark};

  void number(std::uint64_t& value, std::uint64_t /*min*/, std::uint64_t /*max*/) {
    for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  }
  void raw(std::string& value) {
    std::uint64_t length = std::min<std::uint64_t>(value.size(), longest_text);
    number(length, 0, longest_text);
    bytes.append(value, 0, length);
  }
};

/// After the first fault every field reads as its smallest value.
struct WireReader {
  std::string_view rest;
  bool good = true;

  std::string_view take(std::uint64_t count) {
    good = good && count <= rest.size();
    const std::string_view taken = rest.substr(0, good ? count : 0);
    rest.remove_prefix(taken.size());
    return taken;
  }
  void number(std::uint64_t& value, std::uint64_t min, std::uint64_t max) {
    value = 0;
    for (const char byte : take(sizeof value)) value = value << 8 | static_cast<unsigned char>(byte);
    good = good && value >= min && value <= max;
    if (!good) value = min;
  }
  void raw(std::string& value) {
    std::uint64_t length = 0;
    number(length, 0, longest_text);
    value = take(length);
  }
};

/// Lists each message's fields once, for both directions.
template <class Wire>
struct Fields {
  Wire& wire;

  template <class... Values>
  void all(Values&... values) {
    (field(values), ...);
  }

  template <class Value>
  void bounded(Value& value, std::uint64_t min, std::uint64_t max) {
    auto number = static_cast<std::uint64_t>(value);
    wire.number(number, min, max);
    value = static_cast<Value>(number);
  }

  void field(std::uint64_t& value) { bounded(value, 0, any_number); }
  void field(bool& value) { bounded(value, 0, 1); }
  void field(Phase& value) { bounded(value, 0, static_cast<std::uint64_t>(Phase::checking)); }

  template <class Enum>
  requires std::is_enum_v<Enum>
  void field(Enum& value) { bounded(value, 0, names_of(Enum{}).size() - 1); }

  void field(std::string& text) {
    wire.raw(text);
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  }

  void field(std::optional<std::uint64_t>& value) {
    bool present = value.has_value();
    std::uint64_t number = value.value_or(0);
    field(present);
    if (present) field(number);
    value = present ? std::optional(number) : std::nullopt;
  }

  template <class Item>
  void field(std::vector<Item>& items) {
    std::uint64_t count = std::min<std::uint64_t>(items.size(), longest_list);
    wire.number(count, 0, longest_list);
    items.resize(count);
    for (Item& item : items) field(item);
  }

  void field(Hello& m) {
    field(m.version);
    wire.raw(m.token);
  }
  void field(Failure& m) { all(m.bad_usage, m.reason); }
  void field(Agreed& /*m*/) {}
  void field(OptionValue& m) { all(m.option, m.value); }
  void field(Proposal& m) {
    RunConfig& p = m.config;
    all(p.benchmark, p.pattern, p.rma_op, p.endpoint, p.completion, p.wait, p.memory, p.tagged,
        p.bidirectional, p.delivery_complete, p.inject);
    bounded(p.window, 1, max_window);
    bounded(p.burst, 1, max_window);
    bounded(p.largest, 0, TiB);
    Duration::rep nanoseconds = m.timeout.count();
    bounded(nanoseconds, 1, longest_timeout);
    m.timeout = Duration(nanoseconds);
    field(m.terms);
  }
  void field(Host& m) { all(m.name, m.machine, m.pid, m.binding, m.libfabric_version, m.device); }
  void field(Offer& m) { field(m.providers); }
  void field(Reach& m) { field(m.direct); }
  void field(Opened& m) {
    all(m.error, m.ip, m.longest_message);
    wire.raw(m.address);
  }
  void field(Ready& m) { all(m.error, m.address, m.key); }
  void field(Run& m) {
    transport::AtomicKind& kind = m.point.atomic;
    all(kind.form, kind.op, kind.type, m.point.one_at_a_time, m.batch.phase, m.batch.verify);
    bounded(m.point.bytes, 0, TiB);
    bounded(m.batch.iterations, 1, max_iterations);
  }
  void field(Findings& m) { all(m.wrong, m.early_markers); }
  void field(Bye& m) { field(m.wrong_data); }

  void message(ControlMessage& message) {
    std::uint64_t kind = message.index();
    wire.number(kind, 0, std::variant_size_v<ControlMessage> - 1);
    become(message, kind, std::make_index_sequence<std::variant_size_v<ControlMessage>>());
    std::visit([this](auto& body) { this->field(body); }, message);
  }

  template <std::size_t... kinds>
  static void become(ControlMessage& message, std::uint64_t kind, std::index_sequence<kinds...> /*all*/) {
    if (kind != message.index()) ((kind == kinds ? void(message.emplace<kinds>()) : void()), ...);
  }
};

}  // namespace

std::string encode(const ControlMessage& message) {
  ControlMessage copy = message;
  WireWriter writer;
  Fields<WireWriter>{writer}.message(copy);
  return writer.bytes;
}

std::optional<ControlMessage> decode(std::string_view bytes) {
  if (!bytes.starts_with(wire_mark)) return std::nullopt;
  WireReader reader{bytes.substr(wire_mark.size())};
  ControlMessage message;
  Fields<WireReader>{reader}.message(message);
  if (!reader.good || !reader.rest.empty()) return std::nullopt;
  return message;
}

}  // namespace fabmark::bench
