#include "results/trend/read_history.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <unordered_map>

#include "results/compare/log_costs.hpp"
#include "results/import/read_results.hpp"
#include "results/trend/join_rows.hpp"

namespace fabmark::results {
namespace {

LaunchTime time_of_launch(const Launch& launch, const std::filesystem::path& file, bool use_mtime) {
  if (!launch.started_at.empty()) {
    if (const auto time = parse_time(launch.started_at)) return *time;
    fail<UsageError>("started_at: '{}' is not a time with the year first, such as 2026-03-01T02:00:00Z",
                     excerpt(launch.started_at));
  }
  if (use_mtime) return std::chrono::file_clock::to_sys(std::filesystem::last_write_time(file));
  if (const auto time = time_in_path(file)) return *time;
  fail<UsageError>(
      "the launch has no started_at: put its date into the name of the file or its folder, as in "
      "2026-03-01.log, or order files by when they were written with --mtime");
}

/// A script may number each night's launches from 1, so the run_id alone does not identify one.
std::string unique_name(const Launch& launch) { return launch.run_id + '\n' + launch.started_at; }

constexpr Metric lost_percent{"lost_percent", nullptr, Better::lower};

/// The times of a row are those of the datagrams that arrived, so its loss is a row of its own. A cost is a
/// logarithm, so a loss counts as at least 0.01%.
LaunchValues loss_costs(const Measurement& measurement) {
  if (std::ranges::none_of(measurement.samples, [](auto& sample) { return sample.loss > 0; })) return {};
  LaunchValues costs = measurement.losses();
  for (LaunchValue& launch : costs) launch.value = std::log(std::max(100 * launch.value, 0.01));
  return costs;
}

RowKey key_of_loss(RowKey key) {
  append_item(key.columns[static_cast<std::size_t>(KeyColumn::variant)], "/", "loss");
  return key;
}

}  // namespace

History read_history(std::span<const std::string> paths, const CompareOptions& options, bool use_mtime) {
  ResultSet results(paths.size() == 1 ? paths.front() : paths.front() + " and the other files");
  std::vector<DatedLaunch> launches;
  std::unordered_map<std::string, std::size_t> place_of;
  std::map<RowKey, std::unordered_map<std::string_view, CaveatBits>> caveats;  // by the names in `place_of`
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    // A pattern such as *.csv may match files of --samples too.
    if (paths.size() > 1 && input_files(path).results.empty()) continue;
    std::ranges::copy(result_files(path), std::back_inserter(files));
  }
  const auto add = [&](const Result& row, const std::filesystem::path& file) {
    const auto [entry, is_new] = place_of.try_emplace(unique_name(row), launches.size());
    if (is_new) launches.push_back({static_cast<const Launch&>(row), time_of_launch(row, file, use_mtime)});
    launches[entry->second].wrong |= row.wrong > 0U;
    for (const Caveat caveat : row.caveats)
      caveats[RowKey::of(row)][entry->first].set(static_cast<std::size_t>(caveat));
    results.add(row, entry->first);
  };
  read_result_files(files, add, [](const std::filesystem::path& file) {
    const std::optional<LaunchTime> time = time_in_path(file);
    return time ? iso_time_text(*time) : "";
  });
  std::ranges::stable_sort(launches, {}, &DatedLaunch::time);
  for (std::size_t i = 0; i < launches.size(); ++i) place_of[unique_name(launches[i])] = i;

  std::vector<RowHistory> rows;
  std::string name;
  const auto add_row = [&](const RowKey& key, const Metric& metric, const LaunchValues& costs) {
    RowHistory row{{key}, &metric};
    const auto& flagged = caveats[key];
    for (const auto& [launch, cost] : costs)
      row.points.push_back(
          {place_of.at(name.assign(launch)), cost, 0, flagged.contains(launch) ? flagged.at(launch) : 0});
    std::ranges::sort(row.points, {}, &RowHistory::Point::launch);
    if (!row.points.empty()) rows.push_back(std::move(row));
  };
  for (const auto& [key, measurement] : results.measurements()) {
    if (measurement.is_interval) continue;
    const Metric& metric =
        options.metric != nullptr ? *options.metric : default_metric(key, measurement, measurement);
    add_row(key, metric, log_costs(measurement, metric));
    add_row(key_of_loss(key), lost_percent, loss_costs(measurement));
  }
  if (rows.empty())
    fail<UsageError>("no row has {}", options.metric != nullptr ? options.metric->name : "figures");
  return {std::move(launches), join_rows(std::move(rows), options.ignored)};
}

}  // namespace fabmark::results
