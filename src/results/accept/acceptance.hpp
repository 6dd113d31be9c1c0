#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "results/accept/check_verdict.hpp"
#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// The verdicts of all checks of a limits file.
class Acceptance {
 public:
  /// With `page_rows`, which is empty, it keeps all that the HTML page draws.
  Acceptance(const std::vector<Check>& checks, std::optional<ResultSet> page_rows);

  /// One for each check of the file, in its order.
  std::span<CheckVerdict> checks() { return checks_; }

  /// Gives the rows of these files to some of checks().
  void judge(std::span<const std::filesystem::path> files, std::span<CheckVerdict> checks);

  /// Those of checks(), and one more if a row that none of them matches has wrong data.
  std::vector<const CheckVerdict*> verdicts() const;

  std::size_t failures() const;
  const ResultSet& page_rows() const { return *page_rows_; }

 private:
  std::vector<CheckVerdict> checks_;
  CheckVerdict unmatched_;
  std::optional<ResultSet> page_rows_;
};

}  // namespace fabmark::results
