#include "results/compare/curves.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace fabmark::results {
namespace {

using Members = std::vector<std::size_t>;

/// Groups by all columns except `loose[0]`. A group that has a size twice is split again, with `loose[1]`.
void split_into_curves(std::span<const RowKey* const> keys, const Members& members,
                       std::span<const KeyColumns> loose, std::vector<Curve>& curves) {
  std::map<RowKey, Members> parts;
  for (const std::size_t i : members) parts[keys[i]->without_size().without(loose.front())].push_back(i);

  const auto size_of = [&](std::size_t i) { return std::tie(keys[i]->bytes, keys[i]->step); };
  for (auto& [key, part] : parts) {
    std::sort(part.begin(), part.end(),
              [&](std::size_t a, std::size_t b) { return size_of(a) < size_of(b); });
    const auto same_size = [&](std::size_t a, std::size_t b) { return size_of(a) == size_of(b); };
    if (loose.size() > 1 && std::adjacent_find(part.begin(), part.end(), same_size) != part.end()) {
      split_into_curves(keys, part, loose.subspan(1), curves);
    } else {
      curves.push_back({key, std::move(part)});
    }
  }
}

}  // namespace

std::vector<Curve> curves_through(std::span<const RowKey* const> keys) {
  const std::array loose{KeyColumns{KeyColumn::algorithm, KeyColumn::settings},
                         KeyColumns{KeyColumn::settings}, KeyColumns{}};
  Members all(keys.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Curve> curves;
  split_into_curves(keys, all, loose, curves);
  return curves;
}

}  // namespace fabmark::results
