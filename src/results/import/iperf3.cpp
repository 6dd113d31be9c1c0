#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "results/import/rates.hpp"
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
  for (const char* peer : {"connecting_to", "accepted_connection"}) {
    if (start.contains(peer)) append_word(row.hosts, json_text(start.at(peer).at("host")));
  }
  if (start.contains("timestamp")) {
    const double seconds = std::clamp(start.at("timestamp").value("timesecs", 0.0), 0.0, 1e11);
    row.started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(seconds)));
  }
  return row;
}

/// The rate of one direction, and the bytes and time that it stands for.
struct Received {
  double mb_per_s;
  double bytes;
  double seconds;
  bool is_senders;  ///< a server is not told how much of what it sent has arrived
};

/// The direction whose members in `end` have this suffix.
Received delivery_of(const Json& document, const std::string& suffix, double block_size) {
  const Json& end = document.at("end");
  const Json& start = document.at("start");
  const bool server_sends = !suffix.empty() || start.at("test_start").value("reverse", 0.0) != 0;
  const bool is_senders = server_sends && start.contains("accepted_connection");
  if (!end.contains("sum_received" + suffix)) {
    // In older versions, UDP has one total, whose rate is the sender's.
    const Json& sum = end.at("sum" + suffix);
    const double bytes =
        (sum.at("packets").get<double>() - sum.at("lost_packets").get<double>()) * block_size;
    const double seconds = sum.at("seconds");
    return {bytes / seconds / 1e6, bytes, seconds, is_senders};
  }
  const Json& sum = end.at((is_senders ? "sum_sent" : "sum_received") + suffix);
  return {sum.at("bits_per_second").get<double>() * mb_per_bit, sum.value("bytes", 0.0),
          sum.value("seconds", 0.0), is_senders};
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

/// A server also writes a document when it is stopped while it waits, and when something that is no client
/// connects.
bool is_idle_server(const Json& document) {
  const std::string error = document.value("error", "");
  return !document.at("start").contains("test_start") &&
         (error.starts_with("interrupt - the server has terminated") ||
          text_after(error, "cookie at server"));
}

}  // namespace

void read_iperf3_json(const Json& document, RowStream& rows) {
  if (is_idle_server(document)) return;
  if (document.contains("error"))
    fail<UsageError>("iperf3 failed: {}", excerpt(json_text(document.at("error"))));
  const Json& end = document.at("end");
  Result row = described_by_iperf3(document.at("start"));
  row.label = document.value("title", "");

  std::vector<std::string> directions{""};
  if (end.contains("sum_received_bidir_reverse") || end.contains("sum_bidir_reverse")) {
    directions.emplace_back("_bidir_reverse");
    append_word(row.variant, "bidirectional");
  }
  store_json(row, "streams", document.at("start").at("test_start").at("num_streams"),
             static_cast<double>(directions.size()));
  double total = 0;
  bool is_senders = false;
  for (const std::string& suffix : directions) {
    const Received delivery = delivery_of(document, suffix, static_cast<double>(row.bytes.value_or(0)));
    if (!std::isfinite(delivery.mb_per_s)) fail<UsageError>("the test of iperf3 took no time");
    row.mb_per_s = delivery.mb_per_s;
    if (delivery.seconds > 0 && row.caveats.empty())
      check_rate(row, size_over_time(delivery.bytes, delivery.seconds * 1e6, 1));
    total += delivery.mb_per_s;
    is_senders = is_senders || delivery.is_senders;
  }
  store_json(row, "mb_per_s", total);

  if (is_senders) add_note(row.note, "the rate is the sender's: a server is not told what arrived");
  if (row.variant.starts_with("udp")) count_datagrams(end, row);
  if (!is_senders && end.contains("streams")) find_slowest_stream(end.at("streams"), row);
  if (end.contains("cpu_utilization_percent") &&
      end.at("cpu_utilization_percent").at("host_total").is_number())
    store_json(row, "cpu_percent", end.at("cpu_utilization_percent").at("host_total"));
  const Json& start = document.at("start");
  rows.begin_table(start.contains("accepted_connection") ? Form::server : Form::tool_json,
                   start.value("cookie", ""));
  rows.add(std::move(row));
}

}  // namespace fabmark::results
