#include "results/accept/sheet.hpp"

#include <algorithm>
#include <cmath>

#include "results/document/html.hpp"
#include "results/html/bars.hpp"
#include "results/html/heat_map.hpp"

namespace fabmark::results {
namespace {

/// Null for a check that has no figure to show.
const LimitVerdict* shown_limit(const CheckVerdict& check) {
  return !check.limits().empty() && check.worst_limit().figure ? &check.worst_limit() : nullptr;
}

/// Rounded towards the side of the limit that the figure is on, so that a miss never reads 100%.
std::string share_text(const LimitVerdict& verdict) {
  if (verdict.limit.value == 0) return "-";
  return fmt::format("{:.0f}%", verdict.limit.is_minimum ? std::floor(100 * verdict.share())
                                                         : std::ceil(100 * verdict.share()));
}

std::string bound_text(const Limit& limit) {
  return fmt::format("at {} {}", limit.is_minimum ? "least" : "most", limit.text_of(limit.value));
}

std::string nodes_text(const std::set<std::string, HostOrder>& hosts) {
  constexpr std::size_t most_named = 4;
  if (hosts.empty()) return "";
  return fmt::format("{} ({})", count_text(hosts.size(), "node", "nodes"),
                     hosts.size() <= most_named ? joined(hosts, ", ")
                                                : fmt::format("{} to {}", *hosts.begin(), *hosts.rbegin()));
}

}  // namespace

std::string delivery_text(const Acceptance& acceptance) {
  const Limit* bought = nullptr;
  for (const CheckVerdict* check : acceptance.verdicts()) {
    for (const Limit& limit : check->check().limits) {
      if (limit.is_rate() && limit.whole > (bought != nullptr ? bought->whole : 0)) bought = &limit;
    }
  }
  std::string text = acceptance.facts().dates();
  append_item(text, "; ", nodes_text(acceptance.facts().hosts()));
  if (bought != nullptr) append_item(text, "; ", "bought as " + bought->text_of(bought->whole));
  return text;
}

VerdictTable brief_table(const Acceptance& acceptance) {
  using enum VerdictTable::Content;
  VerdictTable table{{{"verdict"},
                      {"check", prose},
                      {"measured", figure},
                      {"limit", figure},
                      {"of limit", figure},
                      {"note", prose}}};
  for (const CheckVerdict* check : acceptance.verdicts()) {
    const LimitVerdict* worst = shown_limit(*check);
    table.rows.push_back(
        {{check->passed() ? "PASS" : "FAIL", check->check().name,
          worst != nullptr ? worst->limit.text_of(*worst->figure) : "-",
          worst != nullptr ? bound_text(worst->limit) : "-", worst != nullptr ? share_text(*worst) : "-",
          check->is_only_slow() ? "" : joined(check->errors(), "; ")},
         check->passed() ? Tone::good : Tone::bad});
  }
  return table;
}

std::string sheet_charts(const Acceptance& acceptance, std::span<const DrawnLimit> limits) {
  constexpr std::size_t most_checks = 14;  // for one A4 page
  constexpr double longest_share = 1.5;
  std::vector<const CheckVerdict*> checks = acceptance.verdicts();
  const std::size_t all = checks.size();
  if (all > most_checks) std::ranges::stable_sort(checks, {}, &CheckVerdict::passed);
  checks.resize(std::min(all, most_checks));

  BarChart chart{"Each check as a share of its limit", "The upright line is the limit.", {}, 1};
  for (const CheckVerdict* check : checks) {
    BarChart::Bar& bar = chart.bars.emplace_back(BarChart::Bar{
        .name = check->check().name, .figure = "no figure", .style = check->passed() ? "" : "missed"});
    if (const LimitVerdict* worst = shown_limit(*check)) {
      bar.name += fmt::format(": {} ({})", worst->limit.text_of(*worst->figure), bound_text(worst->limit));
      bar.figure = share_text(*worst);
      bar.parts = {{worst->limit.value != 0 ? std::min(worst->share(), longest_share) : 0}};
    }
    append_word(bar.figure, check->passed() ? "pass" : "FAIL");
  }
  const auto is_in_bits = [](const CheckVerdict* check) {
    return std::ranges::any_of(check->check().limits, &Limit::is_in_bits);
  };
  return chart_grid(worst_heat_map(acceptance.page_rows(), limits, std::ranges::any_of(checks, is_in_bits)) +
                    chart.html()) +
         not_shown(all, most_checks, "checks");
}

}  // namespace fabmark::results
