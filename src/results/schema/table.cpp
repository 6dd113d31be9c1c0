#include "results/schema/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "util/units.hpp"

namespace fabmark::results {
namespace {

/// Two decimals as in fabtests, or three for a figure under 1, where two would hide a change of 5%.
std::string decimals(const Result::Real& value, double scale = 1, std::string_view unit = "") {
  if (!value) return "";
  return fmt::format("{:.{}f}{}", *value * scale, *value * scale < 1 && unit.empty() ? 3 : 2, unit);
}

std::string digits(const Result::Whole& value) { return value ? std::to_string(*value) : ""; }

std::string rounded_bytes(const Result::Whole& value) { return value ? format_bytes_rounded(*value) : ""; }

}  // namespace

ShownCell shown_cell(Cell cell, const Result& row, const RateUnit& unit) {
  const Result& r = row;
  const auto rate = [&](std::string_view before, std::string_view after, const Result::Real& value) {
    const std::string title = fmt::format("{}{}{}", before, unit.name, after);
    return ShownCell{title, std::max<std::size_t>(title.size(), 9), decimals(value, unit.per_mb)};
  };
  constexpr std::size_t part = 11;
  // clang-format off
  switch (cell) {
    case Cell::bytes:         return {"bytes", 7, r.bytes ? format_bytes(*r.bytes) : ""};
    case Cell::iterations:    return {"iters", 8, digits(r.iterations)};
    case Cell::calls:         return {"calls", 8, digits(r.transfers)};
    case Cell::total:         return {"total", 6, rounded_bytes(r.total_bytes)};
    case Cell::time:          return {"time", 6, decimals(r.elapsed_us, 1e-6, "s")};
    case Cell::mb_per_s:      return rate("", "/sec", r.mb_per_s);
    case Cell::mean:          return {"usec/xfer", 10, decimals(r.mean_us)};
    case Cell::million_per_s: return {"Mxfers/sec", 10, decimals(r.transfers_per_s, 1e-6)};
    case Cell::p50:           return {"p50", 9, decimals(r.p50_us)};
    case Cell::p99:           return {"p99", 9, decimals(r.p99_us)};
    case Cell::p999:          return {"p99.9", 9, decimals(r.p999_us)};
    case Cell::max:           return {"max", 9, decimals(r.max_us)};
    case Cell::variant:       return {"variant", 24, r.variant};
    case Cell::dtype:         return {"type", 19, r.dtype};
    case Cell::copy_variant:  return {"variant", 24, r.variant};
    case Cell::copy_dtype:    return {"type", 19, r.dtype};
    case Cell::backend:       return {"backend", 7, r.backend};
    case Cell::algorithm:     return {"algorithm", 18, r.algorithm};
    case Cell::step:          return {"step", 5, digits(r.step)};
    case Cell::bus_mb_per_s:  return rate("bus", "/sec", r.bus_mb_per_s);
    case Cell::rate_ratio:
    case Cell::speedup:       return {"speedup", 7, decimals(r.speedup, 1, "x")};
    case Cell::skew:          return {"skew", 7, decimals(r.skew_us)};
    case Cell::slowest_rank:  return {"slowest", 7, digits(r.slowest_rank)};
    case Cell::network_bytes: return {"network", 7, rounded_bytes(r.network_bytes)};
    case Cell::wrong:         return {"wrong", 5, digits(r.wrong)};
    case Cell::lost:          return {"lost", 8, digits(r.lost)};
    case Cell::early_markers: return {"early", 6, digits(r.early_markers)};
    case Cell::compute:       return {"compute", part, decimals(r.compute_us)};
    case Cell::communication: return {"comm", part, decimals(r.communication_us)};
    case Cell::waiting:       return {"waiting", part, decimals(r.waiting_us)};
    case Cell::hidden_share:  return {"hidden", 8, decimals(r.hidden_share, 100, "%")};
    case Cell::limit:         return {"limit", 12, decimals(r.limit_us)};
    case Cell::share_of_limit: return {"of-limit", 8, decimals(share_of_limit(r), 100, "%")};
    case Cell::objective:     return {"objective", 17, r.objective ? fmt::format("{:.10g}", *r.objective) : ""};
    case Cell::test_error:    return {"test-error", 10, decimals(r.test_error, 100, "%")};
    case Cell::streams:       return {"streams", 7, digits(r.streams)};
    case Cell::cpu_percent:   return {"cpu", 4, r.cpu_percent ? fmt::format("{:.0f}%", *r.cpu_percent) : ""};
    case Cell::mean_ulp:      return {"mean-ulp", 8, decimals(r.mean_ulp)};
    case Cell::max_ulp:       return {"max-ulp", 7, decimals(r.max_ulp)};
    case Cell::same_on_all_ranks:   return {"ranks", 5, std::string(name_of(r.same_on_all_ranks))};
    case Cell::same_when_repeated:  return {"repeats", 7, std::string(name_of(r.same_when_repeated))};
    case Cell::same_at_any_length:  return {"lengths", 7, std::string(name_of(r.same_at_any_length))};
    case Cell::min_stream_mb_per_s: return rate("min", "/sec", r.min_stream_mb_per_s);
  }
  // clang-format on
  return {};
}

namespace {

std::string table_line(const Table& table, const Result& result, const RateUnit& unit, bool titles) {
  std::string line;
  std::size_t end = 0;  // a cell that overflows takes its room from the padding of the next ones
  for (const Cell cell : table) {
    const ShownCell shown = shown_cell(cell, result, unit);
    const std::string_view filled = shown.text.empty() ? std::string_view("-") : shown.text;
    const std::string_view text = titles ? std::string_view(shown.title) : filled;
    end += shown.width + (line.empty() ? 0 : 1);
    line += line.empty() ? fmt::format("{:<{}}", text, end)
                         : fmt::format(" {:>{}}", text, end - std::min(end, line.size() + 1));
  }
  if (!result.note.empty()) line += fmt::format("  # {}", result.note);
  return line + "\n";
}

}  // namespace

Table standard_table(std::initializer_list<Cell> more) {
  using enum Cell;
  Table table{bytes, iterations, total, time, mb_per_s, mean, million_per_s, p50, p99, max};
  for (const Cell cell : more) table.push_back(cell);
  return table;
}

std::string table_header(const Table& table, const RateUnit& unit) {
  return table_line(table, {}, unit, true);
}

std::string table_row(const Table& table, const Result& result, const RateUnit& unit) {
  return table_line(table, result, unit, false);
}

}  // namespace fabmark::results
