#include <algorithm>
#include <array>

#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// Titles are given without their blanks, which differ between versions.
// clang-format off
constexpr auto osu_columns = std::to_array<TitleMapping>({
    {"Size", "bytes"}, {"Iterations", "iterations"},
    {"Latency(us)", "mean_us"}, {"AvgLatency(us)", "mean_us"}, {"MinLatency(us)", "min_us"},
    {"MaxLatency(us)", "max_us"}, {"P50TailLat(us)", "p50_us"}, {"P99TailLat(us)", "p99_us"},
    {"Bandwidth(MB/s)", "mb_per_s"}, {"Bi-Bandwidth(MB/s)", "mb_per_s"}, {"MB/s", "mb_per_s"},
    {"Messages/s", "transfers_per_s"},
    {"Overall(us)", "mean_us"}, {"Compute(us)", "compute_us"}, {"PureComm.(us)", "communication_us"},
    {"Overlap(%)", "hidden_share", 0.01},
});
// clang-format on

/// A title ends with its unit, or is one of a few bare words. Blanks cannot separate titles, since titles
/// hold blanks and wide ones are printed without any between them.
std::vector<std::string> osu_titles(const Words& words) {
  constexpr std::array<std::string_view, 6> bare{"Size",       "TransmitSize", "Iterations",
                                                 "Validation", "MB/s",         "Messages/s"};
  std::vector<std::string> titles(1);
  for (const std::string_view word : words) {
    for (const char c : word) {
      if (c != '#') titles.back() += c;
      if (c == ')' || std::ranges::find(bare, titles.back()) != bare.end()) titles.emplace_back();
    }
  }
  if (titles.back().empty()) titles.pop_back();
  return titles;
}

bool is_osu_header(std::string_view line) {
  const std::string_view text = trim(without_prefix(line, "#"));
  const bool has_unit = text_after(text, "(us)") || text_after(text, "MB/s");
  if (text.starts_with("Size"))
    return has_unit || (line.starts_with('#') && text.find_first_of("(/") != std::string_view::npos);
  return has_unit && (text.starts_with("Avg Latency") || text.starts_with("Overall(us)"));
}

/// The '#' is missing where the output was copied from a page that took it for a Markdown heading.
bool is_osu_title(std::string_view line) {
  return line.starts_with("# OSU") || (line.starts_with("OSU ") && text_after(line, " Test v"));
}

/// "# OSU MPI Allreduce Latency Test v7.4"
Result described_by_title(const Words& words) {
  Result common;
  for (const std::string_view word : words) {
    if (word.starts_with('v') && is_digits(word.substr(1, 1))) {
      common.environment = fmt::format("OSU {}", word.substr(1));
    } else if (word != "Test" && word != "#") {
      append_word(common.benchmark, word);
    }
  }
  return common;
}

void read_osu_setting(std::string_view line, Result& common) {
  if (const auto type = text_after(line, "# Datatype:")) {
    common.dtype = type->substr(0, type->find('.'));
    return;
  }
  for (const char* start : {"# Window", "# Pairs", "# Synchronization", "# Send Buffer", "# Rank 0 Memory",
                            "# [ pairs", "# Number of"}) {
    if (line.starts_with(start) && common.settings.size() < 1000)
      append_word(common.settings, line.substr(2));
  }
}

/// osu_mbw_mr -V prints a column of bandwidths for each window, under a header of numbers.
void read_window_profile(const Words& words, const Result& common, PrintedTable& table) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    Result row = common;
    append_word(row.variant, "window " + table.titles()[i]);
    store_text(row, "bytes", words[0]);
    store_text(row, "mb_per_s", words[i]);
    table.add(std::move(row));
  }
}

}  // namespace

bool OsuReader::starts(std::string_view line, const Words& /*words*/) {
  return is_osu_title(line) || is_osu_header(line);
}

void OsuReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_osu_title(line)) {
    *this = {.common = described_by_title(words)};
    table.close();
  } else if (line.starts_with("# Message Rate Profile")) {
    in_rate_profile = true;
    table.close();
  } else if (is_osu_header(line)) {
    if (common.benchmark.empty()) common.benchmark = "OSU";
    // A log may have lost the line ending between the header and the first row.
    const std::size_t last_unit = std::min(line.rfind(')'), line.size() - 1);
    const std::string_view rest = trim(line.substr(last_unit + 1));
    const bool row_follows = is_digits(rest.substr(0, 1));
    table.begin(osu_titles(row_follows ? words_of(line.substr(0, last_unit + 1)) : words), osu_columns);
    if (row_follows) read(rest, words_of(rest), table);
  } else if (words.size() > 1 && words[0] == "#" && std::all_of(words.begin() + 1, words.end(), is_digits)) {
    if (!in_rate_profile) table.begin({words.begin(), words.end()});
  } else if (line.starts_with('#')) {
    read_osu_setting(line, common);
  } else if (line.starts_with("DATA VALIDATION ERROR")) {
    Result row = common;
    row.wrong = 1;
    const auto size = text_after(line, "message size");
    if (size) store_text(row, "bytes", size->substr(0, size->find('.')));
    table.add(std::move(row));
  } else if (table.is_row(words)) {
    const Words cells = table.whole_row(words);
    if (table.has("#")) return read_window_profile(cells, common, table);
    Result row = table.read(cells, common);
    if (row.mb_per_s && row.transfers_per_s)
      check_rate(row, size_times_message_rate(row), 0.01, {1, mb_per_mib});
    if (table.has("Validation"))
      row.wrong = lower_case(table.cell(words, "Validation")).starts_with("pass") ? 0 : 1;
    table.add(std::move(row));
  }
}

}  // namespace fabmark::results
