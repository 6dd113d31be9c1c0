#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <utility>

#include "bench/links/link_report.hpp"
#include "bench/links/links.hpp"
#include "bench/links/rounds.hpp"

namespace fabmark::bench {
namespace {

using results::LinkEnds;

/// A link or a rail is named only if it is slow this many times more, with all others idle.
constexpr int tries_alone = 4;

class SurveyLeader {
 public:
  SurveyLeader(Job& job, const LinksOptions& options, Coordinator& coordinator, std::vector<Survey> surveys,
               const Result& common)
      : job_(job), options_(options), coordinator_(coordinator), common_(common) {
    for (Survey& survey : surveys) rails_.emplace_back(std::move(survey), options.job.output.rate_unit());
  }

  void run() {
    // The rows wait for the diagnosis, which their notes give. A job that ends early writes them without it.
    Watchdog::Hook write_on_end = job_.watchdog().on_end([this] {
      mutex_.lock();
      write_rows();
    });
    try {
      for (LinkReport& rail : rails_) survey(rail);
      for (LinkReport& rail : rails_) compare_with_other_rails(rail);
    } catch (const FabricError&) {
      write_on_end.reset();
      write_rows();
      throw;
    }
    write_on_end.reset();
    job_.set_phase("reporting");
    write_rows();
    nlohmann::ordered_json findings;
    for (const LinkReport& rail : rails_) {
      job_.reporter()->show_text(rail.text());
      rail.add_findings(findings);
    }
    job_.reporter()->add_json_members(findings);
    if (!std::ranges::all_of(rails_, &LinkReport::healthy)) return job_.fail_check();
    if (rails_.size() > 1) job_.reporter()->show_text("\nNothing is slow.\n");
  }

 private:
  void survey(LinkReport& rail) {
    measure_all(rail);
    const double usual =
        job_.context().oversubscribed() ? oversubscribed_threshold_percent : usual_threshold_percent;
    const double share = 1 - options_.threshold_percent.value_or(usual) / 100;
    std::optional<Expectation> expected;
    if (const std::optional<double> wanted = options_.expected_mb_per_s)
      expected = {*wanted, *wanted * share, stays_all_below(rail, *wanted * share)};
    const bool holds_to_expectation = expected && !expected->missed_by_all;

    results::LinkStandard& standard = rail.standard = standard_of(rail.survey.matrix());
    standard.most_latency_factor = options_.latency_factor;
    // If all links miss --expect, they are compared with each other. A --threshold that was meant for
    // --expect may be 0, which would then name noise.
    standard.least_share = expected && expected->missed_by_all ? std::min(share, 1 - usual / 100) : share;
    if (holds_to_expectation) standard.mb_per_s = expected->mb_per_s;
    for (std::vector<LinkEnds> suspects;
         !(suspects = unconfirmed_suspects(rail.survey.matrix(), standard, tries_alone)).empty();) {
      for (const LinkEnds suspect : suspects) keep(rail, measure_alone(rail, suspect));
      if (!holds_to_expectation) lower_to_good_link(rail);
    }
    const std::scoped_lock lock(mutex_);
    rail.expected = expected;
    rail.diagnosis = diagnose(rail.survey.matrix(), standard);
  }

  void measure_all(LinkReport& rail) {
    const std::size_t nodes = rail.survey.hosts().size();
    std::vector<std::size_t> rounds(rounds_for(nodes));
    std::iota(rounds.begin(), rounds.end(), 0);
    std::shuffle(rounds.begin(), rounds.end(), std::random_device());
    rounds.resize(std::min(rounds.size(), options_.sample.value_or(rounds.size())));
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      job_.set_phase(fmt::format("round {} of {}", i + 1, rounds.size()));
      const std::vector<LinkEnds> pairs = pairs_of_round(nodes, rounds[i]);
      const std::size_t at_once = options_.one_at_a_time ? 1 : pairs.size();
      for (std::size_t first = 0; first < pairs.size(); first += at_once) {
        for (const LinkResult& result : coordinator_.measure(
                 &rail - rails_.data(), std::span(pairs).subspan(first, at_once), Coordinator::Ways::both))
          keep(rail, result, false);
      }
    }
  }

  LinkResult measure_alone(const LinkReport& rail, LinkEnds ends) {
    job_.set_phase(fmt::format("measuring {} alone", rail.survey.name(ends)));
    return coordinator_.measure(&rail - rails_.data(), {&ends, 1}, Coordinator::Ways::one).front();
  }

  void keep(LinkReport& rail, const LinkResult& result, bool alone = true) {
    const std::scoped_lock lock(mutex_);
    rail.survey.add(result, alone);
  }

  /// Pairs that were measured together may have shared a switch's uplink, so the best link is also tried
  /// alone. Between two nodes there is only one link to blame.
  bool stays_all_below(LinkReport& rail, double mb_per_s) {
    const results::LinkMatrix& matrix = rail.survey.matrix();
    const auto speed = [&](const auto& entry) { return matrix[entry.first].mb_per_s; };
    const LinkEnds best = std::ranges::max_element(rail.survey.best(), {}, speed)->first;
    for (int tries = 0; matrix.nodes() > 2 && is_all_below(matrix, mb_per_s); ++tries) {
      if (tries == tries_alone) return true;
      keep(rail, measure_alone(rail, best));
    }
    return false;
  }

  /// What a link that has met the rail's standard does now. Nothing if there is no such link, or if it fails.
  std::optional<LinkFigures> measure_good_link(const LinkReport& rail) {
    for (const auto& [ends, result] : rail.survey.best()) {
      const results::LinkState& link = rail.survey.matrix()[ends];
      if (link.mb_per_s >= rail.standard.mb_per_s && !rail.standard.is_slow(link))
        return measure_alone(rail, ends).figures;
    }
    return std::nullopt;
  }

  /// The whole cluster may be slower now than it was, so suspects are held to what a good link does now.
  void lower_to_good_link(LinkReport& rail) {
    const std::optional<LinkFigures> now = measure_good_link(rail);
    if (!now) return;
    results::LinkStandard& standard = rail.standard;
    standard.mb_per_s = std::min(standard.mb_per_s, now->bandwidth.mb_per_s.value_or(standard.mb_per_s));
    standard.latency_us = std::max(standard.latency_us, now->latency.p50_us.value_or(0));
  }

  /// A rail's own standard cannot show that all of its links are slow. --expect can, and then replaces this.
  void compare_with_other_rails(LinkReport& rail) {
    const results::RailSpeed own = rail.speed();
    const auto expected = [&](const LinkReport& other) { return expected_beside(own, other.speed()); };
    const LinkReport& best = *std::ranges::max_element(rails_, {}, expected);
    const double share = rail.standard.least_share;
    if (rail.expected || own.measured <= 0 || own.measured >= share * expected(best)) return;
    const auto speed_now = [this](const LinkReport& each) {
      results::RailSpeed speed = each.speed();
      if (const std::optional<LinkFigures> now = measure_good_link(each))
        speed.measured = now->bandwidth.mb_per_s.value_or(0);
      return speed;
    };
    for (int tries = 0; tries < tries_alone; ++tries) {
      const results::RailSpeed now = speed_now(rail);
      if (now.measured >= share * expected_beside(now, speed_now(best))) return;
    }
    const std::scoped_lock lock(mutex_);
    rail.faster_rail = &best;
  }

  void write_rows() {
    for (const LinkReport& rail : rails_) {
      for (const auto& [ends, result] : rail.survey.best()) {
        for (const results::LinkFigure figure : all_of_enum<results::LinkFigure>())
          write_row(rail, result, figure);
      }
    }
  }

  void write_row(const LinkReport& rail, const LinkResult& result, results::LinkFigure figure) {
    const bool latency = figure == results::LinkFigure::latency;
    Result row = common_;
    if (latency) row.bytes = link_ping_bytes;
    if (const auto& figures = result.figures) {
      static_cast<results::Figures&>(row) = latency ? figures->latency : figures->bandwidth;
      row.samples =
          coordinator_.samples().get(latency ? figures->latency_samples : figures->bandwidth_samples);
    }
    rail.describe(result, figure, row);
    job_.show_perf(std::move(row));
  }

  Job& job_;
  const LinksOptions& options_;
  Coordinator& coordinator_;
  const Result& common_;
  std::vector<LinkReport> rails_;
  std::mutex mutex_;  // guards what write_rows() reads, since the watchdog's thread may call it
};

}  // namespace

void lead_surveys(Job& job, const LinksOptions& options, Coordinator& coordinator, std::vector<Survey> rails,
                  const Result& common) {
  SurveyLeader(job, options, coordinator, std::move(rails), common).run();
}

}  // namespace fabmark::bench
