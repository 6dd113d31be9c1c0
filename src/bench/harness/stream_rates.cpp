#include "bench/harness/stream_rates.hpp"

#include <algorithm>

namespace fabmark::bench {

void StreamRates::add(std::span<const Delivered> streams, std::uint64_t iterations) {
  iterations_ += iterations;
  for (std::vector<Delivered>* sums : {&whole_, &interval_}) {
    sums->resize(streams.size());
    for (std::size_t i = 0; i < streams.size(); ++i) {
      (*sums)[i].bytes += streams[i].bytes;
      (*sums)[i].time += streams[i].time;
    }
  }
}

std::vector<double> StreamRates::describe(const Totals& totals, Result& row) const {
  std::vector<double> rates;
  for (const Delivered& each : totals.iterations == iterations_ ? whole_ : interval_)
    rates.push_back(each.bytes == 0 ? 0 : static_cast<double>(each.bytes) / in_microseconds(each.time));
  interval_.clear();
  row.streams = rates.size();
  if (!rates.empty()) row.min_stream_mb_per_s = std::ranges::min(rates);
  return rates;
}

}  // namespace fabmark::bench
