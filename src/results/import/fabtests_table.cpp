#include <algorithm>
#include <array>
#include <cmath>

#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// clang-format off
constexpr auto show_perf_headings = std::to_array<Heading>({
    {"name", "variant"}, {"bytes"}, {"iters"}, {"total"}, {"time"}, {"MB/sec", "mb_per_s"},
    {"usec/xfer", "mean_us"}, {"Mxfers/sec", "transfers_per_s", 1e6},
    // fi_pingpong
    {"#sent"}, {"#ack"},
    // fabmark
    {"p50", "p50_us"}, {"p99", "p99_us"}, {"max", "max_us"}, {"variant", "variant"}, {"type", "dtype"},
    {"backend", "backend"}, {"algorithm", "algorithm"}, {"step", "step"}, {"busMB/sec", "bus_mb_per_s"},
    {"speedup"}, {"skew", "skew_us"}, {"slowest"}, {"network"}, {"wrong", "wrong"}, {"lost", "lost"}, {"early"},
    {"compute", "compute_us"}, {"comm", "communication_us"}, {"waiting", "waiting_us"}, {"hidden"},
    {"objective", "objective"}, {"test-error"},
});
// clang-format on

/// "62k" or "1.5m". Sizes go by 1024, and counts by 1000 with "b" for the third step.
std::optional<double> abbreviated(std::string_view word, double step) {
  const std::size_t power =
      word.empty() ? std::string_view::npos : std::string_view("kmgtb").find(word.back());
  const bool has_unit = power != std::string_view::npos;
  const auto number = to_number(word.substr(0, word.size() - (has_unit ? 1 : 0)));
  if (!number || !has_unit) return number;
  return std::floor(*number * std::pow(step, word.back() == 'b' ? 3.0 : static_cast<double>(power + 1)));
}

/// A row, with its cells by title.
struct ShowPerfRow {
  const std::vector<std::string>& titles;
  Words words;

  std::size_t index_of(std::string_view title) const {
    return static_cast<std::size_t>(std::find(titles.begin(), titles.end(), title) - titles.begin());
  }
  bool has(std::string_view title) const { return index_of(title) < titles.size(); }
  std::string_view operator[](std::string_view title) const {
    return has(title) && index_of(title) < words.size() ? words[index_of(title)] : "";
  }

  /// fabmark's variant is the one cell that may hold blanks.
  void join_variant() {
    if (!has("variant") || words.size() <= titles.size()) return;
    const auto first = words.begin() + static_cast<std::ptrdiff_t>(index_of("variant"));
    const auto last = first + static_cast<std::ptrdiff_t>(words.size() - titles.size());
    *first = {first->data(), last->data() + last->size()};
    words.erase(first + 1, last + 1);
  }

  bool is_data(bool line_is_whole) const {
    const auto is_figure = [&](std::string_view word) { return word == "-" || abbreviated(word, 1024); };
    const auto figures = static_cast<std::size_t>(std::count_if(words.begin(), words.end(), is_figure));
    return figures >= 3 || (!line_is_whole && figures > 0 && is_figure((*this)["bytes"]));
  }

  /// The table does not name its program, but a ping-pong moves two messages in each iteration.
  std::string benchmark() const {
    if (has("#sent")) return "fi_pingpong";
    if (has("backend") || has("objective")) return "";
    const double sent =
        abbreviated((*this)["bytes"], 1024).value_or(0) * abbreviated((*this)["iters"], 1000).value_or(0);
    if (sent == 0) return "";
    const bool two_way = abbreviated((*this)["total"], 1024).value_or(0) / sent > 1.75;
    return std::string(has("p50") ? "" : "fabtests ") + (two_way ? "pingpong" : "bandwidth");
  }
};

}  // namespace

bool FabtestsTableReader::starts(std::string_view /*line*/, const Words& words) {
  const auto is_title = [](std::string_view word) {
    return std::any_of(show_perf_headings.begin(), show_perf_headings.end(),
                       [&](const Heading& heading) { return heading.title == word; });
  };
  return words.size() >= 4 && std::all_of(words.begin(), words.begin() + 4, is_title);
}

void FabtestsTableReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (starts(line, words)) {
    titles.assign(words.begin(), words.end());
    benchmark.clear();
    return table.begin(words, show_perf_headings);
  }
  if (!table.is_open() || line.starts_with('#')) return;
  const std::size_t note = std::min(line.find("  # "), line.size());
  ShowPerfRow cells{titles, words_of(line.substr(0, note))};
  if (!cells.is_data(table.line_ended())) return;
  cells.join_variant();
  if (cells.has("bytes") && cells["bytes"] != "-" && !abbreviated(cells["bytes"], 1024)) return;
  table.require_whole(cells.words);

  if (benchmark.empty()) benchmark = cells.benchmark();
  Result row = table.read(cells.words, {});
  row.benchmark = benchmark;
  row.note = text_after(line.substr(note), "#").value_or("");
  if (const auto bytes = abbreviated(cells["bytes"], 1024)) store_number(row, *find_column("bytes"), *bytes);
  table.add(std::move(row));
}

}  // namespace fabmark::results
