#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// clang-format off
constexpr auto perftest_columns = std::to_array<TitleMapping>({
    {"#bytes", "bytes"}, {"#iterations", "iterations"}, {"MsgRate[Mpps]", "transfers_per_s", 1e6},
    {"t_min[usec]", "min_us"}, {"t_max[usec]", "max_us"}, {"t_typical[usec]", "p50_us"}, {"t_avg[usec]", "mean_us"},
    {"99%percentile[usec]", "p99_us"}, {"99.9%percentile[usec]", "p999_us"},
    // JSON
    {"MsgSize", "bytes"}, {"n_iterations", "iterations"}, {"MsgRate", "transfers_per_s", 1e6},
    {"t_min", "min_us"}, {"t_max", "max_us"}, {"t_typical", "p50_us"}, {"t_avg", "mean_us"},
    {"percentile_99", "p99_us"}, {"percentile_99.9", "p999_us"},
    {"Device", "domain"}, {"Number_of_qps", "streams"},
    // In the unit that perftest chose, until convert_bandwidth.
    {"BWaverage[MB/sec]", "mb_per_s"}, {"BWaverage[MiB/sec]", "mb_per_s"}, {"BWaverage[Gb/sec]", "mb_per_s"},
    {"BW_average", "mb_per_s"},
});

/// The fields that change what is measured, and their names in a row's settings.
constexpr auto perftest_settings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Connection_type", "connection"}, {"Mtu", "mtu"}, {"TX_depth", "tx_depth"}, {"Post_List", "post_list"},
    {"Max_inline_data", "inline"},
});

/// The lines with which perftest shows that its buffers are not in the host's memory.
constexpr auto device_memory_lines = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"initializing CUDA", "cuda"}, {"Using ROCm Device", "rocm"}, {"Use ROCm memory : ON", "rocm"},
    {"initializing MUSA", "musa"}, {"initializing MLU", "mlu"}, {"NEURON_RT_VISIBLE_CORES is", "neuron"},
    {"cuMemAlloc() of", "cuda"}, {"allocated GPU buffer of", "cuda"},
});
// clang-format on

/// The kind of device memory that a line of output, or a command such as "ib_write_bw --use_cuda=0", names.
std::string_view device_memory_in(std::string_view line) {
  for (const auto& [start, memory] : device_memory_lines) {
    if (line.starts_with(start)) return memory;
  }
  const std::string_view command = text_after(line, "ib_").value_or("");
  for (const std::string_view memory : {"cuda", "rocm", "musa", "mlu", "neuron", "hl", "opencl"}) {
    if (!command.empty() && text_after(command, fmt::format(" --use_{}", memory))) return memory;
  }
  return "";
}

/// The same for the members of the JSON.
std::string_view device_memory_in(const PerftestFields& fields) {
  if (const auto named = fields.find("memory"); named != fields.end()) return named->second;
  if (fields.contains("cuda_device")) return "cuda";
  if (fields.contains("musa_device")) return "musa";
  return fields.contains("Use_ROCm_memory") && fields.at("Use_ROCm_memory") == "ON" ? "rocm" : "";
}

/// bandwidth = size * message rate, which shows the bandwidth's unit. The row gets the side of that equation
/// that has lost less to rounding.
void convert_bandwidth(Result& row, const PerftestFields& fields) {
  constexpr double gigabit = 125;
  const bool is_json = fields.contains("BW_average");
  std::vector units = is_json ? std::vector{mb_per_mib, gigabit, 1.0} : std::vector{mb_per_mib, 1.0};
  if (fields.contains("BWaverage[Gb/sec]")) units = {gigabit};
  if (!row.transfers_per_s) {
    *row.mb_per_s *= units.front();
    return;
  }
  // The bandwidth has two decimals, or six below 0.1 Gb/s.
  const double last_digit = std::round(*row.mb_per_s * 100) / 100 == *row.mb_per_s ? 0.01 : 1e-6;
  const std::optional<double> unit = check_rate(row, size_times_message_rate(row), last_digit, units);
  if (!unit && is_json)
    fail<UsageError>(
        "BW_average is not MsgSize times MsgRate in any of perftest's units, so its unit is unknown");
  const double message_mb = static_cast<double>(*row.bytes) / 1e6;
  if (unit && message_mb < last_digit * *unit) row.mb_per_s = message_mb * *row.transfers_per_s;
}

/// Names the row after the program that prints a title such as "RDMA_Write Bidirectional BW Test". Words
/// that the program's name does not account for become the variant.
void name_after_title(Result& row, std::string_view title) {
  const std::string text = replaced(lower_case(title), {{"_", " "}});
  std::string_view verb;
  std::string_view kind;
  for (const std::string_view word : words_of(text)) {
    if (word == "rdma" || word == "test") continue;
    if (verb.empty()) {
      verb = word;
    } else if (word == "bw" || word == "latency") {
      kind = word.substr(0, 3);
    } else {
      append_word(row.variant, word);
    }
  }
  row.benchmark = kind.empty() ? "perftest" : fmt::format("ib_{}_{}", verb, kind);
}

bool is_perftest_title(const Words& words) {
  const auto is_kind = [](std::string_view word) { return word == "BW" || word == "Latency"; };
  return words.back() == "Test" && std::ranges::any_of(words, is_kind) &&
         (words[0].starts_with("Send") || words[0].starts_with("RDMA_") || words[0] == "Atomic");
}

bool is_server_banner(std::string_view line) { return line.starts_with("* Waiting for client to connect"); }

bool is_perftest_header(const Words& words) {
  return words.size() > 2 && words[0] == "#bytes" && (words[1] == "#iterations" || words[1] == "#sl");
}

/// Titles hold blanks, but each starts with '#' or ends with its unit, except for "tps average".
std::vector<std::string> perftest_titles(const Words& words) {
  std::vector<std::string> titles;
  std::string title;
  for (const std::string_view word : words) {
    title += word;
    if (title.starts_with('#') || title.ends_with(']') || title == "tpsaverage")
      titles.push_back(std::exchange(title, {}));
  }
  return titles;
}

/// Takes the fields of a line such as "Number of qps   : 1    Transport type : IB", under their JSON names.
void read_perftest_info(std::string_view line, PerftestFields& fields) {
  const auto take = [&](std::string_view label) {
    const Words rest = words_of(text_after(line, label).value_or(""));
    if (rest.size() > 1 && rest[0] == ":")
      fields[replaced(label, {{" ", "_"}})] = rest[1].substr(0, rest[1].find('['));
  };
  if (line.starts_with("Dual-port")) take("Device");
  for (const char* label :
       {"Number of qps", "Connection type", "Mtu", "TX depth", "Post List", "Max inline data"})
    if (line.starts_with(label)) take(label);
}

/// Before 2024, --out_json wrote a member on each line, without quotes and with a comma after the last.
bool starts_unquoted_json(std::string_view line) { return line == "test_info: {"; }

void read_unquoted_json(std::string_view line, PerftestReader& reader, PrintedTable& table) {
  if (line == "}") {
    table.begin({}, {}, Form::tool_json);
    table.add(perftest_result(reader.fields));
    reader = {};
  } else if (const auto value = text_after(line, ":"); value && value->ends_with(',')) {
    reader.fields[std::string(trim(line.substr(0, line.find(':'))))] =
        replaced(*value, {{",", ""}, {"\"", ""}});
  }
}

void read_perftest_row(const Words& words, PerftestFields fields, PrintedTable& table) {
  const Words cells = table.whole_row(words);
  const std::size_t decimals = table.titles().back().starts_with("MsgRate") ? 6 : 2;
  if (!table.line_ended && text_after(cells.back(), ".").value_or("").size() < decimals)
    TruncationCheck::refuse(cells.back());
  for (std::size_t i = 0; i < cells.size(); ++i) fields[table.titles()[i]] = cells[i];
  table.add(perftest_result(fields));
}

}  // namespace

Result perftest_result(const PerftestFields& fields) {
  Result row;
  name_after_title(row, fields.contains("test") ? fields.at("test") : "");
  for (const auto& [name, text] : fields) store_printed(row, name, text, perftest_columns);
  for (const auto& [name, setting] : perftest_settings) {
    if (const auto field = fields.find(name); field != fields.end())
      append_word(row.settings, fmt::format("{}={}", setting, field->second));
  }
  if (const std::string_view memory = device_memory_in(fields); !memory.empty())
    append_word(row.settings, fmt::format("memory={}", memory));
  if (!row.bytes) fail<UsageError>("perftest's result has no size; run it without --output");
  if (row.mb_per_s) convert_bandwidth(row, fields);
  return row;
}

bool PerftestReader::starts(std::string_view line, const Words& words) {
  return is_perftest_title(words) || is_perftest_header(words) || starts_unquoted_json(line) ||
         is_server_banner(line) || !device_memory_in(line).empty();
}

void PerftestReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_perftest_title(words) || starts_unquoted_json(line)) {
    finish(table);
    *this = {.fields = {{"test", std::string(line)}},
             .next_memory = next_memory,
             .is_server = is_server,
             .in_json = starts_unquoted_json(line)};
    table.close();
  } else if (in_json) {
    read_unquoted_json(line, *this, table);
  } else if (const std::string_view memory = device_memory_in(line); !memory.empty()) {
    next_memory = memory;
  } else if (is_server_banner(line)) {
    is_server = true;
  } else if (line.starts_with("local address:") || line.starts_with("remote address:")) {
    addresses.emplace(*text_after(line, ":"));
  } else if (line == "Local results:" || line == "Remote results:") {
    next_is_one_direction = true;
  } else if (is_perftest_header(words)) {
    table.begin(perftest_titles(words), {}, std::exchange(is_server, false) ? Form::server : Form::tool_table,
                joined(addresses, " "));
    if (!next_memory.empty()) fields["memory"] = std::exchange(next_memory, {});
    // After the total, --report-both prints each direction's share of it.
    if (std::exchange(next_is_one_direction, false)) table.close();
    has_rows = false;
  } else if (line.starts_with("VALIDATION: FAILED")) {
    Result row;
    name_after_title(row, fields["test"]);
    row.wrong = 1;
    table.add(std::move(row));
  } else if (line.starts_with("---")) {
    if (has_rows) table.close();
  } else if (table.is_row(words)) {
    read_perftest_row(words, fields, table);
    has_rows = true;
  } else {
    read_perftest_info(line, fields);
  }
}

void PerftestReader::finish(PrintedTable& /*table*/) const {
  if (in_json) fail<UsageError>("the JSON is cut off");
}

}  // namespace fabmark::results
