#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "util/names.hpp"

namespace fabmark::results {

enum class Status { ok, skipped };

constexpr auto names_of(Status) { return std::array{"ok", "skipped"}; }

/// A reason to trust a row's figures less.
enum class Caveat {
  oversubscribed,  ///< ranks shared cores, so the times are mostly the scheduler's
  fallback,        ///< a faster provider is present and could not be used
  few_samples,     ///< the median is of very few samples
  paused,          ///< the process was stopped and continued while it was timed
  cpu_limited,     ///< there were more streams than cores, so the processor may have limited their total
  inconsistent,    ///< another tool's bandwidth disagrees with its own size and time
  slow_rail,       ///< one of the rails that a collective used is much slower than another
  sampled,         ///< only a part of a replayed step ran
};

constexpr auto names_of(Caveat) {
  return std::array{"oversubscribed", "fallback",     "few-samples", "paused",
                    "cpu-limited",    "inconsistent", "slow-rail",   "sampled"};
}

/// A median of fewer samples has Caveat::few_samples.
inline constexpr std::uint64_t enough_samples = 10;

/// For a verdict, which names the caveats of its rows.
constexpr std::string_view meaning_of(Caveat caveat) {
  switch (caveat) {
    case Caveat::oversubscribed:
      return "more ranks than cores, so the timings are not meaningful";
    case Caveat::fallback:
      return "a faster provider is present and could not be used";
    case Caveat::few_samples:
      return "the median is of very few samples";
    case Caveat::paused:
      return "the process was stopped and continued while it was timed";
    case Caveat::cpu_limited:
      return "more streams than cores, so the processor may have limited their total";
    case Caveat::inconsistent:
      return "the tool's bandwidth disagrees with its own size and time";
    case Caveat::slow_rail:
      return "one rail is much slower than another, and holds the collective back";
    case Caveat::sampled:
      return "only a part of the step ran, and its times are scaled up";
  }
  return "";
}

/// What fabmark-links concluded about a link.
enum class LinkFinding { slow_node, slow_link, slow_fabric, slow_rail };

constexpr auto names_of(LinkFinding) {
  return std::array{"slow-node", "slow-link", "slow-fabric", "slow-rail"};
}

/// Which of the two rows of `fabmark-traffic --probe-latency` a row is.
enum class Probe { none, idle, loaded };

constexpr auto names_of(Probe) { return std::array{"", "idle", "loaded"}; }

/// What fabmark-numerics found. Other rows have none.
enum class Answer { none, yes, no };

constexpr auto names_of(Answer) { return std::array{"", "yes", "no"}; }

/// The `metric` of a row that is run for its rate, and not for the time of one operation.
inline constexpr std::string_view rate_metric = "mb_per_s";

/// What a verdict needs to know about a row besides its figures. The row's note says the same to people.
struct Facts {
  Status status = Status::ok;
  std::set<Caveat> caveats;
  std::string metric;       ///< the column by which the row is judged
  std::string passed_over;  ///< providers and cards that were not used, and why, with "; " between them
  Probe probe = Probe::none;
  std::string slowest_stream;  ///< of a traffic pattern, if it is far behind the others

  // For the rows of fabmark-links.
  std::string from_host;
  std::string to_host;
  std::optional<double> expected_mb_per_s;
  std::set<LinkFinding> findings;
  std::string slow_node;  ///< the host that LinkFinding::slow_node blames
  std::string slow_card;  ///< the slow node's card, or the slow link's, if there are several rails

  bool has(Caveat caveat) const { return caveats.contains(caveat); }
  bool is_link() const { return !from_host.empty(); }
};

}  // namespace fabmark::results
