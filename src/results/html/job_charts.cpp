#include "results/html/job_charts.hpp"

#include <algorithm>
#include <functional>

#include "results/document/html.hpp"
#include "results/html/bars.hpp"
#include "results/html/sections.hpp"
#include "results/workload/profile_rows.hpp"

namespace fabmark::results {
namespace {

using Entries = std::vector<const ResultSet::Entry*>;

constexpr std::size_t most_job_bars = 14;

double figure_in(const ResultSet::Entry* entry, std::string_view column) {
  return entry->second.median(column).value_or(0);
}

std::string short_time(double microseconds) { return with_unit(microseconds, Unit::microseconds, 3); }

Entries rows_of(const ResultSet& run, std::string_view benchmark, std::string_view longest_first) {
  Entries rows;
  for (const ResultSet::Entry& entry : run.measurements()) {
    if (entry.first[KeyColumn::benchmark] == benchmark && figure_in(&entry, longest_first) > 0)
      rows.push_back(&entry);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const auto* row) { return figure_in(row, longest_first); });
  return rows;
}

bool is_step(const ResultSet::Entry* row) { return row->first[KeyColumn::variant] == "step"; }

std::string name_of_way(const ResultSet::Entry* row) {
  const std::string& algorithm = row->first[KeyColumn::algorithm];
  std::string name = row->first[KeyColumn::backend];
  if (name == "mpi" && algorithm != "native") append_word(name, algorithm);
  return name;
}

BarChart::Bar exposure_bar(const ResultSet::Entry* row, const std::string& name) {
  const double whole = figure_in(row, "p50_us");
  const double compute = std::min(figure_in(row, "compute_us"), whole);
  return {name,
          fmt::format("{}, {:.0f}% exposed", short_time(whole), 100 * (whole - compute) / whole),
          {{compute, "computing"},
           {whole - compute, colour_of_backend(row->first[KeyColumn::backend]).value_or("c0")}}};
}

constexpr const char* exposure_key = "grey: computing; colour: communication that is not hidden behind it";

double total_of(const Entries& profile) {
  double total = 0;
  for (const ResultSet::Entry* row : profile) total += figure_in(row, "elapsed_us");
  return total;
}

std::string profile_chart(const Entries& rows) {
  const double total = total_of(rows);
  BarChart chart{"Where the time goes", "the mean of the ranks; yellow: waiting for a late rank"};
  for (const ResultSet::Entry* row : std::span(rows).first(std::min(rows.size(), most_job_bars))) {
    const double time = figure_in(row, "elapsed_us");
    const double waiting = figure_in(row, "waiting_us");
    const std::string& name = row->first[KeyColumn::variant];
    chart.bars.push_back(
        {name,
         fmt::format("{}, {:.1f}%", short_time(time), 100 * time / total),
         {{time - waiting, name == profiled_computing ? "computing" : "c6"}, {waiting, "c4"}}});
  }
  return chart_grid(chart.html()) + not_shown(rows.size(), most_job_bars, "kinds of call");
}

std::string replay_charts(const Entries& rows) {
  BarChart steps{"The whole step", exposure_key};
  std::vector<BarChart> calls;
  for (const ResultSet::Entry* row : rows) {
    if (is_step(row)) {
      steps.bars.push_back(exposure_bar(row, name_of_way(row)));
      continue;
    }
    const std::string& name = row->first[KeyColumn::variant];
    auto chart = std::ranges::find(calls, name, &BarChart::title);
    const auto limit = row->second.median("limit_us");
    if (chart == calls.end())
      chart = calls.insert(chart,
                           {name, limit ? "one call; the line is the links' limit" : "one call", {}, limit});
    chart->bars.push_back(
        {name_of_way(row),
         short_time(figure_in(row, "p50_us")),
         {{figure_in(row, "p50_us"), colour_of_backend(row->first[KeyColumn::backend]).value_or("c0")}}});
  }
  calls.insert(calls.begin(), steps);
  for (BarChart& chart : calls) std::ranges::reverse(chart.bars);
  return chart_grid(
             joined(std::span(calls).first(std::min(calls.size(), most_job_bars + 1)), "", &BarChart::html)) +
         not_shown(calls.size() - 1, most_job_bars, "calls");
}

std::string profile_finding(const Entries& rows) {
  double transfers = 0;
  double waiting = 0;
  for (const ResultSet::Entry* row : rows) {
    if (!row->second.median("waiting_us")) continue;
    waiting += figure_in(row, "waiting_us");
    transfers += figure_in(row, "elapsed_us") - figure_in(row, "waiting_us");
  }
  return fmt::format(
      "The profiled program spends {:.1f}% of its time in the transfers of collectives, and {:.1f}% waiting "
      "for late ranks.",
      100 * transfers / total_of(rows), 100 * waiting / total_of(rows));
}

std::string step_finding(Entries rows) {
  std::erase_if(rows, std::not_fn(is_step));
  if (rows.empty()) return "";
  const ResultSet::Entry* fastest = rows.back();
  std::string text = fmt::format("The replayed step is fastest on {}: {}", name_of_way(fastest),
                                 exposure_bar(fastest, "").figure);
  if (const auto speedup = fastest->second.median("speedup"); speedup > 1)
    text += fmt::format(", which saves {:.1f}% of the time on mpi", 100 * (1 - 1 / *speedup));
  if (const auto share = share_of_its_limit(fastest->second))
    text += fmt::format(". That is {:.0f}% of the links' limit", 100 * *share);
  return text + '.';
}

}  // namespace

bool is_of_a_job(const RowKey& key) {
  return key[KeyColumn::benchmark] == profile_benchmark || key[KeyColumn::benchmark] == "replay";
}

std::string job_sections(std::span<const ResultSet> runs) {
  const std::vector<std::string> names = run_names(runs);
  std::string html;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const Entries rows = rows_of(runs[i], profile_benchmark, "elapsed_us"); !rows.empty())
      html += section_html("Profile: " + names[i], profile_chart(rows));
    if (const Entries rows = rows_of(runs[i], "replay", "p50_us"); !rows.empty())
      html += section_html("Replay: " + names[i], replay_charts(rows));
  }
  return html;
}

std::vector<std::string> job_findings(std::span<const ResultSet> runs) {
  std::vector<std::string> findings;
  for (const ResultSet& run : runs) {
    if (const Entries rows = rows_of(run, profile_benchmark, "elapsed_us"); !rows.empty())
      findings.push_back(profile_finding(rows));
    findings.push_back(step_finding(rows_of(run, "replay", "p50_us")));
  }
  std::erase(findings, "");
  return findings;
}

std::string overlap_chart(std::span<const Series> all) {
  BarChart chart{"", exposure_key};
  for (const Series& series : all) {
    const ResultSet::Entry* row = series.entries.back();
    if (!row->second.median("compute_us") || figure_in(row, "p50_us") == 0) continue;
    chart.title = "Overlap at " + size_text(row->first.bytes.value_or(0));
    chart.bars.push_back(exposure_bar(row, series.name));
  }
  return chart.html();
}

}  // namespace fabmark::results
