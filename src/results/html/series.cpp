#include "results/html/series.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "results/compare/curves.hpp"
#include "results/html/axis.hpp"
#include "results/workload/profile_rows.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// Rows that differ only in these columns are drawn in the same charts.
const KeyColumns overlaid{KeyColumn::provider, KeyColumn::backend, KeyColumn::algorithm,
                          KeyColumn::settings, KeyColumn::domain,  KeyColumn::streams};
using Sections = std::map<std::pair<RowKey, bool>, std::vector<Series>>;

void add_series(const ResultSet& run, std::size_t number, bool by_step, Sections& sections) {
  std::vector<const ResultSet::Entry*> entries;
  std::vector<const RowKey*> keys;
  for (const ResultSet::Entry& entry : run.measurements()) {
    if (entry.first.step.has_value() != by_step || entry.second.facts.is_link() ||
        entry.first[KeyColumn::benchmark] == profile_benchmark)
      continue;
    entries.push_back(&entry);
    keys.push_back(&entry.first);
  }
  for (const Curve& curve : curves_through(keys)) {
    std::map<Result::Whole, Series> parts;
    for (const std::size_t i : curve.members) {
      // The intervals of each size get their own charts. An application is one line, though its bytes may
      // vary.
      const Result::Whole size = entries[i]->second.is_interval ? keys[i]->bytes : std::nullopt;
      Series& series = parts.try_emplace(size, Series{number, {curve.key.columns, size}}).first->second;
      series.entries.push_back(entries[i]);
    }
    for (auto& [size, series] : parts) {
      RowKey section = series.key.without(overlaid);
      // Latency alone and under load belong in one chart.
      std::string& variant = section.columns[static_cast<std::size_t>(KeyColumn::variant)];
      if (series.entries.front()->second.facts.probe != Probe::none)
        variant = variant.substr(0, variant.rfind(' '));
      sections[{section, by_step}].push_back(std::move(series));
    }
  }
}

/// Names each series by what differs among them, and the section by the rest.
Section named_section(std::vector<Series> all, bool by_step, const std::vector<std::string>& runs) {
  std::vector<const RowKey*> keys;
  keys.reserve(all.size());
  for (const Series& series : all) keys.push_back(&series.key);
  const KeyColumns shared = shared_columns(keys);
  const bool several_runs = all.front().run != all.back().run;
  // Where the back end alone tells the lines apart, their providers and settings would only lengthen the
  // names.
  std::set<std::pair<std::size_t, std::string>> backends;
  for (const Series& series : all) backends.emplace(series.run, series.key[KeyColumn::backend]);
  const bool by_backend = backends.size() == all.size() && !shared.contains(KeyColumn::backend);
  for (Series& series : all) {
    series.name = several_runs ? runs[series.run] : "";
    append_word(series.name,
                by_backend ? series.key[KeyColumn::backend] : describe(series.key.without_size(), shared));
    if (!shared.contains(KeyColumn::streams) && series.key[KeyColumn::streams] == "1")
      append_word(series.name, "1 stream");
  }
  std::string title = row_name(all[0].key, all_columns_but(shared));
  if (runs.size() > 1 && !several_runs) append_word(title, fmt::format("({})", runs[all[0].run]));
  return {title.empty() ? "Results" : title, by_step, std::move(all)};
}

}  // namespace

std::vector<Chart::Line> lines_for(std::span<const Series> all) {
  Words backends;
  for (const Series& series : all) backends.emplace_back(series.entries.front()->first[KeyColumn::backend]);
  std::vector<Chart::Line> lines;
  for (std::string& style : line_styles(backends))
    lines.push_back({all[lines.size()].name, lines.size(), {}, std::move(style)});
  return lines;
}

std::string row_name(const RowKey& key, const KeyColumns& hidden) {
  std::string name = describe(key.without_size(), hidden);
  if (key.bytes) append_word(name, size_text(*key.bytes));
  append_word(name, describe({.step = key.step}));
  return name;
}

std::string row_name(const Series& series, const RowKey& key) {
  KeyColumns varying{KeyColumn::ranks, KeyColumn::algorithm};
  std::erase_if(varying, [&](KeyColumn column) { return !series.key[column].empty(); });
  std::string name = series.name;
  append_word(name, row_name(key, all_columns_but(varying)));
  return name;
}

std::string label_of(const ResultSet& run) {
  const auto label = run.environment().find("label");
  return label != run.environment().end() && label->second.size() == 1 ? *label->second.begin() : "";
}

std::vector<std::string> run_names(std::span<const ResultSet> runs) {
  std::vector<std::string> labels;
  std::vector<std::string> files;
  std::vector<std::string> paths;
  for (const ResultSet& run : runs) {
    const std::string label = label_of(run);
    const std::string file = std::filesystem::path(run.name()).filename();
    paths.push_back(run.name());
    files.push_back(file.empty() ? run.name() : file);
    labels.push_back(label.empty() ? files.back() : label);
  }
  const auto distinct = [](const std::vector<std::string>& names) {
    return std::set(names.begin(), names.end()).size() == names.size();
  };
  return distinct(labels) ? labels : (distinct(files) ? files : paths);
}

std::vector<Section> sections_of(std::span<const ResultSet> runs) {
  Sections unnamed;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const bool by_step : {false, true}) add_series(runs[i], i, by_step, unnamed);
  }
  const std::vector<std::string> names = run_names(runs);
  std::vector<Section> sections;
  for (auto& [key, series] : unnamed) sections.push_back(named_section(std::move(series), key.second, names));
  return sections;
}

}  // namespace fabmark::results
