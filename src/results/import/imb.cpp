#include <algorithm>
#include <array>
#include <cmath>

#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// clang-format off
constexpr auto imb_columns = std::to_array<TitleMapping>({
    {"#bytes", "bytes"}, {"#repetitions", "iterations"},
    {"t[usec]", "mean_us"}, {"t_avg[usec]", "mean_us"}, {"t_min[usec]", "min_us"}, {"t_max[usec]", "max_us"},
    {"Mbytes/sec", "mb_per_s"}, {"Msg/sec", "transfers_per_s"},
    {"t_ovrl[usec]", "mean_us"}, {"t_pure[usec]", "communication_us"}, {"t_CPU[usec]", "compute_us"},
    {"overlap[%]", "hidden_share", 0.01},
});
// clang-format on

bool is_imb_header(const Words& words) { return std::ranges::count(words, "#repetitions") > 0; }

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789"));
}

/// The name in "# Benchmarking PingPong". The '#' is missing where a page took it for a Markdown heading.
std::optional<std::string_view> imb_benchmark_in(std::string_view line) {
  const Words words = words_of(without_prefix(line, "#"));
  const bool is_title =
      words.size() > 1 && words[0] == "Benchmarking" && (words.size() == 2 || line.starts_with('#'));
  return is_title ? std::optional(words[1]) : std::nullopt;
}

void read_imb_comment(std::string_view line, Result& common) {
  if (const auto name = imb_benchmark_in(line)) {
    common.benchmark = fmt::format("IMB {}", *name);
    common.variant.clear();
    common.settings.clear();
    common.ranks.reset();
  } else if (const auto ranks = text_after(line, "#processes =")) {
    store_text(common, "ranks", leading_digits(*ranks));
    if (const auto threads = text_after(line, "threads:"))
      common.settings = fmt::format("threads={}", leading_digits(*threads));
  } else if (const auto group_size = text_after(line, " groups of ")) {
    store_text(common, "ranks", leading_digits(*group_size));
  } else if (const auto mode = text_after(line, "MODE:")) {
    common.variant = lower_case(*mode);
  } else if (const auto version = text_after(line, "MPI Benchmarks ")) {
    common.environment = fmt::format("IMB {}", version->substr(0, version->find(',')));
  }
}

/// For a size that it skips, IMB prints "out-of-mem.; needed X= ...", "time-out.; ..." or "int-overflow;
/// ...".
std::optional<std::size_t> index_of_skip_reason(const Words& words) {
  for (std::size_t i = 1; i < std::min<std::size_t>(words.size(), 3); ++i) {
    if (words[i].ends_with(';') && is_digits(words[0]) && is_digits(words[i - 1])) return i;
  }
  return std::nullopt;
}

/// IMB's "Mbytes" were 2^20 bytes at first, and are 10^6 now. The row's other figures show which; where they
/// have too few digits, the version decides.
void convert_imb_bandwidth(Result& row) {
  const bool is_old = row.environment.starts_with("IMB ") && !row.environment.starts_with("IMB 20");
  const auto units = is_old ? std::vector{mb_per_mib, 1.0} : std::vector{1.0, mb_per_mib};
  const Result::Real time = row.max_us ? row.max_us : row.mean_us;
  if (row.transfers_per_s) {
    check_rate(row, size_times_message_rate(row), 0.01, units);
  } else if (time && row.bytes > 0U) {
    // Sendrecv counts two messages, Exchange four, and some benchmarks one for each rank.
    const auto bytes = static_cast<double>(*row.bytes);
    const double messages = std::max(1.0, std::round(*row.mb_per_s * units[0] * *time / bytes));
    const bool counts_one = text_after(row.benchmark, "PingP").has_value();
    check_rate(row, size_over_time(counts_one ? bytes : messages * bytes, *time), 0.01, units);
  }
}

}  // namespace

bool ImbReader::starts(std::string_view line, const Words& words) {
  return imb_benchmark_in(line) || is_imb_header(words) ||
         (line.starts_with('#') && text_after(line, "Intel") && text_after(line, "MPI Benchmark"));
}

void ImbReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (is_imb_header(words)) {
    if (common.benchmark.empty()) common.benchmark = "IMB";
    return table.begin({words.begin(), words.end()}, imb_columns);
  }
  if (line.starts_with('#') || imb_benchmark_in(line)) {
    // Other comments may be a user's, between the rows.
    if (line.starts_with("#--") || line.starts_with("# All processes") || imb_benchmark_in(line))
      table.close();
    return read_imb_comment(line, common);
  }

  Result row;
  if (const auto reason = index_of_skip_reason(words); reason && *reason <= table.width()) {
    row = table.read(std::span(words).first(*reason), common);
    row.status = Status::skipped;
    row.note = fmt::format("skipped: {}", words[*reason].substr(0, words[*reason].find_first_of(".;")));
  } else if (table.is_row(words)) {
    row = table.read(table.whole_row(words), common);
    if (row.mb_per_s) convert_imb_bandwidth(row);
    if (table.has("defects")) row.wrong = to_number(table.cell(words, "defects")) == 0.0 ? 0 : 1;
  } else {
    return;
  }
  if (table.has("Group")) append_word(row.variant, fmt::format("group {}", words[0]));
  table.add(std::move(row));
}

}  // namespace fabmark::results
