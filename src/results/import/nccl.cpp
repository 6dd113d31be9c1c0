#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "results/import/nccl_names.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// Older versions have "error", the largest rounding error, in place of "#wrong". It says nothing of failure.
// clang-format off
constexpr auto nccl_columns = std::to_array<TitleMapping>({
    {"size", "bytes"}, {"bytes", "bytes"}, {"type", "dtype"}, {"time", "mean_us"}, {"cputime", "mean_us"},
    {"algbw", "mb_per_s", 1000}, {"busbw", "bus_mb_per_s", 1000}, {"#wrong", "wrong"},
    {"i_min", "min_us"}, {"i_max", "max_us"}, {"i_p99", "p99_us"},
});
// clang-format on

/// The earliest versions have "bytes N" for "size count", and their times are in milliseconds.
bool is_nccl_header(const Words& words) {
  const auto has = [&](std::string_view title) { return std::ranges::count(words, title) > 0; };
  return (has("size") || has("bytes")) && (has("time") || has("cputime")) && (has("algbw") || has("busbw"));
}

/// The two words of the column "timestamp": "2026-01-02" and "03:04:05".
bool is_date_or_time(std::string_view word) {
  const bool has_shape = (word.size() == 10 && word[4] == '-') || (word.size() == 8 && word[2] == ':');
  return has_shape && is_digits(replaced(word, {{"-", ""}, {":", ""}}));
}

/// NCCL_DEBUG writes "host:1:2 [0] NCCL INFO ..." into the middle of rows, with no blank before it. This
/// returns the cell at the start of the message's first word.
std::string_view cell_before_message(std::string_view word, const std::set<std::string>& hosts) {
  word = word.substr(0, word.find_first_of(":["));
  std::size_t longest_host = 0;
  for (const std::string& host : hosts) {
    if (word.ends_with(host)) longest_host = std::max(longest_host, host.size());
  }
  if (longest_host > 0) return word.substr(0, word.size() - longest_host);
  for (const std::string_view cell : {"N/A", "sum", "prod", "min", "max", "avg", "none", "float"}) {
    if (word.starts_with(cell)) return cell;
  }
  return word.substr(0, word.find_first_not_of("-0123456789"));
}

Words without_debug_message(const Words& words, const std::set<std::string>& hosts) {
  const auto marker = std::ranges::find_if(words, [](auto word) { return word == "NCCL" || word == "UCX"; });
  if (marker == words.end()) return words;
  const auto start = std::find_if(words.begin(), marker, [](std::string_view word) {
    return word.find_first_of(":[") != std::string_view::npos;
  });
  Words kept(words.begin(), start);
  if (kept.empty() || start == marker) return kept;
  if (const std::string_view cell = cell_before_message(*start, hosts); !cell.empty()) kept.push_back(cell);
  return kept;
}

/// The word after `label`, or "".
std::string_view word_after(const Words& words, std::string_view label) {
  const auto found = std::ranges::find(words, label);
  return words.end() - found > 1 ? found[1] : "";
}

/// From "# nThread 1 nGpus 8 minBytes 8 maxBytes 1024 step: 2(factor) ...".
std::optional<NcclReader::Sweep> sweep_in(const Words& words) {
  const std::string_view step = word_after(words, "step:");
  const auto first = to_number(word_after(words, "minBytes"));
  const auto last = to_number(word_after(words, "maxBytes"));
  const auto amount = to_number(step.substr(0, step.find('(')));
  if (!first || !last || !amount) return std::nullopt;
  if (step.ends_with("(factor)")) return {{.next = *first, .last = *last, .factor = *amount}};
  return {{.next = *first, .last = *last, .step = *amount}};
}

void require_whole_rows(const NcclReader& reader) {
  if (!reader.unfinished_row.empty())
    fail<UsageError>("the row of size {} is cut off", excerpt(reader.unfinished_row[0]));
}

void read_nccl_comment(std::string_view line, const Words& words, NcclReader& reader, PrintedTable& table) {
  if (const auto program = text_after(line, "Collective test starting:")) {
    reader.common.algorithm = *program;
  } else if (line.starts_with("# nccl-tests version")) {
    reader.common.environment = line.substr(2);
  } else if (line.starts_with("# nThread")) {
    if (reader.has_rows) reader.finish(table);
    reader.sweep = sweep_in(words);
  } else if (line.starts_with("# Reducing maxBytes") && reader.sweep) {
    reader.sweep->last = to_number(word_after(words, "to")).value_or(0);
  } else if (words.size() > 2 && words[1] == "Rank") {
    if (std::exchange(reader.has_rows, false)) {  // of an earlier run, whose footer is missing
      reader.ranks = {};
      reader.lists_rank_0 = false;
    }
    if (words[2] == "0" && std::exchange(reader.lists_rank_0, true)) {
      fail<UsageError>(
          "rank 0 comes twice, so the lines of separate runs are mixed, as when mpirun starts copies of "
          "nccl-tests that were built without MPI=1");
    }
    reader.ranks.add(word_after(words, "Group"), word_after(words, "on"));
  }
}

/// The line above the header, which names its groups of columns.
bool is_group_line(std::string_view line) {
  const std::string_view text = trim(without_prefix(line, "#"));
  return text.starts_with("out-of-place") || text.starts_with("in-place");
}

std::vector<std::string> group_names_in(const Words& words) {
  std::vector<std::string> names;
  for (const std::string_view word : words) {
    if (word == "out-of-place" || word == "in-place") names.emplace_back(word);
  }
  return names;
}

/// Where each group of columns starts, and then where the last one ends. Every group starts with its time.
std::vector<std::size_t> group_bounds(const PrintedTable& table) {
  std::vector<std::size_t> bounds;
  for (std::size_t i = 0; i < table.width(); ++i) {
    if (table.titles()[i] == "time" || table.titles()[i] == "cputime") bounds.push_back(i);
  }
  bounds.push_back(table.width());
  return bounds;
}

void begin_nccl_table(const Words& words, NcclReader& reader, PrintedTable& table) {
  std::vector<std::string> titles;
  for (const std::string_view word : words) {
    if (word != "#" && word != "timestamp") titles.emplace_back(word == "op" ? "redop" : word);
  }
  table.begin(std::move(titles), nccl_columns);
  reader.ranks.describe(reader.common);
  reader.in_milliseconds = table.has("N");
  reader.has_wrong_rows = false;
  const std::size_t groups = group_bounds(table).size() - 1;
  reader.groups = std::exchange(reader.next_groups, {});
  if (reader.groups.size() == groups) return;
  if (groups > 2)
    fail<UsageError>("the header has {} times, and the line above it does not name as many groups", groups);
  reader.groups =
      groups == 2 ? std::vector<std::string>{"out-of-place", "in-place"} : std::vector<std::string>{""};
}

/// Names the collective of a log that does not. Where that is a guess or fails, the row's settings get what
/// differs between the collectives' rows, so that they are still not pooled.
void name_collective(Result& row, const Words& cells, const NcclReader& reader, const PrintedTable& table) {
  const std::filesystem::path file = table.file();
  const std::string in_file_name = nccl_program_in_name(file.filename().string());
  row.algorithm = reader.program_in_command.empty() ? in_file_name : reader.program_in_command;
  if (!in_file_name.empty() && row.algorithm == in_file_name) return;
  if (row.algorithm.empty()) row.algorithm = nccl_program_in_name(file.parent_path().filename().string());

  // Most collectives count the elements of one rank's block, and allreduce those of the whole size.
  const double count = to_number(table.cell(cells, "count")).value_or(0);
  if (count > 0)
    row.settings = fmt::format("size/count={:.0f}", static_cast<double>(row.bytes.value_or(0)) / count);
  // alltoall and sendrecv validate only out of place.
  std::vector<bool> validated;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (table.titles()[i] == "#wrong" || table.titles()[i] == "error") validated.push_back(cells[i] != "N/A");
  }
  if (validated == std::vector{true, false}) append_word(row.settings, "in-place-unchecked");
}

/// A printed row holds a result for each group of columns.
void add_nccl_row(const Words& cells, NcclReader& reader, PrintedTable& table) {
  const std::vector<std::size_t> bounds = group_bounds(table);
  Result shared = table.read(std::span(cells).first(bounds[0]), reader.common);
  shared.benchmark = "nccl-tests";
  if (shared.algorithm.empty()) name_collective(shared, cells, reader, table);
  reader.has_rows = true;
  if (auto& sweep = reader.sweep)
    sweep->next = static_cast<double>(shared.bytes.value_or(0)) * sweep->factor + sweep->step;
  shared.variant = nccl_variant(table.cell(cells, "redop"), table.cell(cells, "root"));
  for (std::size_t group = 0; group + 1 < bounds.size(); ++group) {
    const auto own = std::span(cells).subspan(bounds[group], bounds[group + 1] - bounds[group]);
    Result row = table.read(own, shared, bounds[group]);
    append_word(row.variant, reader.groups[group]);
    if (reader.in_milliseconds && row.mean_us) *row.mean_us *= 1000;
    if (!reader.in_milliseconds && !table.has("cputime")) check_nccl_rate(row);
    // Older rccl-tests mark an error above their tolerance with an asterisk.
    if (std::ranges::any_of(own, [](std::string_view cell) { return cell.ends_with('*'); })) row.wrong = 1;
    reader.has_wrong_rows = reader.has_wrong_rows || row.wrong > 0U;
    table.add(std::move(row));
  }
}

void read_nccl_row(Words words, NcclReader& reader, PrintedTable& table) {
  std::erase_if(words, is_date_or_time);
  const Words cells = without_debug_message(words, reader.ranks.hosts());
  std::vector<std::string>& row = reader.unfinished_row;
  const bool continues = !row.empty() && !cells.empty() && to_number(cells[0]);
  if (!continues && !table.is_row(cells)) return;
  if (continues && row.size() + cells.size() > table.width()) require_whole_rows(reader);
  row.insert(row.end(), cells.begin(), cells.end());
  // Some versions leave "redop" blank for a collective that does not reduce.
  const std::size_t redop = table.index_of("redop");
  if (table.has("redop") && redop < row.size() && to_number(row[redop]))
    row.insert(row.begin() + static_cast<std::ptrdiff_t>(redop), "none");
  // A message may interrupt the row. A warning starts with a line ending of its own, and so leaves no trace
  // here.
  if (row.size() < table.width()) return;

  const std::vector<std::string> finished = std::exchange(row, {});
  add_nccl_row(table.whole_row({finished.begin(), finished.end()}), reader, table);
}

void end_nccl_table(bool failed, NcclReader& reader, PrintedTable& table) {
  table.close();
  if (failed && !reader.has_wrong_rows) table.add(nccl_failed_check(reader.common));
  // The next table may be of another program.
  reader = {};
}

/// "" for a line that is no command, such as "# Collective test concluded: all_reduce_perf".
std::string program_started_by(std::string_view line) {
  return text_after(line, "Collective test") ? "" : nccl_program_in_command(line);
}

}  // namespace

bool NcclReader::starts(std::string_view line, const Words& words) {
  return line.starts_with("# nccl-tests") || line.starts_with("# Collective test starting") ||
         line.starts_with("# nThread") || line.starts_with("# Using devices") || is_nccl_header(words) ||
         is_group_line(line) || !program_started_by(line).empty();
}

void NcclReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_nccl_header(words)) {
    require_whole_rows(*this);
    begin_nccl_table(words, *this, table);
  } else if (text_after(line, "Out of bounds values")) {
    require_whole_rows(*this);
    end_nccl_table(words.back() == "FAILED", *this, table);
  } else if (std::string program = program_started_by(line); !program.empty()) {
    program_in_command = std::move(program);
    common.algorithm.clear();
  } else if (is_group_line(line)) {
    next_groups = group_names_in(words);
  } else if (line.starts_with('#')) {
    read_nccl_comment(line, words, *this, table);
  } else {
    read_nccl_row(words, *this, table);
  }
}

void NcclReader::finish(PrintedTable& /*table*/) const {
  require_whole_rows(*this);
  if (sweep && sweep->next <= sweep->last)
    fail<UsageError>("nccl-tests stopped before its last size, {:.0f}; its output may say why", sweep->last);
}

}  // namespace fabmark::results
