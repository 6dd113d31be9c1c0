#include "results/compare/row_key.hpp"

#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::results {

PointKey PointKey::of(const Result& row) {
  return {{row.benchmark, row.variant, row.dtype, row.ranks ? std::to_string(*row.ranks) : "", row.provider,
           row.backend, row.algorithm, row.settings},
          row.bytes,
          row.step};
}

PointKey PointKey::without(Traits dropped) const {
  PointKey key{.bytes = bytes, .step = step};
  for (const Trait trait : all_of_enum<Trait>()) {
    if (!dropped.has(trait)) key.traits[static_cast<std::size_t>(trait)] = (*this)[trait];
  }
  return key;
}

std::string describe(const PointKey& key, Traits hidden) {
  std::string text;
  for (const Trait trait : all_of_enum<Trait>()) {
    const bool repeats = trait == Trait::variant && key[trait] == key[Trait::benchmark];
    if (hidden.has(trait) || key[trait].empty() || repeats) continue;
    append_word(text, key[trait]);
    if (trait == Trait::ranks) text += key[trait] == "1" ? " rank" : " ranks";
  }
  if (key.bytes)
    append_word(text, *key.bytes % KiB == 0 && *key.bytes != 0 ? format_bytes(*key.bytes)
                                                               : fmt::format("{} B", *key.bytes));
  if (key.step) append_word(text, fmt::format("step {}", *key.step));
  return text;
}

}  // namespace fabmark::results
