#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "results/schema/result.hpp"

namespace fabmark::results {

enum class Better { lower, higher };

/// A column that can be compared.
struct Metric {
  std::string_view name;
  Result::Real Result::*field;
  Better better;
};

inline constexpr auto metrics = std::to_array<Metric>({
    {"p50_us", &Result::p50_us, Better::lower},
    {"mean_us", &Result::mean_us, Better::lower},
    {"mb_per_s", &Result::mb_per_s, Better::higher},
    {"transfers_per_s", &Result::transfers_per_s, Better::higher},
    {"bus_mb_per_s", &Result::bus_mb_per_s, Better::higher},
    {"elapsed_us", &Result::elapsed_us, Better::lower},
    {"p99_us", &Result::p99_us, Better::lower},
    {"p999_us", &Result::p999_us, Better::lower},
    {"min_us", &Result::min_us, Better::lower},
    {"max_us", &Result::max_us, Better::lower},
    {"speedup", &Result::speedup, Better::higher},
    {"skew_us", &Result::skew_us, Better::lower},
    {"compute_us", &Result::compute_us, Better::lower},
    {"communication_us", &Result::communication_us, Better::lower},
    {"waiting_us", &Result::waiting_us, Better::lower},
    {"hidden_share", &Result::hidden_share, Better::higher},
    {"objective", &Result::objective, Better::lower},
    {"test_error", &Result::test_error, Better::lower},
    {"min_stream_mb_per_s", &Result::min_stream_mb_per_s, Better::higher},
    {"cpu_percent", &Result::cpu_percent, Better::lower},
    {"limit_us", &Result::limit_us, Better::lower},
});

/// A column's name, with or without its unit: "p99_us" or "p99". Throws a UsageError for anything else.
const Metric& metric_named(std::string_view name);

inline std::size_t index_of(const Metric& metric) {
  return static_cast<std::size_t>(&metric - metrics.data());
}

}  // namespace fabmark::results
