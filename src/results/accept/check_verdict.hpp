#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/accept/check.hpp"
#include "results/accept/short_list.hpp"
#include "results/html/limit_charts.hpp"

namespace fabmark::results {

/// How the rows of a check fared against one of its limits.
struct LimitVerdict {
  Limit limit;
  std::uint64_t missed = 0;      ///< rows, with those that lack the figure
  std::optional<Result> worst;   ///< a row that lacks the figure is worse than any other
  std::optional<double> figure;  ///< of the worst row
  std::vector<DrawnLimit::Row> rows;

  /// The worst figure over the limit. There must be one.
  double share() const { return *figure / limit.value; }

  /// How far the worst figure is on the right side, as a share of the limit.
  double headroom() const;
};

/// Takes rows one by one, and keeps only what the verdict needs: a survey of links has millions.
class CheckVerdict {
 public:
  /// With `keeps_rows`, each limit keeps all its figures, for a chart.
  CheckVerdict(Check check, bool keeps_rows);

  /// Takes a row that meets the check's `where`, with its key.
  void add(const Result& row, const RowKey& key);

  /// Why no row meets the check's `where`. The first reason that is given stays.
  void explain_mismatch(std::string reason) {
    if (mismatch_.empty()) mismatch_ = std::move(reason);
  }

  /// For what no row shows, such as a command that timed out.
  void add_error(std::string error) { errors_.push_back(std::move(error)); }

  const Check& check() const { return check_; }
  std::uint64_t rows() const { return rows_; }
  const std::vector<LimitVerdict>& limits() const { return limits_; }

  /// Those of all its rows.
  const std::set<Caveat>& caveats() const { return caveats_; }

  bool passed() const { return slow_rows_ == 0 && errors().empty(); }

  /// Whether it fails for slow rows, and for no error but the exit status with which fabmark-links names
  /// them.
  bool is_only_slow() const {
    const std::size_t expected = has_link_findings_ ? std::min<std::size_t>(errors_.size(), 1) : 0;
    return slow_rows_ > 0 && errors().size() == expected;
  }

  /// Why the check fails whatever the values of its limits are.
  std::vector<std::string> errors() const;

  /// The causes as far as the rows name them, the errors, how many rows missed each limit, and the caveats.
  std::vector<std::string> notes() const;

  /// The limit with the least headroom, as a share of its value. The check must have one.
  const LimitVerdict& worst_limit() const;

  /// A row's name, without the details that all rows of the check share.
  std::string row_name(const Result& row) const;

 private:
  struct Rail {
    std::uint64_t links = 0;
    std::uint64_t slow = 0;
  };

  void keep_causes(const Result& row, bool is_slow);

  Check check_;
  bool keeps_rows_;
  std::vector<LimitVerdict> limits_;
  std::vector<std::string> errors_;
  std::uint64_t rows_ = 0;
  std::uint64_t slow_rows_ = 0;  ///< with a figure beyond a limit
  std::optional<RowKey> wrong_row_;
  std::string mismatch_;
  std::string forbidden_;              ///< the error for the first forbidden cell
  std::map<Flaw, std::string> flaws_;  ///< that the check does not allow
  std::set<Caveat> caveats_;
  bool has_link_findings_ = false;

  RowKey first_key_;
  KeyColumns shared_columns_ =
      all_columns_but({KeyColumn::benchmark, KeyColumn::variant, KeyColumn::backend, KeyColumn::domain});

  ShortList causes_;                   ///< the slow nodes, links and streams that the rows name
  ShortList passed_over_;              ///< the cards and providers that did not work
  std::map<std::string, Rail> rails_;  ///< of the rows of fabmark-links, by domain
};

}  // namespace fabmark::results
