#include "results/html/sample_charts.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>

#include "results/document/html.hpp"
#include "results/document/writers.hpp"
#include "results/import/cells.hpp"

namespace fabmark::results {
namespace {

using Points = std::vector<Chart::Point>;

/// One sample in `one_in` is slower than this point, so p99 has 100.
Chart::Point percentile_point(double one_in, double microseconds) {
  return {one_in, microseconds, microseconds, microseconds};
}

/// The last point is the maximum, whose x percentile_chart sets.
Points percentiles_of(const Histogram& samples) {
  if (samples.count() < enough_samples) return {};
  Points points{percentile_point(1, *samples.min_us())};
  const auto count = static_cast<double>(samples.count());
  const std::vector<Histogram::Bucket> buckets = samples.buckets();
  auto bucket = buckets.begin();
  std::uint64_t seen = bucket->count;
  for (int nines = 0; std::pow(10, nines) <= count; ++nines) {
    for (const double factor : {1.0, 1.25, 2.0, 4.0}) {
      const double one_in = factor * std::pow(10, nines);
      if (one_in == 1 || one_in > count || (factor == 1.25 && nines > 0)) continue;
      while (static_cast<double>(seen) < count - count / one_in) seen += (++bucket)->count;
      points.push_back(percentile_point(one_in, bucket->microseconds));
    }
  }
  points.push_back(percentile_point(0, *samples.max_us()));
  return points;
}

Points percentiles_of(const Measurement& row) {
  if (row.has_few_samples || !row.median("p50_us") || !row.median("max_us")) return {};
  Points points;
  for (const auto& [one_in, metric] :
       {std::pair{1, "min_us"}, {2, "p50_us"}, {100, "p99_us"}, {1000, "p999_us"}, {0, "max_us"}}) {
    if (const auto value = row.median(metric)) points.push_back(percentile_point(one_in, *value));
  }
  // OSU's minimum and maximum are those of the ranks' means, so its p99 may lie beyond them.
  return std::ranges::is_sorted(points, {}, &Chart::Point::y) ? points : Points();
}

/// The samples of all launches of a row.
std::optional<Histogram> samples_of(const Series& series, const RowKey& key, const Traces& traces) {
  std::optional<Histogram> samples;
  for (const Trace& trace : traces.all) {
    if (trace.key == nullptr || trace.run != series.run || !trace.fits_rows) continue;
    if (trace.key->bytes != key.bytes || trace.key->columns != key.columns) continue;
    (samples ? *samples : samples.emplace()).merge(trace.histogram());
  }
  return samples;
}

/// Puts the lines' maxima one step beyond the highest percentile of any.
Chart percentile_chart(std::string subtitle, std::vector<Chart::Line> lines) {
  double highest = 2;
  for (const Chart::Line& line : lines) {
    for (const Chart::Point& point : line.points) highest = std::max(highest, point.x);
  }
  for (Chart::Line& line : lines) {
    if (!line.points.empty()) line.points.back().x = highest * 10;
  }
  return {.title = "Latency by percentile",
          .subtitle = std::move(subtitle),
          .x_title = "percentile",
          .x_unit = Unit::percentile,
          .lines = std::move(lines)};
}

/// Empty unless `started_at` has decimals, as it does under --samples.
std::string time_of_day(const std::string& started_at, double time_us) {
  std::tm start{};
  const char* rest = strptime(started_at.c_str(), "%Y-%m-%dT%H:%M:%S", &start);
  if (rest == nullptr || *rest != '.' || !started_at.ends_with('Z')) return "";
  const std::string_view decimals = rest;
  const double fraction = to_number(decimals.substr(0, decimals.size() - 1)).value_or(-1);
  if (!(fraction >= 0 && fraction < 1) || time_us < 0) return "";
  const std::int64_t microseconds = std::llround(fraction * 1e6 + time_us);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(timegm(&start) + microseconds / 1'000'000),
                     microseconds % 1'000'000);
}

std::vector<std::string> trace_names(const Traces& traces, const std::vector<std::string>& runs) {
  std::vector<const RowKey*> keys;
  std::set<std::pair<std::size_t, std::string_view>> launches;
  for (const Trace& trace : traces.all) {
    if (trace.key != nullptr) keys.push_back(trace.key);
    launches.emplace(trace.run, trace.run_id);
  }
  KeyColumns shared = shared_columns(keys);
  shared.erase(KeyColumn::benchmark);
  // Settings are long, and are only named where they alone tell two rows apart.
  std::set<RowKey> with_settings;
  std::set<RowKey> without_settings;
  for (const RowKey* key : keys) {
    with_settings.insert(*key);
    without_settings.insert(key->without({KeyColumn::settings}));
  }
  if (with_settings.size() == without_settings.size()) shared.insert(KeyColumn::settings);
  std::vector<std::string> names;
  for (const Trace& trace : traces.all) {
    std::string& name = names.emplace_back(fmt::format("row {} of {}", trace.first_row, trace.run_id));
    if (trace.key == nullptr || !trace.fits_rows) continue;
    name = runs.size() > 1 ? runs[trace.run] : "";
    append_word(name, describe({trace.key->columns}, shared));
    if (trace.key->bytes) append_word(name, size_text(*trace.key->bytes));
    if (launches.size() > runs.size()) append_word(name, fmt::format("({})", trace.run_id));
  }
  return names;
}

Chart chart_over_time(const Trace& trace, const std::string& name) {
  const Histogram& samples = trace.histogram();
  const double median = samples.percentile_us(500).value_or(*samples.max_us());
  Chart chart{
      .title = name,
      .subtitle = fmt::format("{} sample{}; median {}, slowest {}", samples.count(),
                              samples.count() == 1 ? "" : "s", with_unit(median, Unit::microseconds, 3),
                              with_unit(*samples.max_us(), Unit::microseconds, 3)),
      .x_title = "time since the launch's start",
      .x_scale = Scale::linear,
      .x_unit = Unit::microseconds,
      .dots = trace.dots()};
  for (const auto& [time_us, value_us] : trace.slowest()) {
    std::string text = fmt::format("{} at {}", with_unit(value_us, Unit::microseconds),
                                   with_unit(time_us, Unit::microseconds, 7));
    append_item(text, ", ", time_of_day(trace.started_at, time_us));
    chart.marks.push_back({time_us, value_us, std::move(text)});
  }
  return chart;
}

}  // namespace

std::vector<Chart> percentile_charts(std::span<const Series> all, const Traces& traces) {
  struct Size {
    std::vector<Chart::Line> lines;
    std::set<std::string_view> sources;
  };
  std::map<Result::Whole, Size> sizes;
  const std::vector<Chart::Line> lines = lines_for(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const ResultSet::Entry* entry : all[i].entries) {
      const std::optional<Histogram> samples = samples_of(all[i], entry->first, traces);
      Points points = samples ? percentiles_of(*samples) : percentiles_of(entry->second);
      if (points.empty()) continue;
      Size& size = sizes[entry->first.bytes];
      size.lines.emplace_back(lines[i]).points = std::move(points);
      size.sources.insert(samples ? "all samples" : "the rows' percentiles");
    }
  }
  std::vector<Chart> charts;
  for (auto& [bytes, size] : sizes) {
    std::string subtitle = bytes ? "at " + size_text(*bytes) : "";
    append_item(subtitle, ", ", fmt::format("from {}", joined(size.sources, " or ")));
    charts.push_back(percentile_chart(std::move(subtitle), std::move(size.lines)));
  }
  return charts;
}

std::string samples_section(const Traces& traces, const std::vector<std::string>& runs) {
  if (!traces.has_files) return "";
  if (traces.all.empty())
    return section_html("Samples over time", element("p", "The files hold no samples."));
  const std::vector<std::string> names = trace_names(traces, runs);
  std::string charts;
  using enum VerdictTable::Content;
  VerdictTable slowest{{{"row"}, {"value_us", figure}, {"time_us", figure}, {"began at (UTC)"}}};
  std::set<std::string> caveats;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Trace& trace = traces.all[i];
    charts += chart_html(chart_over_time(trace, names[i]));
    for (const auto& [time_us, value_us] : trace.slowest()) {
      slowest.rows.push_back({{names[i], fmt::format("{:.3f}", value_us), fmt::format("{:.0f}", time_us),
                               time_of_day(trace.started_at, time_us)}});
    }
    if (trace.key != nullptr && trace.fits_rows) continue;
    charts += chart_html(percentile_chart("of " + names[i], {{"", 0, percentiles_of(trace.histogram())}}));
    caveats.insert(trace.key == nullptr
                       ? "Some samples have no result row: it was not given, or the run ended before it."
                       : "Some samples lie outside their row's minimum and maximum. Samples name their row "
                         "by its place, so give the results unsorted and whole.");
  }
  if (traces.samples_left_out > 0) {
    caveats.insert(fmt::format("{} samples of rows beyond the first {} are not shown.",
                               traces.samples_left_out, Traces::most));
  }
  std::string html = element("p",
                             "Every sample is a dot, and the five slowest have a ring. Nothing was timed in "
                             "the gaps, unless a slow sample begins there.");
  for (const std::string& text : caveats) html += element("p", text, "unclear");
  return section_html("Samples over time",
                      html + chart_grid(charts) + folded("The slowest samples", table_html(slowest)));
}

}  // namespace fabmark::results
