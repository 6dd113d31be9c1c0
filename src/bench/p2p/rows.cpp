#include "bench/p2p/rows.hpp"

#include <algorithm>

#include "bench/p2p/fabtests_options.hpp"
#include "bench/p2p/loops/atomic_model.hpp"

namespace fabmark::bench {
namespace {

template <class Enum>
std::vector<Enum> chosen(std::optional<Enum> choice) {
  const auto all = all_of_enum<Enum>();
  return choice ? std::vector{*choice} : std::vector<Enum>(all.begin(), all.end());
}

std::vector<RowSpec> size_rows(const TwoHostOptions& options, const Session& session) {
  const transport::Provider& provider = session.channel().endpoint().provider();
  std::vector<RowSpec> rows;
  for (const std::uint64_t bytes : options.sweep.sizes) {
    if (bytes == 0 && provider.requirement().delivery_complete && provider.defects().confirms_nothing_empty) {
      fail<Unsupported>("-S: {} in libfabric {} never confirms the delivery of 0 bytes", provider.name(),
                        transport::libfabric_version());
    }
    if (bytes == 0 && options.config.is_rma(RmaOp::read) && provider.defects().stalls_on_empty_read) {
      if (options.sweep.sizes.size() == 1)
        fail<Unsupported>("-S: {} never completes a read of 0 bytes", provider.name());
      rows.push_back({{bytes}, provider.name() + " never completes a read of 0 bytes"});
    } else if (bytes <= session.longest_message()) {
      rows.push_back({{bytes}});
    } else if (!options.stops_at_limit) {
      fail<Unsupported>("-S: {} bytes are above the limit of {} bytes on {} {} endpoints", bytes,
                        session.longest_message(), provider.name(), name_of(options.config.endpoint));
    }
  }
  return rows;
}

std::string why_not(const transport::Endpoint& endpoint, transport::AtomicKind kind, std::uint64_t bytes) {
  const std::string provider = endpoint.provider().name();
  const std::size_t element = size_of(kind.type);
  if (!is_defined(kind.op, kind.type))
    return fmt::format("{} is not defined on {}", name_of(kind.op), name_of(kind.type));
  if (kind.op == transport::AtomicOp::read && endpoint.provider().defects().crashes_on_atomic_read) {
    return fmt::format("{} in libfabric {} crashes on atomic reads", provider,
                       transport::libfabric_version());
  }
  const std::size_t most = endpoint.atomic_limit(kind) * element;
  if (most == 0) return fmt::format("{} has no {} on {}", provider, name_of(kind.op), name_of(kind.type));
  if (bytes % element != 0) return fmt::format("-S {} is no whole number of {}", bytes, name_of(kind.type));
  return bytes > most ? fmt::format("-S {} is above the limit of {} bytes on {}", bytes, most, provider) : "";
}

void add_atomic_rows(const TwoHostOptions& options, const transport::Endpoint& endpoint,
                     transport::AtomicKind kind, std::vector<RowSpec>& rows) {
  const AtomicChoice& choice = options.atomics;
  for (const std::uint64_t size : options.sweep.sizes) {
    const std::uint64_t bytes = size == 0 ? size_of(kind.type) : size;
    const std::string skipped = why_not(endpoint, kind, bytes);
    for (const Pattern pattern : {Pattern::latency, Pattern::window}) {
      if (choice.pattern.value_or(pattern) == pattern)
        rows.push_back({{bytes, kind, pattern == Pattern::latency}, skipped});
    }
  }
}

std::vector<RowSpec> atomic_rows(const TwoHostOptions& options, const transport::Endpoint& endpoint) {
  const AtomicChoice& choice = options.atomics;
  std::vector<RowSpec> rows;
  for (const transport::AtomicOp op : chosen(choice.op)) {
    for (const transport::AtomicForm form : chosen(choice.form)) {
      if (!has_form(op, form)) continue;
      for (const transport::AtomicType type : chosen(choice.type))
        add_atomic_rows(options, endpoint, {form, op, type}, rows);
    }
    if (rows.size() > 1'000'000)
      fail<UsageError>("-S: that makes more than a million rows; give fewer sizes");
  }
  if (rows.empty()) fail<UsageError>("--form: {} has no {} form", name_of(*choice.op), name_of(*choice.form));
  if (std::all_of(rows.begin(), rows.end(), [](const RowSpec& row) { return !row.skipped.empty(); })) {
    const std::string reason = fmt::format("-o and -z leave nothing to measure: {}", rows.front().skipped);
    const bool sound = std::ranges::any_of(rows, [](const RowSpec& row) {
      const transport::AtomicKind kind = row.point.atomic;
      return is_defined(kind.op, kind.type) && row.point.bytes % size_of(kind.type) == 0;
    });
    sound ? throw Unsupported(reason) : throw UsageError(reason);
  }
  return rows;
}

std::string variant_of(const RunConfig& config, const RunPoint& point) {
  std::string text(name_of(point.one_at_a_time ? Pattern::latency : config.pattern));
  if (config.benchmark == Benchmark::rma) text = fmt::format("{} {}", name_of(config.rma_op), text);
  if (config.benchmark == Benchmark::atomic) {
    text = fmt::format("{} {} {}", name_of(point.atomic.form), name_of(point.atomic.op), text);
  }
  if (config.tagged) text += " tagged";
  if (config.burst > 1) text += fmt::format(" burst={}", config.burst);
  if (config.bidirectional) text += " bidirectional";
  if (config.endpoint != transport::EndpointType::rdm) text += fmt::format(" {}", name_of(config.endpoint));
  return text;
}

std::string settings_of(const Channel& channel, const RunPoint& point) {
  const RunConfig& config = channel.config();
  const bool windows = !config.takes_turns() && config.pattern != Pattern::latency && !point.one_at_a_time;
  const transport::Provider& provider = channel.endpoint().provider();
  const bool confirmed = provider.requirement().delivery_complete ||
                         (provider.requirement().prefer_write_order && !provider.orders_writes());
  const char* path = channel.device() == nullptr ? "" : channel.is_staged() ? " path=staged" : " path=direct";
  return fmt::format(
      "{}completion={} wait={} inject={}{}{}{}{}", windows ? fmt::format("window={} ", config.window) : "",
      name_of(config.completion), name_of(config.wait), confirmed ? 0 : channel.inject_limit().value_or(0),
      !confirmed                                 ? ""
      : provider.requirement().acknowledged_only ? " delivery=acknowledged"
                                                 : " delivery=complete",
      path, config.rate != 0 ? fmt::format(" rate={}", config.rate) : "", fabtests_settings(channel));
}

}  // namespace

std::vector<RowSpec> list_rows(const TwoHostOptions& options, const Session& session) {
  return options.config.benchmark == Benchmark::atomic ? atomic_rows(options, session.channel().endpoint())
                                                       : size_rows(options, session);
}

void name_row(const Channel& channel, const RunPoint& point, Result& row) {
  const RunConfig& config = channel.config();
  row.benchmark = name_of(config.benchmark);
  row.variant = variant_of(config, point);
  if (channel.device() != nullptr) append_word(row.variant, channel.device()->identity().kind);
  row.provider = channel.endpoint().provider().name();
  if (config.benchmark == Benchmark::atomic) row.dtype = name_of(point.atomic.type);
  row.bytes = point.bytes;
  const bool overlaps = config.pattern == Pattern::window || config.pattern == Pattern::stream;
  if (config.benchmark == Benchmark::bandwidth || (overlaps && !point.one_at_a_time))
    row.metric = results::rate_metric;
  row.settings = settings_of(channel, point);
}

Table table_for(const TwoHostOptions& options) {
  const RunConfig& config = options.config;
  Table table = results::standard_table({Cell::wrong});
  if (config.endpoint == transport::EndpointType::dgram) table.push_back(Cell::lost);
  if (config.pattern == Pattern::poll && options.sweep.timing.verify) table.push_back(Cell::early_markers);
  if (config.streams != 1 || options.pairs)
    table.insert(table.end(), {Cell::streams, Cell::min_stream_mb_per_s});
  if (options.sweep.timing.interval) table.push_back(Cell::step);
  if (config.benchmark == Benchmark::atomic) table.insert(table.end(), {Cell::variant, Cell::dtype});
  return table;
}

std::string screen_legend_of(const RunConfig& config, std::size_t streams) {
  std::string text = "Times are those of one transfer in a window.";
  if (config.pattern == Pattern::stream) text = "The clock runs until all has arrived.";
  if (config.pattern == Pattern::latency) text = "Times are of a whole round trip.";
  if (config.takes_turns())
    text = config.burst == 1 ? "Times are half a round trip." : "Times are half a turn over its burst.";
  if (config.benchmark == Benchmark::atomic)
    text = "Times are of a round trip, or of one operation in a window.";
  if (config.rate != 0) text = "Times run from when a transfer was due.";
  if (streams > 1) return fmt::format("{} Rates are of all {} streams.", text, streams);
  return config.bidirectional || config.takes_turns() ? text + " Rates count both directions." : text;
}

std::string conventions_of(const RunConfig& config, const results::RateUnit& unit) {
  std::string time = "usec/xfer is a window's time over its transfers, as are p50, p99 and max";
  if (config.pattern == Pattern::stream)
    time = "usec/xfer runs until all has arrived; p50, p99 and max are the sender's pace";
  if (config.pattern == Pattern::latency) time = "usec/xfer is a whole round trip";
  if (config.takes_turns())
    time = config.burst == 1 ? "usec/xfer is half a round trip" : "usec/xfer is half a turn over its burst";
  if (config.benchmark == Benchmark::atomic)
    time = "usec/xfer is a whole round trip, or a window's time over its operations";
  if (config.rate != 0) {
    time = config.takes_turns() ? "times are half a round trip, from when the ping was due"
           : config.pattern == Pattern::stream
               ? "times are how late the last transfer of a window was sent"
               : "times run from when the last transfer of a window was due until it is confirmed";
  }
  const bool both = config.bidirectional || config.takes_turns();
  return fmt::format("{}; {} of delivered payload{}; k and m are powers of 1024", time, unit.definition,
                     both ? ", both directions together" : "");
}

}  // namespace fabmark::bench
