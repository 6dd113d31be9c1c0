#include "results/accept/acceptance.hpp"

#include <algorithm>

#include "results/import/cells.hpp"
#include "results/import/read_results.hpp"

namespace fabmark::results {

Acceptance::Acceptance(const std::vector<Check>& checks, std::optional<ResultSet> page_rows)
    : unmatched_({.name = "rows that no check matches", .limits = {{find_column("wrong"), false, 0}}}, false),
      page_rows_(std::move(page_rows)) {
  for (const Check& check : checks) checks_.emplace_back(check, page_rows_.has_value());
}

void Acceptance::judge(const std::filesystem::path& file, std::span<CheckVerdict> checks) {
  read_result_file(file, [&](const Result& row) {
    bool matched = false;
    for (CheckVerdict& check : checks) matched |= check.add(row);
    if (!matched && row.wrong > 0U) unmatched_.add(row);
    if (page_rows_) page_rows_->add(row);
  });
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
