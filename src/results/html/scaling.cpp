#include "results/html/scaling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "results/document/html.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {
namespace {

/// These may change with the number of ranks: the chosen_columns, and the streams of a traffic pattern.
constexpr std::array varying_columns{KeyColumn::provider, KeyColumn::domain, KeyColumn::algorithm,
                                     KeyColumn::settings, KeyColumn::streams};

struct ScalingRow {
  const ResultSet::Entry* entry;
  std::size_t run;
  std::uint64_t ranks;
  Result::Whole size;  ///< of its chart
};

using ScalingRows = std::vector<ScalingRow>;

/// A collective with a block for each rank rounds its size down: 1 KiB on three ranks is 1020 bytes.
Result::Whole size_asked_for(Result::Whole bytes, std::uint64_t ranks) {
  constexpr std::uint64_t largest_element = 8;
  if (!(bytes > 0U) || *bytes > std::uint64_t{1} << 62 || *bytes % ranks != 0) return bytes;
  const std::uint64_t cut = std::bit_ceil(*bytes) - *bytes;
  return cut / largest_element < ranks && cut < *bytes / 50 ? *bytes + cut : *bytes;
}

/// Something that can tell two lines apart, in words for the legend.
using Trait = std::function<std::string(const ScalingRow&)>;

Trait column_trait(KeyColumn column) {
  return [hidden = all_columns_but({column})](const ScalingRow& row) {
    return describe(row.entry->first.without_size(), hidden);
  };
}

/// A run that has several numbers of ranks has lines of its own. The other runs share lines if they share a
/// label.
std::vector<Trait> traits_of(std::span<const ResultSet> runs, const ScalingRows& rows) {
  const std::vector<std::string> names = run_names(runs);
  std::map<std::size_t, std::set<std::uint64_t>> ranks;
  for (const ScalingRow& row : rows) ranks[row.run].insert(row.ranks);
  std::vector<Trait> traits{[=](const ScalingRow& row) {
    return ranks.at(row.run).size() > 1 ? names[row.run] : label_of(runs[row.run]);
  }};
  for (const KeyColumn column : varying_columns) traits.push_back(column_trait(column));
  traits.emplace_back([=](const ScalingRow& row) { return names[row.run]; });
  return traits;
}

struct ScalingLine {
  std::string name;
  ScalingRows rows;
};

bool differs_at_one_point(const ScalingRows& rows, const Trait& trait) {
  std::map<std::pair<Result::Whole, std::uint64_t>, std::string> seen;
  return std::ranges::any_of(rows, [&](const ScalingRow& row) {
    const std::string text = trait(row);
    return seen.try_emplace({row.size, row.ranks}, text).first->second != text;
  });
}

void split_line(const ScalingLine& line, const Trait& trait, std::vector<ScalingLine>& lines) {
  std::map<std::string, std::size_t> places;
  for (const ScalingRow& row : line.rows) {
    const auto [place, is_new] = places.try_emplace(trait(row), lines.size());
    if (is_new) append_word(lines.emplace_back(ScalingLine{line.name}).name, place->first);
    lines[place->second].rows.push_back(row);
  }
}

/// Each back end has a line. A line is only split further where it would have two times for one point.
std::vector<ScalingLine> lines_through(const ScalingRows& rows, std::span<const Trait> traits) {
  std::vector<ScalingLine> lines;
  split_line({"", rows}, column_trait(KeyColumn::backend), lines);
  for (const Trait& trait : traits) {
    for (ScalingLine& line : std::exchange(lines, {})) {
      if (differs_at_one_point(line.rows, trait)) {
        split_line(line, trait, lines);
      } else {
        lines.push_back(std::move(line));
      }
    }
  }
  return lines;
}

/// A reader would otherwise put such a change down to the number of ranks.
std::string remark_on_changes(std::span<const ScalingLine> lines) {
  KeyColumns changing;
  for (const ScalingLine& line : lines) {
    std::map<Result::Whole, std::vector<const RowKey*>> by_size;
    for (const ScalingRow& row : line.rows) by_size[row.size].push_back(&row.entry->first);
    for (const auto& [size, keys] : by_size) changing.merge(all_columns_but(shared_columns(keys)));
  }
  changing.erase(KeyColumn::ranks);
  if (changing.empty()) return "";
  return element("p", fmt::format("Besides the number of ranks, these columns change along a line: {}.",
                                  joined(changing, ", ", [](KeyColumn column) { return name_of(column); })));
}

/// A chart for each size, from the smallest.
std::vector<Chart> charts_by_size(std::span<const ScalingLine> lines, std::span<const Chart::Line> legend,
                                  const std::string& subtitle) {
  std::map<Result::Whole, Chart> by_size;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const ScalingRow& row : lines[i].rows) {
      std::vector<Chart::Line>& drawn = by_size[row.size].lines;
      if (drawn.empty() || drawn.back().place != i) drawn.push_back(legend[i]);
      drawn.back().points.emplace_back(*time_point(row.entry->second)).x = static_cast<double>(row.ranks);
    }
  }
  std::vector<Chart> charts;
  charts.reserve(by_size.size());
  for (auto& [size, chart] : by_size) {
    charts.push_back({.title = size ? "Time at " + size_text(*size) : "Time",
                      .subtitle = subtitle,
                      .x_title = "ranks",
                      .x_unit = Unit::ranks,
                      .lines = std::move(chart.lines)});
  }
  return charts;
}

std::string scaling_section(const std::string& benchmark, std::span<const ScalingLine> lines) {
  constexpr std::size_t most_unfolded = 6;
  std::vector<Series> all;
  for (const ScalingLine& line : lines) {
    Series& series = all.emplace_back(Series{.name = line.name});
    for (const ScalingRow& row : line.rows) series.entries.push_back(row.entry);
  }
  // The smallest size, the largest, and some that are spread evenly between them.
  const std::vector<Chart> charts = charts_by_size(lines, lines_for(all), time_subtitle(all));
  std::string unfolded;
  std::vector<Chart> others;
  for (std::size_t i = 0, shown = 0; i < charts.size(); ++i) {
    if (i * (most_unfolded - 1) >= shown * (charts.size() - 1)) {
      unfolded += chart_html(charts[i]);
      ++shown;
    } else {
      others.push_back(charts[i]);
    }
  }
  return section_html(benchmark + ": time against ranks",
                      remark_on_changes(lines) + warnings_on(all) + legend_html(lines_for(all)) +
                          chart_grid(unfolded) + folded_charts("Other sizes", others));
}

/// The rows of each benchmark, variant and type whose size was timed on several numbers of ranks, by that
/// number.
std::map<RowKey, ScalingRows> scaling_rows(std::span<const ResultSet> runs) {
  KeyColumns dropped(varying_columns.begin(), varying_columns.end());
  dropped.insert({KeyColumn::ranks, KeyColumn::backend});
  std::map<RowKey, ScalingRows> benchmarks;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const ResultSet::Entry& entry : runs[run].measurements()) {
      const auto& [key, measurement] = entry;
      const std::uint64_t ranks = std::strtoull(key[KeyColumn::ranks].c_str(), nullptr, 10);
      if (ranks == 0 || key.step || measurement.facts.is_link() || !time_point(measurement)) continue;
      benchmarks[key.without_size().without(dropped)].push_back(
          {&entry, run, ranks, size_asked_for(key.bytes, ranks)});
    }
  }
  for (auto& [key, rows] : benchmarks) {
    std::map<Result::Whole, std::set<std::uint64_t>> ranks;
    for (const ScalingRow& row : rows) ranks[row.size].insert(row.ranks);
    std::erase_if(rows, [&](const ScalingRow& row) { return ranks[row.size].size() == 1; });
    std::ranges::stable_sort(rows, {}, &ScalingRow::ranks);
  }
  return benchmarks;
}

}  // namespace

std::string scaling_sections(std::span<const ResultSet> runs) {
  constexpr std::size_t most_sections = 50;
  std::string html;
  std::size_t sections = 0;
  for (const auto& [key, rows] : scaling_rows(runs)) {
    const std::string name = describe(key);
    const std::vector<ScalingLine> lines = lines_through(rows, traits_of(runs, rows));
    for (std::size_t first = 0; first < lines.size(); first += line_colours) {
      if (++sections > most_sections) continue;
      html += scaling_section(name.empty() ? "Results" : name,
                              std::span(lines).subspan(first, std::min(line_colours, lines.size() - first)));
    }
  }
  return html + not_shown(sections, most_sections, "sets of charts against ranks");
}

}  // namespace fabmark::results
