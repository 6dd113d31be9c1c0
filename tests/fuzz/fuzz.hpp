#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "fabmark/error.hpp"

namespace fabmark::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Bad input may be refused with a UsageError. Anything else that is thrown is a finding.
template <class Call>
void allow_refusal(const Call& call) {
  try {
    call();
  } catch (const UsageError&) {
  }
}

inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace fabmark::fuzz
