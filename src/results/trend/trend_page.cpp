#include "results/trend/trend_page.hpp"

#include <algorithm>
#include <map>

#include "results/document/html.hpp"
#include "results/html/page.hpp"
#include "results/html/series.hpp"
#include "results/html/text_table.hpp"
#include "results/html/timeline.hpp"
#include "results/trend/trend_text.hpp"

namespace fabmark::results {
namespace {

/// Each launch is a dot, and browsers become slow with more than this many in a section.
constexpr std::size_t most_dots = 30'000;

using Marks = std::map<const RowHistory*, std::vector<Timeline::Change>>;

std::string paragraphs(const std::vector<std::string>& texts) {
  return joined(texts, "", [](const std::string& text) { return element("p", text); });
}

std::string change_section(const Change& change, const History& history) {
  const ChangeText text = text_of(change, history, 12);
  return section_html(text.heading, html_table(text.rows) + paragraphs(text.notes),
                      name_of(change.verdict()));
}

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

std::string charts_of(const std::string& heading, std::span<const RowHistory* const> rows, Marks& marks,
                      const Trend& trend) {
  std::vector<Timeline> timelines;
  std::size_t dots = 0;
  for (const RowHistory* row : rows) {
    if (timelines.size() == most_timelines || dots > most_dots) break;
    timelines.push_back(timeline_of(*row, trend));
    timelines.back().changes = marks[row];
    std::ranges::sort(timelines.back().changes, {}, &Timeline::Change::time);
    dots += row->points.size();
  }
  return timeline_section(heading, timelines, rows.size());
}

}  // namespace

std::string trend_page(const Trend& trend, const std::string& title) {
  const History& history = trend.history;
  std::string html =
      section_html(headline(trend), element("p", extent_of(history)) + paragraphs(remarks_on(trend)),
                   trend.failed() ? "slower" : "faster");
  constexpr std::size_t most_changes = 50;
  for (const Change* change : worst_changes(trend, most_changes)) html += change_section(*change, history);
  html += not_shown(trend.changes.size(), most_changes, "changes");

  Marks marks;
  std::vector<const RowHistory*> changed;
  for (const Change* change : worst_changes(trend, trend.changes.size())) {
    for (const Change::Row& row : change->rows) {
      if (!marks.contains(row.history)) changed.push_back(row.history);
      marks[row.history].push_back(mark_of(*change, row, history));
    }
  }
  std::vector<const RowHistory*> others;
  for (const RowHistory& row : history.rows) {
    if (!row.all_sizes && !marks.contains(&row)) others.push_back(&row);
  }
  html += charts_of("Rows that changed", changed, marks, trend);
  return html_page(title, html + charts_of("Rows without a change", others, marks, trend));
}

}  // namespace fabmark::results
