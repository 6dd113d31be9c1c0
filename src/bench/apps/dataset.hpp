#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/apps/matrix.hpp"
#include "bench/apps/reducer.hpp"

namespace fabmark::bench {

inline constexpr std::size_t max_feature_index = 100'000'000;
inline constexpr std::size_t max_classes = 10'000;

/// One rank's shard of a data set.
struct Dataset {
  std::size_t total_rows = 0;
  std::vector<int> features;    ///< the index in the file of each column, ascending
  std::vector<double> classes;  ///< distinct labels of all rows, ascending; at most one over `max_classes`
  Matrix matrix;
  std::vector<double> labels;

  /// Renumbers the columns to those of another data set, and drops the features that it lacks.
  void use_features(const std::vector<int>& others);
};

/// With `ignored`, a row may have several labels or none, as in multi-label data sets, and each reads as 0.
enum class Labels { one, ignored };

/// Only features that occur get a column, so it does not matter whether indices start at 0 or 1. Every rank
/// reads every line, so a bad one is the same UsageError on all.
Dataset read_libsvm(const std::string& path, Shard shard, Labels labels = Labels::one);

/// How much of a file one rank will keep.
struct ShardSize {
  std::uint64_t rows = 0;
  std::uint64_t entries = 0;

  std::uint64_t bytes() const;
};

/// Estimates from samples spread over the file, so it is quick at any size. Zero for a pipe.
ShardSize estimate_libsvm(const std::string& path, Shard shard);

struct GeneratorOptions {
  std::size_t rows = 20'000;
  std::size_t features = 1'000;
  double density = 0.01;
  std::size_t classes = 10;
  std::uint64_t seed = 1;

  std::size_t non_zeros_per_row() const;
};

/// Noisy rows around one centre for each class. They are the same for any number of ranks.
Dataset generate_dataset(const GeneratorOptions& generator, Shard shard);

}  // namespace fabmark::bench
