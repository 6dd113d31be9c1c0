#include "results/import/rates.hpp"

#include <algorithm>

#include "results/import/cells.hpp"
#include "util/error.hpp"

namespace fabmark::results {

RateRange size_over_time(double bytes, double us, double last_digit_us) {
  return {bytes / (us + last_digit_us / 2), bytes / std::max(us - last_digit_us / 2, 1e-9),
          "the size over the time"};
}

RateRange size_times_message_rate(const Result& row) {
  const double mb = static_cast<double>(row.bytes.value_or(0)) / 1e6;
  return {mb * (*row.transfers_per_s - 1), mb * (*row.transfers_per_s + 1),
          "the size times the message rate"};
}

std::optional<double> check_rate(Result& row, const RateRange& expected, double last_digit,
                                 const std::vector<double>& units) {
  // Some tools compute in single precision, or print only four digits.
  constexpr double slack = 1.002;
  const double printed = *row.mb_per_s;
  const auto fitting = std::ranges::find_if(units, [&](double unit) {
    return (printed + last_digit / 2) * unit * slack >= expected.low &&
           (printed - last_digit / 2) * unit <= expected.high * slack;
  });
  const bool fits = fitting != units.end();
  store_cell(row, *find_column("mb_per_s"), "bandwidth", printed * (fits ? *fitting : units.front()));
  if (fits) return *fitting;
  row.caveats.insert(Caveat::inconsistent);
  add_note(row.note, fmt::format("the bandwidth is not {}", expected.formula));
  return std::nullopt;
}

}  // namespace fabmark::results
