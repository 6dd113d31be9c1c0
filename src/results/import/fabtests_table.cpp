#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "results/import/derive_facts.hpp"
#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// clang-format off
constexpr auto show_perf_columns = std::to_array<TitleMapping>({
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
    {"p99.9", "p999_us"}, {"cpu"}, {"of-limit"}, {"streams", "streams"}, {"minMB/sec", "min_stream_mb_per_s"},
    {"Gbit/sec", "mb_per_s", 125}, {"busGbit/sec", "bus_mb_per_s", 125}, {"minGbit/sec", "min_stream_mb_per_s", 125},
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

/// Joins the words of fabmark's variant, which is the one cell that may hold blanks.
void join_variant(Words& words, const PrintedTable& table) {
  if (!table.has("variant") || words.size() <= table.width()) return;
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(table.index_of("variant"));
  const auto last = first + static_cast<std::ptrdiff_t>(words.size() - table.width());
  *first = {first->begin(), last->end()};
  words.erase(first + 1, last + 1);
}

bool is_numeric(std::string_view word) { return word == "-" || abbreviated(word, 1024); }

/// fabmark's table has further columns after those of fabtests and fi_pingpong.
bool is_of_fabtests(const auto& titles) { return titles.back() == "Mxfers/sec"; }

/// The table does not name its program, but a ping-pong moves two messages in each iteration.
std::string benchmark_of(const Words& cells, const PrintedTable& table) {
  if (table.has("#sent")) return "fi_pingpong";
  const auto number = [&](std::string_view title, double step) {
    return abbreviated(table.cell(cells, title), step).value_or(0);
  };
  const double sent = number("bytes", 1024) * number("iters", 1000);
  if (sent == 0 || table.has("backend") || table.has("objective")) return "";
  const bool two_way = number("total", 1024) / sent > 1.75;
  return std::string(table.has("p50") ? "" : "fabtests ") + (two_way ? "pingpong" : "bandwidth");
}

/// fabmark names a collective above its table: "# allreduce sum, fp32, shared buffers".
bool is_collective_heading(std::string_view line) {
  return line.starts_with("# ") && line.ends_with(" buffers") && split(line, ',').size() >= 3;
}

Result described_by_heading(std::string_view line) {
  const Words parts = split(line.substr(2), ',');
  const std::string_view name = parts[0].substr(0, parts[0].find(' '));
  Result common{.benchmark = std::string(name), .dtype = std::string(parts[parts.size() - 2])};
  common.settings = trim(parts[0].substr(name.size()));
  append_word(common.settings, parts.back());
  return common;
}

}  // namespace

bool FabtestsTableReader::starts(std::string_view line, const Words& words) {
  const auto is_title = [](std::string_view word) {
    return std::ranges::count(show_perf_columns, word, &TitleMapping::title) > 0;
  };
  return is_collective_heading(line) ||
         (words.size() >= 4 && std::all_of(words.begin(), words.begin() + 4, is_title));
}

void FabtestsTableReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_collective_heading(line)) {
    next = described_by_heading(line);
    return table.close();
  }
  if (!next.benchmark.empty() && words.size() > 3 && words[2].starts_with("rank") && words[3] == "on") {
    store_text(next, "ranks", words[1]);
  }
  if (starts(line, words)) {
    common = std::exchange(next, {});
    return table.begin({words.begin(), words.end()}, show_perf_columns,
                       is_of_fabtests(words) ? Form::tool_table : Form::own_table);
  }
  if (table.width() == 0 || line.starts_with('#')) return;
  const std::size_t note = std::min(line.find("  # "), line.size());
  Words cells = words_of(line.substr(0, note));
  const auto numbers = std::ranges::count_if(cells, is_numeric);
  const bool is_cut_row = !table.line_ended && is_numeric(table.cell(cells, "bytes"));
  if (numbers < 3 && !is_cut_row) return;
  join_variant(cells, table);
  const std::string_view size = table.cell(cells, "bytes");
  if (table.has("bytes") && !is_numeric(size)) return;
  cells = table.whole_row(cells);

  if (common.benchmark.empty()) common.benchmark = benchmark_of(cells, table);
  Result row = table.read(cells, common);
  row.note = text_after(line.substr(note), "#").value_or("");
  store_cell(row, *find_column("bytes"), size, abbreviated(size, 1024));
  derive_facts(row);
  if (is_of_fabtests(table.titles()) && row.bytes && row.mean_us && row.mb_per_s) {
    RateRange expected = size_over_time(static_cast<double>(*row.bytes), *row.mean_us);
    if (!is_digits(size)) expected.high *= 1.1;  // fabtests prints 11263 as "10k"
    check_rate(row, expected);
  }
  table.add(std::move(row));
}

}  // namespace fabmark::results
