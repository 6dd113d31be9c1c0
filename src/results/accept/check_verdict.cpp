#include "results/accept/check_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/compare/link_rows.hpp"

namespace fabmark::results {

CheckVerdict::CheckVerdict(Check check, bool keeps_rows) : check_(std::move(check)), keeps_rows_(keeps_rows) {
  for (const Limit& limit : check_.limits) limits_.push_back({limit});
}

void CheckVerdict::add(const Result& row, const RowKey& key) {
  if (rows_++ == 0) first_key_ = key;
  std::erase_if(shared_columns_, [&](KeyColumn column) { return key[column] != first_key_[column]; });
  if (row.wrong > 0U && !wrong_row_) wrong_row_ = key;
  for (const Condition& condition : check_.forbid) {
    const std::string cell = cell_in(row, *condition.column);
    if (forbidden_.empty() && condition.matches(cell))
      forbidden_ = fmt::format("forbidden {}: '{}'", condition.column->name, cell);
  }
  for (const auto& flaw : flaws_of(row)) {
    if (!check_.allowed.contains(flaw.first)) flaws_.insert(flaw);
  }
  caveats_.insert(row.caveats.begin(), row.caveats.end());

  bool is_slow = false;
  for (LimitVerdict& verdict : limits_) {
    const Limit& limit = verdict.limit;
    const std::optional<double> figure = figure_in(row, *limit.column);
    const bool is_worse = verdict.figure && (!figure || limit.is_worse(*figure, *verdict.figure));
    if (!verdict.worst || is_worse) {
      verdict.worst = row;
      verdict.figure = figure;
    }
    const bool is_beyond = figure && limit.is_worse(*figure, limit.value);
    verdict.missed += is_beyond || !figure ? 1 : 0;
    is_slow = is_slow || is_beyond;
    if (keeps_rows_ && figure) verdict.rows.push_back({key, *figure});
  }
  slow_rows_ += is_slow ? 1 : 0;
  keep_causes(row, is_slow);
}

void CheckVerdict::keep_causes(const Result& row, bool is_slow) {
  for (const std::string& finding : findings_in_words(row, row.wrong > 0U)) causes_.add(finding);
  if (is_slow && !row.slowest_stream.empty()) causes_.add("the slowest stream is from " + row.slowest_stream);
  for (const std::string_view what : remarks_in(row.passed_over))
    passed_over_.add(fmt::format("passed over {}", what));
  if (!row.is_link()) return;
  has_link_findings_ = has_link_findings_ || !row.findings.empty();
  Rail& rail = rails_[row.domain];
  ++rail.links;
  rail.slow += is_slow ? 1 : 0;
}

std::vector<std::string> CheckVerdict::errors() const {
  std::vector<std::string> errors = errors_;
  if (rows_ == 0 && errors.empty()) append_item(errors.emplace_back("no row matches"), ": ", mismatch_);
  for (const auto& [flaw, cause] : flaws_) errors.push_back(cause);
  if (!forbidden_.empty()) errors.push_back(forbidden_);
  if (wrong_row_) errors.push_back("wrong data in " + describe(*wrong_row_, shared_columns_));
  for (const LimitVerdict& verdict : limits_) {
    if (!verdict.worst || verdict.figure) continue;
    errors.push_back(fmt::format("no {} in {}", verdict.limit.column->name, row_name(*verdict.worst)));
    append_item(errors.back(), ": ", verdict.worst->note);
  }
  return errors;
}

std::vector<std::string> CheckVerdict::notes() const {
  // fabmark-links compares a rail's links with each other, so it cannot see that all of them are slow.
  ShortList slow_rails;
  for (const auto& [domain, rail] : rails_) {
    if (rail.links > 1 && rail.slow == rail.links)
      slow_rails.add(domain.empty() ? "every link is slow" : "every link is slow on " + domain);
  }
  std::vector<std::string> notes = slow_rails.items();
  if (rails_.size() > 1 && slow_rows_ == rows_) notes = {"every link is slow, on every rail"};
  if (!passed()) std::ranges::copy(causes_.items(), std::back_inserter(notes));
  if (forbidden_.empty()) std::ranges::copy(passed_over_.items(), std::back_inserter(notes));
  std::ranges::copy(errors(), std::back_inserter(notes));
  for (const auto& [limit, missed, worst, figure, rows] : limits_) {
    if (missed == 0 || (rows_ == 1 && limits_.size() == 1)) continue;
    notes.push_back(
        fmt::format("{} missed by {} of {} row{}", limit.column->name, missed, rows_, rows_ == 1 ? "" : "s"));
  }
  if (!caveats_.empty()) notes.push_back("caveats: " + joined(caveats_, " ", name_of<Caveat>));
  return notes;
}

double LimitVerdict::headroom() const {
  if (!figure) return -HUGE_VAL;
  const double room = (*figure - limit.value) * (limit.is_minimum ? 1 : -1);
  // A limit of 0 that is just met, such as no lost datagrams, says less than any other.
  if (limit.value == 0) return room < 0 ? -HUGE_VAL : HUGE_VAL;
  return room / std::abs(limit.value);
}

const LimitVerdict& CheckVerdict::worst_limit() const {
  return *std::ranges::min_element(limits_, {}, &LimitVerdict::headroom);
}

std::string CheckVerdict::row_name(const Result& row) const {
  return describe(RowKey::of(row), shared_columns_);
}

}  // namespace fabmark::results
