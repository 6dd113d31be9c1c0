#include "results/trend/trend_charts.hpp"

#include <algorithm>
#include <cmath>

#include "results/document/html.hpp"
#include "results/html/series.hpp"
#include "results/html/timeline.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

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

/// A row with its worst change or doubt.
struct GridCell {
  const RowHistory* row;
  std::string_view style;
  std::string verdict;
  int order = 9;
};

/// The medians of the nights, with worse upwards. The picture spans at least a factor of 2, so that noise
/// looks flat.
std::string sparkline(const RowHistory& row) {
  constexpr std::size_t most_points = 100;
  const std::span costs = row.night_costs;
  const auto [least, most] = std::ranges::minmax(costs);
  const double range = std::max(most - least, std::log(2.0));
  const std::size_t stride = divide_up(costs.size(), most_points);
  std::string points;
  for (std::size_t night = (costs.size() - 1) % stride; night < costs.size(); night += stride) {
    points += fmt::format(
        "{:.0f},{:.1f} ",
        150 * static_cast<double>(night) / static_cast<double>(std::max<std::size_t>(costs.size() - 1, 1)),
        17 - 30 * (costs[night] - (least + most) / 2) / range);
  }
  return fmt::format(R"(<svg viewBox="0 0 150 34"><polyline points="{}"/></svg>)", points);
}

std::vector<GridCell> cells_of(const Trend& trend) {
  std::vector<GridCell> cells;
  cells.reserve(trend.history.rows.size());
  for (const RowHistory& row : trend.history.rows) cells.push_back({&row, "accepted"});
  const auto mark = [&](const GridCell& marked) {
    GridCell& cell = cells[trend.history.index_of(*marked.row)];
    if (marked.order <= cell.order) cell = marked;
  };
  for (const RowDoubt& doubt : trend.doubts)
    mark({doubt.row, "unclear", std::string(name_of(doubt.kind)), 1});
  for (const Change& change : trend.changes) {
    for (const auto& [row, verdict, before, after, ratio] : change.rows) {
      const bool is_slower = verdict == ChangeVerdict::slower;
      mark({row,
            is_slower                          ? "slower"
            : verdict == ChangeVerdict::faster ? "faster"
                                               : "advice",
            fmt::format("{} {:.2f}", name_of(verdict), ratio),
            is_slower ? 0 : 1 + static_cast<int>(verdict)});
    }
  }
  std::erase_if(cells, [](const GridCell& cell) { return cell.row->all_sizes && cell.verdict.empty(); });
  std::ranges::stable_sort(cells, {}, &GridCell::order);
  return cells;
}

}  // namespace

std::string trend_grid(const Trend& trend) {
  constexpr std::size_t most_cells = 2000;  // browsers become slow with more
  const std::vector<GridCell> cells = cells_of(trend);
  std::vector<const RowKey*> keys;
  keys.reserve(cells.size());
  for (const GridCell& cell : cells) keys.push_back(&cell.row->key());
  KeyColumns shared = shared_columns(keys);
  shared.erase(KeyColumn::benchmark);
  const auto cell_html = [&](const GridCell& cell) {
    std::string name = row_name(cell.row->key(), shared) + (cell.row->all_sizes ? " (all sizes)" : "");
    append_item(name, ": ", cell.verdict);
    return fmt::format(R"(<div class="{}">{}{}</div>)", cell.style, element("span", name),
                       sparkline(*cell.row));
  };
  return element("p", "Each row from night to night. Upwards is worse.") +
         fmt::format("<div class=\"rows\">{}</div>",
                     joined(std::span(cells).first(std::min(cells.size(), most_cells)), "", cell_html)) +
         not_shown(cells.size(), most_cells, "rows");
}

std::string change_chart(const Trend& trend, const Change& change, const Change::Row& row) {
  Timeline timeline = timeline_of(*row.history, trend);
  timeline.changes = {mark_of(change, row, trend.history)};
  return chart_grid(timeline_chart(timeline)) +
         element("p", "Each dot is a launch, and the solid lines are fitted to them.");
}

}  // namespace fabmark::results
