#include "results/accept/acceptance.hpp"

#include "results/accept/check_index.hpp"
#include "results/import/cells.hpp"

namespace fabmark::results {

Acceptance::Acceptance(const std::vector<Check>& checks, std::optional<ResultSet> page_rows)
    : unmatched_({.name = "rows that no check matches", .limits = {{find_column("wrong"), false, 0}}}, false),
      page_rows_(std::move(page_rows)) {
  for (const Check& check : checks) checks_.emplace_back(check, page_rows_.has_value());
}

std::vector<std::span<CheckVerdict>> Acceptance::commands() {
  std::vector<std::span<CheckVerdict>> parts;
  for (std::size_t first = 0, end = 1; first < checks_.size(); first = end++) {
    while (end < checks_.size() && checks_[end].check().run.empty()) ++end;
    parts.push_back(checks().subspan(first, end - first));
  }
  return parts;
}

void Acceptance::judge(std::span<CheckVerdict> checks, const std::function<void(const ResultSink&)>& read) {
  CheckIndex index;
  for (const CheckVerdict& check : checks) index.add(check.check().where);
  read([&](const Result& row) {
    const RowKey key = RowKey::of(row);
    const std::vector<std::size_t> matches = index.checks_for(row);
    for (const std::size_t i : matches) checks[i].add(row, key);
    if (matches.empty() && row.wrong > 0U) unmatched_.add(row, key);
    facts_.add(row);
    if (page_rows_) page_rows_->add(row);
  });
  for (std::size_t i = 0; i < checks.size(); ++i) checks[i].explain_mismatch(index.mismatch_of(i));
}

void Acceptance::add_failure(std::string name, std::string failure) {
  other_failures_.emplace_back(Check{.name = std::move(name)}, false).add_error(std::move(failure));
}

std::vector<const CheckVerdict*> Acceptance::verdicts() const {
  std::vector<const CheckVerdict*> all;
  all.reserve(checks_.size() + other_failures_.size() + 1);
  for (const CheckVerdict& check : checks_) all.push_back(&check);
  for (const CheckVerdict& failure : other_failures_) all.push_back(&failure);
  if (unmatched_.rows() > 0) all.push_back(&unmatched_);
  return all;
}

}  // namespace fabmark::results
