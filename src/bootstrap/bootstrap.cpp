#include "bootstrap/bootstrap.hpp"

#include <algorithm>

namespace fabmark::bootstrap {

void require_same_options(std::span<const OptionValue> own, std::span<const OptionValue> theirs,
                          std::string_view complaint) {
  for (const OptionValue& option : own) {
    const auto other = std::ranges::find(theirs, option.name, &OptionValue::name);
    const std::string value = other == theirs.end() ? "unknown" : other->value;
    if (value != option.value) fail<UsageError>(fmt::runtime(complaint), option.name, option.value, value);
  }
}

}  // namespace fabmark::bootstrap
