#include <algorithm>
#include <map>

#include "results/document/document.hpp"
#include "results/document/html.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {
namespace {

struct TimedAlgorithm {
  double p50_us;
  std::string name;
};

std::string fastest_row(const std::string& title, const std::vector<TimedAlgorithm>& all) {
  const TimedAlgorithm& fastest = *std::ranges::min_element(all, {}, &TimedAlgorithm::p50_us);
  const auto native = std::ranges::find(all, "native", &TimedAlgorithm::name);
  const std::string gain = native == all.end() ? "" : fmt::format("{:.2f}x", native->p50_us / fastest.p50_us);
  return fmt::format("<tr>{}{}{}{}</tr>\n", element("td", title), element("td", fastest.name),
                     element("td", figure_text(fastest.p50_us), "figure"), element("td", gain, "figure"));
}

}  // namespace

std::string fastest_mpi_table(const Section& section, const std::vector<std::string>& runs) {
  constexpr std::size_t most_sizes = 200;
  // Algorithms compete within one run, where all else is equal.
  std::map<std::pair<std::size_t, RowKey>, std::vector<TimedAlgorithm>> by_size;
  for (const Series& series : section.series) {
    for (const ResultSet::Entry* entry : series.entries) {
      const auto& [key, measurement] = *entry;
      const std::optional<double> time = measurement.median("p50_us");
      if (key[KeyColumn::backend] == "mpi" && !key.step && time > 0 && !measurement.wrong &&
          !is_meaningless(measurement))
        by_size[{series.run, key.without({KeyColumn::algorithm})}].push_back(
            {*time, key[KeyColumn::algorithm]});
    }
  }
  std::string rows;
  std::size_t sizes = 0;
  for (const auto& [place, all] : by_size) {
    if (all.size() == 1 || ++sizes > most_sizes) continue;
    std::string title = runs.size() > 1 ? runs[place.first] : "";
    append_word(title, row_name({.bytes = place.second.bytes}));
    rows += fastest_row(title, all);
  }
  if (rows.empty()) return "";
  return scrolling_table(fmt::format("<tr><th>size</th><th>mpi's fastest algorithm</th>{}{}</tr>\n{}",
                                     element("th", "p50_us", "figure"),
                                     element("th", "over native", "figure"), rows)) +
         not_shown(sizes, most_sizes, "sizes");
}

}  // namespace fabmark::results
