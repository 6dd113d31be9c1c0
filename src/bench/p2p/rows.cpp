#include "bench/p2p/rows.hpp"

#include <algorithm>

#include "bench/p2p/loops/atomic_model.hpp"

namespace fabmark {
namespace {

template <class Enum>
std::vector<Enum> chosen(std::optional<Enum> choice) {
  const auto all = all_of_enum<Enum>();
  return choice ? std::vector{*choice} : std::vector<Enum>(all.begin(), all.end());
}

std::vector<PlannedRow> size_rows(const TwoHostOptions& options, const Rendezvous& meeting) {
  const Provider& provider = meeting.link().endpoint().provider();
  std::vector<PlannedRow> rows;
  for (const std::uint64_t bytes : options.sweep.sizes) {
    if (bytes == 0 && provider.requirement().delivery_complete && provider.defects().confirms_nothing_empty) {
      fail<UsageError>("-S: {} in libfabric {} never confirms the delivery of 0 bytes", provider.name(),
                       libfabric_version());
    }
    if (bytes <= meeting.longest_message()) {
      rows.push_back({{bytes}});
    } else if (!options.open_sweep) {
      fail<UsageError>("-S: {} bytes are above the limit of {} bytes on {} {} endpoints", bytes,
                       meeting.longest_message(), provider.name(), name_of(options.plan.endpoint));
    }
  }
  return rows;
}

std::string why_not(const Endpoint& endpoint, AtomicKind kind, std::uint64_t bytes) {
  const std::string provider = endpoint.provider().name();
  const std::size_t element = size_of(kind.type);
  if (!is_defined(kind.op, kind.type))
    return fmt::format("{} is not defined on {}", name_of(kind.op), name_of(kind.type));
  const std::size_t most = endpoint.atomic_limit(kind) * element;
  if (most == 0) return fmt::format("{} has no {} on {}", provider, name_of(kind.op), name_of(kind.type));
  if (bytes % element != 0) return fmt::format("-S {} is no whole number of {}", bytes, name_of(kind.type));
  return bytes > most ? fmt::format("-S {} is above the limit of {} bytes on {}", bytes, most, provider) : "";
}

void add_atomic_rows(const TwoHostOptions& options, const Endpoint& endpoint, AtomicKind kind,
                     std::vector<PlannedRow>& rows) {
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

std::vector<PlannedRow> atomic_rows(const TwoHostOptions& options, const Endpoint& endpoint) {
  const AtomicChoice& choice = options.atomics;
  std::vector<PlannedRow> rows;
  for (const AtomicOp op : chosen(choice.op)) {
    for (const AtomicForm form : chosen(choice.form)) {
      if (!has_form(op, form)) continue;
      for (const AtomicType type : chosen(choice.type))
        add_atomic_rows(options, endpoint, {form, op, type}, rows);
    }
    if (rows.size() > 1'000'000)
      fail<UsageError>("-S: that makes more than a million rows; give fewer sizes");
  }
  if (rows.empty()) fail<UsageError>("--form: {} has no {} form", name_of(*choice.op), name_of(*choice.form));
  if (std::all_of(rows.begin(), rows.end(), [](const PlannedRow& row) { return !row.skipped.empty(); })) {
    fail<UsageError>("-o and -z leave nothing to measure: {}", rows.front().skipped);
  }
  return rows;
}

std::string variant_of(const RunPlan& plan, const RunPoint& point) {
  std::string text(name_of(point.one_at_a_time ? Pattern::latency : plan.pattern));
  if (plan.benchmark == Benchmark::rma) text = fmt::format("{} {}", name_of(plan.rma_op), text);
  if (plan.benchmark == Benchmark::atomic) {
    text = fmt::format("{} {} {}", name_of(point.atomic.form), name_of(point.atomic.op), text);
  }
  if (plan.tagged) text += " tagged";
  if (plan.burst > 1) text += fmt::format(" burst={}", plan.burst);
  if (plan.bidirectional) text += " bidirectional";
  if (plan.endpoint != EndpointType::rdm) text += fmt::format(" {}", name_of(plan.endpoint));
  return text;
}

std::string settings_of(const Link& link, const RunPoint& point) {
  const RunPlan& plan = link.plan();
  const bool windows = !plan.takes_turns() && plan.pattern != Pattern::latency && !point.one_at_a_time;
  const Provider& provider = link.endpoint().provider();
  const bool confirmed = provider.requirement().delivery_complete ||
                         (provider.requirement().wish_write_order && !provider.orders_writes());
  const char* path = link.device() == nullptr ? "" : link.is_staged() ? " path=staged" : " path=direct";
  return fmt::format("{}completion={} wait={} inject={}{}{}",
                     windows ? fmt::format("window={} ", plan.window) : "", name_of(plan.completion),
                     name_of(plan.wait), confirmed ? 0 : link.inject_limit().value_or(0),
                     confirmed ? " delivery=complete" : "", path);
}

}  // namespace

std::vector<PlannedRow> plan_rows(const TwoHostOptions& options, const Rendezvous& meeting) {
  return options.plan.benchmark == Benchmark::atomic ? atomic_rows(options, meeting.link().endpoint())
                                                     : size_rows(options, meeting);
}

void name_row(const Link& link, const RunPoint& point, Result& row) {
  const RunPlan& plan = link.plan();
  row.benchmark = name_of(plan.benchmark);
  row.variant = variant_of(plan, point);
  if (link.device() != nullptr) append_word(row.variant, link.device()->identity().kind);
  row.provider = link.endpoint().provider().name();
  if (plan.benchmark == Benchmark::atomic) row.dtype = name_of(point.atomic.type);
  row.ranks = 2;
  row.bytes = point.bytes;
  row.settings = settings_of(link, point);
}

Table table_for(const TwoHostOptions& options) {
  const RunPlan& plan = options.plan;
  Table table = standard_table({Cell::wrong});
  if (plan.endpoint == EndpointType::dgram) table.push_back(Cell::lost);
  if (plan.pattern == Pattern::poll && options.sweep.effort.verify) table.push_back(Cell::early_markers);
  if (options.sweep.effort.interval) table.push_back(Cell::step);
  if (plan.benchmark == Benchmark::atomic) table.insert(table.end(), {Cell::variant, Cell::dtype});
  return table;
}

std::string conventions_of(const RunPlan& plan) {
  std::string time = "usec/xfer is a window's time over its transfers, as are p50, p99 and max";
  if (plan.pattern == Pattern::stream)
    time = "usec/xfer runs until all has arrived; p50, p99 and max are the sender's pace";
  if (plan.pattern == Pattern::latency) time = "usec/xfer is a whole round trip";
  if (plan.takes_turns())
    time = plan.burst == 1 ? "usec/xfer is half a round trip" : "usec/xfer is half a turn over its burst";
  if (plan.benchmark == Benchmark::atomic)
    time = "usec/xfer is a whole round trip, or a window's time over its operations";
  const bool both = plan.bidirectional || plan.takes_turns();
  return fmt::format("{}; MB is 10^6 bytes of delivered payload{}; k and m are powers of 1024", time,
                     both ? ", both directions together" : "");
}

}  // namespace fabmark
