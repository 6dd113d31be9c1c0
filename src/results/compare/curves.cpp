#include "results/compare/curves.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace fabmark::results {
namespace {

using Members = std::vector<std::size_t>;

/// Splits by all traits but the first set in `loose`, and any part with a size twice again by the next.
void split_into_curves(std::span<const PointKey* const> keys, const Members& members,
                       std::span<const Traits> loose, std::vector<Curve>& curves) {
  std::map<PointKey, Members> parts;
  for (const std::size_t i : members) parts[keys[i]->without_size().without(loose.front())].push_back(i);

  const auto place = [&](std::size_t i) { return std::tie(keys[i]->bytes, keys[i]->step); };
  for (auto& [key, part] : parts) {
    std::sort(part.begin(), part.end(), [&](std::size_t a, std::size_t b) { return place(a) < place(b); });
    const auto same_place = [&](std::size_t a, std::size_t b) { return place(a) == place(b); };
    if (loose.size() > 1 && std::adjacent_find(part.begin(), part.end(), same_place) != part.end()) {
      split_into_curves(keys, part, loose.subspan(1), curves);
    } else {
      curves.push_back({key, std::move(part)});
    }
  }
}

}  // namespace

std::vector<Curve> curves_through(std::span<const PointKey* const> keys) {
  const std::array loose{Traits{Trait::algorithm, Trait::settings}, Traits{Trait::settings}, Traits{}};
  Members all(keys.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Curve> curves;
  split_into_curves(keys, all, loose, curves);
  return curves;
}

}  // namespace fabmark::results
