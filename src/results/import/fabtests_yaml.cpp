#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "results/import/derive_facts.hpp"
#include "results/import/rates.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

// clang-format off
constexpr auto yaml_columns = std::to_array<TitleMapping>({
    {"xfer_size", "bytes"}, {"iterations", "iterations"}, {"total", "total_bytes"}, {"time", "elapsed_us", 1e6},
    {"MB/sec", "mb_per_s"}, {"usec/xfer", "mean_us"}, {"Mxfers/sec", "transfers_per_s", 1e6},
    // fabmark
    {"backend", "backend"}, {"algorithm", "algorithm"}, {"variant", "variant"}, {"dtype", "dtype"},
    {"step", "step"}, {"lost", "lost"}, {"wrong", "wrong"},
});
// clang-format on

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// Keeps only the options that change what is measured, so that launches which differ in others are pooled.
Result described_by_command(std::string_view command) {
  constexpr std::array<std::string_view, 8> with_value{"-e", "-o", "-z", "-W", "-j", "-t", "-c", "--pattern"};
  constexpr std::array<std::string_view, 3> flags{"-U", "--tagged", "--bidirectional"};
  Result common;
  common.command = command;
  const Words words = words_of(command);
  if (words.empty()) return common;
  const std::string program = std::filesystem::path(words[0]).filename();
  if (const auto name = text_after(program, "fabmark-")) {
    common.benchmark = *name;
  } else {
    common.variant = program;
  }
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view value = i + 1 < words.size() ? words[i + 1] : "";
    if (words[i] == "-p" || words[i] == "--provider") common.provider = value;
    if (std::ranges::count(flags, words[i]) > 0) append_word(common.settings, words[i]);
    if (std::ranges::count(with_value, words[i]) > 0)
      append_word(common.settings, fmt::format("{} {}", words[i], value));
  }
  return common;
}

}  // namespace

bool FabtestsYamlReader::starts(std::string_view line, const Words& /*words*/) {
  return line == "---" || line.starts_with("- { xfer_size");
}

void FabtestsYamlReader::read(std::string_view line, const Words& words, PrintedTable& table) {
  if (line == "---") {
    common = {};
    return table.begin();
  }
  if (!line.starts_with("- {")) {
    if (line == "-" && !table.line_ended) fail<UsageError>("the row is cut off");
    if (words.back() != ":") return;
    common = described_by_command(unquoted(trim(line.substr(0, line.size() - 1))));
    if (!common.benchmark.empty()) table.begin({}, {}, Form::own_table);
    return;
  }
  if (!line.ends_with('}')) fail<UsageError>("the row is cut off: it does not end with '}}'");

  Result row = common;
  std::istringstream members(std::string(line.substr(3, line.size() - 4)));
  for (std::string key, value; std::getline(members, key, ':');) {
    if ((members >> std::ws).peek() == '"') {
      (members >> std::quoted(value)).ignore(std::ssize(line), ',');
    } else if (!std::getline(members, value, ',')) {
      fail<UsageError>("'{}' has no value", excerpt(trim(key)));
    }
    store_printed(row, trim(key), trim(value), yaml_columns);
  }
  // Named as in fabtests' table, so that the two forms can be compared.
  if (row.benchmark.empty() && row.bytes > 0U && row.iterations > 0U) {
    const bool two_way = row.total_bytes.value_or(0) / *row.bytes / *row.iterations >= 2;
    row.benchmark = two_way ? "fabtests pingpong" : "fabtests bandwidth";
    if (row.mean_us && row.mb_per_s)
      check_rate(row, size_over_time(static_cast<double>(*row.bytes), *row.mean_us));
  }
  derive_facts(row);
  table.add(std::move(row));
}

}  // namespace fabmark::results
