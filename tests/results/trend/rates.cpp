// Prints how often fabmark-trend is right on simulated nights, as a Markdown table. scripts/figures/trend
// runs it.
//   trend_rates ROWS SERIES
#include <fmt/core.h>

#include "results/trend/simulation.hpp"
#include "util/units.hpp"

namespace fabmark::test {
namespace {

using Judge = std::function<bool(const Trend&, unsigned seed)>;

/// Above the seeds of the tests, on which the method was tuned.
constexpr unsigned first_seed = 100'000;

/// Any night from the 11th to the 51st.
std::size_t night_of_step(unsigned seed) { return 10 + seed % 41; }

struct Rates {
  std::size_t rows;
  unsigned series;

  /// The percentage of series in which `judge` holds.
  double percent(const Noise& noise, const std::function<double(std::size_t, double, unsigned)>& time,
                 const Judge& judge) const {
    unsigned count = 0;
    for (unsigned seed = first_seed; seed < first_seed + series; ++seed) {
      const Simulation simulation{.rows = rows, .noise = noise, .time = [&](std::size_t row, double night) {
                                    return time(row, night, seed);
                                  }};
      const History history = simulation.history(seed);
      count += judge(find_trend(history, {}), seed) ? 1 : 0;
    }
    return 100.0 * count / series;
  }

  void print(std::string_view title, const Noise& noise) const {
    const Judge any = [](const Trend& trend, unsigned) { return !trend.changes.empty(); };
    const Judge fails = [](const Trend& trend, unsigned) { return trend.failed(); };
    const Judge placed = [](const Trend& trend, unsigned seed) {
      if (!trend.failed() || trend.changes.size() != 1) return false;
      const Transition place = trend.changes[0].place;
      return place.is_step() && place.last / 3 + 2 >= night_of_step(seed) &&
             place.last / 3 <= night_of_step(seed) + 2;
    };
    const Judge named = [](const Trend& trend, unsigned) {
      return trend.failed() && trend.changes.size() == 1 && !trend.changes[0].place.is_step();
    };
    const auto cells = [&](std::size_t changed) {
      const auto step = [=](std::size_t row, double night, unsigned seed) {
        return row < changed && night >= static_cast<double>(night_of_step(seed)) ? 1.15 : 1;
      };
      const auto drift = [=](std::size_t row, double night, unsigned) {
        return row < changed ? std::pow(1.004, night) : 1;
      };
      return fmt::format("{:.1f} | {:.1f} ({:.1f})", percent(noise, step, placed),
                         percent(noise, drift, fails), percent(noise, drift, named));
    };
    const double alarms = percent(
        noise, [](std::size_t, double, unsigned) { return 1.0; }, any);
    fmt::print("| {} | {} | {:.1f} | {} | {} |\n", rows, title, alarms, cells(rows),
               rows > 1 ? cells(1) : " | ");
  }
};

}  // namespace
}  // namespace fabmark::test

int main(int argc, char** argv) try {
  using namespace fabmark;
  if (argc != 3) return 2;
  const test::Rates rates{parse_whole(argv[1], 1, 100'000),
                          static_cast<unsigned>(parse_whole(argv[2], 1, 1'000'000))};
  // Each kind of noise adds up to 10%, and has about 5% of outliers in all.
  const double third = 0.1 / std::sqrt(3);
  rates.print("each row's own", {.row = 0.1, .outliers = 0.05});
  if (rates.rows > 1) rates.print("the launch's", {.launch = 0.1, .outliers = 0.05});
  rates.print("mixed", {third, third, third, 0.05 / 3});
  rates.print("the night's", {.night = 0.1, .outliers = 0.05});
  rates.print("mixed, nights correlated by 0.5", {third, third, third, 0.05 / 3, 0.5});
  return 0;
} catch (const std::exception& error) {
  fabmark::tell_user(error.what());
  return 2;
}
