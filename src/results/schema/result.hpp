#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "results/schema/facts.hpp"
#include "util/text.hpp"

namespace fabmark::results {

class Histogram;

/// The version of the CSV and JSON formats. Files of every earlier version must stay readable.
inline constexpr std::uint64_t current_schema = 3;

/// What all rows of one launch share: enough to repeat it.
struct Launch {
  std::string run_id;
  std::string label;
  std::string hosts;
  std::string addresses;
  std::string cpu;
  std::string binding;
  std::string fabmark_version;
  std::string libfabric_version;
  std::string mpi_version;
  std::string libraries;
  std::string environment;
  std::string command;
  std::string started_at;

  bool operator==(const Launch&) const = default;
};

/// What was timed and checked, as plain bytes: small enough to keep for a million links, and fit to send.
struct Figures {
  using Whole = std::optional<std::uint64_t>;
  using Real = std::optional<double>;

  Whole iterations;
  Whole transfers;
  Whole total_bytes;
  Real elapsed_us;
  Real mean_us;
  Real min_us;
  Real p50_us;
  Real p99_us;
  Real p999_us;
  Real max_us;
  Real mb_per_s;
  Real transfers_per_s;
  Real cpu_percent;
  Whole wrong;
};

/// One row of results. docs/results.md defines each field; one that does not apply stays empty.
struct Result : Launch, Figures, Facts {
  Whole schema = current_schema;

  // What was measured.
  std::string benchmark;
  std::string variant;
  std::string provider;
  std::string domain;
  std::string backend;
  std::string algorithm;
  std::string dtype;
  Whole ranks;
  Whole groups;  ///< how many groups of ranks ran at once; empty means one
  Whole bytes;
  Whole step;
  std::string settings;
  std::string chosen;  ///< what the launch chose by measuring, which the next launch may choose otherwise

  // Validation.
  std::string checked;
  Whole lost;
  Whole early_markers;
  std::string note;

  // Collectives.
  Real bus_mb_per_s;
  Real speedup;
  Real skew_us;
  Whole slowest_rank;
  Whole nodes;
  Whole network_bytes;
  Real limit_us;

  // Overlap and applications.
  Real compute_us;
  Real communication_us;
  Real waiting_us;
  Real hidden_share;
  Real objective;
  Real test_error;

  // How sums round.
  Real mean_ulp;
  Real max_ulp;
  Answer same_on_all_ranks = Answer::none;
  Answer same_when_repeated = Answer::none;
  Answer same_at_any_length = Answer::none;

  // Several flows at once.
  Whole streams;  ///< how many flows `mb_per_s` is the total of; empty means one
  Real min_stream_mb_per_s;

  // For the table only: files have no columns for these.
  std::string run_note;            ///< a note that holds for the whole run; files get it as a part of `note`
  std::string few_samples_remark;  ///< the one in either note that a terminal replaces by a mark
  Real speedup_of_means;           ///< what `speedup`, which compares medians, would be for the means
  std::vector<double> stream_mb_per_s;       ///< for --per-stream
  std::shared_ptr<const Histogram> samples;  ///< for --histogram; those that it has kept go to --samples
};

/// Gives a row without a `metric` its median time, or else the best figure that it has. Empty messages are
/// judged by their time too, since their rate is zero however fast they are.
inline void complete_metric(Result& row) {
  if (!row.metric.empty() && !(row.metric == rate_metric && row.bytes == 0U)) return;
  row.metric = "p50_us";
  if (!row.p50_us && row.mb_per_s) row.metric = rate_metric;
  if (!row.p50_us && row.mean_us) row.metric = "mean_us";
}

/// How close the median comes to the least time that the links allow: 1 at the wire's speed.
inline Result::Real share_of_limit(const Result& row) {
  return row.limit_us && row.p50_us > 0 ? std::optional(*row.limit_us / *row.p50_us) : std::nullopt;
}

/// A row's note holds any number of remarks.
inline void add_note(std::string& note, std::string_view remark) { append_item(note, "; ", remark); }

/// A provider's name, such as "verbs;ofi_rxm", has a semicolon too, but no blank after it.
inline Words remarks_in(std::string_view note) {
  Words remarks;
  for (std::size_t end = 0; !note.empty(); note.remove_prefix(std::min(note.size(), end + 2))) {
    end = std::min(note.find("; "), note.size());
    remarks.push_back(note.substr(0, end));
  }
  return remarks;
}

}  // namespace fabmark::results
