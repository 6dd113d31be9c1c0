#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <random>
#include <string>

#include "results/trend/trend.hpp"

namespace fabmark::test {

using namespace results;

/// Standard deviations of the logarithm of a time, by what shares the noise.
struct Noise {
  double row = 0;
  double launch = 0;
  double night = 0;
  double outliers = 0;   ///< the share that is 1.5 to 3 times as slow, of each kind of noise that there is
  double carry = 0;      ///< the correlation of one night's noise with the next one's
  double row_night = 0;  ///< shared by one row's launches of a night, and carried to the next as `night` is
};

/// Nights from 2026-01-01 on, with launches from 02:00 every ten minutes. A benchmark has up to 20 sizes.
struct Simulation {
  std::size_t rows = 1;
  std::size_t nights = 60;
  std::size_t launches = 3;
  Noise noise;

  /// The true time of a row in a night.
  std::function<double(std::size_t row, double night)> time = [](std::size_t, double) { return 1.0; };

  History history(unsigned seed) const {
    using namespace std::chrono;
    std::mt19937 random(seed);
    std::normal_distribution normal;
    std::uniform_real_distribution uniform;
    const auto spike = [&](double deviation) {
      return deviation > 0 && uniform(random) < noise.outliers ? std::log(1.5 + 1.5 * uniform(random)) : 0;
    };
    const auto draw = [&](double deviation) {
      const double usual = deviation * normal(random);
      return usual + spike(deviation);
    };

    std::vector<RowHistory> all_rows;
    for (std::size_t row = 0; row < rows; ++row) {
      Result result;
      result.benchmark = "benchmark" + std::to_string(row / 20);
      result.bytes = std::uint64_t{8} << row % 20;
      all_rows.push_back({{RowKey::of(result)}, &metrics.front()});
    }
    std::vector<DatedLaunch> all_launches;
    const auto carry_on = [&](double& weather) {
      weather = noise.carry * weather + std::sqrt(1 - noise.carry * noise.carry) * normal(random);
    };
    double weather = normal(random);
    std::vector<double> row_weather(rows);
    if (noise.row_night > 0) std::ranges::generate(row_weather, [&] { return normal(random); });
    for (std::size_t night = 0; night < nights; ++night) {
      carry_on(weather);
      if (noise.row_night > 0) std::ranges::for_each(row_weather, carry_on);
      const double of_night = noise.night * weather + spike(noise.night);
      for (std::size_t i = 0; i < launches; ++i) {
        const double shared = of_night + draw(noise.launch);
        for (std::size_t row = 0; row < rows; ++row) {
          const double level =
              std::log(time(row, static_cast<double>(night))) + noise.row_night * row_weather[row];
          all_rows[row].points.push_back({all_launches.size(), level + shared + draw(noise.row)});
        }
        all_launches.push_back({{.run_id = fmt::format("n{}-{}", night, i)},
                                sys_days(2026y / 1 / 1) + days(night) + 2h + minutes(10 * i)});
      }
    }
    return {std::move(all_launches), std::move(all_rows)};
  }
};

}  // namespace fabmark::test
