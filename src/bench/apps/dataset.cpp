#include "bench/apps/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "util/units.hpp"

namespace fabmark::bench {

void Dataset::use_features(const std::vector<int>& others) {
  std::size_t kept = 0;
  for (std::size_t row = 0, i = 0; row < matrix.rows(); matrix.starts[++row] = kept) {
    for (; i < matrix.starts[row + 1]; ++i) {
      const int feature = features.empty() ? matrix.indices[i] : features[matrix.indices[i]];
      const auto column = std::lower_bound(others.begin(), others.end(), feature);
      if (column == others.end() || *column != feature) continue;
      matrix.indices[kept] = static_cast<int>(column - others.begin());
      matrix.values[kept++] = matrix.values[i];
    }
  }
  matrix.indices.resize(kept);
  matrix.values.resize(kept);
  matrix.columns = others.size();
  features = others;
}

std::uint64_t ShardSize::bytes() const {
  return rows * (sizeof(std::size_t) + sizeof(double)) + entries * (sizeof(int) + sizeof(double));
}

std::size_t GeneratorOptions::non_zeros_per_row() const {
  return std::max<std::size_t>(std::llround(density * static_cast<double>(features)), 1);
}

Dataset generate_dataset(const GeneratorOptions& generator, Shard shard) {
  const std::size_t per_row = generator.non_zeros_per_row();
  const std::size_t rounds = divide_up(generator.rows, shard.ranks);
  Dataset data{.total_rows = generator.rows,
               .features = std::vector<int>(generator.features),
               .classes = std::vector<double>(generator.classes),
               .matrix = {.columns = generator.features}};
  std::iota(data.features.begin(), data.features.end(), 1);
  std::iota(data.classes.begin(), data.classes.end(), 0);
  data.matrix.indices.reserve(rounds * per_row);
  data.matrix.values.reserve(rounds * per_row);
  for (std::size_t round = 0; shard.row_of_round(round) < generator.rows; ++round) {
    SplitMix random(generator.seed, shard.row_of_round(round));
    const std::size_t label = random.below(generator.classes);
    for (std::size_t i = 0; i < per_row; ++i) {
      // Draw one column from each of `per_row` equal ranges, so that the columns are distinct and ascending.
      const std::size_t low = i * generator.features / per_row;
      const std::size_t column = low + random.below((i + 1) * generator.features / per_row - low);
      const double centre = 2 * SplitMix(~generator.seed, label * generator.features + column).fraction() - 1;
      data.matrix.add(static_cast<int>(column), centre + random.fraction() - 0.5);
    }
    data.matrix.end_row();
    data.labels.push_back(static_cast<double>(label));
  }
  return data;
}

}  // namespace fabmark::bench
