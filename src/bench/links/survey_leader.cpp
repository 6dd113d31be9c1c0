#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>
#include <utility>

#include "bench/links/link_report.hpp"
#include "bench/links/links.hpp"
#include "bench/links/rounds.hpp"

namespace fabmark::bench {
namespace {

/// A link is named only if it is slow this many times more, with all others idle.
constexpr int tries_alone = 4;

class SurveyLeader {
 public:
  SurveyLeader(Job& job, const LinksOptions& options, Coordinator& coordinator, Survey survey, Result common)
      : job_(job),
        options_(options),
        coordinator_(coordinator),
        survey_(std::move(survey)),
        common_(std::move(common)) {}

  void run() {
    // The rows wait for the diagnosis, which their notes give. A job that ends early writes them without it.
    write_on_end_ = job_.watchdog().on_end([this] {
      mutex_.lock();
      write_rows(LinkReport(survey_, {}, {}));
    });
    try {
      measure_and_report();
    } catch (const FabricError&) {
      if (std::exchange(write_on_end_, nullptr)) write_rows(LinkReport(survey_, {}, {}));
      throw;
    }
  }

 private:
  void measure_and_report() {
    measure_all();
    results::LinkStandard standard = standard_of(survey_.matrix());
    const double usual =
        job_.context().oversubscribed() ? oversubscribed_threshold_percent : usual_threshold_percent;
    standard.least_share = 1 - options_.threshold_percent.value_or(usual) / 100;
    standard.most_latency_factor = options_.latency_factor;
    standard.mb_per_s = options_.expected_mb_per_s.value_or(standard.mb_per_s);
    confirm_suspects(standard);
    write_on_end_.reset();
    job_.set_phase("reporting");
    report(LinkReport(survey_, standard, diagnose(survey_.matrix(), standard)));
  }

  void measure(std::span<const results::LinkEnds> pairs, Coordinator::Ways ways) {
    const std::vector<LinkResult> measured = coordinator_.measure(pairs, ways);
    const std::scoped_lock lock(mutex_);
    for (const LinkResult& result : measured) survey_.add(result, ways == Coordinator::Ways::one);
  }

  void measure_all() {
    const std::size_t nodes = survey_.hosts().size();
    std::vector<std::size_t> rounds(rounds_for(nodes));
    std::iota(rounds.begin(), rounds.end(), 0);
    std::shuffle(rounds.begin(), rounds.end(), std::random_device());
    rounds.resize(std::min(rounds.size(), options_.sample.value_or(rounds.size())));
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      job_.set_phase(fmt::format("round {} of {}", i + 1, rounds.size()));
      const std::vector<results::LinkEnds> pairs = pairs_of_round(nodes, rounds[i]);
      const std::size_t at_once = options_.one_at_a_time ? 1 : pairs.size();
      for (std::size_t first = 0; first < pairs.size(); first += at_once) {
        measure(std::span(pairs).subspan(first, at_once), Coordinator::Ways::both);
      }
    }
  }

  /// The whole cluster may be slower now than it was, so suspects are held to what a good link does beside
  /// them.
  void lower_to_good_link(results::LinkStandard& standard) {
    const auto is_good = [&](const auto& entry) {
      const results::LinkState& link = survey_.matrix()[entry.first];
      return link.mb_per_s >= standard.mb_per_s && !standard.is_slow(link);
    };
    const auto good = std::find_if(survey_.best().begin(), survey_.best().end(), is_good);
    if (options_.expected_mb_per_s || good == survey_.best().end()) return;
    job_.set_phase(fmt::format("measuring {} alone", survey_.name(good->first)));
    const std::optional<LinkFigures> now =
        coordinator_.measure({&good->first, 1}, Coordinator::Ways::one).front().figures;
    if (!now) return;
    standard.mb_per_s = std::min(standard.mb_per_s, now->bandwidth.mb_per_s.value_or(standard.mb_per_s));
    standard.latency_us = std::max(standard.latency_us, now->latency.p50_us.value_or(0));
  }

  void confirm_suspects(results::LinkStandard& standard) {
    while (true) {
      const std::vector<results::LinkEnds> suspects =
          unconfirmed_suspects(survey_.matrix(), standard, tries_alone);
      if (suspects.empty()) return;
      for (const results::LinkEnds& suspect : suspects) {
        job_.set_phase(fmt::format("measuring {} alone", survey_.name(suspect)));
        measure({&suspect, 1}, Coordinator::Ways::one);
      }
      lower_to_good_link(standard);
    }
  }

  void write_rows(const LinkReport& link_report) {
    for (const auto& [ends, result] : survey_.best()) {
      for (const results::LinkFigure figure : all_of_enum<results::LinkFigure>()) {
        Result row = link_report.row(result, figure);
        row.benchmark = results::links_benchmark;
        row.provider = common_.provider;
        row.ranks = 2;
        row.bytes = figure == results::LinkFigure::latency ? link_ping_bytes : common_.bytes;
        row.checked = options_.sweep.timing.verify ? "every" : "once";
        job_.show_perf(std::move(row));
      }
    }
  }

  void report(const LinkReport& link_report) {
    write_rows(link_report);
    Reporter& reporter = *job_.reporter();
    reporter.add_json_member("slow_nodes", link_report.slow_nodes_json());
    reporter.add_json_member("slow_links", link_report.slow_links_json());
    reporter.show_text(link_report.text());
    if (!link_report.healthy()) job_.fail_check();
  }

  Job& job_;
  const LinksOptions& options_;
  Coordinator& coordinator_;
  Survey survey_;
  Result common_;
  std::mutex mutex_;  ///< of the survey, which `write_on_end_` reads on the watchdog's thread
  Watchdog::Hook write_on_end_;
};

}  // namespace

void lead_survey(Job& job, const LinksOptions& options, Coordinator& coordinator,
                 std::vector<std::string> hosts, Result common) {
  SurveyLeader(job, options, coordinator, Survey(std::move(hosts)), std::move(common)).run();
}

}  // namespace fabmark::bench
