#include "results/html/findings.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "results/document/document.hpp"
#include "results/html/axis.hpp"
#include "results/html/job_charts.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {
namespace {

/// A smaller difference is within the noise of a launch.
constexpr double clear_lead = 1.05;

/// A step from one size to the next is a cliff if the time grows this much more than the size, or falls as
/// much.
constexpr double cliff_factor = 1.5;

/// Nothing for a row whose figures must not be compared.
std::optional<double> trusted_time(const ResultSet::Entry& entry) {
  const auto& [key, measurement] = entry;
  if (measurement.wrong || is_meaningless(measurement) || key[KeyColumn::backend] == "roofline")
    return std::nullopt;
  if (const auto rate = measurement.median(rate_metric);
      is_judged_by_mean(measurement) && rate > 0 && key.bytes > 0U)
    return static_cast<double>(*key.bytes) / *rate;
  const auto point = time_point(measurement);
  return point && point->y > 0 ? std::optional(point->y) : std::nullopt;
}

std::string range_text(const std::string& low, const std::string& high) {
  return low == high ? low : fmt::format("{} to {}", low, high);
}

std::string sizes_text(std::uint64_t first, std::uint64_t last) {
  return first == last ? "at " + size_text(first)
                       : fmt::format("from {} to {}", size_text(first), size_text(last));
}

std::string winners_in(const Section& section) {
  struct Lead {
    const Series* series;  // null where none leads clearly
    std::uint64_t first;
    std::uint64_t last;
    double least;
    double most;
  };
  std::map<std::uint64_t, std::multimap<double, const Series*>> by_size;
  for (const Series& series : section.series) {
    for (const ResultSet::Entry* entry : series.entries) {
      if (const auto time = trusted_time(*entry))
        by_size[entry->first.bytes.value_or(0)].emplace(*time, &series);
    }
  }
  std::vector<Lead> leads;
  for (const auto& [size, times] : by_size) {
    if (times.size() < 2) continue;
    const double lead = std::next(times.begin())->first / times.begin()->first;
    const Series* winner = lead >= clear_lead ? times.begin()->second : nullptr;
    if (leads.empty() || leads.back().series != winner) leads.push_back({winner, size, size, lead, lead});
    Lead& last = leads.back();
    last = {winner, last.first, size, std::min(last.least, lead), std::max(last.most, lead)};
  }
  if (leads.size() > 4) return "the lead changes from size to size";
  return joined(leads, "; ", [](const Lead& lead) {
    if (lead.series == nullptr) return "the fastest two are level " + sizes_text(lead.first, lead.last);
    return fmt::format("{} is fastest {}, at {} times the speed of the next", lead.series->name,
                       sizes_text(lead.first, lead.last),
                       range_text(fmt::format("{:.1f}", lead.least), fmt::format("{:.1f}", lead.most)));
  });
}

std::string steepest_cliff_in(const Section& section) {
  double steepest = cliff_factor;
  std::string text;
  for (const Series& series : section.series) {
    for (std::size_t i = 1; i < series.entries.size(); ++i) {
      const auto from = trusted_time(*series.entries[i - 1]);
      const auto to = trusted_time(*series.entries[i]);
      const std::uint64_t small = series.entries[i - 1]->first.bytes.value_or(0);
      const std::uint64_t large = series.entries[i]->first.bytes.value_or(0);
      if (!from || !to || small == 0 || large <= small) continue;
      const double growth = *to / *from;
      const double steepness =
          std::max(growth * static_cast<double>(small) / static_cast<double>(large), 1 / growth);
      if (steepness <= steepest) continue;
      steepest = steepness;
      text = fmt::format("{} a cliff: {} takes {:.1f} times as long as {}",
                         series.name.empty() ? "there is" : series.name + " has",
                         size_text(growth > 1 ? large : small), std::max(growth, 1 / growth),
                         size_text(growth > 1 ? small : large));
    }
  }
  return text;
}

/// The best of a share, which is a column or the share of the limit.
std::string best_share_in(const Section& section,
                          const std::function<std::optional<double>(const Measurement&)>& share_of,
                          std::string_view verb, std::string_view what) {
  double best = -1;
  std::string text;
  for (const Series& series : section.series) {
    for (const ResultSet::Entry* entry : series.entries) {
      const std::optional<double> share = share_of(entry->second);
      if (!share || *share <= best || entry->second.wrong) continue;
      best = *share;
      text = fmt::format("{} {} up to {:.0f}% of {}, at {}", series.name.empty() ? "it" : series.name, verb,
                         100 * best, what, size_text(entry->first.bytes.value_or(0)));
    }
  }
  return text;
}

bool has_wrong_data(const Section& section) {
  return std::ranges::any_of(section.series, [](const Series& series) {
    return std::ranges::any_of(series.entries,
                               [](const ResultSet::Entry* entry) { return entry->second.wrong; });
  });
}

}  // namespace

std::vector<std::string> report_findings(std::span<const ResultSet> runs) {
  constexpr std::size_t most = 10;
  std::vector<std::string> wrong;
  std::vector<std::string> findings = job_findings(runs);
  for (const Section& section : sections_of(runs)) {
    if (has_wrong_data(section)) wrong.push_back(section.title + ": some results were wrong.");
    if (section.by_step || is_of_a_job(section.series[0].key)) continue;
    const auto hidden = [](const Measurement& row) { return row.median("hidden_share"); };
    std::string sentences;
    for (const std::string& clause :
         {winners_in(section), steepest_cliff_in(section),
          best_share_in(section, share_of_its_limit, "reaches", "the links' limit"),
          best_share_in(section, hidden, "hides", "what can overlap")})
      append_item(sentences, "; ", clause);
    if (!sentences.empty()) findings.push_back(fmt::format("{}: {}.", section.title, sentences));
  }
  findings.insert(findings.begin(), wrong.begin(), wrong.end());
  if (findings.size() <= most) return findings;
  const std::size_t more = findings.size() - most;
  findings.resize(most);
  findings.push_back(
      fmt::format("The charts below have {}.", count_text(more, "more benchmark", "more benchmarks")));
  return findings;
}

}  // namespace fabmark::results
