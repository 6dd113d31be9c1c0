#pragma once

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// The measured part of a row, as plain bytes: small enough to keep for a million links, and fit to send.
struct Figures {
  Result::Whole iterations;
  Result::Whole transfers;
  Result::Whole total_bytes;
  Result::Real elapsed_us;
  Result::Real mean_us;
  Result::Real min_us;
  Result::Real p50_us;
  Result::Real p99_us;
  Result::Real max_us;
  Result::Real mb_per_s;
  Result::Real transfers_per_s;
  Result::Whole wrong;
};

/// From a Result to Figures, or back.
template <class To, class From>
To with_figures_of(const From& from) {
  return {.iterations = from.iterations,
          .transfers = from.transfers,
          .total_bytes = from.total_bytes,
          .elapsed_us = from.elapsed_us,
          .mean_us = from.mean_us,
          .min_us = from.min_us,
          .p50_us = from.p50_us,
          .p99_us = from.p99_us,
          .max_us = from.max_us,
          .mb_per_s = from.mb_per_s,
          .transfers_per_s = from.transfers_per_s,
          .wrong = from.wrong};
}

/// One direction between two nodes.
struct LinkFigures {
  Figures latency;
  Figures bandwidth;
};

}  // namespace fabmark::bench
