#pragma once

#include <array>
#include <string>

#include "coll/lowering/binder.hpp"
#include "coll/request/choices.hpp"
#include "coll/runtime/network.hpp"

namespace fabmark::coll {

/// Where a choice came from.
enum class Source {
  none,         ///< the choice does not apply to the plan
  caller,       ///< the request
  table,        ///< FABMARK_TUNING
  measurement,  ///< timed when the plan, or an earlier one of its class, was made
  rule,         ///< the library's rule of thumb
  forced,       ///< the plan cannot do what was chosen: a push, say, where no kernel has a result to store
};

constexpr auto names_of(Source) {
  return std::array{"none", "caller", "table", "measurement", "rule", "forced"};
}

/// The Source of each field of a Choices.
struct Sources {
  Source direction = Source::none;
  Source stores = Source::none;
  Source private_path = Source::none;
  Source tile = Source::none;
  Source algorithm = Source::none;

  bool operator==(const Sources&) const = default;
};

/// How a plan runs, and why. The selector makes it, a back end carries it out, and rows show it.
struct Decision {
  Choices choices;  ///< what really runs. A field that does not apply to the plan stays open
  Sources sources;
  std::size_t table_line = 0;  ///< of the table's rule, if that filled any field
  std::string fallback;        ///< why a slower way than the usual one runs, if one does
  std::string device_path;  ///< how GPU memory gets to other ranks: "ipc", "direct", "staged" or two of them

  Strategy strategy;           ///< the `mpi` back end uses only its tiling and stores
  Network* network = nullptr;  ///< null if nothing goes through libfabric
  Fabric fabric{};
  RankSchedule schedule;  ///< this rank's, with the largest scratch of any rank. The back end takes it over

  /// Fills the open choices from `offered`, and returns whether it filled any.
  bool offer(const Choices& offered, Source source) {
    bool filled = false;
    for_each_field(offered, [&]<class Field>(Field& field, Source& from, const Field& value) {
      if (field != Field{} || value == Field{}) return;
      field = value;
      from = source;
      filled = true;
    });
    return filled;
  }

  /// Replaces the choices by what the plan can really do.
  void settle_on(const Choices& possible) {
    for_each_field(possible, []<class Field>(Field& field, Source& from, const Field& value) {
      if (field != value) from = Source::forced;
      if (value == Field{}) from = Source::none;
      field = value;
    });
  }

 private:
  void for_each_field(const Choices& other, const auto& visit) {
    visit(choices.direction, sources.direction, other.direction);
    visit(choices.stores, sources.stores, other.stores);
    visit(choices.private_path, sources.private_path, other.private_path);
    visit(choices.tile_bytes, sources.tile, other.tile_bytes);
    visit(choices.algorithm, sources.algorithm, other.algorithm);
  }
};

}  // namespace fabmark::coll
