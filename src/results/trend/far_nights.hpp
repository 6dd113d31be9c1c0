#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "results/trend/history.hpp"

namespace fabmark::results {

/// A row's latest nights, which all cost far more than its noise allows. A test on ranks cannot see how far.
struct FarNights {
  std::size_t first;     ///< among the row's nights
  double level;          ///< the cost just before them
  double excess;         ///< of the lowest of them over `level`
  bool is_step = false;  ///< there are several, and the outliers of the past do not explain them
};

/// For each row, its latest nights if they are far outside its history, and worse by more than `threshold`.
std::vector<std::optional<FarNights>> find_far_nights(std::span<const RowHistory> rows, double threshold);

}  // namespace fabmark::results
