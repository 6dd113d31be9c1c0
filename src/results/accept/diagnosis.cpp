#include "results/accept/diagnosis.hpp"

#include <algorithm>
#include <functional>

#include "results/document/document.hpp"
#include "results/gate/command_runner.hpp"

namespace fabmark::results {
namespace {

using Checks = std::vector<const CheckVerdict*>;
using SlowPart = ClusterFacts::SlowPart;

bool is_of_links(const CheckVerdict& check) {
  return !check.limits().empty() && check.worst_limit().worst && check.worst_limit().worst->is_link();
}

/// A slow part holds back whatever runs over it, but not to far below its own speed.
bool is_explained_by(const CheckVerdict& check, double share, bool in_latency) {
  constexpr double margin = 0.6;
  if (!check.is_only_slow()) return false;
  const LimitVerdict& worst = check.worst_limit();
  if (worst.limit.is_minimum == in_latency) return false;
  return (in_latency ? 1 / worst.share() : worst.share()) >= margin * share;
}

/// ", and 7 other failures follow from that."
std::string consequences(Checks failed, double share, bool in_latency) {
  std::erase_if(failed, [&](const CheckVerdict* check) {
    return is_of_links(*check) && is_explained_by(*check, share, in_latency);
  });
  const auto following = static_cast<std::size_t>(std::ranges::count_if(
      failed, [&](const CheckVerdict* check) { return is_explained_by(*check, share, in_latency); }));
  std::string text =
      following == 0 ? "."
                     : fmt::format(", and {} from that.",
                                   count_text(following, "other failure follows", "other failures follow"));
  if (following < failed.size())
    text += fmt::format(" That does not explain {}.",
                        count_text(failed.size() - following, "further failure", "further failures"));
  return text;
}

Diagnosis of_slow_parts(const std::vector<SlowPart>& parts, const Checks& failed) {
  constexpr std::size_t most_named = 3;
  std::string cause =
      joined(std::span(parts).first(std::min(parts.size(), most_named)), "; ", &SlowPart::text);
  if (parts.size() > most_named)
    cause += fmt::format("; {} more nodes or links are slow too", parts.size() - most_named);
  const SlowPart& worst = parts.front();
  if (worst.node.empty()) cause[0] = 'T';
  const std::string suspects =
      worst.node.empty() ? "the cables and switch ports on that path"
                         : fmt::format("the card, cable, PCIe slot and switch port of {}", worst.node);
  return {cause + consequences(failed, worst.share, worst.is_slow_in_latency),
          fmt::format("Have {} checked{}, and then run the acceptance again.", suspects,
                      parts.size() > 1 ? ", and those of the others" : "")};
}

}  // namespace

Diagnosis diagnose(const Acceptance& acceptance) {
  Checks failed = acceptance.verdicts();
  std::erase_if(failed, std::mem_fn(&CheckVerdict::passed));
  if (failed.empty()) return {"", "Keep these results, so that later runs can be compared with them."};

  const std::vector<SlowPart> parts = acceptance.facts().slow_parts();
  const auto has_slow_links = [](const CheckVerdict* check) {
    return is_of_links(*check) && check->is_only_slow();
  };
  const auto links = std::ranges::find_if(failed, has_slow_links);
  if (links != failed.end() && (*links)->worst_limit().missed == (*links)->rows()) {
    const LimitVerdict& worst = (*links)->worst_limit();
    const bool in_latency = !worst.limit.is_minimum;
    return {fmt::format("Every link misses its limit, the worst with {} against {}{}",
                        worst.limit.text_of(*worst.figure), worst.limit.text_of(worst.limit.value),
                        consequences(failed, in_latency ? 1 / worst.share() : worst.share(), in_latency)),
            "Have the settings that all links share checked: the ports' speed, the MTU, the driver and the "
            "provider. Then run the acceptance again."};
  }
  const auto is_only_slow = std::mem_fn(&CheckVerdict::is_only_slow);
  if (!parts.empty() && std::ranges::any_of(failed, is_only_slow)) return of_slow_parts(parts, failed);

  if (const auto broken = std::ranges::find_if_not(failed, is_only_slow); broken != failed.end()) {
    return {fmt::format("The check '{}' fails whatever its figures: {}.", (*broken)->check().name,
                        quoted_line((*broken)->errors().front())),
            "Mend that first, since other failures may follow from it, and then run the acceptance again."};
  }
  const CheckVerdict* furthest =
      std::ranges::min(failed, {}, [](const CheckVerdict* check) { return check->worst_limit().headroom(); });
  const LimitVerdict& worst = furthest->worst_limit();
  return {
      fmt::format("The check '{}' is furthest from its limit, with {} against {}.", furthest->check().name,
                  worst.limit.text_of(*worst.figure), worst.limit.text_of(worst.limit.value)),
      "No single node or link was named as slow. Look at what the failed checks share, such as uplinks, "
      "routing or other load."};
}

}  // namespace fabmark::results
