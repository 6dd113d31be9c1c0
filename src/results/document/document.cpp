#include "results/document/document.hpp"

#include <array>
#include <cmath>

#include "util/text.hpp"

namespace fabmark::results {

ExitStatus exit_status_of(Conclusion conclusion, bool strict) {
  if (conclusion == Conclusion::failed) return ExitStatus::check_failed;
  const bool passes =
      conclusion == Conclusion::passed || (conclusion == Conclusion::passed_with_doubt && !strict);
  return passes ? ExitStatus::success : ExitStatus::inconclusive;
}

std::string VerdictTable::details_of(const Row& row) const {
  std::string details;
  for (std::size_t i = 2; i < columns.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (!cell.empty() && cell != "-") append_item(details, ", ", columns[i].title + " " + cell);
  }
  return details;
}

std::string VerdictDocument::headline() const {
  constexpr std::array words{"PASS", "PASS (inconclusive)", "INCONCLUSIVE", "FAIL"};
  return fmt::format("{}: {}", words[static_cast<std::size_t>(conclusion)], summary);
}

std::string figure_text(double value) {
  const double size = std::abs(value);
  if (size != 0 && (size < 0.001 || size >= 1e12)) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, size >= 1000 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3);
}

std::string count_text(std::size_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

}  // namespace fabmark::results
