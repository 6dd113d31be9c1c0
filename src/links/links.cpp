#include "links/links.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>
#include <utility>

#include "collective/interfaces.hpp"
#include "links/findings.hpp"
#include "links/rounds.hpp"

namespace fabmark {
namespace {

/// A link is named only if it is slow this many times more, with all others idle.
constexpr int tries_alone = 4;

/// Where nodes share cores, a healthy link's speed halves or doubles as the scheduler moves its two ends.
constexpr double usual_threshold_percent = 100 * (1 - LinkStandard().least_share);
constexpr double crowded_threshold_percent = 60;

/// The first rank of each node; or every rank, so that the program can be tried on one machine.
std::vector<int> measuring_ranks(const schedule::Shape& shape) {
  std::vector<int> ranks(static_cast<std::size_t>(shape.nodes() > 1 ? shape.nodes() : shape.ranks()));
  for (int i = 0; i < std::ssize(ranks); ++i) ranks[i] = shape.nodes() > 1 ? shape.node(i).front() : i;
  if (ranks.size() < 2) fail<UsageError>("links need at least two ranks; start one on each node");
  return ranks;
}

/// Host names, with the rank added where a host stands for several nodes.
std::vector<std::string> node_names(const Team& team, const std::vector<int>& ranks) {
  std::map<std::string, int> uses;
  for (const int rank : ranks) ++uses[team.host(rank)];
  std::vector<std::string> names;
  names.reserve(ranks.size());
  for (const int rank : ranks) {
    names.push_back(uses[team.host(rank)] > 1 ? fmt::format("{}/{}", team.host(rank), rank)
                                              : team.host(rank));
  }
  return names;
}

Provider first_interface(Team& team, const FabricOptions& wanted, bool shared_memory) {
  Interfaces interfaces(team, {.provider = wanted.provider, .fabric = wanted.fabric, .domain = wanted.domain},
                        shared_memory);
  const Provider* provider = interfaces.next();
  if (provider == nullptr) fail<UsageError>("no provider is on all nodes; fabmark-info lists what each has");
  return *provider;
}

std::uint64_t message_bytes(const SweepOptions& sweep, const Provider& provider) {
  const std::uint64_t bytes = *std::max_element(sweep.sizes.begin(), sweep.sizes.end());
  if (sweep.effort.interval)
    fail<UsageError>("--interval: to watch one link over time, use fabmark-bandwidth");
  if (bytes == 0 || bytes > provider.limits().message) {
    fail<UsageError>("-S: give a size from 1 to {} bytes, the limit of {}", provider.limits().message,
                     provider.name());
  }
  require_memory(bytes, "the message");
  return bytes;
}

/// Rank 0's part.
class Surveyor {
 public:
  Surveyor(Job& job, const LinksOptions& options, Crew& crew, Survey survey, Result common)
      : job_(job), options_(options), crew_(crew), survey_(std::move(survey)), common_(std::move(common)) {}

  void run() {
    // The rows wait for the diagnosis, which their notes give. A job that ends early writes them without it.
    rescue_ = job_.watchdog().on_end([this] {
      mutex_.lock();
      write_rows(Findings(survey_, {}, {}));
    });
    try {
      measure_and_report();
    } catch (const FabricError&) {
      if (std::exchange(rescue_, nullptr)) write_rows(Findings(survey_, {}, {}));
      throw;
    }
  }

 private:
  void measure_and_report() {
    measure_all();
    LinkStandard standard = standard_of(survey_.matrix());
    const double usual =
        job_.context().oversubscribed() ? crowded_threshold_percent : usual_threshold_percent;
    standard.least_share = 1 - options_.threshold_percent.value_or(usual) / 100;
    standard.most_latency_factor = options_.latency_factor;
    standard.mb_per_s = options_.expected_mb_per_s.value_or(standard.mb_per_s);
    confirm_suspects(standard);
    rescue_.reset();
    job_.set_phase("reporting");
    report(Findings(survey_, standard, diagnose(survey_.matrix(), standard)));
  }

  void measure(std::span<const LinkEnds> pairs, Crew::Ways ways) {
    const std::vector<Sounding> soundings = crew_.measure(pairs, ways);
    const std::scoped_lock lock(mutex_);
    for (const Sounding& sounding : soundings) survey_.add(sounding, ways == Crew::Ways::one);
  }

  void measure_all() {
    const std::size_t nodes = survey_.hosts().size();
    std::vector<std::size_t> rounds(rounds_for(nodes));
    std::iota(rounds.begin(), rounds.end(), 0);
    std::shuffle(rounds.begin(), rounds.end(), std::random_device());
    rounds.resize(std::min(rounds.size(), options_.sample.value_or(rounds.size())));
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      job_.set_phase(fmt::format("round {} of {}", i + 1, rounds.size()));
      const std::vector<LinkEnds> pairs = pairs_of_round(nodes, rounds[i]);
      const std::size_t at_once = options_.one_at_a_time ? 1 : pairs.size();
      for (std::size_t first = 0; first < pairs.size(); first += at_once) {
        measure(std::span(pairs).subspan(first, at_once), Crew::Ways::both);
      }
    }
  }

  /// The whole cluster may be slower now than it was, so suspects are held to what a good link does beside
  /// them.
  void lower_to_good_link(LinkStandard& standard) {
    const auto is_good = [&](const auto& entry) {
      const LinkState& link = survey_.matrix()[entry.first];
      return link.mb_per_s >= standard.mb_per_s && !standard.is_slow(link);
    };
    const auto good = std::find_if(survey_.best().begin(), survey_.best().end(), is_good);
    if (options_.expected_mb_per_s || good == survey_.best().end()) return;
    job_.set_phase(fmt::format("measuring {} alone", survey_.name(good->first)));
    const std::optional<LinkFigures> now = crew_.measure({&good->first, 1}, Crew::Ways::one).front().figures;
    if (!now) return;
    standard.mb_per_s = std::min(standard.mb_per_s, now->bandwidth.mb_per_s.value_or(standard.mb_per_s));
    standard.latency_us = std::max(standard.latency_us, now->latency.p50_us.value_or(0));
  }

  void confirm_suspects(LinkStandard& standard) {
    while (true) {
      const std::vector<LinkEnds> suspects = unconfirmed_suspects(survey_.matrix(), standard, tries_alone);
      if (suspects.empty()) return;
      for (const LinkEnds& suspect : suspects) {
        job_.set_phase(fmt::format("measuring {} alone", survey_.name(suspect)));
        measure({&suspect, 1}, Crew::Ways::one);
      }
      lower_to_good_link(standard);
    }
  }

  void write_rows(const Findings& findings) {
    for (const auto& [ends, sounding] : survey_.best()) {
      for (const LinkFigure figure : all_of_enum<LinkFigure>()) {
        Result row = findings.row(sounding, figure);
        row.benchmark = links_benchmark;
        row.provider = common_.provider;
        row.ranks = 2;
        row.bytes = figure == LinkFigure::latency ? Probe::ping_bytes : common_.bytes;
        row.checked = figure == LinkFigure::latency || options_.sweep.effort.verify ? "every" : "once";
        job_.show_perf(std::move(row));
      }
    }
  }

  void report(const Findings& findings) {
    write_rows(findings);
    Reporter& reporter = *job_.reporter();
    reporter.add_json_member("slow_nodes", findings.slow_nodes_json());
    reporter.add_json_member("slow_links", findings.slow_links_json());
    reporter.show_text(findings.text());
    if (!findings.healthy()) job_.fail_check();
  }

  Job& job_;
  const LinksOptions& options_;
  Crew& crew_;
  Survey survey_;
  Result common_;
  std::mutex mutex_;  ///< of the survey, which `rescue_` reads on the watchdog's thread
  Watchdog::Hook rescue_;
};

}  // namespace

void add_options(CommandLine& command_line, LinksOptions& options) {
  command_line.section("Links");
  command_line.flag("--one-at-a-time", options.one_at_a_time,
                    "Measure one pair at a time, not all of a round together");
  command_line.whole("--sample", options.sample, 1, 1'000'000,
                     "Give each node only this many partners, drawn at random");
  command_line.real("--threshold", options.threshold_percent, 0, 100,
                    fmt::format("A link is slow this many percent below a good one (default {:g}, or {:g} "
                                "if ranks outnumber cores)",
                                usual_threshold_percent, crowded_threshold_percent));
  command_line.real("--latency-factor", options.latency_factor, 1, 1e9,
                    fmt::format("A link is also slow at this many times a good one's latency (default {})",
                                options.latency_factor));
  command_line.real("--expect", options.expected_mb_per_s, 0.001, 1e9,
                    "The MB/sec of a good link (default: what the best quarter reach)");
  add_options(command_line, options.sweep, "256K");
  add_options(command_line, options.job);
}

void survey_links(Job& job, const LinksOptions& options) {
  Team& team = job.team();
  const FabricOptions& fabric = options.job.fabric;
  const std::vector<int> ranks = measuring_ranks(job.context().shape());
  // Shared memory is no link, and is taken only if asked for by name.
  const bool shared_memory = job.context().shape().nodes() == 1 && !fabric.provider.empty();
  const Provider provider = first_interface(team, fabric, shared_memory);
  const std::uint64_t bytes = message_bytes(options.sweep, provider);

  job.begin({});
  job.remark(fmt::format("provider {} on {}", provider.name(), provider.domain()));
  job.remark(fmt::format(
      "MB/sec is a stream of {} messages from row to column, in 10^6 bytes; usec is half a round trip",
      format_bytes(bytes)));
  Crew crew(team, ranks, provider,
            {bytes, options.sweep.effort, fabric.timeout, job.context().oversubscribed()});
  job.set_phase("measuring");
  if (job.rank() != 0) return crew.serve();
  Surveyor(job, options, crew, Survey(node_names(team, ranks)), {.provider = provider.name(), .bytes = bytes})
      .run();
  crew.dismiss();
}

}  // namespace fabmark
