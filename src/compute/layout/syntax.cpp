#include <charconv>

#include "compute/layout/layouts.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::compute {
namespace {

template <class Number>
Number layout_number(std::string_view text, std::string_view role) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) fail<UsageError>("the {} '{}' overflows", role, text);
  if (error != std::errc{} || end != text.data() + text.size()) {
    fail<UsageError>("the {} '{}' is not a whole number of elements", role, text);
  }
  return value;
}

Layout parse_vector(std::string_view block, std::string_view stride_text, DataType type) {
  const auto length = layout_number<std::size_t>(block, "block length");
  const auto stride = layout_number<std::ptrdiff_t>(stride_text, "stride");
  // A stride below the block length is a mistake even if the count turns out to be 1.
  Layout::vector(type, 2, length, stride);
  return Layout::contiguous(type, length).resized(stride);
}

Layout parse_indexed(std::string_view list, DataType type) {
  std::vector<Layout::Block> blocks;
  for (const std::string_view entry : split(list, ',')) {
    const auto numbers = split(entry, '+');
    if (numbers.size() != 2) fail<UsageError>("the entry '{}' is not OFFSET+LENGTH", entry);
    blocks.push_back({layout_number<std::ptrdiff_t>(numbers[0], "offset"),
                      layout_number<std::size_t>(numbers[1], "length")});
  }
  return Layout::indexed(type, blocks);
}

}  // namespace

Layout parse_layout(std::string_view text, DataType type) {
  const auto parts = split(text, ':');
  if (parts[0] == "empty" && parts.size() == 1) return Layout::empty(type);
  if (parts[0] == "vector" && parts.size() == 3) return parse_vector(parts[1], parts[2], type);
  if (parts[0] == "indexed" && parts.size() == 2) return parse_indexed(parts[1], type);
  if (parts[0] == "indexed" && parts.size() == 3) {
    return parse_indexed(parts[1], type).resized(layout_number<std::ptrdiff_t>(parts[2], "extent"));
  }
  fail<UsageError>("'{}' is not vector:BLOCK:STRIDE, indexed:OFFSET+LENGTH,...[:EXTENT] or empty", text);
}

}  // namespace fabmark::compute
