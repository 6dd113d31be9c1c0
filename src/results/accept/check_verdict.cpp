#include "results/accept/check_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/compare/link_rows.hpp"
#include "results/import/lines.hpp"

namespace fabmark::results {
namespace {

/// A list in a note stops here, and ends with "...".
constexpr std::size_t most_listed = 8;

void add_to_list(std::set<std::string>& list, std::string_view item) {
  if (list.size() <= most_listed) list.emplace(item);
}

std::vector<std::string> listed(const std::set<std::string>& list) {
  std::vector<std::string> items(list.begin(), list.end());
  if (items.size() > most_listed) items.back() = "...";
  return items;
}

}  // namespace

CheckVerdict::CheckVerdict(Check check, bool keeps_rows) : check_(std::move(check)), keeps_rows_(keeps_rows) {
  for (const Limit& limit : check_.limits) limits_.push_back({limit});
}

bool CheckVerdict::matches(const Result& row) {
  for (std::size_t met = 0; met < check_.where.size(); ++met) {
    const std::string cell = cell_in(row, *check_.where[met].column);
    if (check_.where[met].matches(cell)) continue;
    if (met > most_conditions_met_) {
      most_conditions_met_ = met;
      other_cells_.clear();
    }
    if (met == most_conditions_met_) add_to_list(other_cells_, cell);
    return false;
  }
  return true;
}

bool CheckVerdict::add(const Result& row) {
  if (!matches(row)) return false;
  const RowKey key = RowKey::of(row);
  if (rows_++ == 0) first_key_ = key;
  std::erase_if(shared_columns_, [&](KeyColumn column) { return key[column] != first_key_[column]; });
  if (row.wrong > 0U && !wrong_row_) wrong_row_ = row;
  for (const Condition& condition : check_.forbid) {
    const std::string cell = cell_in(row, *condition.column);
    if (forbidden_.empty() && condition.matches(cell))
      forbidden_ = fmt::format("forbidden {}: '{}'", condition.column->name, cell);
  }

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
  return true;
}

void CheckVerdict::keep_causes(const Result& row, bool is_slow) {
  for (const std::string& finding : findings_in_words(row, row.wrong > 0U)) add_to_list(causes_, finding);
  if (is_slow && !row.slowest_stream.empty())
    add_to_list(causes_, "the slowest stream is from " + row.slowest_stream);
  for (const std::string_view what : remarks_in(row.passed_over))
    add_to_list(passed_over_, fmt::format("passed over {}", what));
  if (!row.is_link()) return;
  Rail& rail = rails_[row.domain];
  ++rail.links;
  rail.slow += is_slow ? 1 : 0;
}

std::string CheckVerdict::why_no_row() const {
  if (other_cells_.empty()) return "no row matches";
  const auto quoted = [](const std::string& text) { return fmt::format("'{}'", excerpt(text)); };
  const Condition& condition = check_.where[most_conditions_met_];
  return fmt::format("no row matches: {} is {}, not {}", condition.column->name,
                     joined(listed(other_cells_), " or ", quoted), joined(condition.values, " or ", quoted));
}

std::vector<std::string> CheckVerdict::errors() const {
  std::vector<std::string> errors = errors_;
  if (rows_ == 0 && errors.empty()) errors.push_back(why_no_row());
  if (!forbidden_.empty()) errors.push_back(forbidden_);
  if (wrong_row_) errors.push_back("wrong data in " + row_name(*wrong_row_));
  for (const LimitVerdict& verdict : limits_) {
    if (!verdict.worst || verdict.figure) continue;
    errors.push_back(fmt::format("no {} in {}", verdict.limit.column->name, row_name(*verdict.worst)));
    append_item(errors.back(), ": ", verdict.worst->note);
  }
  return errors;
}

std::vector<std::string> CheckVerdict::notes() const {
  // fabmark-links compares a rail's links with each other, so it cannot see that all of them are slow.
  std::set<std::string> slow_rails;
  for (const auto& [domain, rail] : rails_) {
    if (rail.links > 1 && rail.slow == rail.links)
      add_to_list(slow_rails, domain.empty() ? "every link is slow" : "every link is slow on " + domain);
  }
  std::vector<std::string> notes = listed(slow_rails);
  if (rails_.size() > 1 && slow_rows_ == rows_) notes = {"every link is slow, on every rail"};
  if (!passed()) std::ranges::copy(listed(causes_), std::back_inserter(notes));
  if (forbidden_.empty()) std::ranges::copy(listed(passed_over_), std::back_inserter(notes));
  std::ranges::copy(errors(), std::back_inserter(notes));
  for (const auto& [limit, missed, worst, figure, rows] : limits_) {
    if (missed == 0 || (rows_ == 1 && limits_.size() == 1)) continue;
    notes.push_back(
        fmt::format("{} missed by {} of {} row{}", limit.column->name, missed, rows_, rows_ == 1 ? "" : "s"));
  }
  return notes;
}

const LimitVerdict& CheckVerdict::worst_limit() const {
  return *std::ranges::min_element(limits_, {}, [](const LimitVerdict& verdict) {
    if (!verdict.figure) return -HUGE_VAL;
    const double headroom = (*verdict.figure - verdict.limit.value) * (verdict.limit.is_minimum ? 1 : -1);
    // A limit of 0 that is just met, such as no lost datagrams, says less than any other.
    if (verdict.limit.value == 0) return headroom < 0 ? -HUGE_VAL : HUGE_VAL;
    return headroom / std::abs(verdict.limit.value);
  });
}

std::string CheckVerdict::row_name(const Result& row) const {
  return describe(RowKey::of(row), shared_columns_);
}

}  // namespace fabmark::results
