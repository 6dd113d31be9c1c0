#include "bench/harness/screen_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/units.hpp"

namespace fabmark::bench {
namespace {

using results::Cell;
using results::RateUnit;
using results::Result;

constexpr std::size_t time_width = 9;

std::string time_text(const Result::Real& microseconds) {
  return microseconds ? format_time(*microseconds) : "";
}

/// A row's rates are over its mean time, so they are converted where it is shown by its median.
std::string shown_rate(const Result& row, const Result::Real& mb_per_s, const RateUnit& unit) {
  if (!mb_per_s) return "";
  const bool converts = !is_shown_by_rate(row) && row.mean_us && row.p50_us > 0;
  return rate_text(*mb_per_s * (converts ? *row.mean_us / *row.p50_us : 1), unit);
}

std::string median_text(const Result& row) {
  const bool is_marked = row.p50_us && row.has(results::Caveat::few_samples);
  return fmt::format("{}{}", is_marked ? "*" : "", time_text(row.p50_us));
}

std::string percent_text(const Result::Real& share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "";
}

ScreenColumn column_of(Cell cell, const RateUnit& unit) {
  const auto column = [](const char* title, std::size_t width, auto text) {
    return ScreenColumn{title, width, [text](ScreenLine line) { return text(line.front()); }};
  };
  const auto time = [&](const char* title, Result::Real Result::*field) {
    return column(title, std::max(time_width, std::string_view(title).size()),
                  [field](const Result& row) { return time_text(row.*field); });
  };
  const auto rate = [&](const char* title, Result::Real Result::*field) {
    return column(title, 13, [field, unit](const Result& row) { return shown_rate(row, row.*field, unit); });
  };
  const auto plain = [cell](const Result& row) { return results::shown_cell(cell, row).text; };
  // clang-format off
  switch (cell) {
    case Cell::bytes:               return column("size", 9, [](const Result& row) { return row.bytes ? format_size(*row.bytes) : ""; });
    case Cell::p50:                 return column("median", time_width, median_text);
    case Cell::mean:                return time("mean time", &Result::mean_us);
    case Cell::p99:                 return time("p99", &Result::p99_us);
    case Cell::p999:                return time("p99.9", &Result::p999_us);
    case Cell::max:                 return time("max", &Result::max_us);
    case Cell::compute:             return time("compute", &Result::compute_us);
    case Cell::communication:       return time("transfer", &Result::communication_us);
    case Cell::waiting:             return time("waiting", &Result::waiting_us);
    case Cell::limit:               return time("at least", &Result::limit_us);
    case Cell::mb_per_s:            return rate("bandwidth", &Result::mb_per_s);
    case Cell::bus_mb_per_s:        return rate("bus bandwidth", &Result::bus_mb_per_s);
    case Cell::min_stream_mb_per_s: return rate("slowest one", &Result::min_stream_mb_per_s);
    case Cell::million_per_s:       return column("transfers/s", 11, [](const Result& row) { return row.transfers_per_s ? format_count(*row.transfers_per_s) : ""; });
    case Cell::hidden_share:        return column("hidden", 6, [](const Result& row) { return percent_text(row.hidden_share); });
    case Cell::share_of_limit:      return column("of limit", 8, [](const Result& row) { return percent_text(share_of_limit(row)); });
    case Cell::rate_ratio:
    case Cell::speedup:             return column("speed-up", 8, plain);
    case Cell::copy_variant:        return column("variant", 14, plain);
    case Cell::copy_dtype:          return column("type", 12, plain);
    case Cell::objective:           return column("objective", 12, plain);
    default:                        break;
  }
  // clang-format on
  const results::ShownCell shown = results::shown_cell(cell, {});
  return column(shown.title.c_str(), shown.width, plain);
}

std::size_t width_of(const ScreenColumns& columns) {
  std::size_t width = 0;
  for (const ScreenColumn& column : columns) width += column.width + 1;
  return width - 1;
}

const Result* row_of(ScreenLine line, std::string_view backend) {
  const auto found = std::ranges::find(line, backend, &Result::backend);
  return found != line.end() ? &*found : nullptr;
}

/// The same column, for one back end's row of a line.
ScreenColumn for_backend(ScreenColumn column, const std::string& backend) {
  column.text = [text = column.text, backend](ScreenLine line) {
    const Result* row = row_of(line, backend);
    return row != nullptr ? text({row, 1}) : "";
  };
  return column;
}

}  // namespace

bool is_shown_by_rate(const Result& row) {
  return row.status == results::Status::ok && (row.metric == results::rate_metric || !row.p50_us);
}

std::string rate_text(double mb_per_s, const RateUnit& unit) {
  return unit.per_mb == 1 ? format_rate(mb_per_s) : format_bit_rate(mb_per_s);
}

const Result* leading_row(ScreenLine line, const ScreenLayout& layout) {
  return row_of(line, layout.backends.front());
}

ScreenColumns columns_for_rows(results::Table table, bool by_rate, std::size_t width, const RateUnit& unit) {
  const auto has = [&table](Cell cell) { return std::ranges::count(table, cell) > 0; };
  const auto drop = [&table](std::initializer_list<Cell> cells) {
    for (const Cell cell : cells) std::erase(table, cell);
  };
  using enum Cell;
  const bool compares = has(speedup) || has(rate_ratio);
  drop({iterations, total, time, skew, slowest_rank, network_bytes, wrong});
  if (by_rate) drop({p50, p99, max});
  if (!by_rate) drop({mean, million_per_s});
  if (compares) drop({p99, max});
  if (compares && has(backend) && has(bus_mb_per_s)) drop({mb_per_s});
  if (has(dtype)) drop({mb_per_s});  // only atomics have it, and they count operations
  if (has(p99)) table.insert(std::ranges::find(table, p99) + 1, p999);
  if (!compares && !has(compute) && !has(mean_ulp)) table.push_back(cpu_percent);
  // What was measured comes first, and the speed-up last.
  std::ranges::stable_sort(table, {}, [](Cell cell) {
    if (cell == speedup || cell == rate_ratio) return 3;
    return cell <= streams || cell == bytes || cell == algorithm       ? 0
           : cell == p50 || cell == p99 || cell == p999 || cell == max ? 1
                                                                       : 2;
  });

  ScreenColumns columns;
  for (const Cell cell : table) columns.push_back(column_of(cell, unit));
  while (columns.size() > 1 && width_of(columns) > width) {
    const auto least_useful = std::ranges::max_element(table.begin() + 1, table.end());
    columns.erase(columns.begin() + (least_useful - table.begin()));
    table.erase(least_useful);
  }
  columns.front().is_left_aligned = table.front() == variant;
  return columns;
}

ScreenColumns columns_side_by_side(const results::Table& table, const ScreenLayout& layout, std::size_t width,
                                   const RateUnit& unit, std::string& legend) {
  ScreenColumns columns{column_of(Cell::bytes, unit)};
  if (layout.name_width > 0)
    columns = {{"", layout.name_width, [](ScreenLine line) { return line[0].variant; }, true}};
  for (const std::string& backend : layout.backends)
    columns.emplace_back(for_backend(column_of(Cell::p50, unit), backend)).title = backend;

  const std::string& leader = layout.backends.front();
  std::vector<std::pair<Cell, const char*>> more;
  if (std::ranges::count(table, Cell::bus_mb_per_s) > 0)
    more.emplace_back(Cell::bus_mb_per_s, "bus bandwidth");
  if (layout.has_limits) more.emplace_back(Cell::share_of_limit, "share of wire speed");
  if (std::ranges::count(layout.backends, "mpi") > 0 && leader != "mpi")
    more.emplace_back(Cell::speedup, layout.has_limits ? "speed-up" : "speed-up over mpi");
  const std::size_t times = columns.size();
  for (const auto& [cell, words] : more) columns.push_back(for_backend(column_of(cell, unit), leader));
  for (; width_of(columns) > width && more.size() > 1 && layout.name_width == 0; more.erase(more.begin()))
    columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(times));
  if (layout.name_width > 0)
    columns[0].width -=
        std::min(width_of(columns) - std::min(width_of(columns), width), columns[0].width - 1);

  legend = "Median times";
  for (std::size_t i = 0; i < more.size(); ++i)
    legend += fmt::format("{}{}",
                          i == 0                ? fmt::format("; then {}'s ", leader)
                          : i + 1 < more.size() ? ", "
                                                : " and ",
                          more[i].second);
  legend += '.';
  return columns;
}

}  // namespace fabmark::bench
