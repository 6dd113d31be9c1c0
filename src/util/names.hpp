#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "fabmark/types.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark {
inline namespace util {

// names_of gives the words that users type for an enum, in the order of its enumerators. Every such enum has
// an overload in its own namespace.
constexpr auto names_of(DataType) {
  return std::array{"fp32", "fp64", "fp16", "bf16", "int32", "int64", "fp8", "int8"};
}
constexpr auto names_of(ReduceOp) { return std::array{"sum", "prod", "min", "max", "avg"}; }

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(Enum{}).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr auto all_of_enum() {
  std::array<Enum, names_of(Enum{}).size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

template <class Enum>
std::string joined_names(std::string_view separator) {
  return joined(names_of(Enum{}), separator);
}

template <class Enum>
std::optional<Enum> find_name(std::string_view text) {
  for (const Enum value : all_of_enum<Enum>()) {
    if (name_of(value) == text) return value;
  }
  return std::nullopt;
}

template <class Enum>
Enum parse_name(std::string_view text) {
  if (const std::optional<Enum> value = find_name<Enum>(text)) return *value;
  fail<UsageError>("'{}' is not one of {}", text, joined_names<Enum>(", "));
}

inline constexpr std::array arithmetic_types{DataType::fp32, DataType::fp64,  DataType::fp16,
                                             DataType::bf16, DataType::int32, DataType::int64};

/// Throws a UsageError for any other type.
inline void require_arithmetic(DataType type) {
  if (size_of(type) > 1) return;
  fail<UsageError>("{} elements can only be moved, and not added, reduced or cast", name_of(type));
}

}  // namespace util
}  // namespace fabmark
