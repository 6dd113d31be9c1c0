#include <algorithm>
#include <array>
#include <utility>

#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// Older versions have "error", the largest rounding error, in place of "#wrong". It says nothing of failure.
// clang-format off
constexpr auto nccl_columns = std::to_array<TitleMapping>({
    {"size", "bytes"}, {"type", "dtype"}, {"time", "mean_us"}, {"cputime", "mean_us"},
    {"algbw", "mb_per_s", 1000}, {"busbw", "bus_mb_per_s", 1000}, {"#wrong", "wrong"},
    {"i_min", "min_us"}, {"i_max", "max_us"}, {"i_p99", "p99_us"},
});
// clang-format on

bool is_nccl_header(const Words& words) {
  return words.size() > 3 && words[0] == "#" && words[1] == "size" && words[2] == "count";
}

/// NCCL_DEBUG writes "host:1:2 [0] NCCL INFO ..." into the middle of rows, even with no blank before it.
Words without_debug_message(const Words& words) {
  const auto marker = std::find(words.begin(), words.end(), "NCCL");
  if (marker == words.end()) return words;
  const auto host = std::find_if(
      words.begin(), marker, [](std::string_view word) { return word.find(':') != std::string_view::npos; });
  Words kept(words.begin(), host);
  if (!kept.empty() && host != marker) {
    const std::size_t length = host->starts_with("N/A") ? 3 : host->find_first_not_of("-0123456789");
    if (length > 0) kept.push_back(host->substr(0, length));
  }
  return kept;
}

void read_nccl_comment(std::string_view line, const Words& words, NcclReader& reader) {
  Result& common = reader.common;
  if (const auto program = text_after(line, "Collective test starting:")) {
    common.algorithm = *program;
  } else if (line.starts_with("# nccl-tests version")) {
    common.environment = line.substr(2);
  } else if (line.starts_with("# Using devices")) {
    common.ranks.reset();
    common.hosts.clear();
    reader.hosts.clear();
  } else if (words.size() > 1 && words[1] == "Rank") {
    common.ranks = common.ranks.value_or(0) + 1;
    const auto on = std::find(words.begin(), words.end() - 1, "on");
    if (on != words.end() - 1 && reader.hosts.size() < 1000 && reader.hosts.emplace(on[1]).second) {
      append_word(common.hosts, on[1]);
    }
  }
}

/// A printed row holds two results: out of place, then in place.
void add_nccl_row(const Words& words, NcclReader& reader, PrintedTable& table) {
  const std::vector<std::string>& titles = table.titles();
  const auto is_time = [](const std::string& title) { return title.ends_with("time"); };
  const auto first =
      static_cast<std::size_t>(std::find_if(titles.begin(), titles.end(), is_time) - titles.begin());
  const std::size_t half = (titles.size() - first) / 2;
  Result shared = table.read(std::span(words).first(first), reader.common);
  shared.benchmark = "nccl-tests";
  for (std::size_t i = 0; i < first; ++i) {
    if (titles[i] == "redop" && words[i] != "none") append_word(shared.variant, words[i]);
    if (titles[i] == "root" && words[i] != "-1")
      append_word(shared.variant, fmt::format("root {}", words[i]));
  }
  for (const std::size_t start : {first, first + half}) {
    Result row = table.read(std::span(words).subspan(start, half), shared, start);
    append_word(row.variant, start == first ? "out-of-place" : "in-place");
    reader.has_wrong_rows = reader.has_wrong_rows || row.wrong > 0U;
    table.add(std::move(row));
  }
}

}  // namespace

bool NcclReader::starts(std::string_view line, const Words& words) {
  return line.starts_with("# nccl-tests") || line.starts_with("# Collective test starting") ||
         line.starts_with("# nThread") || line.starts_with("# Using devices") || is_nccl_header(words);
}

void NcclReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_nccl_header(words)) {
    finish();
    has_wrong_rows = false;
    return table.begin({words.begin() + 1, words.end() - (words.back() == "timestamp" ? 1 : 0)},
                       nccl_columns);
  }
  if (line.starts_with("# Out of bounds values")) {
    finish();
    table.close();
    if (words.back() != "FAILED" || has_wrong_rows) return;
    Result row = common;
    row.benchmark = "nccl-tests";
    row.variant = "out-of-bounds check";
    row.wrong = 1;
    return table.add(std::move(row));
  }
  if (line.starts_with('#')) return read_nccl_comment(line, words, *this);

  const Words cells = without_debug_message(words);
  const bool continues = !unfinished_row.empty() && !cells.empty() && to_number(cells[0]);
  if (!continues && !table.is_row(cells)) return;
  unfinished_row.insert(unfinished_row.end(), cells.begin(), cells.end());
  const bool interrupted = cells.size() < words.size();
  if (interrupted && unfinished_row.size() < table.width()) return;

  // Words beyond the titles are the date and time of the column "timestamp".
  const std::vector<std::string> row = std::exchange(unfinished_row, {});
  const Words whole(row.begin(),
                    row.begin() + static_cast<std::ptrdiff_t>(std::min(row.size(), table.width())));
  table.require_whole(whole);
  add_nccl_row(whole, *this, table);
}

void NcclReader::finish() const {
  if (!unfinished_row.empty()) fail<UsageError>("the row of size {} is cut off", excerpt(unfinished_row[0]));
}

}  // namespace fabmark::results
