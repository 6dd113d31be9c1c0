#pragma once

#include <cstddef>
#include <span>
#include <vector>

// How far one sample lies above another. No sample may be empty.
namespace fabmark::results {

struct Shift {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

double median_of(std::vector<double> values);

/// The median of all differences between a value of `second` and one of `first` (Hodges and Lehmann), and
/// their range without the `trimmed` lowest and highest.
Shift shift_between(std::vector<double> first, std::vector<double> second, std::size_t trimmed);

/// The same for the differences within pairs.
Shift paired_shift(std::span<const double> first, std::span<const double> second, std::size_t trimmed);

}  // namespace fabmark::results
