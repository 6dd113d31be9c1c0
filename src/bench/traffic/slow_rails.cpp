#include "bench/traffic/slow_rails.hpp"

#include <algorithm>

#include "bench/traffic/trials.hpp"

namespace fabmark::bench {
namespace {

/// A rail is slow below this share of the fastest, in the best of this many tries.
constexpr double least_share = 0.6;
constexpr int tries = 5;

/// The MB/sec of the slowest link in a ring through the first rank of each node.
double speed_of_rail(coll::Context& context, std::size_t rail) {
  const topo::Topology& topology = context.topology();
  Flows ring;
  for (int node = 0; node < topology.nodes(); ++node)
    ring.push_back({topology.node(node).front(), topology.node((node + 1) % topology.nodes()).front(), rail});
  const TimingOptions timing{.duration = std::chrono::milliseconds(30)};
  const auto own_limit =
      static_cast<std::int64_t>(std::min<std::size_t>(128 * KiB, context.network().limits().message));
  LoadTrial trial(context, timing, ring, context.bootstrap().reduce(own_limit, MPI_MIN), 4);
  double speed = 0;
  measure(std::array<Trial*, 1>{&trial}, timing,
          [&](std::span<Result> rows) { speed = *rows[0].min_stream_mb_per_s; });
  return speed;
}

std::string slow_rails_of(coll::Context& context) {
  coll::Network& network = context.network();
  std::vector<double> speeds(network.rails());
  const auto is_slow = [&](double speed) { return speed < least_share * std::ranges::max(speeds); };
  for (int attempt = 0; attempt == 0 || (attempt < tries && std::ranges::any_of(speeds, is_slow));
       ++attempt) {
    for (std::size_t rail = 0; rail < speeds.size(); ++rail)
      speeds[rail] = std::max(speeds[rail], speed_of_rail(context, rail));
  }
  const auto card = [&](std::size_t rail) { return network.rail(rail).provider().domain(); };
  const auto fastest = static_cast<std::size_t>(std::ranges::max_element(speeds) - speeds.begin());
  std::string note;
  for (std::size_t rail = 0; rail < speeds.size(); ++rail) {
    if (!is_slow(speeds[rail])) continue;
    results::add_note(
        note,
        fmt::format(
            "slow rail {} holds the collective back: it has {:.0f}% of the speed of {} and gets an equal "
            "share. Leave it out of -d, or run fabmark-links",
            card(rail), 100 * speeds[rail] / speeds[fastest], card(fastest)));
  }
  return note;
}

}  // namespace

std::string describe_slow_rails(Job& job) {
  coll::Context& group = job.group().context();
  std::string own;
  if (const coll::Network* network = group.network_if_open();
      network != nullptr && network->rails() > 1 && group.topology().nodes() > 1) {
    job.set_phase("comparing the rails");
    own = slow_rails_of(group);
  }
  const std::vector<std::string> all = job.bootstrap().allgather(own);
  return std::ranges::max(all, {}, [](const std::string& note) { return note.size(); });
}

}  // namespace fabmark::bench
