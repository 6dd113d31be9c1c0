#include "bench/traffic/traffic.hpp"

#include <algorithm>

#include "bench/harness/sweep.hpp"
#include "bench/traffic/trials.hpp"

namespace fabmark::bench {
namespace {

/// One split of a bisection, or the flows of another pattern.
struct ChosenFlows {
  const Flows* flows;
  std::string note;
  std::uint64_t wrong = 0;  ///< wrong bytes while the splits were compared
};

class Traffic {
 public:
  Traffic(Job& job, const TrafficOptions& options)
      : job_(job),
        options_(options),
        unit_(options.job.output.rate_unit()),
        network_(job.context().network()),
        sets_(list_flows(options.pattern, job.context().topology(), network_.rails())),
        fan_(most_flows_at_an_endpoint(sets_[0])) {
    for (const Flows& flows : sets_) fan_ = std::max(fan_, most_flows_at_an_endpoint(flows));
    const transport::ProviderLimits limits = network_.limits();
    queue_ = least_on_any_rank(std::min(limits.receive_queue, limits.transmit_queue));
    const std::uint64_t longest_message = least_on_any_rank(limits.message);
    for (const std::uint64_t bytes : options.sweep.sizes) {
      if (bytes == 0 || bytes > longest_message)
        fail<UsageError>("-S: give sizes from 1 to {} bytes, the limit of {}", longest_message,
                         network_.provider().name());
      window_for(bytes);
    }
  }

  void measure_all() {
    Table table = results::standard_table({Cell::wrong, Cell::streams, Cell::min_stream_mb_per_s});
    if (options_.sweep.timing.interval) table.push_back(Cell::step);
    job_.begin(table);
    job_.remark(
        fmt::format(
            "{}: the rate is the total of all streams over one common interval; usec/xfer is the time "
            "of one stream for each message; {} of delivered payload",
            name_of(options_.pattern.pattern), unit_.definition),
        Audience::log);
    job_.remark(
        fmt::format("{}: the bandwidth is that of all streams together.", name_of(options_.pattern.pattern)),
        Audience::screen);
    const std::uint64_t largest = std::ranges::max(options_.sweep.sizes);
    const Flows* at_largest = nullptr;
    for (const std::uint64_t bytes : options_.sweep.sizes) {
      const ChosenFlows chosen = worst_split(bytes);
      measure_load(chosen, bytes);
      if (bytes == largest) at_largest = chosen.flows;
    }
    if (options_.probe_latency) measure_latency(*at_largest, largest);
  }

 private:
  std::uint64_t least_on_any_rank(std::uint64_t own) const {
    return job_.bootstrap().reduce(static_cast<std::int64_t>(std::min<std::uint64_t>(own, INT64_MAX)),
                                   MPI_MIN);
  }

  /// By default, 8 MiB are under way at an endpoint. That fills 400 Gbit/s for a round trip of 160 us, and
  /// does not take long to drain on a slow link. Each flow also needs a place in the queues for its credits.
  std::uint64_t window_for(std::uint64_t bytes) const {
    const std::uint64_t most = std::max<std::uint64_t>(queue_ / fan_, 1) - 1;
    if (most < options_.window.value_or(1)) {
      fail<UsageError>("{}the queues of {} hold {} transfers, which is too few for {} streams of one rank",
                       options_.window ? "-W: " : "", network_.provider().name(), queue_, fan_);
    }
    return options_.window.value_or(std::min(most, std::clamp<std::uint64_t>(8 * MiB / bytes / fan_, 2, 64)));
  }

  /// Each split gets the whole time by itself. The worst is then measured again for the row, since the lowest
  /// of several figures is too low by their noise.
  ChosenFlows worst_split(std::uint64_t bytes) {
    if (sets_.size() == 1) return {sets_.data()};
    const TimingOptions& timing = options_.sweep.timing;
    TimingOptions brief = timing;
    brief.duration = std::min<Duration>(timing.duration, std::chrono::seconds(1));
    brief.interval.reset();
    std::vector<double> rates;
    std::uint64_t wrong = 0;
    for (const Flows& flows : sets_) {
      const auto note_rate = [&](const Result& row) {
        rates.push_back(row.mb_per_s.value_or(0));
        wrong += row.wrong.value_or(0);
      };
      Sweep{brief, job_.watchdog(), note_rate}.run_point(
          fmt::format("split {} at size {}", rates.size(), format_bytes(bytes)), [&](Point& point) {
            point.add<LoadTrial>(job_.context(), brief, flows, bytes, window_for(bytes));
          });
    }
    const auto worst = std::ranges::min_element(rates);
    const Flows& flows = sets_[worst - rates.begin()];
    return {&flows,
            fmt::format("the worst of {} splits: ranks {}; the best gave {:.2f} {}/sec", sets_.size(),
                        pairs_in(flows), std::ranges::max(rates) * unit_.per_mb, unit_.name),
            wrong};
  }

  static std::string pairs_in(const Flows& flows) {
    constexpr std::size_t enough = 60;
    std::string text;
    for (const Flow& flow : flows) {
      if (text.size() > enough) return text + " ...";
      if (flow.from < flow.to && flow.rail == 0) append_word(text, fmt::format("{}-{}", flow.from, flow.to));
    }
    return text;
  }

  void measure_load(const ChosenFlows& chosen, std::uint64_t bytes) {
    const Flows& flows = *chosen.flows;
    const auto report = [&](Result row) {
      const std::vector<double>& rates = row.stream_mb_per_s;
      const auto slowest = std::ranges::min_element(rates);
      if (!row.step) {
        results::add_note(row.note, chosen.note);
        row.wrong = row.wrong.value_or(0) + chosen.wrong;
      }
      if (*slowest < 0.75 * row.mb_per_s.value_or(0) / static_cast<double>(flows.size())) {
        row.slowest_stream = flow_name(flows[slowest - rates.begin()]);
        results::add_note(row.note, "the slowest stream is from " + row.slowest_stream);
      }
      row.metric = results::rate_metric;
      row.bytes = bytes;
      show(row, bytes);
      for (std::size_t i = 0; options_.per_stream && i < flows.size(); ++i)
        job_.remark(
            fmt::format("{:10.2f} {}/sec  {}", rates[i] * unit_.per_mb, unit_.name, flow_name(flows[i])));
    };
    Sweep{options_.sweep.timing, job_.watchdog(), report, job_.sample_sink()}.run_point(
        "size " + format_bytes(bytes), [&](Point& point) {
          point.add<LoadTrial>(job_.context(), options_.sweep.timing, flows, bytes, window_for(bytes));
        });
  }

  void measure_latency(const Flows& flows, std::uint64_t load_bytes) {
    job_.set_phase("set-up of the latency probe");
    const TimingOptions timing{.duration = options_.sweep.timing.duration,
                               .verify = options_.sweep.timing.verify};
    LoadTrial load(job_.context(), timing, flows, load_bytes, window_for(load_bytes));
    LatencyProbe probe(job_.bootstrap(), job_.context().options(), job_.context().topology().nodes() == 1,
                       flows);
    std::vector<Result> rows;
    for (const results::Probe kind : {results::Probe::idle, results::Probe::loaded}) {
      const bool loaded = kind == results::Probe::loaded;
      const std::string name = fmt::format("latency {}", name_of(kind));
      const auto report = [&](Result row) {
        row.bytes = LatencyProbe::bytes;
        row.probe = kind;
        results::add_note(row.note, name + ", as half a round trip");
        rows.push_back(row);
        show(std::move(row), load_bytes);
      };
      Sweep{timing, job_.watchdog(), report, job_.sample_sink()}.run_point(name, [&](Point& point) {
        point.add<ProbeTrial>(job_.context(), timing, probe, loaded ? &load.load() : nullptr);
      });
    }
    job_.bootstrap().barrier();  // no rank may close its probe while another still reads from it
    const auto rise = [&](const results::Figures::Real Result::*figure) {
      const double idle = (rows[0].*figure).value_or(0);
      const double loaded = (rows[1].*figure).value_or(0);
      return fmt::format("{:.1f}x ({:.2f} to {:.2f} usec)", loaded / idle, idle, loaded);
    };
    job_.remark(fmt::format("under load, latency rose by: median {}, p99 {}", rise(&Result::p50_us),
                            rise(&Result::p99_us)));
  }

  std::string flow_name(const Flow& flow) const {
    const std::string name =
        fmt::format("{} to {}", job_.bootstrap().name(flow.from), job_.bootstrap().name(flow.to));
    return network_.rails() == 1
               ? name
               : fmt::format("{} over {}", name, network_.rail(flow.rail).provider().domain());
  }

  void show(Result row, std::uint64_t load_bytes) const {
    using enum TrafficPattern;
    const PatternOptions& chosen = options_.pattern;
    row.benchmark = "traffic";
    row.variant = name_of(chosen.pattern);
    const bool is_probe = row.probe != results::Probe::none;
    if (is_probe) row.variant += fmt::format(" latency {}", name_of(row.probe));
    row.provider = network_.provider().name();
    row.settings = options_.window ? fmt::format("window={}", *options_.window) : "window=auto";
    if (chosen.pattern == incast || chosen.pattern == outcast)
      row.settings += fmt::format(" root={}", chosen.root);
    if (chosen.pattern == bisection) row.settings += fmt::format(" splits={}", sets_.size());
    if (chosen.pattern == bisection || chosen.pattern == random_ring)
      row.settings += fmt::format(" seed={}", chosen.seed);
    if (is_probe) row.settings += fmt::format(" load={}", format_bytes(load_bytes));
    job_.show_perf(std::move(row));
  }

  Job& job_;
  const TrafficOptions& options_;
  results::RateUnit unit_;
  coll::Network& network_;
  std::vector<Flows> sets_;
  std::uint64_t fan_;        // the most flows in one direction at one endpoint
  std::uint64_t queue_ = 0;  // transfers that every rank's queues hold
};

void require_same_traffic(Job& job, const TrafficOptions& options) {
  const PatternOptions& pattern = options.pattern;
  std::vector<bootstrap::OptionValue> values{
      {"--pattern", std::string(name_of(pattern.pattern))},
      {"--root", std::to_string(pattern.root)},
      {"--seed", std::to_string(pattern.seed)},
      {"--splits", std::to_string(pattern.splits)},
      {"-W", options.window ? std::to_string(*options.window) : "unset"},
      {"--interval", fmt::format("{}", in_seconds(options.sweep.timing.interval.value_or(Duration{})))},
      {"--probe-latency", options.probe_latency ? "on" : "off"},
      {"--samples", options.job.output.samples ? "given" : "unset"},
      {"-S", joined(options.sweep.sizes, ",", format_bytes)}};
  append_values(options.sweep.timing, values);
  job.bootstrap().require_same(values);
}

}  // namespace

void add_options(CommandLine& command_line, TrafficOptions& options) {
  PatternOptions& pattern = options.pattern;
  command_line.section("Pattern");
  command_line.choice<TrafficPattern>("--pattern", pattern.pattern,
                                      "Who streams to whom (default bisection)");
  command_line.whole("--root", pattern.root, 0, INT32_MAX,
                     "A rank on the node at the centre of incast or outcast (default 0)");
  command_line.whole("--splits", pattern.splits, 1, 1000,
                     "Ways to halve the nodes, of which bisection gives the worst (default 5)");
  command_line.whole("--seed", pattern.seed, 0, UINT64_MAX, "For random-ring and the splits (default 1)");
  command_line.whole("-W,--window", options.window, 1, max_window,
                     "Messages under way in each stream (default: 2 to 64, for 8 MiB at each rank)");
  command_line.flag("--probe-latency", options.probe_latency,
                    "Also ping-pong 8 bytes, alone and under the load of the largest size");
  command_line.flag("--per-stream", options.per_stream, "List each stream's rate");
  add_options(command_line, options.sweep, "128K");
  add_options(command_line, options.job);
  command_line.hide({"--parallel-copy-size"});
}

void measure_traffic(Job& job, const TrafficOptions& options) {
  using enum TrafficPattern;
  require_same_traffic(job, options);
  const TrafficPattern pattern = options.pattern.pattern;
  if (pattern != incast && pattern != outcast)
    job.warn_unused({"--root"}, "only incast and outcast have one");
  if (pattern != bisection) job.warn_unused({"--splits"}, "only bisection has them");
  if (pattern != bisection && pattern != random_ring)
    job.warn_unused({"--seed"}, "this pattern has no random choice");
  Traffic(job, options).measure_all();
}

}  // namespace fabmark::bench
