#include "results/html/figure_table.hpp"

#include "results/compare/verdict_text.hpp"
#include "results/html/html.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// A browser labours under more.
constexpr std::size_t most_table_rows = 2000;

constexpr std::array shown_metrics{"mean_us", "min_us", "p50_us", "p99_us", "max_us", "mb_per_s"};

std::string figure_row(std::string name, const Series& series, const ResultSet::Entry& entry) {
  const auto& [key, point] = entry;
  append_word(name, series.name);
  if (series.key[Trait::algorithm].empty()) append_word(name, key[Trait::algorithm]);
  append_word(name, describe({.bytes = key.bytes, .step = key.step}));
  std::string cells = element("td", name);
  for (const std::string_view metric : shown_metrics) {
    const auto figure = point.median(metric_named(metric));
    cells += element("td", figure ? figure_text(*figure) : "", "figure");
  }
  cells += point.wrong ? element("td", "wrong data", "wrong") : element("td", point.note);
  return fmt::format("<tr>{}</tr>\n", cells);
}

}  // namespace

void FigureTable::add(const std::string& prefix, std::span<const Series> all) {
  for (const Series& series : all) {
    for (const ResultSet::Entry* entry : series.points) {
      if (++rows_ <= most_table_rows) body_ += figure_row(prefix, series, *entry);
    }
  }
}

std::string FigureTable::html() const {
  std::string titles = element("th", "row");
  for (const std::string_view name : shown_metrics) titles += element("th", name, "figure");
  std::string table = scrolling_table(fmt::format("<tr>{}<th>note</th></tr>\n{}", titles, body_));
  if (rows_ > most_table_rows) {
    table += element("p", fmt::format("{} more rows are not shown.", rows_ - most_table_rows));
  }
  return table;
}

}  // namespace fabmark::results
