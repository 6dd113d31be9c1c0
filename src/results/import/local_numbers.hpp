#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as spreadsheets save them around the world: "1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5".
namespace fabmark::results {

/// Whether the only mark in a number such as "1,234" could as well be a decimal mark as set off thousands.
bool mark_is_ambiguous(std::string_view number);

/// The decimal mark, '.' or ',', if this number shows which one its file uses.
std::optional<char> decimal_mark_shown_by(std::string_view number);

/// With a decimal point and no grouping. Text that is not a well-formed number comes back as it is.
std::string plain_number(std::string_view number, char decimal_mark);

}  // namespace fabmark::results
