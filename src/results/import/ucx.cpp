#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <utility>

#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "results/schema/csv_records.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// The figures of a row, in their order. Those of the last second alone are not kept.
constexpr auto ucx_columns = std::to_array<std::string_view>(
    {"iterations", "percentile", "", "mean_us", "", "mb_per_s", "", "transfers_per_s"});

/// The figures of the final row of a test with several threads.
constexpr auto ucx_threads_columns =
    std::to_array<std::string_view>({"iterations", "mean_us", "mb_per_s", "transfers_per_s"});

bool is_ucx_header(std::string_view line) {
  return line.starts_with('|') && text_after(line, "| # iterations |");
}

bool is_ucx_csv_header(std::string_view line) {
  return text_after(line, "overall_lat") && text_after(line, "overall_mr");
}

/// The line above the header, which says "latency" or "overhead".
bool is_ucx_unit_line(std::string_view line) { return line.starts_with('|') && line.ends_with("(msg/s) |"); }

/// The value in a line of the box that describes the test, such as "| Message size: 64    |".
std::optional<std::string_view> boxed_value(std::string_view line, std::string_view start) {
  if (!line.starts_with(start) || !line.ends_with('|')) return std::nullopt;
  return text_after(line.substr(0, line.size() - 1), start);
}

/// The value of an option in a command line such as "ucx_perftest node2 -t tag_bw -m cuda", or "".
std::string_view ucx_option(const Words& words, std::string_view name) {
  const auto program = std::ranges::find_if(words, [](auto word) { return word.ends_with("ucx_perftest"); });
  const auto option = std::find_if(program, words.end(), [&](auto word) { return word.starts_with(name); });
  if (option == words.end()) return "";
  return *option == name && option + 1 != words.end() ? option[1] : option->substr(name.size());
}

bool is_ucx_command(const Words& words) {
  return !ucx_option(words, "-t").empty() || !ucx_option(words, "-m").empty();
}

/// The memory in a file's name, such as "tag_bw-cuda.log", or "".
std::string_view ucx_memory_in_name(const std::filesystem::path& file) {
  const std::string name =
      replaced(lower_case(file.filename().string()), {{"-", " "}, {"_", " "}, {".", " "}});
  for (const std::string_view memory : {"cuda", "rocm"}) {
    if (std::ranges::count(words_of(name), memory) > 0) return memory;
  }
  return "";
}

/// The test in a file's name, such as "tag_bw.1.log", or "".
std::string_view ucx_test_in_name(const std::filesystem::path& file) {
  const std::string name = replaced(lower_case(file.filename().string()), {{"-", "_"}});
  // A name comes before the shorter ones that it contains.
  for (const std::string_view test :
       {"ucp_put_lat", "ucp_put_bw", "ucp_am_lat", "ucp_am_bw",    "ucp_get",     "ucp_add",
        "ucp_fadd",    "ucp_swap",   "ucp_cswap",  "tag_sync_lat", "tag_sync_bw", "tag_lat",
        "tag_bw",      "stream_lat", "stream_bw",  "am_lat",       "am_bw",       "put_lat",
        "put_bw",      "add_lat",    "add_mr",     "fadd",         "cswap"}) {
    if (text_after(name, test)) return test;
  }
  return "";
}

/// The whole number from `low` to `high` that has the fewest significant digits, in binary or in decimal.
double roundest_between(double low, double high) {
  const auto roundest_in = [&](double base) {
    double step = 1;
    while (std::ceil(low / (step * base)) * step * base <= high) step *= base;
    return std::pair(std::ceil(low / step), step);
  };
  const auto [binary, binary_step] = roundest_in(2);
  const auto [decimal, decimal_step] = roundest_in(10);
  return binary <= decimal ? binary * binary_step : decimal * decimal_step;
}

/// Only the server prints the message size, so compute it: size = bandwidth / message rate, within the
/// rounding of both. `mib_per_s` is the printed bandwidth.
void work_out_size(Result& row, double mib_per_s, std::optional<double> printed_size) {
  double rate = row.transfers_per_s.value_or(0);
  double rate_error = 1;
  const double time = row.mean_us.value_or(0);
  // With one thread, rate = 1 / time. At a low rate the printed time has more significant digits.
  if (time > 10 && std::abs(1e6 / time - rate) <= 1) {
    rate = 1e6 / time;
    rate_error = rate * 0.001 / time;
  }
  const double low = (mib_per_s - 0.01) * MiB / (rate + rate_error);
  const double high = (mib_per_s + 0.01) * MiB / (rate - rate_error);
  if (!(high > 0 && high < 0x1p60)) fail<UsageError>("a message rate of {} does not show the size", rate);

  double size = printed_size.value_or(-1);
  if (size < std::max(low, 0.0) || size > high) {
    size = low > 0 ? roundest_between(low, high) : std::round((low + high) / 2);
    if (high - low > std::max(1.0, size / 100))
      add_note(row.note, "the size is estimated from rounded figures");
  }
  store_cell(row, *find_column("bytes"), "size", size);
  const bool rate_has_more_digits = size * rate_error < 0.01 * MiB && size >= low && size <= high;
  row.mb_per_s = (rate_has_more_digits ? size * rate : mib_per_s * MiB) / 1e6;
}

/// A row's figures, and what stands before them: "Final:", a thread's number, or names from batch files.
struct UcxRow {
  std::string label;
  Words figures;
};

/// -N prints thousands separators.
std::optional<double> ucx_number(std::string_view word) { return to_local_number(word, '.'); }

bool is_ucx_number(std::string_view word) { return ucx_number(word).has_value(); }

UcxRow split_ucx_row(const Words& cells) {
  // -I adds text after the figures. A name from a batch file may itself be a number.
  auto first = std::ranges::find_if(cells, is_ucx_number);
  const auto end = std::find_if_not(first, cells.end(), is_ucx_number);
  const auto decimal = std::find_if(first, end, [](auto cell) { return text_after(cell, ".").has_value(); });
  if (decimal != end && decimal != first) first = decimal - 1;
  return {joined(Words(cells.begin(), first), "/"), {first, end}};
}

std::string_view percentile_column(const UcxReader& reader) {
  // In a test of bandwidth the percentile is of the time to post a message, not to deliver it.
  if (reader.kind != "latency") return "";
  return reader.percentile == "50.0"   ? "p50_us"
         : reader.percentile == "99.0" ? "p99_us"
         : reader.percentile == "99.9" ? "p999_us"
                                       : "";
}

/// As -m takes it: "cuda", or "cuda,host" if the sender's and the receiver's differ.
std::string memory_of(const UcxReader& reader, const PrintedTable& table) {
  std::string_view send = reader.send_memory.empty() ? ucx_memory_in_name(table.file()) : reader.send_memory;
  if (send.empty()) send = "host";
  const bool same = reader.receive_memory.empty() || reader.receive_memory == send;
  return same ? std::string(send) : fmt::format("{},{}", send, reader.receive_memory);
}

Result ucx_result(const Words& figures, const UcxReader& reader, const PrintedTable& table) {
  const bool of_threads = figures.size() == ucx_threads_columns.size() && !text_after(figures.back(), ".");
  const auto columns = of_threads ? std::span<const std::string_view>(ucx_threads_columns) : ucx_columns;
  if (figures.size() != columns.size())
    fail<UsageError>("the row is cut off or damaged: it has {} of its 8 figures", figures.size());
  Result row{.benchmark = "ucx_perftest"};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string_view column = columns[i] == "percentile" ? percentile_column(reader) : columns[i];
    if (!column.empty()) store_cell(row, *find_column(column), figures[i], ucx_number(figures[i]));
  }
  // The last cell is the message rate. It was cut off if it is far below 1 / time.
  if (!table.line_ended && (row.transfers_per_s.value_or(0) + 1) * row.mean_us.value_or(0) < 0.9e6)
    TruncationCheck::refuse(figures.back());

  row.variant = reader.batch_name.empty() ? reader.test : reader.batch_name;
  if (row.variant.empty()) row.variant = ucx_test_in_name(table.file());
  if (row.variant.empty()) row.settings = reader.kind;
  if (of_threads) append_word(row.settings, "threads");
  if (const std::string memory = memory_of(reader, table); memory != "host")
    append_word(row.settings, "memory=" + memory);
  if (reader.kind != "latency" && !text_after(row.variant, "_lat")) row.metric = rate_metric;
  work_out_size(row, row.mb_per_s.value_or(0), reader.size);
  if (!of_threads && row.mean_us)
    check_rate(row, size_over_time(static_cast<double>(*row.bytes), *row.mean_us, 0.001), 0.03);
  return row;
}

void begin_batch_entry(std::string_view name, UcxReader& reader, PrintedTable& table) {
  reader.finish(table);
  reader.batch_name = name;
}

void read_ucx_row(std::string_view line, const Words& words, UcxReader& reader, PrintedTable& table) {
  if (text_after(line, "[thread ")) {
    reader.is_running = true;
    return;
  }
  const CsvCells csv = csv_cells(reader.is_csv ? line : "");
  const Words cells = reader.is_csv ? Words(csv.begin(), csv.end()) : words;
  const auto [label, figures] = split_ucx_row(cells);
  const bool is_final = label == "Final:";
  const bool is_cut = !table.line_ended && !figures.empty() && (label.empty() || !reader.batch_name.empty());
  // A row with one damaged cell must be refused, and not be taken for a message.
  const bool is_row =
      figures.size() >= ucx_threads_columns.size() || std::ranges::count_if(cells, is_ucx_number) >= 7;
  if (!is_row && !is_final && !is_cut) return;
  if (!is_final && reader.marks_final_row) {
    reader.is_running = true;
    return;
  }
  reader.is_running = false;
  if (!is_final && !label.empty() && label != reader.batch_name) begin_batch_entry(label, reader, table);
  reader.last_row = ucx_result(figures, reader, table);
}

void begin_ucx_table(std::string_view line, UcxReader& reader, PrintedTable& table) {
  reader.finish(table);
  reader.batch_name.clear();
  reader.is_csv = is_ucx_csv_header(line);
  if (reader.is_csv && !line.ends_with("_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr"))
    fail<UsageError>(
        "the CSV of ucx_perftest has other columns or separators than it prints; give the original");
  reader.marks_final_row = text_after(line, "Stage").has_value();
  const std::string_view rank = text_after(line, reader.is_csv ? "iterations," : "iterations |").value_or("");
  reader.percentile = rank.substr(0, rank.find_first_of("%_"));
  if (reader.is_csv) reader.kind.clear();
  table.begin({std::string(line)});
}

/// Also forgets the name and size of the test, which do not hold for the next one.
void end_ucx_table(UcxReader& reader, PrintedTable& table) {
  if (!reader.last_row && !reader.is_running) return;
  reader.finish(table);
  reader = {};
  table.close();
}

}  // namespace

bool UcxReader::starts(std::string_view line, const Words& words) {
  return is_ucx_unit_line(line) || is_ucx_header(line) || is_ucx_csv_header(line) ||
         boxed_value(line, "| Test:") || is_ucx_command(words);
}

void UcxReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (starts(line, words)) end_ucx_table(*this, table);
  if (is_ucx_unit_line(line)) {
    kind = text_after(line, "latency") ? "latency" : "overhead";
  } else if (is_ucx_header(line) || is_ucx_csv_header(line)) {
    begin_ucx_table(line, *this, table);
  } else if (is_ucx_command(words)) {
    const Words memories = split(ucx_option(words, "-m"), ',');
    test = ucx_option(words, "-t");
    send_memory = memories.front();
    receive_memory = memories.back();
  } else if (const auto sent_from = boxed_value(line, "| Send memory:")) {
    send_memory = *sent_from;
  } else if (const auto received_in = boxed_value(line, "| Recv memory:")) {
    receive_memory = *received_in;
  } else if (const auto description = boxed_value(line, "| Test:")) {
    if (test.empty()) test = *description;
  } else if (const auto bytes = boxed_value(line, "| Message size:")) {
    size = to_number(*bytes);
  } else if (line.starts_with('+') && !line.starts_with("+-") && line.ends_with("-+")) {
    // A batch writes each name over the start of a rule.
    begin_batch_entry(line.substr(1, line.find_last_not_of("+-")), *this, table);
  } else if (table.width() > 0) {
    read_ucx_row(line, words, *this, table);
  }
}

void UcxReader::finish(PrintedTable& table) {
  if (is_running) fail<UsageError>("the output of ucx_perftest is cut off before its final row");
  if (auto row = std::exchange(last_row, {})) table.add(std::move(*row));
}

}  // namespace fabmark::results
