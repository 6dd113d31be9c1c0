#include "results/html/dates.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>

namespace fabmark::results {
namespace {

constexpr double most_date_ticks = 6;
constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;

/// Within the years 1 to 9999, whatever a file holds.
std::tm calendar_of(double time) {
  return fmt::gmtime(static_cast<std::time_t>(std::clamp(time, -6e10, 2.5e11)));
}

std::vector<DateTick> ticks_by_seconds(double low, double high, double step) {
  constexpr double first_monday = 4 * day;
  std::vector<DateTick> ticks;
  for (int i = 0; i <= most_date_ticks; ++i) {
    const double time = first_monday + (std::ceil((low - first_monday) / step) + i) * step;
    if (time > high) break;
    const std::tm date = calendar_of(time);
    ticks.push_back({time, step < minute               ? fmt::format("{:%T}", date)
                           : std::fmod(time, day) != 0 ? fmt::format("{:%R}", date)
                                                       : fmt::format("{} {:%b}", date.tm_mday, date)});
  }
  return ticks;
}

std::vector<DateTick> ticks_by_months(double low, double high, int step) {
  const std::tm start = calendar_of(low);
  const int first = ((start.tm_year * 12 + start.tm_mon) / step + 1) * step;
  std::vector<DateTick> ticks;
  for (int i = 0; i <= most_date_ticks; ++i) {
    std::tm date{.tm_mday = 1, .tm_mon = first + i * step};
    const auto time = static_cast<double>(timegm(&date));  // which carries the months over into years
    if (time > high) break;
    ticks.push_back({time, date.tm_mon == 0 ? fmt::format("{:%Y}", date) : fmt::format("{:%b}", date)});
  }
  return ticks;
}

}  // namespace

std::string day_text(double time) { return fmt::format("{:%F}", calendar_of(time)); }

std::string minute_text(double time) { return fmt::format("{:%F %R}", calendar_of(time)); }

std::vector<DateTick> date_ticks(double low, double high) {
  const double rough = (high - low) / most_date_ticks;
  for (const double step :
       {1.0, 2.0, 5.0, 15.0, 30.0, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour,
        6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day}) {
    if (step >= rough) return ticks_by_seconds(low, high, step);
  }
  const double months = rough / (30.5 * day);
  for (const int step : {1, 2, 3, 6}) {
    if (step >= months) return ticks_by_months(low, high, step);
  }
  return ticks_by_months(low, high, 12 * static_cast<int>(std::ceil(std::min(months / 12, 2000.0))));
}

}  // namespace fabmark::results
