#include "bench/harness/flow_meter.hpp"

#include <algorithm>
#include <array>

namespace fabmark::bench {

Totals FlowMeter::total(std::size_t flows, const std::map<std::size_t, Totals>& own) {
  // Only one process fills in a flow's record, so a sum over the ranks gives every record to all of them.
  enum Field : std::size_t { iterations, bytes, began, ended, fields };
  std::vector<std::int64_t> numbers(flows * fields);
  Totals sum;
  Duration wall{};
  for (const auto& [index, flow] : own) {
    std::ranges::copy(
        std::array{static_cast<std::int64_t>(flow.iterations), static_cast<std::int64_t>(flow.bytes),
                   common_time(flow.began), common_time(flow.ended)},
        &numbers[index * fields]);
    sum += flow;
    wall = std::max(wall, flow.wall);
  }
  constexpr std::array counts{&Totals::transfers, &Totals::bytes,      &Totals::wrong,
                              &Totals::lost,      &Totals::duplicates, &Totals::early_markers};
  for (const auto count : counts) numbers.push_back(static_cast<std::int64_t>(sum.*count));
  numbers.push_back(sum.transfer_time.count());
  sum_over_ranks(numbers);

  Totals all{.wall = Duration(max_over_ranks(wall.count())), .transfer_time = Duration(numbers.back())};
  for (std::size_t i = 0; i < counts.size(); ++i) all.*counts[i] = numbers[flows * fields + i];
  std::int64_t start = INT64_MAX;
  for (std::size_t i = 0; i < flows; ++i) start = std::min(start, numbers[i * fields + began]);
  for (std::size_t i = 0; i < flows; ++i) {
    const std::int64_t* record = &numbers[i * fields];
    all.flows.push_back({static_cast<std::uint64_t>(record[iterations]),
                         static_cast<std::uint64_t>(record[bytes]), Duration(record[began] - start),
                         Duration(record[ended] - start)});
    all.iterations = std::max(all.iterations, all.flows[i].iterations);
    all.elapsed = std::max(all.elapsed, all.flows[i].end);
  }
  return all;
}

}  // namespace fabmark::bench
