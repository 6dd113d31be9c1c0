#include "results/trend/read_history.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "results/compare/log_costs.hpp"
#include "results/import/lines.hpp"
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

}  // namespace

History read_history(std::span<const std::string> paths, const CompareOptions& options, bool use_mtime) {
  ResultSet results(paths.size() == 1 ? paths.front() : paths.front() + " and the other files");
  std::vector<DatedLaunch> launches;
  std::unordered_map<std::string, std::size_t> place_of;
  for (const std::string& path : paths) {
    // A pattern such as *.csv may match files of --samples too.
    if (paths.size() > 1 && input_files(path).results.empty()) continue;
    for (const std::filesystem::path& file : result_files(path)) {
      read_result_file(file, [&](const Result& row) {
        const auto [entry, is_new] = place_of.try_emplace(unique_name(row), launches.size());
        if (is_new)
          launches.push_back({static_cast<const Launch&>(row), time_of_launch(row, file, use_mtime)});
        launches[entry->second].wrong |= row.wrong > 0U;
        results.add(row, entry->first);
      });
    }
  }
  std::ranges::stable_sort(launches, {}, &DatedLaunch::time);
  for (std::size_t i = 0; i < launches.size(); ++i) place_of[unique_name(launches[i])] = i;

  std::vector<RowHistory> rows;
  std::string name;
  for (const auto& [key, measurement] : results.measurements()) {
    if (measurement.is_interval) continue;
    RowHistory row{
        {key}, options.metric != nullptr ? options.metric : &default_metric(key, measurement, measurement)};
    for (const auto& [launch, cost] : log_costs(measurement, *row.metric))
      row.points.push_back({place_of.at(name.assign(launch)), cost});
    std::ranges::sort(row.points, {}, &RowHistory::Point::launch);
    if (!row.points.empty()) rows.push_back(std::move(row));
  }
  if (rows.empty())
    fail<UsageError>("no row has {}", options.metric != nullptr ? options.metric->name : "figures");
  return {std::move(launches), join_rows(std::move(rows), options.ignored)};
}

}  // namespace fabmark::results
