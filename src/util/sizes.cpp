#include "util/sizes.hpp"

#include <algorithm>
#include <unordered_set>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark {
inline namespace util {
namespace {

using Sizes = std::vector<std::uint64_t>;

void require_ascending(std::string_view text, std::uint64_t first, std::uint64_t last) {
  if (first > last) fail<UsageError>("the range '{}' runs backwards: put the smaller size first", text);
}

void require_few_enough(std::uint64_t count) {
  if (count > max_sizes) fail<UsageError>("{} sizes are more than the limit of {}", count, max_sizes);
}

/// The powers of two up to 8 MiB and the points half-way between them, as in fabtests.
Sizes every_size() {
  Sizes sizes{1};
  for (std::uint64_t size = 2; size < 8 * MiB; size *= 2) sizes.insert(sizes.end(), {size, size + size / 2});
  sizes.push_back(8 * MiB);
  return sizes;
}

Sizes stepped_range(std::string_view text) {
  const auto parts = split(text.substr(2), ',');
  if (parts.size() != 3) fail<UsageError>("'{}' is not of the form r:start,step,end", text);
  const std::uint64_t first = parse_bytes(parts[0]);
  const std::uint64_t step = parse_bytes(parts[1]);
  const std::uint64_t last = parse_bytes(parts[2]);
  if (step == 0) fail<UsageError>("the step in '{}' is zero", text);
  require_ascending(text, first, last);
  require_few_enough((last - first) / step + 1);
  Sizes sizes;
  for (std::uint64_t size = first; size <= last; size += step) sizes.push_back(size);
  return sizes;
}

Sizes size_or_doubling_range(std::string_view text) {
  const auto ends = split(text, ':');
  if (ends.size() > 2) fail<UsageError>("'{}' is not a range of the form FIRST:LAST", text);
  const std::uint64_t first = parse_bytes(ends.front());
  const std::uint64_t last = parse_bytes(ends.back());
  require_ascending(text, first, last);
  Sizes sizes;
  for (std::uint64_t size = first; size <= last; size = std::max<std::uint64_t>(1, 2 * size)) {
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace

std::vector<std::uint64_t> parse_sizes(std::string_view text) {
  if (text == "all") return every_size();
  if (text.starts_with("r:")) return stepped_range(text);
  if (text.starts_with("l:")) text.remove_prefix(2);

  Sizes sizes;
  std::unordered_set<std::uint64_t> seen;
  for (const std::string_view item : split(text, ',')) {
    for (const std::uint64_t size : size_or_doubling_range(item)) {
      if (seen.insert(size).second) sizes.push_back(size);
    }
    require_few_enough(sizes.size());
  }
  return sizes;
}

}  // namespace util
}  // namespace fabmark
