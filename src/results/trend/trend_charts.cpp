#include "results/trend/trend_charts.hpp"

#include <algorithm>
#include <tuple>

#include "results/html/series.hpp"
#include "results/html/timeline.hpp"

namespace fabmark::results {
namespace {

/// Each launch is a dot, and browsers become slow with more than this many in a section.
constexpr std::size_t most_dots = 30'000;

Timeline::Change mark_of(const Change& change, const Change::Row& row, const History& history) {
  using enum Timeline::Change::Kind;
  const std::string kind = change.place.is_step() ? "step" : "end of a drift";
  return {history.launches[change.place.last].time,
          row.verdict == ChangeVerdict::slower ? worse
                                               : (row.verdict == ChangeVerdict::faster ? better : accepted),
          fmt::format("{}, ratio {:.3f}: {}", kind, row.ratio, name_of(row.verdict))};
}

Timeline timeline_of(const RowHistory& row, const Trend& trend) {
  const std::vector<DatedLaunch>& launches = trend.history.launches;
  Timeline timeline{row_name(row.key()) + (row.all_sizes ? " (all sizes)" : ""),
                    row.all_sizes ? "figures over their medians" : std::string(row.metric->name)};
  for (const RowHistory::Point& point : row.points) {
    const DatedLaunch& launch = launches[point.launch];
    timeline.launches.push_back({launch.time, row.figure(point.cost), launch.run_id});
    append_word(timeline.launches.back().text, launch.label);
  }
  const auto& [transitions, levels] = trend.fits[trend.history.index_of(row)];
  const auto draw = [&](std::size_t from, std::size_t to, const Level& first, const Level& last) {
    timeline.fits.push_back(
        {launches[from].time, launches[to].time, row.figure(first.cost), row.figure(last.cost)});
  };
  std::size_t start = row.points.front().launch;
  for (std::size_t i = 0; i < transitions.size(); ++i) {
    draw(start, transitions[i].first, levels[i], levels[i]);
    start = transitions[i].last;
    if (!transitions[i].is_step()) draw(transitions[i].first, start, levels[i], levels[i + 1]);
  }
  if (!levels.empty()) draw(start, row.points.back().launch, levels.back(), levels.back());
  return timeline;
}

/// What the changes say about one row.
struct MarkedRow {
  const RowHistory* row;
  std::vector<Timeline::Change> marks;
  ChangeVerdict worst = ChangeVerdict::faster;
  double largest_ratio = 0;
};

std::string charts_of(const std::string& heading, std::span<const MarkedRow> rows, const Trend& trend) {
  std::vector<Timeline> timelines;
  std::size_t dots = 0;
  for (const MarkedRow& one : rows) {
    if (timelines.size() == most_timelines || dots > most_dots) break;
    timelines.push_back(timeline_of(*one.row, trend));
    timelines.back().changes = one.marks;
    dots += one.row->points.size();
  }
  return timeline_section(heading, timelines, rows.size());
}

}  // namespace

std::string trend_charts(const Trend& trend) {
  std::vector<MarkedRow> rows;
  rows.reserve(trend.history.rows.size());
  for (const RowHistory& row : trend.history.rows) rows.push_back({&row});
  for (const Change& change : trend.changes) {
    for (const Change::Row& row : change.rows) {
      MarkedRow& marked = rows[trend.history.index_of(*row.history)];
      marked.marks.push_back(mark_of(change, row, trend.history));
      marked.worst = std::min(marked.worst, row.verdict);
      marked.largest_ratio = std::max(marked.largest_ratio, row.ratio);
    }
  }
  std::erase_if(rows, [](const MarkedRow& one) { return one.marks.empty() && one.row->all_sizes; });
  std::ranges::stable_sort(rows, {}, [](const MarkedRow& one) {
    return std::tuple(one.worst, !one.row->all_sizes, -one.largest_ratio);
  });
  const auto others =
      std::ranges::stable_partition(rows, [](const MarkedRow& one) { return !one.marks.empty(); });
  return charts_of("Rows that changed", {rows.begin(), others.begin()}, trend) +
         charts_of("Rows without a change", others, trend);
}

}  // namespace fabmark::results
