#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace fabmark::results {

/// One row's figure through many launches, for a chart with a date axis.
struct Timeline {
  using Time = std::chrono::sys_time<std::chrono::duration<double>>;

  struct Launch {
    Time time;
    double figure;
    std::string text;  ///< such as its run_id and label: shown, after its date and figure, under the pointer
  };

  /// A fitted level, or a slope if its two figures differ. It is straight on the chart's logarithmic axis.
  struct Fit {
    Time from;
    Time to;
    double first_figure;
    double last_figure;
  };

  /// An upright line at the first launch of the new level.
  struct Change {
    enum class Kind { worse, better, accepted };

    Time time;
    Kind kind;
    std::string text;  ///< such as "15% slower": listed under the chart, after its date
  };

  std::string title;   ///< the row's name
  std::string column;  ///< the CSV column of the figures, which gives their unit
  std::vector<Launch> launches;
  std::vector<Fit> fits;
  std::vector<Change> changes;
};

/// A <figure> with a dot for each launch, or nothing without launches.
std::string timeline_chart(const Timeline& timeline);

}  // namespace fabmark::results
