#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <initializer_list>
#include <string>

#include "results/schema/result.hpp"
#include "util/names.hpp"

namespace fabmark::results {

/// The columns that, with the size and the step, say what a row measured.
enum class Trait { benchmark, variant, dtype, ranks, provider, backend, algorithm, settings };

constexpr auto names_of(Trait) {
  return std::array{"benchmark", "variant", "dtype", "ranks", "provider", "backend", "algorithm", "settings"};
}

class Traits {
 public:
  Traits() = default;
  Traits(std::initializer_list<Trait> traits) {
    for (const Trait trait : traits) add(trait);
  }

  void add(Trait trait) { bits_.set(static_cast<std::size_t>(trait)); }
  bool has(Trait trait) const { return bits_.test(static_cast<std::size_t>(trait)); }

 private:
  std::bitset<names_of(Trait{}).size()> bits_;
};

/// Rows with the same key are launches of the same measurement.
struct PointKey {
  std::array<std::string, names_of(Trait{}).size()> traits;
  Result::Whole bytes;
  Result::Whole step;

  static PointKey of(const Result& row);

  const std::string& operator[](Trait trait) const { return traits[static_cast<std::size_t>(trait)]; }
  std::strong_ordering operator<=>(const PointKey&) const = default;

  PointKey without(Traits dropped) const;
  PointKey without_size() const { return {traits}; }
};

/// "allreduce sum fp32 4 ranks shm hybrid 64k", less the traits in `hidden`.
std::string describe(const PointKey& key, Traits hidden = {});

}  // namespace fabmark::results
