#pragma once

#include <map>
#include <optional>

#include "coll/select/search.hpp"
#include "coll/select/table.hpp"

namespace fabmark::coll {

/// Decides how the plans of one communicator run.
class Selector {
 public:
  explicit Selector(Context& context) : context_(context) {}

  /// All ranks together, and all get the same choices. Each choice comes from the first of these that has it:
  /// the request, the tuning table, a measurement, a rule. The measurement times plans from `make_plan`.
  Decision resolve(const ValidRequest& request, const MakePlan& make_plan);

  /// From now on it takes this table for the file that FABMARK_TUNING names, and measures nothing.
  void follow_only(TuningTable table) { table_ = std::move(table), measures_ = false; }

  TimeFilter time_filter;

 private:
  /// The plans that share one measurement.
  struct PlanClass {
    Collective collective;
    int size_class;  ///< bit_width of a block's bytes
    bool shared_buffers;
    bool in_place;
    Choices fixed;

    auto operator<=>(const PlanClass&) const = default;
  };

  void consult_table(Decision& decision, const ValidRequest& request);
  bool can_measure(const ValidRequest& request, const Choices& fixed) const;
  Choices measured(const ValidRequest& request, Choices fixed, const MakePlan& make_plan);

  Context& context_;
  std::optional<TuningTable> table_;  // read for the first plan that needs it
  bool measures_ = true;
  std::map<PlanClass, Choices> measured_;
};

}  // namespace fabmark::coll
