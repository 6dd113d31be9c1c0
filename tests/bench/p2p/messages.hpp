#pragma once

#include <variant>

#include "bench/p2p/protocol.hpp"

// Any control message, for tests that do not know which comes.
namespace fabmark::test {

using bench::ControlMessage;

/// Empty if the bytes are no message of any kind.
template <std::size_t kind = 0>
std::optional<ControlMessage> decode(std::string_view bytes) {
  if (auto message = bootstrap::from_bytes<std::variant_alternative_t<kind, ControlMessage>>(bytes))
    return *message;
  if constexpr (kind + 1 < std::variant_size_v<ControlMessage>) return decode<kind + 1>(bytes);
  return std::nullopt;
}

inline std::string encode(const ControlMessage& message) {
  return std::visit([](const auto& each) { return bootstrap::to_bytes(each); }, message);
}

}  // namespace fabmark::test
