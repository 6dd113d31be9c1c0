#include "bench/links/survey.hpp"

namespace fabmark::bench {
namespace {

using results::Figures;

/// Where so few round trips were made that they have no median, their mean stands in.
double latency_of(const Figures& figures) { return figures.p50_us.value_or(figures.mean_us.value_or(0)); }

void keep_better(Figures& kept, const Figures& fresh, bool fresh_is_better) {
  const std::uint64_t wrong = kept.wrong.value_or(0) + fresh.wrong.value_or(0);
  if (fresh_is_better) kept = fresh;
  kept.wrong = wrong;
}

}  // namespace

double Survey::reported_speed() const {
  std::vector<Card> cards = cards_;
  std::ranges::sort(cards, {}, &Card::mb_per_s);
  return cards[(cards.size() - 1) / 2].mb_per_s;
}

void Survey::add(const LinkResult& result, bool alone) {
  LinkResult& best = best_[result.ends];
  if (!best.figures) {
    best = result;
  } else if (const auto& fresh = result.figures) {
    LinkFigures& kept = *best.figures;
    const bool quicker = latency_of(fresh->latency) < latency_of(kept.latency);
    const bool wider = fresh->bandwidth.mb_per_s > kept.bandwidth.mb_per_s;
    keep_better(kept.latency, fresh->latency, quicker);
    keep_better(kept.bandwidth, fresh->bandwidth, wider);
    if (quicker) kept.latency_samples = fresh->latency_samples;
    if (wider) kept.bandwidth_samples = fresh->bandwidth_samples;
  }

  results::LinkState& link = matrix_[result.ends];
  link.tries_alone += alone ? 1 : 0;
  link.unreachable = !best.figures;
  if (link.unreachable) return;
  link.latency_us = latency_of(best.figures->latency);
  link.wrong = best.figures->latency.wrong.value_or(0) + best.figures->bandwidth.wrong.value_or(0);
  link.mb_per_s = best.figures->bandwidth.mb_per_s;
}

}  // namespace fabmark::bench
