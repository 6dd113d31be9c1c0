#include "bench/tune/mpi_search.hpp"

#include <map>

#include "bench/coll/mpi_trials.hpp"

namespace fabmark::bench {
namespace {

using coll::MpiAlgorithm;

/// The rules for communicators from one size on. The key is the size of message from which a rule holds.
using MessageRules = std::map<std::uint64_t, std::string>;

std::string rule_for(const MpiAlgorithm& algorithm) {
  return fmt::format("{} {} {}  # {}", algorithm.number, algorithm.fanout, algorithm.segment_bytes,
                     algorithm.name);
}

std::string communicator_text(int from_ranks, MessageRules rules) {
  // Open MPI wants a rule for 0 bytes. It also applies that one to every call in place that passes a count of
  // 0 to send, whatever its size, so only a barrier should have a winner there.
  rules.try_emplace(0, rule_for({}));
  std::string text = fmt::format("  {} {}  # from this many ranks; rules\n", from_ranks, rules.size());
  for (const auto& [bytes, rule] : rules) text += fmt::format("    {} {}\n", bytes, rule);
  return text;
}

MessageRules message_rules(const MpiWinners& winners, int ranks) {
  // Open MPI counts the bytes of an allgather's output, and otherwise those of the input, as -S does.
  const std::uint64_t scale = is_allgather(winners.collective) ? ranks : 1;
  const std::uint64_t lowest = winners.collective == coll::Collective::barrier ? 0 : 1;
  MessageRules rules;
  for (const auto& range : winners.ranges) {
    rules[std::max(range.sizes.from * scale, lowest)] =
        fmt::format("{}, {}", rule_for(range.way), range.gain_text());
    if (range.sizes.below != coll::SizeRange::unlimited) rules[range.sizes.below * scale] = rule_for({});
  }
  return rules;
}

std::optional<Winner<MpiAlgorithm>> confirmed(const MpiAlgorithm& rival, Comparer& comparer,
                                              const CollectiveOptions& options, const SizeClass& sizes) {
  const auto add_both = [&](Scenario& scenario, Point& point) {
    add_mpi_trials(scenario, std::array{MpiAlgorithm{}, rival}, point);
  };
  const auto holds_with = [&](BufferKind buffers, bool in_place) {
    CollectiveOptions other = options;
    other.buffers = buffers;
    other.in_place = in_place && blocks_of(options.collective, 1).input > 0;
    return comparer.holds(other, sizes.size, add_both);
  };
  const std::optional<double> gain = comparer.confirmed_gain(options, sizes.size, add_both);
  if (!gain || !holds_with(BufferKind::ordinary, true) || !holds_with(BufferKind::shared, false))
    return std::nullopt;
  return Winner<MpiAlgorithm>{comparer.holding_range(options, sizes, add_both), rival, *gain};
}

}  // namespace

std::optional<Winner<MpiAlgorithm>> search_mpi(Comparer& comparer, const CollectiveOptions& options,
                                               const SizeClass& sizes) {
  std::vector<MpiAlgorithm> ran;
  std::vector<double> gains =
      comparer.gains(with_more_time(options), sizes.size, [&](Scenario& scenario, Point& point) {
        ran = add_mpi_trials(scenario, coll::mpi_algorithms_of(options.collective, scenario.ranks), point);
      });
  for (std::size_t best = clear_winner(gains); best != 0; best = clear_winner(gains)) {
    if (auto winner = confirmed(ran[best], comparer, options, sizes)) return winner;
    gains[best] = 0;
  }
  return std::nullopt;
}

std::string mpi_rules_text(const std::vector<MpiWinners>& all, int ranks) {
  std::string text = fmt::format(
      "# A rule is: from this many bytes, algorithm, fan-out, segment size\n{}  # collectives\n", all.size());
  for (const MpiWinners& winners : all) {
    const coll::MpiCollective collective = coll::mpi_collective_of(winners.collective);
    text += fmt::format("{} 3  # {}; sizes of communicator\n", collective.number, collective.name);
    text += communicator_text(1, {});
    text += communicator_text(ranks, message_rules(winners, ranks));
    text += communicator_text(ranks + 1, {});
  }
  return text;
}

}  // namespace fabmark::bench
