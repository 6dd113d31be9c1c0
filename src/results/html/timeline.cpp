#include "results/html/timeline.hpp"

#include <algorithm>

#include "results/html/chart.hpp"
#include "results/html/dates.hpp"

namespace fabmark::results {
namespace {

double seconds_of(Timeline::Time time) { return time.time_since_epoch().count(); }

}  // namespace

std::string timeline_chart(const Timeline& timeline) {
  if (timeline.launches.empty()) return "";
  const auto [earliest, latest] = std::ranges::minmax_element(timeline.launches, {}, &Timeline::Launch::time);
  const std::string first_day = day_text(seconds_of(earliest->time));
  const std::string last_day = day_text(seconds_of(latest->time));
  Chart chart{.title = timeline.title,
              .subtitle = timeline.column,
              .x_title = (first_day == last_day ? first_day : first_day + " to " + last_day) + ", UTC",
              .x_scale = Scale::linear,
              .x_unit = Unit::date,
              .y_unit = unit_of_column(timeline.column)};
  for (const auto& [time, figure, text] : timeline.launches)
    chart.launches.push_back({seconds_of(time), figure, text});
  for (const auto& [from, to, first, last] : timeline.fits)
    chart.fits.push_back({seconds_of(from), first, seconds_of(to), last});
  for (const auto& [time, kind, text] : timeline.changes) {
    using enum Timeline::Change::Kind;
    chart.changes.push_back({seconds_of(time), minute_text(seconds_of(time)) + ": " + text,
                             kind == worse    ? "slower"
                             : kind == better ? "faster"
                                              : "accepted"});
  }
  return chart_html(chart);
}

}  // namespace fabmark::results
