#pragma once

#include <optional>
#include <set>

#include "bench/harness/screen_columns.hpp"
#include "cli/terminal.hpp"

namespace fabmark::bench {

/// For a terminal: a short table that fits, and a line after it with the result.
class ScreenPrinter final : public Printer {
 public:
  explicit ScreenPrinter(cli::Terminal terminal, results::RateUnit unit = {})
      : terminal_(terminal), unit_(unit) {}

  void begin(const results::Table& table, const ScreenLayout& layout) override;
  std::string remark(std::string_view text, Audience audience) override;
  std::string row(results::Result row) override;
  std::string conclusion() override;

 private:
  std::string header_for(const results::Result& row);
  std::string line_of(const std::function<std::string(const ScreenColumn&)>& text_of) const;
  std::string finish_line();
  std::string notes_on(const results::Result& row);
  void keep_for_conclusion(const results::Result& row);
  std::string result_text() const;

  cli::Terminal terminal_;
  results::RateUnit unit_;
  results::Table table_;
  ScreenLayout layout_;
  ScreenColumns columns_;
  bool by_rate_ = false;
  std::vector<results::Result> line_;  // the rows that wait for the rest of their line
  std::set<std::string, std::less<>> said_;
  std::vector<std::string> run_notes_;  // for after the table

  bool has_remark_after_rows_ = false;
  bool has_marks_ = false;
  bool is_checked_ = false;
  std::size_t wrong_rows_ = 0;
  std::vector<double> speedups_;
  std::optional<results::Result> best_;
};

}  // namespace fabmark::bench
