#include "results/accept/good_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "results/compare/link_rows.hpp"
#include "results/compare/log_costs.hpp"
#include "results/import/cells.hpp"

namespace fabmark::results {
namespace {

/// The key of the check for a row. Settings are left out, since a launch may choose some by measuring.
RowKey check_key(const RowKey& row, const Facts& facts) {
  RowKey key = row.without({KeyColumn::settings});
  if (facts.is_link())
    key.columns[static_cast<std::size_t>(KeyColumn::variant)] =
        fmt::format("{} *", name_of(figure_of(facts)));
  return key;
}

std::string cell_text(const Result::Whole& number) { return number ? std::to_string(*number) : ""; }

/// All columns of a key, with the empty ones.
std::vector<Condition> conditions_for(const RowKey& key) {
  std::vector<Condition> conditions;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    if (column != KeyColumn::settings) conditions.push_back({find_column(name_of(column)), {key[column]}});
  }
  conditions.push_back({find_column("bytes"), {cell_text(key.bytes)}});
  conditions.push_back({find_column("step"), {cell_text(key.step)}});
  return conditions;
}

/// Nothing if a row lacks the figure.
std::optional<Limit> worst_figure(const Measurement& rows, const Metric& metric) {
  const bool is_minimum = metric.better == Better::higher;
  Limit limit{find_column(metric.name), is_minimum, is_minimum ? HUGE_VAL : -HUGE_VAL};
  for (const Measurement::Sample& sample : rows.samples) {
    const double figure = sample.values[index_of(metric)];
    if (std::isnan(figure)) return std::nullopt;
    if (limit.is_worse(figure, limit.value)) limit.value = figure;
  }
  return limit;
}

/// Adds the failed commands and the rows' flaws to `errors`.
ResultSet load(const StoredResults& stored, std::vector<std::string>& errors) {
  for (const auto& [file, failure] : stored.failures) errors.push_back(file.stem().string() + ": " + failure);
  ResultSet results(stored.name);
  std::map<Flaw, std::string> flaws;
  stored.read(stored.files, [&](const Result& row) {
    results.add(row);
    flaws.merge(flaws_of(row));
  });
  for (const auto& [flaw, cause] : flaws) errors.push_back(cause);
  return results;
}

}  // namespace

GoodRun GoodRun::of(const Acceptance& acceptance) {
  GoodRun run;
  for (const CheckVerdict* verdict : acceptance.verdicts()) {
    Check& check = run.checks.emplace_back(verdict->check());
    for (const std::string& error : verdict->errors()) run.errors.push_back(check.name + ": " + error);
    for (std::size_t i = 0; i < check.limits.size(); ++i)
      check.limits[i].value = verdict->limits()[i].figure.value_or(0);
  }
  return run;
}

GoodRun GoodRun::of(const StoredResults& stored) {
  GoodRun run;
  const ResultSet results = load(stored, run.errors);
  std::map<RowKey, Measurement> rows_by_check;
  std::set<std::pair<std::string, const Column*>> filled_columns;  // by benchmark
  for (const auto& [key, measurement] : results.measurements()) {
    if (measurement.wrong) run.errors.push_back("wrong data in " + describe(key));
    for (const auto& [column, values] : conditions_for(key)) {
      if (values[0] != cell_in(Result{}, *column)) filled_columns.emplace(key[KeyColumn::benchmark], column);
    }
    if (measurement.is_interval || measurement.facts.status == Status::skipped) continue;
    std::vector<Measurement::Sample>& samples = rows_by_check[check_key(key, measurement.facts)].samples;
    samples.insert(samples.end(), measurement.samples.begin(), measurement.samples.end());
  }
  if (rows_by_check.empty()) run.errors.emplace_back("no row has figures");
  if (rows_by_check.size() > max_checks)
    fail<UsageError>("these results would need {} checks, and the limit is {}", rows_by_check.size(),
                     max_checks);

  std::map<std::string, int> uses_of_name;
  for (const auto& entry : rows_by_check) {
    const RowKey& key = entry.first;
    const Metric& metric = default_metric(key, entry.second, entry.second);
    const std::optional<Limit> limit = worst_figure(entry.second, metric);
    if (!limit) {
      run.errors.push_back(fmt::format("no {} in a row of {}", metric.name, describe(key)));
      continue;
    }
    Check& check = run.checks.emplace_back(
        Check{.name = describe(key), .where = conditions_for(key), .limits = {*limit}});
    if (const int uses = ++uses_of_name[check.name]; uses > 1) check.name += fmt::format(" ({})", uses);
    std::erase_if(check.where, [&](const Condition& condition) {
      return condition.column->name != "benchmark" &&
             !filled_columns.contains({key[KeyColumn::benchmark], condition.column});
    });
  }
  return run;
}

}  // namespace fabmark::results
