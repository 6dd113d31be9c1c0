#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "bench/harness/measure.hpp"
#include "bench/harness/row_facts.hpp"
#include "util/watchdog.hpp"

namespace fabmark::bench {

/// One point of a sweep, usually a size: the trials that take turns there, and the objects that they use.
struct Point {
  std::vector<Trial*> trials;
  std::vector<Result> skipped;
  /// Each is called with the trials' rows before they are reported, to merge rows or to add speed-ups. It
  /// must keep their order, and may remove only the rows of `parts`.
  std::vector<std::function<void(std::vector<Result>&)>> comparisons;
  std::set<const Trial*> parts;      ///< see add_part()
  std::set<const Trial*> unsampled;  ///< these write no samples, as a part's figures may replace theirs

  ~Point() {
    while (!objects_.empty()) objects_.pop_back();  // later objects refer to earlier ones
  }

  /// Constructs an object that lives until the point has been measured.
  template <class Object, class... Arguments>
  Object& keep(Arguments&&... arguments) {
    objects_.push_back(std::make_shared<Object>(std::forward<Arguments>(arguments)...));
    return *static_cast<Object*>(objects_.back().get());
  }

  template <class SomeTrial, class... Arguments>
  void add(Arguments&&... arguments) {
    trials.push_back(&keep<SomeTrial>(std::forward<Arguments>(arguments)...));
  }

  /// Adds a trial that gets no row, and so writes no samples: a comparison merges its figures into another's.
  template <class SomeTrial, class... Arguments>
  void add_part(Arguments&&... arguments) {
    add<SomeTrial>(std::forward<Arguments>(arguments)...);
    parts.insert(trials.back());
  }

  /// Reports `row`, which names something that cannot be measured, with the reason and no figures.
  void skip(Result row, const std::string& reason) {
    mark_skipped(skipped.emplace_back(std::move(row)), reason);
  }

 private:
  std::vector<std::shared_ptr<void>> objects_;
};

/// The outer loop of every benchmark. It tells the watchdog each phase, so that a failure says when it came.
struct Sweep {
  const TimingOptions& timing;
  Watchdog& watchdog;
  std::function<void(Result)> report;
  SampleSink samples;  ///< from Reporter::sample_sink(); its index counts rows from the next to be reported

  /// Measures and reports the points in order. `name(each)` is for messages: "4k". `set_up(each, point)`
  /// adds the trials.
  void run(const auto& points, const auto& name, const auto& set_up) const {
    for (const auto& each : points) run_point(name(each), [&](Point& point) { set_up(each, point); });
  }

  void run_point(const std::string& name, const std::function<void(Point&)>& set_up) const;
};

/// A phase as messages name it: "timing 4k".
std::string phase_name(Phase phase, std::string_view point);

/// Sets the row's speed-up over `baseline`. It compares medians, which one stalled iteration cannot move.
void set_speedup(Result& row, const Result& baseline);

}  // namespace fabmark::bench
