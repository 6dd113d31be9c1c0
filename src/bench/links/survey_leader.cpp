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
  SurveyLeader(Job& job, const LinksOptions& options, Coordinator& coordinator, std::size_t rail,
               Survey survey, const Result& common)
      : job_(job),
        options_(options),
        coordinator_(coordinator),
        rail_(rail),
        survey_(std::move(survey)),
        common_(common) {}

  /// The report refers to this object.
  LinkReport run() {
    // The rows wait for the diagnosis, which their notes give. A job that ends early writes them without it.
    write_on_end_ = job_.watchdog().on_end([this] {
      mutex_.lock();
      write_rows(LinkReport(survey_, {}, {}));
    });
    try {
      return measure_and_report();
    } catch (const FabricError&) {
      if (std::exchange(write_on_end_, nullptr)) write_rows(LinkReport(survey_, {}, {}));
      throw;
    }
  }

 private:
  LinkReport measure_and_report() {
    measure_all();
    const double usual =
        job_.context().oversubscribed() ? oversubscribed_threshold_percent : usual_threshold_percent;
    const double share = 1 - options_.threshold_percent.value_or(usual) / 100;
    if (const std::optional<double> wanted = options_.expected_mb_per_s) {
      expected_ = {*wanted, *wanted * share, stays_all_below(*wanted * share)};
    }
    results::LinkStandard standard = standard_of(survey_.matrix());
    standard.most_latency_factor = options_.latency_factor;
    // A threshold that is tight enough for a limit would only find noise among the fabric's own links.
    standard.least_share = expected_ && expected_->missed_by_all ? std::min(share, 1 - usual / 100) : share;
    if (holds_to_expectation()) standard.mb_per_s = expected_->mb_per_s;
    confirm_suspects(standard);
    write_on_end_.reset();
    job_.set_phase("reporting");
    LinkReport report(survey_, standard, diagnose(survey_.matrix(), standard), expected_,
                      options_.job.output.rate_unit());
    write_rows(report);
    return report;
  }

  bool holds_to_expectation() const { return expected_ && !expected_->missed_by_all; }

  /// Pairs that were measured together may have shared a switch's uplink, so the best link is also tried
  /// alone. Between two nodes there is only one link to blame.
  bool stays_all_below(double mb_per_s) {
    const auto speed = [this](const auto& entry) { return survey_.matrix()[entry.first].mb_per_s; };
    const results::LinkEnds best = std::ranges::max_element(survey_.best(), {}, speed)->first;
    for (int tries = 0; survey_.hosts().size() > 2 && is_all_below(survey_.matrix(), mb_per_s); ++tries) {
      if (tries == tries_alone) return true;
      measure_alone(best);
    }
    return false;
  }

  void measure_alone(results::LinkEnds ends) {
    job_.set_phase(fmt::format("measuring {} alone", survey_.name(ends)));
    measure({&ends, 1}, Coordinator::Ways::one);
  }

  void measure(std::span<const results::LinkEnds> pairs, Coordinator::Ways ways) {
    const std::vector<LinkResult> measured = coordinator_.measure(rail_, pairs, ways);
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
    if (holds_to_expectation() || good == survey_.best().end()) return;
    job_.set_phase(fmt::format("measuring {} alone", survey_.name(good->first)));
    const std::optional<LinkFigures> now =
        coordinator_.measure(rail_, {&good->first, 1}, Coordinator::Ways::one).front().figures;
    if (!now) return;
    standard.mb_per_s = std::min(standard.mb_per_s, now->bandwidth.mb_per_s.value_or(standard.mb_per_s));
    standard.latency_us = std::max(standard.latency_us, now->latency.p50_us.value_or(0));
  }

  void confirm_suspects(results::LinkStandard& standard) {
    while (true) {
      const std::vector<results::LinkEnds> suspects =
          unconfirmed_suspects(survey_.matrix(), standard, tries_alone);
      if (suspects.empty()) return;
      for (const results::LinkEnds& suspect : suspects) measure_alone(suspect);
      lower_to_good_link(standard);
    }
  }

  void write_rows(const LinkReport& link_report) {
    for (const auto& [ends, result] : survey_.best()) {
      for (const results::LinkFigure figure : all_of_enum<results::LinkFigure>()) {
        Result row = link_report.row(result, figure);
        row.benchmark = "links";
        row.provider = common_.provider;
        row.run_note = common_.run_note;
        row.caveats = common_.caveats;
        row.passed_over = common_.passed_over;
        row.ranks = 2;
        row.bytes = figure == results::LinkFigure::latency ? link_ping_bytes : common_.bytes;
        row.checked = options_.sweep.timing.verify ? "every" : "once";
        if (const auto& figures = result.figures) {
          row.samples = coordinator_.samples().get(
              figure == results::LinkFigure::latency ? figures->latency_samples : figures->bandwidth_samples);
        }
        job_.show_perf(std::move(row));
      }
    }
  }

  Job& job_;
  const LinksOptions& options_;
  Coordinator& coordinator_;
  std::size_t rail_;
  Survey survey_;
  const Result& common_;
  std::optional<Expectation> expected_;
  std::mutex mutex_;  ///< of the survey, which `write_on_end_` reads on the watchdog's thread
  Watchdog::Hook write_on_end_;
};

}  // namespace

void lead_surveys(Job& job, const LinksOptions& options, Coordinator& coordinator, std::vector<Survey> rails,
                  const Result& common) {
  using List = std::vector<std::string> (LinkReport::*)() const;
  constexpr std::array<std::pair<const char*, List>, 4> lists{{{"slow_nodes", &LinkReport::slow_nodes},
                                                               {"slow_links", &LinkReport::slow_links},
                                                               {"slow_cards", &LinkReport::slow_cards},
                                                               {"wrong_links", &LinkReport::wrong_links}}};
  std::map<std::string_view, std::vector<std::string>> items;
  bool healthy = true;
  bool below_expectation = false;
  Reporter& reporter = *job.reporter();
  for (std::size_t rail = 0; rail < rails.size(); ++rail) {
    SurveyLeader leader(job, options, coordinator, rail, std::move(rails[rail]), common);
    const LinkReport report = leader.run();
    reporter.show_text(report.text());
    healthy = healthy && report.healthy();
    below_expectation = below_expectation || report.below_expectation();
    for (const auto& [name, list] : lists) {
      for (const std::string& item : (report.*list)()) {
        if (std::ranges::count(items[name], item) == 0) items[name].push_back(item);
      }
    }
  }
  for (const auto& [name, list] : lists)
    reporter.add_json_member(name, "[" + joined(items[name], ", ") + "]");
  reporter.add_json_member("below_expectation", below_expectation ? "true" : "false");
  if (healthy && rails.size() > 1) reporter.show_text("\nNothing is slow.\n");
  if (!healthy) job.fail_check();
}

}  // namespace fabmark::bench
