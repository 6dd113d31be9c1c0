#include "bench/tune/mpi_rules.hpp"

#include <algorithm>
#include <map>

namespace fabmark::bench {
namespace {

using coll::Collective;
using coll::MpiAlgorithm;

/// The rules for communicators from one size on. The key is the size of message from which a rule holds.
using MessageRules = std::map<std::uint64_t, std::string>;

std::string rule_for(const MpiAlgorithm& algorithm) {
  return fmt::format("{} {} {}  # {}", algorithm.number, algorithm.fanout, algorithm.segment_bytes,
                     algorithm.name);
}

std::string communicator_text(int from_ranks, MessageRules rules) {
  // Open MPI wants a rule for 0 bytes. Algorithm 0 hands the call to its own choice.
  rules.try_emplace(0, rule_for({}));
  std::string text = fmt::format("  {} {}  # from this many ranks; rules\n", from_ranks, rules.size());
  for (const auto& [bytes, rule] : rules) text += fmt::format("    {} {}\n", bytes, rule);
  return text;
}

/// Open MPI counts the bytes of a rank's input, as -S does.
MessageRules message_rules(const MpiWinners& winners) {
  // A call with an empty datatype stays with Open MPI's own choice.
  const std::uint64_t lowest = winners.collective == Collective::barrier ? 0 : 1;
  MessageRules rules;
  for (const auto& range : winners.ranges) {
    rules[std::max(range.sizes.from, lowest)] = fmt::format("{}, {}", rule_for(range.way), range.gain_text());
    if (range.sizes.below != coll::SizeRange::unlimited) rules[range.sizes.below] = rule_for({});
  }
  return rules;
}

}  // namespace

// From ompi/mca/coll/base and coll_tuned_decision_dynamic.c of Open MPI 4.1 and 5.0. Each safe algorithm
// takes any count, root and number of ranks, MPI_IN_PLACE, datatypes with gaps and operations that do not
// commute, or passes the call to one that does. two_proc is only offered on two ranks. An algorithm that a
// later release adds is left out until it is listed here.
RuleSafety rule_safety(Collective collective) {
  switch (collective) {
    case Collective::allreduce:
      return {{"basic_linear", "nonoverlapping", "recursive_doubling", "rabenseifner"},
              "ring and segmented_ring give wrong results for an operation that does not commute"};
    case Collective::reduce:
      return {
          {"linear", "in-order_binary", "rabenseifner"},
          "chain, pipeline, binary and binomial give wrong results for an operation that does not commute"};
    case Collective::reduce_scatter:
      return {{"basic_linear", "recursive_doubling", "recursive_halving", "butterfly"}, ""};
    case Collective::broadcast:
      return {
          {"basic_linear", "chain", "binary_tree", "binomial", "knomial"},
          "pipeline, split_binary_tree, scatter_allgather and any segments cut the data by each rank's own "
          "count, and fail if ranks give different datatypes of one signature"};
    case Collective::barrier:
      return {{"linear", "double_ring", "recursive_doubling", "bruck", "two_proc", "tree"}, ""};
    case Collective::gather:
    case Collective::scatter:
      return {
          {},
          "Open MPI looks a rule up by the count to send, which not every rank has to give, so ranks could "
          "run different algorithms"};
    case Collective::add_first:
    case Collective::gather_first:
    case Collective::allgather:
    case Collective::alltoall:
      break;
  }
  return {
      {},
      "Open MPI looks a rule up by the count and datatype to send, which a call in place need not give, so "
      "it could crash or hang"};
}

std::vector<MpiAlgorithm> rule_candidates(Collective collective, int ranks) {
  const RuleSafety safety = rule_safety(collective);
  std::vector<MpiAlgorithm> algorithms = coll::mpi_algorithms_of(collective, ranks);
  std::erase_if(algorithms, [&](const MpiAlgorithm& each) {
    return each.number != 0 && (each.segment_bytes != 0 || std::ranges::count(safety.safe, each.name) == 0);
  });
  return algorithms;
}

std::string mpi_rules_text(const std::vector<MpiWinners>& all, int ranks) {
  std::string text = fmt::format(
      "# A rule is: from this many bytes, algorithm, fan-out, segment size\n{}  # collectives\n", all.size());
  for (const MpiWinners& winners : all) {
    const coll::MpiCollective collective = coll::mpi_collective_of(winners.collective);
    text += fmt::format("{} 3  # {}; sizes of communicator\n", collective.number, collective.name);
    if (const std::string_view hazard = rule_safety(winners.collective).hazard; !hazard.empty())
      text += fmt::format("  # Not tried: {}\n", hazard);
    // Rules for one size of communicator also hold for all larger ones, up to the next size that has rules.
    text += communicator_text(1, {});
    text += communicator_text(ranks, message_rules(winners));
    text += communicator_text(ranks + 1, {});
  }
  return text;
}

}  // namespace fabmark::bench
