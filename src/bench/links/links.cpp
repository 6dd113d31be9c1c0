#include "bench/links/links.hpp"

#include <algorithm>
#include <map>

#include "bench/harness/row_facts.hpp"
#include "bootstrap/negotiation.hpp"

namespace fabmark::bench {
namespace {

/// The first rank of each node; or every rank, so that the program can be tried on one machine.
std::vector<int> measuring_ranks(const topo::Topology& topology) {
  std::vector<int> ranks(
      static_cast<std::size_t>(topology.nodes() > 1 ? topology.nodes() : topology.ranks()));
  for (int i = 0; i < std::ssize(ranks); ++i) ranks[i] = topology.nodes() > 1 ? topology.node(i).front() : i;
  if (ranks.size() < 2) fail<UsageError>("links need at least two ranks; start one on each node");
  return ranks;
}

/// Host names, with the rank added where a host stands for several nodes.
std::vector<std::string> node_names(const bootstrap::MpiBootstrap& bootstrap, const std::vector<int>& ranks) {
  std::map<std::string, int> uses;
  for (const int rank : ranks) ++uses[bootstrap.host(rank)];
  std::vector<std::string> names;
  names.reserve(ranks.size());
  for (const int rank : ranks) {
    names.push_back(uses[bootstrap.host(rank)] > 1 ? fmt::format("{}/{}", bootstrap.host(rank), rank)
                                                   : bootstrap.host(rank));
  }
  return names;
}

/// The rails of the first provider that opens on all nodes. Nothing is sent yet, since any link may be dead.
std::vector<transport::Provider> open_rails(Job& job, const FabricOptions& fabric, Result& common) {
  transport::Requirement need = fabric.narrow(requirement_of(LinkEnd::config_for({})));
  // Shared memory is no link, and is taken only if asked for by name.
  need.shared_memory = job.context().topology().nodes() == 1 && !fabric.provider.empty();
  std::vector<transport::Provider> rails;
  const auto open = [&](const transport::Provider& provider, Duration /*timeout*/) {
    std::string error = fabric_error_of(
        [&] { job.bootstrap().together([&] { LinkEnd::try_alone(provider, job.bootstrap().activity()); }); });
    if (error.empty()) rails.push_back(provider);
    return error;
  };
  const std::vector<bootstrap::PassedOver> passed_over =
      negotiate(job.bootstrap(), {.requirement = need, .every_rail = true}, open);
  for (const bootstrap::PassedOver& each : passed_over) job.remark(each.remark());
  add_passed_over(common, passed_over);
  return rails;
}

std::uint64_t message_bytes(const SweepOptions& sweep, const transport::Provider& provider) {
  const std::uint64_t bytes = *std::max_element(sweep.sizes.begin(), sweep.sizes.end());
  if (sweep.timing.interval)
    fail<UsageError>("--interval: to watch one link over time, use fabmark-bandwidth");
  if (bytes == 0 || bytes > provider.limits().message) {
    fail<UsageError>("-S: give a size from 1 to {} bytes, the limit of {}", provider.limits().message,
                     provider.name());
  }
  require_memory(bytes, "the message");
  return bytes;
}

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
                                usual_threshold_percent, oversubscribed_threshold_percent));
  command_line.real("--latency-factor", options.latency_factor, 1, 1e9,
                    fmt::format("A link is also slow at this many times a good one's latency (default {})",
                                options.latency_factor));
  command_line.real("--expect", options.expected_mb_per_s, 0.001, 1e9,
                    "The MB/sec of a good link, from which --threshold is taken off (default: what the best "
                    "quarter reach)");
  add_options(command_line, options.sweep, "256K");
  add_options(command_line, options.job);
  command_line.hide({"--interval", "--parallel-copy-size"});
}

void survey_links(Job& job, const LinksOptions& options) {
  bootstrap::MpiBootstrap& bootstrap = job.bootstrap();
  const FabricOptions& fabric = options.job.fabric;
  const OutputOptions& output = options.job.output;
  const TimingOptions& timing = options.sweep.timing;
  // A link's samples wait in the memory of its node until it has been measured.
  if (output.samples && (timing.duration > std::chrono::seconds(10) || timing.iterations > 5'000'000U))
    fail<UsageError>(
        "--samples: give each link at most --duration 10 or -I 5000000, or watch one with fabmark-pingpong");
  const std::vector<int> ranks = measuring_ranks(job.context().topology());
  Result common;
  const std::vector<transport::Provider> providers = open_rails(job, fabric, common);
  common.benchmark = "links";
  common.ranks = 2;
  common.checked = timing.verify ? "every" : "once";
  common.provider = providers[0].name();
  const std::uint64_t bytes = message_bytes(options.sweep, providers[0]);
  common.bytes = bytes;

  std::vector<Survey> surveys;
  for (const transport::Provider& provider : providers) {
    const std::vector<std::string> domains = bootstrap.allgather(provider.domain());
    const std::vector<double> speeds = bootstrap.allgather_plain(reported_speed(provider));
    std::vector<Card> cards(ranks.size());
    std::ranges::transform(ranks, cards.begin(), [&](int rank) { return Card{domains[rank], speeds[rank]}; });
    if (job.rank() == 0) surveys.emplace_back(node_names(bootstrap, ranks), cards, providers.size() > 1);
  }
  job.begin({});
  job.remark(fmt::format("provider {} on {}", common.provider,
                         joined(providers, ", ", &transport::Provider::domain)));
  job.remark(
      fmt::format("{}/sec is a stream of {} messages from row to column, in {}; usec is half a round trip",
                  output.rate_unit().name, format_bytes(bytes), output.gbits ? "10^9 bits" : "10^6 bytes"));
  Coordinator coordinator(bootstrap, ranks, providers,
                          {bytes, timing, fabric.timeout, job.context().oversubscribed(),
                           output.histogram || output.samples, output.samples.has_value()});
  job.set_phase("measuring");
  if (job.rank() != 0) return coordinator.serve();
  lead_surveys(job, options, coordinator, std::move(surveys), common);
  coordinator.dismiss();
}

}  // namespace fabmark::bench
