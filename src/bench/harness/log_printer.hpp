#pragma once

#include <set>

#include "bench/harness/printer.hpp"

namespace fabmark::bench {

/// For a pipe, a file or --wide: fabtests' columns and then the program's, with remarks after a "#".
class LogPrinter final : public Printer {
 public:
  /// If `wide`, further columns follow those that scripts know.
  explicit LogPrinter(bool wide = false, results::RateUnit unit = {}) : wide_(wide), unit_(unit) {}

  void begin(const results::Table& table, const ScreenLayout& layout) override;
  std::string remark(std::string_view text, Audience audience) override;

  /// The row, after its caveats unless they were printed before, and after the header if it is the first.
  std::string row(results::Result row) override;

 private:
  bool wide_;
  results::RateUnit unit_;
  results::Table table_;
  std::string header_;  // until the first row
  std::set<std::string, std::less<>> remarks_;
};

}  // namespace fabmark::bench
