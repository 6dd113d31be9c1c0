#pragma once

#include <span>
#include <string_view>

#include "bootstrap/passed_over.hpp"
#include "results/schema/result.hpp"

// Each of these records a fact in a row's fields, for verdicts, and in its note, for people.
namespace fabmark::bench {

inline void mark_skipped(results::Result& row, std::string_view reason) {
  row.status = results::Status::skipped;
  results::add_note(row.note, fmt::format("skipped: {}", reason));
}

/// For a caveat that holds for the whole run.
inline void add_caveat(results::Result& row, results::Caveat caveat, std::string_view remark) {
  row.caveats.insert(caveat);
  results::add_note(row.run_note, remark);
}

inline void add_passed_over(results::Result& row, std::span<const bootstrap::PassedOver> all) {
  for (const bootstrap::PassedOver& each : all) {
    if (each.is_faster) row.caveats.insert(results::Caveat::fallback);
    results::add_note(row.passed_over, each.text());
    results::add_note(row.run_note, each.remark());
  }
}

}  // namespace fabmark::bench
