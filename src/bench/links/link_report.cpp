#include "bench/links/link_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/document/document.hpp"

namespace fabmark::bench {
namespace {

std::string rate_text(double mb_per_s, const results::RateUnit& unit) {
  return fmt::format("{} {}/sec", results::figure_text(mb_per_s * unit.per_mb), unit.name);
}

}  // namespace

void LinkReport::describe(const LinkResult& result, results::LinkFigure figure, Result& row) const {
  const results::LinkEnds ends = result.ends;
  row.from_host = survey.hosts()[ends.from];
  row.to_host = survey.hosts()[ends.to];
  row.variant = fmt::format("{} {} -> {}", name_of(figure), row.from_host, row.to_host);
  row.domain = survey.domain(ends);
  if (figure == results::LinkFigure::bandwidth) {
    row.metric = results::rate_metric;
    if (expected) row.expected_mb_per_s = expected->mb_per_s;
    if (below_expectation()) row.findings.insert(results::LinkFinding::slow_fabric);
    if (faster_rail != nullptr) row.findings.insert(results::LinkFinding::slow_rail);
  }
  // A virtual card can carry more than it reports, and its speed is then no limit.
  if (const double speed = survey.reported_speed(ends); speed > 0 && survey.matrix()[ends].mb_per_s <= speed)
    row.limit_us = static_cast<double>(*row.bytes) / speed;
  const auto node = std::find_if(diagnosis.nodes.begin(), diagnosis.nodes.end(),
                                 [&](const results::SlowNode& slow) { return slow.explains(ends); });
  if (node != diagnosis.nodes.end()) {
    row.findings.insert(results::LinkFinding::slow_node);
    row.slow_node = survey.hosts()[node->node];
  }
  if (is_named(ends)) row.findings.insert(results::LinkFinding::slow_link);
  if (row.findings.contains(results::LinkFinding::slow_rail)) row.slow_card = survey.domain(0);
  if (survey.names_cards() && (is_named(ends) || row.wrong > 0U)) row.slow_card = row.domain;
  if (survey.names_cards() && node != diagnosis.nodes.end()) row.slow_card = survey.domain(node->node);

  row.note = joined(findings_in_words(row, row.wrong > 0U), "; ");
  if (row.expected_mb_per_s)
    results::add_note(row.note, fmt::format("expected MB/sec: {}", *row.expected_mb_per_s));
  if (!result.figures) results::add_note(row.note, describe_slowness(ends, {}));
  if (const int tries = survey.matrix()[ends].tries_alone; tries > 0 && result.figures) {
    results::add_note(row.note, fmt::format("best of {}, {} of them alone", tries + 1, tries));
  }
}

std::string LinkReport::matrix_text(results::LinkFigure figure) const {
  const std::vector<std::string>& hosts = survey.hosts();
  std::size_t width = 0;
  for (const std::string& host : hosts) width = std::max(width, host.size());

  const bool bandwidth = figure == results::LinkFigure::bandwidth;
  std::string text = fmt::format("{:<{}}", bandwidth ? fmt::format("{}/sec", unit_.name) : "usec", width + 4);
  for (std::size_t to = 0; to < hosts.size(); ++to)
    text += fmt::format("{:>8} ", fmt::format("to {}", to + 1));
  for (std::size_t from = 0; from < hosts.size(); ++from) {
    text += fmt::format("\n{:>3} {:<{}}", from + 1, hosts[from], width);
    for (std::size_t to = 0; to < hosts.size(); ++to) {
      const results::LinkState& link = survey.matrix()[{from, to}];
      const std::optional<double> value = bandwidth ? link.mb_per_s : link.latency_us;
      const bool marked = link.unreachable ||
                          (bandwidth ? standard.has_low_bandwidth(link) : standard.has_high_latency(link));
      text += fmt::format("{:>8}{}",
                          value ? results::figure_text(*value * (bandwidth ? unit_.per_mb : 1))
                                : (link.unreachable ? "none" : "-"),
                          marked ? '*' : ' ');
    }
  }
  return text + "\n\n";
}

std::string LinkReport::describe_slowness(results::LinkEnds ends, const results::RateUnit& unit) const {
  const results::LinkState& link = survey.matrix()[ends];
  if (link.unreachable) return fmt::format("unreachable ({})", survey.best().at(ends).failure);
  if (standard.has_low_bandwidth(link)) return rate_text(*link.mb_per_s, unit);
  return fmt::format("{} usec", results::figure_text(link.latency_us.value_or(0)));
}

std::string LinkReport::line_for(const results::SlowNode& slow) const {
  const auto is_example = [&](const auto& entry) {
    const results::LinkState& link = survey.matrix()[entry.first];
    return slow.explains(entry.first) && standard.is_slow(link) && link.tries_alone > 0;
  };
  const results::LinkEnds example =
      std::find_if(survey.best().begin(), survey.best().end(), is_example)->first;
  const char* way = slow.sending && slow.receiving ? "both ways" : (slow.sending ? "sending" : "receiving");
  return fmt::format("{} {}, {}: for one, {} is {}\n", results::slow_node_note, survey.name(slow.node), way,
                     survey.name(example), describe_slowness(example, unit_));
}

std::string LinkReport::standard_text() const {
  using results::figure_text;
  if (standard.latency_us <= 0)
    return "No node reached another. Check firewalls, or name the provider and interface with -p and -d.\n";
  std::string text = fmt::format("A good link has {} and {} usec. Slow (*) is under {} or over {} usec.\n",
                                 rate_text(standard.mb_per_s, unit_), figure_text(standard.latency_us),
                                 rate_text(standard.mb_per_s * standard.least_share, unit_),
                                 figure_text(standard.latency_us * standard.most_latency_factor));
  if (const auto [measured, reported] = speed(); reported > 0 && measured <= reported)
    text += fmt::format("A good link reaches {:.3g}% of the {:g} Gbit/s that the cards report.\n",
                        100 * measured / reported, reported / 125);
  if (expected && expected->least_mb_per_s < expected->mb_per_s) {
    text += fmt::format(
        "The limit applied is {}: --expect {:g} less the threshold. For an absolute limit, add "
        "--threshold 0.\n",
        rate_text(expected->least_mb_per_s, unit_), expected->mb_per_s);
  }
  if (below_expectation()) {
    text += fmt::format("{}: a good link has {}, and the limit is {}\n", results::slow_fabric_note,
                        rate_text(standard.mb_per_s, unit_),
                        figure_text(expected->least_mb_per_s * unit_.per_mb));
  }
  return text;
}

std::string LinkReport::text() const {
  constexpr std::size_t most_columns = 64;
  std::string text =
      survey.hosts().size() > most_columns
          ? "The matrix is too wide to print: fabmark-report draws it from --csv.\n"
          : matrix_text(results::LinkFigure::bandwidth) + matrix_text(results::LinkFigure::latency);
  text += standard_text();
  if (faster_rail != nullptr) {
    const auto figures = [this](const LinkReport& rail) {
      return fmt::format("{} on cards of {:g} Gbit/s", rate_text(rail.speed().measured, unit_),
                         rail.speed().reported / 125);
    };
    text += fmt::format("{} {}: {}, where {} has {}\n", results::slow_rail_note, survey.domain(0),
                        figures(*this), faster_rail->survey.domain(0), figures(*faster_rail));
  }
  for (const results::SlowNode& slow : diagnosis.nodes) text += line_for(slow);
  for (const results::LinkEnds ends : diagnosis.links) {
    text += fmt::format("{} {}: {}\n", results::slow_link_note, survey.name(ends),
                        describe_slowness(ends, unit_));
  }
  for (const results::LinkEnds ends : diagnosis.corrupting) {
    text += fmt::format("{} {}: {} bytes\n", results::wrong_link_note, survey.name(ends),
                        survey.matrix()[ends].wrong);
  }
  if (!survey.names_cards()) return healthy() ? text + "Nothing is slow.\n" : text;
  if (survey.reported_speed() <= 0 && !expected)
    text += "Its cards report no speed, so it is not compared with the other rails: --expect sets one.\n";
  return fmt::format("\nRail {0}\n{1}{2}", survey.domain(0), text,
                     healthy() ? "This rail is healthy.\n" : "");
}

void LinkReport::add_findings(nlohmann::ordered_json& members) const {
  using Json = nlohmann::ordered_json;
  const std::vector<std::string>& hosts = survey.hosts();
  const auto add = [&](const char* list, const Json& item) {
    if (std::ranges::count(members[list], item) == 0) members[list].push_back(item);
  };
  for (const char* list : {"slow_nodes", "slow_links", "slow_cards", "wrong_links", "slow_rails"})
    members.emplace(list, Json::array());
  for (const results::SlowNode& slow : diagnosis.nodes) {
    add("slow_nodes", hosts[slow.node]);
    add("slow_cards", {hosts[slow.node], survey.domain(slow.node)});
  }
  for (const auto [from, to] : diagnosis.links) {
    if (from < to || !is_named({to, from})) add("slow_links", {hosts[from], hosts[to]});
  }
  for (const auto [from, to] : diagnosis.corrupting) add("wrong_links", {hosts[from], hosts[to]});
  if (faster_rail != nullptr) add("slow_rails", survey.domain(0));
  members["below_expectation"] = members.value("below_expectation", false) || below_expectation();
}

}  // namespace fabmark::bench
