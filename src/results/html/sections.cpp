#include "results/html/sections.hpp"

#include <algorithm>
#include <functional>

#include "results/compare/log_costs.hpp"
#include "results/html/chart.hpp"
#include "results/html/figure_table.hpp"
#include "results/html/html.hpp"
#include "results/html/series.hpp"

namespace fabmark::results {
namespace {

/// A browser labours under more.
constexpr std::size_t most_cards = 300;

/// Sets y, low and high, or gives nothing if the point lacks the figure.
using MarkOf = std::function<std::optional<Chart::Mark>(const Series&, const ResultSet::Entry&)>;

std::optional<double> figure_of(const Point& point, std::string_view metric) {
  return point.median(metric_named(metric));
}

std::optional<Chart::Mark> bare_mark(std::optional<double> y) {
  if (!y) return std::nullopt;
  return Chart::Mark{.y = *y, .low = *y, .high = *y};
}

std::optional<Chart::Mark> time_mark(const Series& /*series*/, const ResultSet::Entry& entry) {
  const Point& point = entry.second;
  const auto median = figure_of(point, "p50_us");
  auto mark = bare_mark(median ? median : figure_of(point, "mean_us"));
  if (!mark) return std::nullopt;
  mark->low = std::min(mark->y, figure_of(point, "min_us").value_or(mark->y));
  mark->high =
      std::max(mark->y, figure_of(point, "p99_us").value_or(figure_of(point, "max_us").value_or(mark->y)));
  return mark;
}

std::optional<Chart::Mark> bandwidth_mark(const Series& /*series*/, const ResultSet::Entry& entry) {
  const std::vector<double> rates = values_of(entry.second.readings(metric_named("mb_per_s")));
  if (rates.empty() || entry.first.bytes == 0U) return std::nullopt;
  const auto [low, high] = std::minmax_element(rates.begin(), rates.end());
  if (*high == 0) return std::nullopt;
  return Chart::Mark{.y = *figure_of(entry.second, "mb_per_s"), .low = *low, .high = *high};
}

/// How many times faster a point is than the one at its place in `reference`.
std::optional<Chart::Mark> speedup_mark(const ResultSet::Entry& entry, const Series* reference) {
  if (reference == nullptr) return std::nullopt;
  const auto place = [](const ResultSet::Entry* one) { return std::tie(one->first.bytes, one->first.step); };
  const auto other = std::lower_bound(reference->points.begin(), reference->points.end(), &entry,
                                      [&](auto* a, auto* b) { return place(a) < place(b); });
  if (other == reference->points.end() || place(*other) != place(&entry)) return std::nullopt;
  const Metric& metric = natural_metric(entry.first, (*other)->second, entry.second);
  const auto mine = entry.second.median(metric);
  const auto theirs = (*other)->second.median(metric);
  if (!(mine > 0) || !(theirs > 0)) return std::nullopt;
  return bare_mark(metric.better == Better::lower ? *theirs / *mine : *mine / *theirs);
}

/// The charts of as many of a section's series as there are colours.
class Card {
 public:
  Card(const Section& section, std::size_t first)
      : section_(section),
        series_(
            std::span(section.series).subspan(first, std::min(line_colours, section.series.size() - first))) {
  }

  std::string charts(const std::string& first_run) const {
    const auto objective = [](const Series&, const ResultSet::Entry& entry) {
      return bare_mark(figure_of(entry.second, "objective"));
    };
    const auto over_mpi = [this](const Series& series, const ResultSet::Entry& entry) {
      if (series.key[Trait::backend] == "mpi") return std::optional<Chart::Mark>();
      const auto measured = bare_mark(figure_of(entry.second, "speedup"));
      return measured ? measured : speedup_mark(entry, mpi_beside(series));
    };
    const auto over_first_run = [this](const Series& series, const ResultSet::Entry& entry) {
      return speedup_mark(entry, series.run == 0 ? nullptr : twin_in_first_run(series));
    };
    return draw({.title = "Objective", .y_scale = Scale::linear}, objective) +
           draw({.title = "Time", .subtitle = "in µs; band: minimum to p99 or maximum"}, time_mark) +
           draw({.title = "Bandwidth", .subtitle = "in MB/s; band: range of launches"}, bandwidth_mark) +
           draw({.title = "Speed-up", .subtitle = "over mpi", .reference = 1}, over_mpi) +
           draw({.title = "Speed-up", .subtitle = "over " + first_run, .reference = 1}, over_first_run);
  }

  std::string legend() const {
    std::string html;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      if (!series_[i].name.empty()) html += element("li", series_[i].name, fmt::format("c{}", i));
    }
    return html.empty() ? "" : fmt::format("<ul class=\"legend\">{}</ul>\n", html);
  }

  std::span<const Series> series() const { return series_; }

 private:
  std::string draw(Chart chart, const MarkOf& mark_of) const {
    chart.x_scale = section_.by_step ? Scale::linear : Scale::log_bytes;
    chart.x_title = section_.by_step ? "step" : "bytes";
    for (const Series& series : series_) {
      Chart::Line line{series.name, chart.lines.size()};
      for (const ResultSet::Entry* entry : series.points) {
        auto mark = mark_of(series, *entry);
        if (!mark) continue;
        mark->x =
            static_cast<double>((section_.by_step ? entry->first.step : entry->first.bytes).value_or(0));
        line.marks.push_back(*mark);
      }
      chart.lines.push_back(std::move(line));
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
    return only_series(
        [&](const Series& other) { return other.run == series.run && other.key[Trait::backend] == "mpi"; });
  }

  const Series* twin_in_first_run(const Series& series) const {
    const Series* twin =
        only_series([&](const Series& other) { return other.run == 0 && other.key == series.key; });
    return twin != nullptr ? twin : only_series([](const Series& other) { return other.run == 0; });
  }

  const Section& section_;
  std::span<const Series> series_;
};

std::string card_html(const Section& section, const Card& card, const std::string& first_run) {
  FigureTable figures;
  figures.add("", card.series());
  const auto has_wrong_data = [](const Series& series) {
    return std::any_of(series.points.begin(), series.points.end(),
                       [](auto* entry) { return entry->second.wrong; });
  };
  const bool wrong = std::any_of(card.series().begin(), card.series().end(), has_wrong_data);
  return fmt::format("<section>{}{}{}<div class=\"charts\">{}</div>{}</section>\n",
                     element("h2", section.title),
                     wrong ? element("p", "Some of these rows had wrong data.", "wrong") : "", card.legend(),
                     card.charts(first_run), folded("Figures", figures.html()));
}

}  // namespace

std::string benchmark_sections(std::span<const ResultSet> runs) {
  const std::string first_run = run_names(runs).front();
  std::string html;
  FigureTable single_points;
  std::size_t cards = 0;
  for (const Section& section : sections_of(runs)) {
    const auto is_single = [](const Series& series) { return series.points.size() == 1; };
    if (std::all_of(section.series.begin(), section.series.end(), is_single)) {
      single_points.add(section.title, section.series);
      continue;
    }
    for (std::size_t first = 0; first < section.series.size(); first += line_colours) {
      if (++cards <= most_cards) html += card_html(section, Card(section, first), first_run);
    }
  }
  if (cards > most_cards)
    html += element("p", fmt::format("{} more sets of charts are not shown.", cards - most_cards));
  if (!single_points.empty())
    html += fmt::format("<section><h2>Measured at one size</h2>{}</section>\n", single_points.html());
  return html;
}

}  // namespace fabmark::results
