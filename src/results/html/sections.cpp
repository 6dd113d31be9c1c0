#include "results/html/sections.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "results/compare/log_costs.hpp"
#include "results/compare/rank_statistics.hpp"
#include "results/document/html.hpp"
#include "results/html/bars.hpp"
#include "results/html/chart.hpp"
#include "results/html/job_charts.hpp"
#include "results/html/sample_charts.hpp"

namespace fabmark::results {
namespace {

/// Browsers become slow with more.
constexpr std::size_t most_groups = 300;

/// A chart's point for a measurement, without its x, or nothing if the measurement lacks the value.
using PointOf = std::function<std::optional<Chart::Point>(const Series&, const ResultSet::Entry&)>;

std::optional<Chart::Point> bare_point(std::optional<double> y) {
  if (!y) return std::nullopt;
  return Chart::Point{.y = *y, .low = *y, .high = *y};
}

PointOf median_point(std::string_view metric) {
  return [metric](const Series& /*series*/, const ResultSet::Entry& entry) {
    return bare_point(entry.second.median(metric));
  };
}

/// A row's rate is over its mean time. Beside a chart of medians, it is converted to the median.
std::optional<Chart::Point> bandwidth_point(const Series& /*series*/, const ResultSet::Entry& entry) {
  const auto& [key, measurement] = entry;
  std::vector<double> rates;
  for (const Measurement::Sample& sample : measurement.samples) {
    const auto figure = [&](std::string_view name) { return sample.values[index_of(metric_named(name))]; };
    const double to_median = is_judged_by_mean(measurement) ? 1 : figure("mean_us") / figure("p50_us");
    if (figure("mb_per_s") > 0)
      rates.push_back(figure("mb_per_s") * (std::isfinite(to_median) ? to_median : 1));
  }
  if (rates.empty() || key.bytes == 0U) return std::nullopt;
  return Chart::Point{.y = median_of(rates), .low = std::ranges::min(rates), .high = std::ranges::max(rates)};
}

/// The worst launch's value. In a chart over time, a median would hide a stall that one launch met.
PointOf worst_launch(const Metric& metric) {
  return [&metric](const Series& /*series*/, const ResultSet::Entry& entry) {
    const std::vector<double> values = values_of(entry.second.per_launch(metric));
    if (values.empty() || (metric.name == "mb_per_s" && entry.first.bytes == 0U)) return bare_point({});
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    return bare_point(metric.better == Better::lower ? *high : *low);
  };
}

/// How many times faster a measurement is than the one of the same size and step in `reference`.
std::optional<Chart::Point> speedup_point(const ResultSet::Entry& entry, const Series* reference) {
  if (reference == nullptr) return std::nullopt;
  const auto place = [](const ResultSet::Entry* one) { return std::tie(one->first.bytes, one->first.step); };
  const auto other = std::lower_bound(reference->entries.begin(), reference->entries.end(), &entry,
                                      [&](auto* a, auto* b) { return place(a) < place(b); });
  if (other == reference->entries.end() || place(*other) != place(&entry)) return std::nullopt;
  if (is_meaningless(entry.second) || is_meaningless((*other)->second)) return std::nullopt;
  const Metric& metric = default_metric(entry.first, (*other)->second, entry.second);
  const auto mine = entry.second.median(metric);
  const auto theirs = (*other)->second.median(metric);
  if (!(mine > 0) || !(theirs > 0)) return std::nullopt;
  return bare_point(metric.better == Better::lower ? *theirs / *mine : *mine / *theirs);
}

/// The charts for a section's series from `first` on, as many as there are line colours.
class ChartGroup {
 public:
  ChartGroup(const Section& section, std::size_t first, std::span<const DrawnLimit> limits = {})
      : section_(section),
        limits_(limits),
        series_(
            std::span(section.series).subspan(first, std::min(line_colours, section.series.size() - first))) {
    if (limits.empty()) return;
    for (const Series& series : series_) {
      for (const ResultSet::Entry* entry : series.entries) series_of_row_[entry->first] = &series;
    }
  }

  std::string charts(const std::string& first_run) const {
    if (has_intervals()) return interval_charts() + charts_of_other_limits();
    const auto time = [](const Series&, const ResultSet::Entry& entry) { return time_point(entry.second); };
    const auto over_mpi = [this](const Series& series, const ResultSet::Entry& entry) {
      if (series.key[KeyColumn::backend] == "mpi" || is_meaningless(entry.second))
        return std::optional<Chart::Point>();
      const auto measured = bare_point(entry.second.median("speedup"));
      return measured ? measured : speedup_point(entry, mpi_beside(series));
    };
    const auto over_first_run = [this](const Series& series, const ResultSet::Entry& entry) {
      return speedup_point(entry, series.run == 0 ? nullptr : same_in_first_run(series));
    };
    return draw({.title = "Objective", .y_scale = Scale::linear, .y_unit = Unit::number},
                median_point("objective")) +
           draw({.title = "Time",
                 .subtitle = time_subtitle(series_),
                 .limits = limits_on(by_mean() ? "mean_us" : "p50_us")},
                time) +
           draw({.title = "Bandwidth",
                 .subtitle = by_mean() ? "from the mean time; band: range of launches"
                                       : "from the median time; band: range of launches",
                 .y_unit = Unit::mb_per_s,
                 .limits = limits_on(by_mean() ? "mb_per_s" : "")},
                bandwidth_point) +
           draw({.title = "Speed-up", .subtitle = "over mpi", .y_unit = Unit::factor, .reference = 1},
                over_mpi) +
           draw(
               {.title = "Speed-up", .subtitle = "over " + first_run, .y_unit = Unit::factor, .reference = 1},
               over_first_run) +
           draw({.title = "Share of the limit",
                 .subtitle = "the least time that the links allow, over the median",
                 .y_scale = Scale::linear,
                 .y_unit = Unit::share,
                 .reference = 1},
                [](const Series&, const ResultSet::Entry& entry) {
                  return bare_point(share_of_its_limit(entry.second));
                }) +
           draw({.title = "Hidden",
                 .subtitle = "of the shorter of computing and communication",
                 .y_scale = Scale::linear,
                 .y_unit = Unit::share,
                 .reference = 1},
                median_point("hidden_share")) +
           overlap_chart(series_) + charts_of_other_limits();
  }

  std::string legend() const { return legend_html(lines_for(series_)); }

  std::span<const Series> series() const { return series_; }

 private:
  bool by_mean() const { return is_judged_by_mean(series_.front().entries.front()->second); }
  bool has_intervals() const { return series_.front().entries.front()->second.is_interval; }

  double x_of(const RowKey& key) const {
    return static_cast<double>((section_.by_step ? key.step : key.bytes).value_or(0));
  }

  /// The limits on a column, each at the sizes at which it holds for a row of these series.
  std::vector<Chart::Limit> limits_on(std::string_view column) const {
    std::vector<Chart::Limit> drawn;
    for (const DrawnLimit& limit : limits_) {
      if (limit.column != column) continue;
      std::set<double> xs;
      std::set<std::string_view> lines;
      for (const DrawnLimit::Row& row : limit.rows) {
        const auto found = series_of_row_.find(row.key);
        if (found == series_of_row_.end()) continue;
        xs.insert(x_of(row.key));
        lines.insert(found->second->name);
      }
      if (xs.empty()) continue;
      std::string text = limit.check + ": " + limit.text();
      if (lines.size() < series_.size()) text += ", for " + joined(lines, " and ");
      drawn.push_back({std::move(xs), limit.value, limit.is_minimum, std::move(text)});
    }
    return drawn;
  }

  /// A limit is only drawn with its own column: one on p99_us would be misread beside the median.
  std::string charts_of_other_limits() const {
    return joined(metrics, "", [this](const Metric& metric) {
      std::vector<Chart::Limit> limits = limits_on(metric.name);
      const bool has_chart =
          !has_intervals() &&
          (by_mean() ? metric.name == "mean_us" || metric.name == "mb_per_s" : metric.name == "p50_us");
      if (limits.empty() || has_chart) return std::string();
      return draw({.title = std::string(metric.name),
                   .subtitle = "the median of the launches",
                   .y_unit = unit_of_column(metric.name),
                   .limits = std::move(limits)},
                  median_point(metric.name));
    });
  }

  /// A stall is one slow operation among many, so it shows in an interval's mean and maximum but not in its
  /// median.
  std::string interval_charts() const {
    return draw({.title = "Time", .subtitle = "each interval's mean, in its slowest launch"},
                worst_launch(metric_named("mean_us"))) +
           draw({.title = "Longest operation", .subtitle = "of each interval"},
                worst_launch(metric_named("max_us"))) +
           draw({.title = "Bandwidth",
                 .subtitle = "of each interval, in its slowest launch",
                 .y_unit = Unit::mb_per_s},
                worst_launch(metric_named("mb_per_s")));
  }

  std::string draw(Chart chart, const PointOf& point_of) const {
    chart.x_scale = section_.by_step ? Scale::linear : Scale::log;
    chart.x_unit = section_.by_step ? Unit::step : Unit::bytes;
    chart.x_title = !section_.by_step ? "size" : has_intervals() ? "interval" : "iteration";
    chart.lines = lines_for(series_);
    for (Chart::Line& line : chart.lines) {
      const Series& series = series_[line.place];
      for (const ResultSet::Entry* entry : series.entries) {
        auto point = point_of(series, *entry);
        if (!point) continue;
        point->x = x_of(entry->first);
        line.points.push_back(*point);
      }
    }
    return chart_html(chart);
  }

  template <class Condition>
  const Series* only_series(const Condition& condition) const {
    const std::vector<Series>& all = section_.series;
    const bool one = std::count_if(all.begin(), all.end(), condition) == 1;
    return one ? &*std::find_if(all.begin(), all.end(), condition) : nullptr;
  }

  const Series* mpi_beside(const Series& series) const {
    return only_series([&](const Series& other) {
      return other.run == series.run && other.key[KeyColumn::backend] == "mpi";
    });
  }

  const Series* same_in_first_run(const Series& series) const {
    std::vector<KeyColumns> all = loosenings(Likeness::same, {});
    all.insert(all.begin(), KeyColumns());
    for (const KeyColumns& loose : all) {
      const RowKey key = series.key.without(loose);
      const auto is_same = [&](const Series& other) {
        return other.run == 0 && other.key.without(loose) == key;
      };
      if (const Series* same = only_series(is_same)) return same;
    }
    return only_series([](const Series& other) { return other.run == 0; });
  }

  const Section& section_;
  std::span<const DrawnLimit> limits_;
  std::span<const Series> series_;
  std::map<RowKey, const Series*> series_of_row_;  ///< only filled if there are limits
};

std::string grid_of(std::span<const Chart> charts) { return chart_grid(joined(charts, "", chart_html)); }

/// Of several back ends or runs that were timed at one size.
std::string one_size_bars(const Section& section) {
  if (section.by_step || is_of_a_job(section.series[0].key)) return "";
  const std::span shown = std::span(section.series).first(std::min(section.series.size(), line_colours));
  BarChart chart{
      section.title,
      fmt::format("{} at {}", is_judged_by_mean(shown[0].entries[0]->second) ? "mean time" : "median time",
                  size_text(shown[0].entries[0]->first.bytes.value_or(0)))};
  for (const Chart::Line& line : lines_for(shown)) {
    const auto& [key, measurement] = *shown[line.place].entries[0];
    const auto time = time_point(measurement);
    if (!time || key.bytes != shown[0].entries[0]->first.bytes) continue;
    std::string figure = with_unit(time->y, Unit::microseconds, 3);
    if (const auto share = share_of_its_limit(measurement))
      figure += fmt::format(", {:.0f}% of the limit", 100 * *share);
    chart.bars.push_back({line.name, figure, {{time->y, line.style}}});
  }
  return (chart.bars.size() > 1 ? chart.html() : "") + overlap_chart(shown);
}

std::string one_size_section(std::span<const Series> all, const std::string& bars,
                             std::span<const Chart> percentiles) {
  const std::size_t unfolded = std::min<std::size_t>(percentiles.size(), 6);
  return section_html(
      "Measured at one size",
      chart_grid(bars) + figure_table(all) + grid_of(percentiles.first(unfolded)) +
          folded_charts("Latency by percentile of other rows", percentiles.subspan(unfolded)));
}

std::string group_html(const Section& section, const ChartGroup& group, const std::string& first_run,
                       const Traces& traces) {
  const std::vector<Chart> percentiles =
      section.by_step ? std::vector<Chart>() : percentile_charts(group.series(), traces);
  const std::size_t unfolded = std::min<std::size_t>(percentiles.size(), 1);
  const std::string charts =
      group.charts(first_run) + joined(std::span(percentiles).first(unfolded), "", chart_html);
  return section_html(section.title, warnings_on(group.series()) + group.legend() + chart_grid(charts) +
                                         folded_charts("Latency by percentile at other sizes",
                                                       std::span(percentiles).subspan(unfolded)) +
                                         folded("Figures", figure_table(group.series())));
}

}  // namespace

std::optional<Chart::Point> time_point(const Measurement& measurement) {
  const auto mean = measurement.median("mean_us");
  auto point = bare_point(is_judged_by_mean(measurement) && mean ? mean : measurement.median("p50_us"));
  if (!point) return std::nullopt;
  point->low = std::min(point->y, measurement.median("min_us").value_or(point->y));
  point->high = std::max(
      point->y, measurement.median("p99_us").value_or(measurement.median("max_us").value_or(point->y)));
  return point;
}

std::string time_subtitle(std::span<const Series> all) {
  std::set<std::string_view> figures;
  bool has_band = false;
  for (const Series& series : all) {
    for (const ResultSet::Entry* entry : series.entries) {
      const auto point = time_point(entry->second);
      if (!point) continue;
      figures.insert(is_judged_by_mean(entry->second) && entry->second.median("mean_us") ? "mean" : "median");
      has_band = has_band || point->low < point->high;
    }
  }
  return fmt::format("the {}{}", joined(figures, " or "),
                     has_band ? "; band: minimum to p99 or maximum" : "");
}

std::string folded_charts(std::string_view summary, std::span<const Chart> charts) {
  constexpr std::size_t most = 48;
  if (charts.empty()) return "";
  return folded(summary, grid_of(charts.first(std::min(charts.size(), most))) +
                             not_shown(charts.size(), most, "charts"));
}

bool is_judged_by_mean(const Measurement& measurement) {
  return measurement.facts.metric == rate_metric || measurement.count(metric_named("p50_us")) == 0;
}

std::optional<double> share_of_its_limit(const Measurement& measurement) {
  Result row{.limit_us = measurement.median("limit_us")};
  row.p50_us = measurement.median("p50_us");
  return share_of_limit(row);
}

bool is_meaningless(const Measurement& measurement) { return measurement.facts.has(Caveat::oversubscribed); }

std::string benchmark_sections(std::span<const ResultSet> runs, const Traces& traces,
                               std::span<const DrawnLimit> limits) {
  const std::vector<std::string> names = run_names(runs);
  std::string html;
  std::vector<Series> single_points;
  std::string single_bars;
  std::vector<Chart> single_percentiles;
  std::size_t groups = 0;
  for (const Section& section : sections_of(runs)) {
    if (const std::string fastest = fastest_mpi_table(section, names);
        !fastest.empty() && groups < most_groups)
      html += section_html(section.title + ": MPI's algorithms", fastest);
    const auto is_single = [](const Series& series) { return series.entries.size() == 1; };
    if (std::all_of(section.series.begin(), section.series.end(), is_single)) {
      if (single_points.size() < most_groups) single_bars += one_size_bars(section);
      for (const Series& series : section.series) {
        single_points.emplace_back(series).name = section.title;
        append_word(single_points.back().name, series.name);
      }
      for (std::size_t first = 0; !section.by_step && first < section.series.size(); first += line_colours) {
        for (Chart& chart : percentile_charts(ChartGroup(section, first).series(), traces)) {
          chart.subtitle = fmt::format("of {} {}", section.title, chart.subtitle);
          chart.has_legend = true;
          single_percentiles.push_back(std::move(chart));
        }
      }
      continue;
    }
    for (std::size_t first = 0; first < section.series.size(); first += line_colours) {
      if (++groups <= most_groups)
        html += group_html(section, ChartGroup(section, first, limits), names.front(), traces);
    }
  }
  html += not_shown(groups, most_groups, "sets of charts");
  if (!single_points.empty()) html += one_size_section(single_points, single_bars, single_percentiles);
  return html;
}

}  // namespace fabmark::results
