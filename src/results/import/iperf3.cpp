#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "results/import/tool_json.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

constexpr double mb_per_bit = 1 / 8e6;

Result described_by_iperf3(const Json& start) {
  const Json& test = start.at("test_start");
  Result row{.benchmark = "iperf3", .variant = lower_case(json_text(test.at("protocol")))};
  if (test.value("reverse", 0.0) != 0) append_word(row.variant, "reverse");
  store_json(row, "bytes", test.at("blksize"));
  if (const double rate = start.value("target_bitrate", 0.0); rate > 0)
    row.settings = fmt::format("rate={:.0f}", rate);

  row.environment = start.value("version", "");
  // The output of uname: "Linux node1 6.1.0 ...".
  const std::string system = start.value("system_info", "");
  if (const Words words = words_of(system); words.size() > 1) row.hosts = words[1];
  if (start.contains("connecting_to"))
    append_word(row.hosts, json_text(start.at("connecting_to").at("host")));
  if (start.contains("timestamp")) {
    const double seconds = std::clamp(start.at("timestamp").value("timesecs", 0.0), 0.0, 1e11);
    row.started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(seconds)));
  }
  return row;
}

/// What arrived in one direction, whose members in `end` have this suffix.
double delivered_bits_per_s(const Json& document, const std::string& suffix, Result& row) {
  const Json& end = document.at("end");
  if (!end.contains("sum_received" + suffix)) {
    // In older versions, UDP has one total, whose rate is the sender's.
    const Json& sum = end.at("sum");
    const double datagrams = sum.at("packets").get<double>() - sum.at("lost_packets").get<double>();
    return datagrams * static_cast<double>(row.bytes.value_or(0)) * 8 / sum.at("seconds").get<double>();
  }
  const double received = end.at("sum_received" + suffix).at("bits_per_second");
  if (received != 0 || !document.at("start").contains("accepted_connection")) return received;
  row.note = "the rate is the sender's: a server is not told what arrived";
  return end.at("sum_sent" + suffix).at("bits_per_second");
}

void count_datagrams(const Json& end, Result& row) {
  double sent = 0;
  double lost = 0;
  for (const char* direction : {"sum", "sum_bidir_reverse"}) {
    if (!end.contains(direction)) continue;
    sent += end.at(direction).at("packets").get<double>();
    // Datagrams that come twice can make iperf3's count negative.
    lost += std::max(0.0, end.at(direction).at("lost_packets").get<double>());
  }
  store_json(row, "lost", lost);
  store_json(row, "transfers", std::max(0.0, sent - lost));
}

/// Only TCP has each stream's rate at the receiver.
void find_slowest_stream(const Json& streams, Result& row) {
  std::vector<double> rates;
  for (const Json& stream : streams) {
    if (stream.contains("receiver")) rates.push_back(stream.at("receiver").at("bits_per_second"));
  }
  if (rates.size() > 1) store_json(row, "min_stream_mb_per_s", std::ranges::min(rates), mb_per_bit);
}

}  // namespace

Result iperf3_result(const Json& document) {
  if (document.contains("error"))
    fail<UsageError>("iperf3 failed: {}", excerpt(json_text(document.at("error"))));
  const Json& end = document.at("end");
  Result row = described_by_iperf3(document.at("start"));
  row.label = document.value("title", "");

  const bool bidirectional = end.contains("sum_received_bidir_reverse");
  if (bidirectional) append_word(row.variant, "bidirectional");
  store_json(row, "streams", document.at("start").at("test_start").at("num_streams"), bidirectional ? 2 : 1);
  double bits_per_s = delivered_bits_per_s(document, "", row);
  if (bidirectional) bits_per_s += delivered_bits_per_s(document, "_bidir_reverse", row);
  if (!std::isfinite(bits_per_s)) fail<UsageError>("the test of iperf3 took no time");
  store_json(row, "mb_per_s", bits_per_s, mb_per_bit);

  if (row.variant.starts_with("udp")) count_datagrams(end, row);
  if (row.note.empty() && end.contains("streams")) find_slowest_stream(end.at("streams"), row);
  if (end.contains("cpu_utilization_percent"))
    store_json(row, "cpu_percent", end.at("cpu_utilization_percent").at("host_total"));
  return row;
}

}  // namespace fabmark::results
