#pragma once

#include <variant>

#include "bench/p2p/protocol.hpp"
#include "bootstrap/negotiation.hpp"

// Any control message, for tests that do not know which comes.
namespace fabmark::test {

template <class... Messages>
struct OneOf {
  using Variant = std::variant<Messages...>;

  static std::optional<Variant> decode(std::string_view bytes) {
    std::optional<Variant> found;
    const auto take = [&found](auto message) { return message && (found = *message); };
    (take(bootstrap::from_bytes<Messages>(bytes)) || ...);
    return found;
  }
};

using Protocol =
    OneOf<bench::Hello, bootstrap::Failure, bootstrap::Agreed, bench::Proposal, bench::Host, bootstrap::Offer,
          bench::Opened, bench::Ready, bench::Run, bench::Errors, bench::Bye, bootstrap::DeviceAccess>;
using ControlMessage = Protocol::Variant;

inline std::optional<ControlMessage> decode(std::string_view bytes) { return Protocol::decode(bytes); }

inline std::string encode(const ControlMessage& message) {
  return std::visit([](const auto& each) { return bootstrap::to_bytes(each); }, message);
}

}  // namespace fabmark::test
