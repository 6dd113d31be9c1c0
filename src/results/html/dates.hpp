#pragma once

#include <string>
#include <vector>

// Times are in seconds since 1970, and are written in UTC.
namespace fabmark::results {

struct DateTick {
  double time;
  std::string label;
};

/// "2026-03-01"
std::string day_text(double time);

/// "2026-03-01 02:30"
std::string minute_text(double time);

/// At most seven round times between `low` and `high`: hours, days, months or years, as far as they reach.
std::vector<DateTick> date_ticks(double low, double high);

}  // namespace fabmark::results
