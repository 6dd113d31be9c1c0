#include "results/import/derive_facts.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "results/import/cells.hpp"

namespace fabmark::results {
namespace {

/// Reads a remark such as "passed over verbs;ofi_rxm on mlx5_0: REASON", less its first two words.
void read_passed_over(std::string_view what, Result& row) {
  add_note(row.passed_over, what);
  const bool is_another_rail = what.starts_with(row.provider + " on ") ||
                               what.ends_with("lacks it, or it is down there") ||
                               text_after(what, ": --streams is only");
  if (!is_another_rail) row.caveats.insert(Caveat::fallback);
}

void read_remark(std::string_view remark, Result& row) {
  const auto after = [remark](std::string_view start) {
    return remark.starts_with(start) ? text_after(remark, start) : std::nullopt;
  };
  if (remark.ends_with("timings are not meaningful")) row.caveats.insert(Caveat::oversubscribed);
  if (after("more streams than cores")) row.caveats.insert(Caveat::cpu_limited);
  if (after("the median is of only")) row.caveats.insert(Caveat::few_samples);
  if (after("the process was stopped and continued")) row.caveats.insert(Caveat::paused);
  if (const auto what = after("passed over ")) read_passed_over(*what, row);
  if (const auto stream = after("the slowest stream is from ")) row.slowest_stream = *stream;
  if (const auto rate = after("expected MB/sec:")) row.expected_mb_per_s = to_number(*rate);
  if (after("slow link ")) row.findings.insert(LinkFinding::slow_link);
  if (after("the whole fabric is below expectation")) row.findings.insert(LinkFinding::slow_fabric);
  if (const auto node = after("slow node ")) {
    row.findings.insert(LinkFinding::slow_node);
    row.slow_node = node->substr(0, node->find(' '));
  }
  if (after("slow node ") || after("slow link ") || after("wrong data on "))
    row.slow_card = text_after(without_prefix(remark, "wrong data on"), " on ").value_or("");
}

/// What a launch chose by measuring was a word of its settings.
void take_choice_from_settings(Result& row) {
  const std::string settings = std::exchange(row.settings, "");
  for (const std::string_view word : words_of(settings)) {
    if (word.starts_with("chosen=")) {
      row.chosen = without_prefix(word, "chosen=");
    } else {
      append_word(row.settings, word);
    }
  }
}

/// The variant of a collective that ran in groups has a part such as "4-block-groups".
void read_groups(Result& row) {
  for (const std::string_view part : split(row.variant, '/')) {
    const auto count = to_number(part.substr(0, part.find('-')));
    if (part.ends_with("-groups") && count >= 1 && count < 1e9)
      row.groups = static_cast<std::uint64_t>(*count);
  }
}

/// The variant of a link is "bandwidth FROM -> TO" or "latency FROM -> TO".
void read_link(Result& row) {
  const Words words = words_of(row.variant);
  if (words.size() != 4 || words[2] != "->" || (words[0] != "bandwidth" && words[0] != "latency")) return;
  row.from_host = words[1];
  row.to_host = words[3];
  row.metric = words[0] == "bandwidth" ? rate_metric : "p50_us";
}

bool names_a_rate(const Result& row) {
  const std::string name = lower_case(row.benchmark + " " + row.variant);
  constexpr std::array words{"bandwidth", "window", "stream", "copy", "traffic"};
  return std::ranges::any_of(words, [&](const char* word) { return text_after(name, word).has_value(); });
}

}  // namespace

void derive_facts(Result& row) {
  // Every row of schema 3 names a column as its metric.
  if (find_column(row.metric) != nullptr) return;
  row.metric.clear();
  if (row.note.starts_with("skipped")) row.status = Status::skipped;
  for (const std::string_view remark : remarks_in(row.note)) read_remark(remark, row);
  if (text_after(row.settings, "chosen=")) take_choice_from_settings(row);
  read_groups(row);
  if (row.variant.ends_with("latency idle")) row.probe = Probe::idle;
  if (row.variant.ends_with("latency loaded")) row.probe = Probe::loaded;
  if (row.benchmark == "links") read_link(row);
  if (!row.is_link() && row.probe == Probe::none && names_a_rate(row)) row.metric = rate_metric;
  complete_metric(row);
}

}  // namespace fabmark::results
