#include "results/compare/result_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "results/compare/shift.hpp"
#include "results/import/read_results.hpp"

namespace fabmark::results {

Readings Point::readings(const Metric& metric) const {
  Readings all;
  for (const Sample& sample : samples) {
    const double value = sample.values[index_of(metric)];
    if (!std::isnan(value)) all.push_back({sample.launch, value});
  }
  std::sort(all.begin(), all.end(), [](const Reading& a, const Reading& b) { return a.launch < b.launch; });

  Readings merged;
  for (auto first = all.begin(); first != all.end();) {
    const auto end =
        std::find_if(first, all.end(), [&](const Reading& r) { return r.launch != first->launch; });
    merged.push_back({first->launch, end - first == 1 ? first->value : median_of(values_of({first, end}))});
    first = end;
  }
  return merged;
}

std::optional<double> Point::median(const Metric& metric) const {
  if (count(metric) == 0) return std::nullopt;
  return median_of(values_of(readings(metric)));
}

std::size_t Point::count(const Metric& metric) const {
  const auto has_it = [&](const Sample& sample) { return !std::isnan(sample.values[index_of(metric)]); };
  return static_cast<std::size_t>(std::count_if(samples.begin(), samples.end(), has_it));
}

ResultSet ResultSet::load(const std::filesystem::path& path) {
  ResultSet results(path.string());
  for (const std::filesystem::path& file : result_files(path)) {
    const bool is_pair = file.filename().string().starts_with(pair_prefix);
    const std::string pair = file.stem() / file.parent_path().lexically_relative(path);
    read_result_file(file, [&](const Result& row) { results.add(row, is_pair ? pair : row.run_id); });
  }
  return results;
}

void ResultSet::add(const Result& row, const std::string& launch) {
  if (++rows_ > max_result_rows) {
    fail<UsageError>("'{}' has more than the limit of {} rows; compare it in parts", name_, max_result_rows);
  }
  note_environment(row);
  Point& point = points_[PointKey::of(row)];
  point.wrong = point.wrong || row.wrong > 0U;
  point.is_interval = row.step && !row.objective;
  if (!row.note.empty()) point.note = row.note;

  Point::Sample& sample = point.samples.emplace_back();
  sample.launch = *launches_.insert(launch).first;
  const bool skipped = row.note.starts_with("skipped");
  for (const Metric& metric : metrics) {
    const Result::Real value = skipped ? std::nullopt : row.*metric.field;
    sample.values[index_of(metric)] = value.value_or(std::numeric_limits<double>::quiet_NaN());
  }
}

void ResultSet::note_environment(const Result& row) {
  static constexpr auto columns = std::to_array<std::pair<std::string_view, std::string Launch::*>>({
      {"label", &Launch::label},
      {"hosts", &Launch::hosts},
      {"cpu", &Launch::cpu},
      {"binding", &Launch::binding},
      {"fabmark_version", &Launch::fabmark_version},
      {"libfabric_version", &Launch::libfabric_version},
      {"mpi_version", &Launch::mpi_version},
      {"environment", &Launch::environment},
      {"command", &Launch::command},
      {"started_at", &Launch::started_at},
  });
  for (const auto& [name, field] : columns) {
    if (!(row.*field).empty()) environment_[name].insert(row.*field);
  }
}

std::vector<double> values_of(const Readings& readings) {
  std::vector<double> values(readings.size());
  std::transform(readings.begin(), readings.end(), values.begin(), std::mem_fn(&Reading::value));
  return values;
}

}  // namespace fabmark::results
