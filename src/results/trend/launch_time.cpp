#include "results/trend/launch_time.hpp"

#include <fmt/chrono.h>

#include <regex>

#include "results/html/dates.hpp"

namespace fabmark::results {
namespace {

/// Groups 1 to 6 are the year to the second, and 7 to 9 the zone's sign, hours and minutes.
std::optional<LaunchTime> time_of(const std::smatch& match) {
  using namespace std::chrono;
  const auto number = [&](std::size_t group) { return match[group].matched ? std::stoi(match[group]) : 0; };
  const year_month_day date = year(number(1)) / number(2) / number(3);
  if (!date.ok() || number(4) > 23 || number(5) > 59 || number(6) > 60) return std::nullopt;
  const minutes zone = (match[7] == "-" ? -1 : 1) * (hours(number(8)) + minutes(number(9)));
  return sys_days(date) + hours(number(4)) + minutes(number(5)) - zone +
         duration<double>(match[6].matched ? std::stod(match[6]) : 0);
}

}  // namespace

std::optional<LaunchTime> parse_time(std::string_view text) {
  static const std::regex form(
      R"((\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d(?:\.\d{1,9})?))?)?)"
      R"( ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?)?)");
  const std::string whole(text);
  std::smatch match;
  return std::regex_match(whole, match, form) ? time_of(match) : std::nullopt;
}

std::optional<LaunchTime> time_in_path(const std::string& path) {
  static const std::regex form(
      R"((?:^|\D)(20\d\d)[-_/]?(\d\d)[-_/]?(\d\d)(?:[-_T]?([01]\d|2[0-3])[-:]?([0-5]\d)(?:[-:]?([0-5]\d))?)?(?!\d))");
  std::optional<LaunchTime> last;
  for (std::sregex_iterator match(path.begin(), path.end(), form); match != std::sregex_iterator(); ++match) {
    if (const auto time = time_of(*match)) last = time;
  }
  return last;
}

std::string date_text(LaunchTime time) { return day_text(time.time_since_epoch().count()); }

std::string time_text(LaunchTime time) { return minute_text(time.time_since_epoch().count()); }

std::string iso_time_text(LaunchTime time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(time.time_since_epoch().count())));
}

}  // namespace fabmark::results
