#include "bench/links/link_report.hpp"

#include <algorithm>

#include "results/document/document.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::bench {
namespace {

std::string rate_text(double mb_per_s, const results::RateUnit& unit) {
  return fmt::format("{} {}/sec", results::figure_text(mb_per_s * unit.per_mb), unit.name);
}

}  // namespace

LinkReport::LinkReport(const Survey& survey, const results::LinkStandard& standard,
                       results::Diagnosis diagnosis, std::optional<Expectation> expected,
                       results::RateUnit unit)
    : survey_(survey),
      standard_(standard),
      diagnosis_(std::move(diagnosis)),
      expected_(expected),
      unit_(unit) {}

bool LinkReport::is_named(results::LinkEnds ends) const {
  return std::binary_search(diagnosis_.links.begin(), diagnosis_.links.end(), ends);
}

Result LinkReport::row(const LinkResult& result, results::LinkFigure figure) const {
  const results::LinkEnds ends = result.ends;
  const LinkFigures figures = result.figures.value_or(LinkFigures{});
  Result row{{}, figure == results::LinkFigure::latency ? figures.latency : figures.bandwidth};
  row.from_host = survey_.hosts()[ends.from];
  row.to_host = survey_.hosts()[ends.to];
  row.variant = fmt::format("{} {} -> {}", name_of(figure), row.from_host, row.to_host);
  row.domain = survey_.domain(ends);
  if (figure == results::LinkFigure::bandwidth) {
    row.metric = results::rate_metric;
    if (expected_) row.expected_mb_per_s = expected_->mb_per_s;
    if (below_expectation()) row.findings.insert(results::LinkFinding::slow_fabric);
  }
  const auto node = std::find_if(diagnosis_.nodes.begin(), diagnosis_.nodes.end(),
                                 [&](const results::SlowNode& slow) { return slow.explains(ends); });
  if (node != diagnosis_.nodes.end()) {
    row.findings.insert(results::LinkFinding::slow_node);
    row.slow_node = survey_.hosts()[node->node];
  }
  if (is_named(ends)) row.findings.insert(results::LinkFinding::slow_link);
  if (survey_.names_cards() && (is_named(ends) || row.wrong > 0U)) row.slow_card = row.domain;
  if (survey_.names_cards() && node != diagnosis_.nodes.end()) row.slow_card = survey_.domain(node->node);

  row.note = joined(findings_in_words(row, row.wrong > 0U), "; ");
  if (row.expected_mb_per_s)
    results::add_note(row.note, fmt::format("expected MB/sec: {}", *row.expected_mb_per_s));
  if (!result.figures) results::add_note(row.note, describe_slowness(ends, {}));
  if (const int tries = survey_.matrix()[ends].tries_alone; tries > 0 && result.figures) {
    results::add_note(row.note, fmt::format("best of {}, {} of them alone", tries + 1, tries));
  }
  return row;
}

std::string LinkReport::matrix_text(results::LinkFigure figure) const {
  const std::vector<std::string>& hosts = survey_.hosts();
  std::size_t width = 0;
  for (const std::string& host : hosts) width = std::max(width, host.size());

  const bool bandwidth = figure == results::LinkFigure::bandwidth;
  std::string text = fmt::format("{:<{}}", bandwidth ? fmt::format("{}/sec", unit_.name) : "usec", width + 4);
  for (std::size_t to = 0; to < hosts.size(); ++to)
    text += fmt::format("{:>8} ", fmt::format("to {}", to + 1));
  for (std::size_t from = 0; from < hosts.size(); ++from) {
    text += fmt::format("\n{:>3} {:<{}}", from + 1, hosts[from], width);
    for (std::size_t to = 0; to < hosts.size(); ++to) {
      const results::LinkState& link = survey_.matrix()[{from, to}];
      const std::optional<double> value = bandwidth ? link.mb_per_s : link.latency_us;
      const bool marked = link.unreachable ||
                          (bandwidth ? standard_.has_low_bandwidth(link) : standard_.has_high_latency(link));
      text += fmt::format("{:>8}{}",
                          value ? results::figure_text(*value * (bandwidth ? unit_.per_mb : 1))
                                : (link.unreachable ? "none" : "-"),
                          marked ? '*' : ' ');
    }
  }
  return text + "\n\n";
}

std::string LinkReport::describe_slowness(results::LinkEnds ends, const results::RateUnit& unit) const {
  const results::LinkState& link = survey_.matrix()[ends];
  if (link.unreachable) return fmt::format("unreachable ({})", survey_.best().at(ends).failure);
  if (standard_.has_low_bandwidth(link)) return rate_text(*link.mb_per_s, unit);
  return fmt::format("{} usec", results::figure_text(link.latency_us.value_or(0)));
}

std::string LinkReport::line_for(const results::SlowNode& slow) const {
  const auto is_example = [&](const auto& entry) {
    const results::LinkState& link = survey_.matrix()[entry.first];
    return slow.explains(entry.first) && standard_.is_slow(link) && link.tries_alone > 0;
  };
  const results::LinkEnds example =
      std::find_if(survey_.best().begin(), survey_.best().end(), is_example)->first;
  const char* way = slow.sending && slow.receiving ? "both ways" : (slow.sending ? "sending" : "receiving");
  return fmt::format("{} {}, {}: for one, {} is {}\n", results::slow_node_note, survey_.name(slow.node), way,
                     survey_.name(example), describe_slowness(example, unit_));
}

std::string LinkReport::standard_text() const {
  using results::figure_text;
  if (standard_.latency_us <= 0)
    return "No node reached another. Check firewalls, or name the provider and interface with -p and -d.\n";
  std::string text = fmt::format("A good link has {} and {} usec. Slow (*) is under {} or over {} usec.\n",
                                 rate_text(standard_.mb_per_s, unit_), figure_text(standard_.latency_us),
                                 rate_text(standard_.mb_per_s * standard_.least_share, unit_),
                                 figure_text(standard_.latency_us * standard_.most_latency_factor));
  if (expected_ && expected_->least_mb_per_s < expected_->mb_per_s) {
    text += fmt::format(
        "The limit applied is {}: --expect {:g} less the threshold. For an absolute limit, add "
        "--threshold 0.\n",
        rate_text(expected_->least_mb_per_s, unit_), expected_->mb_per_s);
  }
  if (below_expectation()) {
    text += fmt::format("{}: a good link has {}, and the limit is {}\n", results::slow_fabric_note,
                        rate_text(standard_.mb_per_s, unit_),
                        figure_text(expected_->least_mb_per_s * unit_.per_mb));
  }
  return text;
}

std::string LinkReport::text() const {
  constexpr std::size_t most_columns = 64;
  std::string text =
      survey_.hosts().size() > most_columns
          ? "The matrix is too wide to print: fabmark-report draws it from --csv.\n"
          : matrix_text(results::LinkFigure::bandwidth) + matrix_text(results::LinkFigure::latency);
  text += standard_text();
  for (const results::SlowNode& slow : diagnosis_.nodes) text += line_for(slow);
  for (const results::LinkEnds ends : diagnosis_.links) {
    text += fmt::format("{} {}: {}\n", results::slow_link_note, survey_.name(ends),
                        describe_slowness(ends, unit_));
  }
  for (const results::LinkEnds ends : diagnosis_.corrupting) {
    text += fmt::format("{} {}: {} bytes\n", results::wrong_link_note, survey_.name(ends),
                        survey_.matrix()[ends].wrong);
  }
  if (!survey_.names_cards()) return healthy() ? text + "Nothing is slow.\n" : text;
  return fmt::format("\nRail {0}\n{1}{2}", survey_.domain(0), text,
                     healthy() ? "This rail is healthy.\n" : "");
}

std::string LinkReport::json_of(results::LinkEnds ends) const {
  return fmt::format("[{}, {}]", results::json_string(survey_.hosts()[ends.from]),
                     results::json_string(survey_.hosts()[ends.to]));
}

std::vector<std::string> LinkReport::slow_nodes() const {
  std::vector<std::string> items;
  items.reserve(diagnosis_.nodes.size());
  for (const results::SlowNode& slow : diagnosis_.nodes)
    items.push_back(results::json_string(survey_.hosts()[slow.node]));
  return items;
}

std::vector<std::string> LinkReport::slow_cards() const {
  std::vector<std::string> items;
  items.reserve(diagnosis_.nodes.size());
  for (const results::SlowNode& slow : diagnosis_.nodes) {
    items.push_back(fmt::format("[{}, {}]", results::json_string(survey_.hosts()[slow.node]),
                                results::json_string(survey_.domain(slow.node))));
  }
  return items;
}

std::vector<std::string> LinkReport::slow_links() const {
  std::vector<std::string> items;
  for (const results::LinkEnds ends : diagnosis_.links) {
    if (ends.from < ends.to || !is_named({ends.to, ends.from})) items.push_back(json_of(ends));
  }
  return items;
}

std::vector<std::string> LinkReport::wrong_links() const {
  std::vector<std::string> items;
  items.reserve(diagnosis_.corrupting.size());
  for (const results::LinkEnds ends : diagnosis_.corrupting) items.push_back(json_of(ends));
  return items;
}

}  // namespace fabmark::bench
