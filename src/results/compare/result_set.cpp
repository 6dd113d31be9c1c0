#include "results/compare/result_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "results/compare/rank_statistics.hpp"
#include "results/import/cells.hpp"
#include "results/import/read_results.hpp"

namespace fabmark::results {

LaunchValues Measurement::per_launch(const Metric& metric) const {
  ValuesByLaunch all;
  for (const Sample& sample : samples) {
    const double value = sample.values[index_of(metric)];
    if (!std::isnan(value)) all[sample.launch].push_back(value);
  }
  return medians_of(all);
}

LaunchValues Measurement::losses() const {
  ValuesByLaunch all;
  for (const Sample& sample : samples) all[sample.launch].push_back(sample.loss);
  return medians_of(all);
}

std::optional<double> Measurement::median(const Metric& metric) const {
  return count(metric) == 0 ? std::nullopt : std::optional(median_of(values_of(per_launch(metric))));
}

std::size_t Measurement::count(const Metric& metric) const {
  const auto has_it = [&](const Sample& sample) { return !std::isnan(sample.values[index_of(metric)]); };
  return static_cast<std::size_t>(std::count_if(samples.begin(), samples.end(), has_it));
}

ResultSet ResultSet::load(const std::filesystem::path& path) {
  ResultSet results(path.string());
  read_result_files(result_files(path), [&](const Result& row, const std::filesystem::path& file) {
    if (!file.filename().native().starts_with(pair_prefix)) return results.add(row);
    results.add(row, file.stem() / file.parent_path().lexically_relative(path));
  });
  results.pool_rows_without_domain();
  return results;
}

void ResultSet::pool_rows_without_domain() {
  std::map<RowKey, std::vector<Measurement*>> with_domain;
  for (auto& [key, measurement] : measurements_) {
    if (key[KeyColumn::domain].empty()) continue;
    const RowKey bare = key.without({KeyColumn::domain});
    if (measurements_.contains(bare)) with_domain[bare].push_back(&measurement);
  }
  for (const auto& [bare, rails] : with_domain) {
    if (rails.size() > 1) continue;
    Measurement from = std::move(measurements_.extract(bare).mapped());
    Measurement& into = *rails.front();
    into.samples.insert(into.samples.begin(), from.samples.begin(), from.samples.end());
    into.wrong = into.wrong || from.wrong;
    into.remarks.merge(from.remarks);
    into.facts.caveats.merge(from.facts.caveats);
    if (into.note.empty()) into.note = from.note;
  }
}

void ResultSet::add(const Result& row, const std::string& launch) {
  if (++rows_ > max_result_rows) {
    fail<UsageError>("'{}' has more than the limit of {} rows; compare it in parts", name_, max_result_rows);
  }
  if (row != last_launch_) {
    last_launch_ = static_cast<const Launch&>(row);
    for (const std::string_view name : environment_columns) {
      const std::string value = find_column(name)->text_in(row);
      if (!value.empty()) environment_[name].insert(value);
    }
  }
  Measurement& measurement = measurements_[RowKey::of(row)];
  measurement.wrong = measurement.wrong || row.wrong > 0U;
  measurement.has_few_samples |=
      row.has(Caveat::few_samples) || row.iterations.value_or(enough_samples) < enough_samples;
  measurement.is_interval = row.step && !row.objective;
  Facts earlier = std::exchange(measurement.facts, static_cast<const Facts&>(row));
  measurement.facts.caveats.merge(earlier.caveats);
  if (earlier.status == Status::skipped) measurement.facts.status = Status::skipped;
  if (!row.note.empty()) measurement.note = row.note;
  constexpr std::size_t most_remarks = 8;
  for (const std::string_view remark : remarks_in(row.note)) {
    if (!remark.empty() && measurement.remarks.size() < most_remarks) measurement.remarks.emplace(remark);
  }

  Measurement::Sample& sample = measurement.samples.emplace_back();
  sample.launch = *launches_.insert(launch).first;
  auto& [run_id, run] = *runs_.try_emplace(row.run_id).first;
  if (run.rows == 0) run.started_at = row.started_at;
  sample.run_id = run_id;
  sample.row = run.rows++;
  if (row.lost > 0U) {
    const auto delivered = static_cast<double>(row.transfers.value_or(row.iterations.value_or(1)));
    sample.loss = static_cast<double>(*row.lost) / (static_cast<double>(*row.lost) + delivered);
  }
  const bool skipped = row.status == Status::skipped;
  for (const Metric& metric : metrics) {
    const Result::Real value = skipped ? std::nullopt : row.*metric.field;
    sample.values[index_of(metric)] = value.value_or(std::numeric_limits<double>::quiet_NaN());
  }
}

std::string ResultSet::values_in(std::string_view column) const {
  constexpr std::ptrdiff_t most = 4;
  if (!environment_.contains(column)) return "";
  const std::set<std::string>& values = environment_.at(column);
  const std::string first =
      joined(Words(values.begin(), std::next(values.begin(), std::min(std::ssize(values), most))), " | ");
  return std::ssize(values) <= most ? first : fmt::format("{} and {} more", first, std::ssize(values) - most);
}

LaunchValues medians_of(const ValuesByLaunch& launches, std::size_t fewest) {
  LaunchValues medians;
  for (const auto& [launch, values] : launches) {
    if (values.size() >= fewest) medians.push_back({launch, median_of(values)});
  }
  return medians;
}

std::vector<double> values_of(const LaunchValues& launches) {
  std::vector<double> values(launches.size());
  std::transform(launches.begin(), launches.end(), values.begin(), std::mem_fn(&LaunchValue::value));
  return values;
}

}  // namespace fabmark::results
