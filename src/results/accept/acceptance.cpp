#include "results/accept/acceptance.hpp"

#include <algorithm>

#include "results/accept/check_index.hpp"
#include "results/import/cells.hpp"
#include "results/import/read_results.hpp"

namespace fabmark::results {

Acceptance::Acceptance(const std::vector<Check>& checks, std::optional<ResultSet> page_rows)
    : unmatched_({.name = "rows that no check matches", .limits = {{find_column("wrong"), false, 0}}}, false),
      page_rows_(std::move(page_rows)) {
  for (const Check& check : checks) checks_.emplace_back(check, page_rows_.has_value());
}

void Acceptance::judge(std::span<const std::filesystem::path> files, std::span<CheckVerdict> checks) {
  CheckIndex index;
  for (const CheckVerdict& check : checks) index.add(check.check().where);
  const auto judge_row = [&](const Result& row) {
    const RowKey key = RowKey::of(row);
    const std::vector<std::size_t> matches = index.checks_for(row);
    for (const std::size_t i : matches) checks[i].add(row, key);
    if (matches.empty() && row.wrong > 0U) unmatched_.add(row, key);
    if (page_rows_) page_rows_->add(row);
  };
  for (const std::filesystem::path& file : files) read_result_file(file, judge_row);
  for (std::size_t i = 0; i < checks.size(); ++i) checks[i].set_mismatch(index.mismatch_of(i));
}

std::vector<const CheckVerdict*> Acceptance::verdicts() const {
  std::vector<const CheckVerdict*> all;
  all.reserve(checks_.size() + 1);
  for (const CheckVerdict& check : checks_) all.push_back(&check);
  if (unmatched_.rows() > 0) all.push_back(&unmatched_);
  return all;
}

std::size_t Acceptance::failures() const {
  return static_cast<std::size_t>(std::ranges::count(verdicts(), false, &CheckVerdict::passed));
}

}  // namespace fabmark::results
