#pragma once

#include <cstdint>
#include <vector>

#include "bench/apps/dataset.hpp"
#include "util/names.hpp"

namespace fabmark::bench {

enum class Init { first, random };
enum class Storage { sparse, dense };

constexpr auto names_of(Init) { return std::array{"first", "random"}; }
constexpr auto names_of(Storage) { return std::array{"sparse", "dense"}; }

struct KMeansOptions {
  std::size_t clusters = 10;
  Init init = Init::first;
  std::uint64_t seed = 1;
};

/// Lloyd's algorithm on rows that are split over ranks. Its sums are exact and near-ties are decided
/// by one fixed formula, so the clusters do not depend on the storage, the library, the back end or the
/// ranks.
class KMeans {
 public:
  /// Picks the first centres and assigns the rows to them.
  KMeans(const Dataset& data, const KMeansOptions& options, const Reducer& reducer);

  /// The bytes that an instance takes on each rank. Throws a UsageError if the options do not suit the data.
  static std::uint64_t memory_for(const Dataset& data, const KMeansOptions& options);

  /// Moves each centre to the mean of its rows, and assigns the rows again.
  void iterate();

  bool converged() const;

  /// The sum of squared distances from all rows to their centres.
  double objective() const { return totals_.values.back(); }

  /// Rows in each cluster, over all ranks.
  std::span<const double> sizes() const { return totals_.values.subspan(2 * centres_.size(), clusters_); }

  /// The cluster of each of this rank's rows.
  const std::vector<std::uint32_t>& labels() const { return labels_; }

 private:
  struct Nearest {
    std::size_t cluster;
    double distance;
  };

  bool some_empty() const;
  void assign();
  Nearest nearest(std::size_t row, std::span<const double> products) const;
  double distance(std::size_t row, std::size_t cluster) const;
  void accumulate(std::span<double> sums, std::size_t column, std::size_t cluster, double value) const;
  void count_row(std::size_t row, std::size_t cluster, double sign);
  void combine_sums(double changes, double objective);
  void move_centres();
  void refill_empty_clusters();
  void refill(std::size_t cluster, std::span<double> distances);

  double& size(std::size_t cluster) { return totals_.values[2 * centres_.size() + cluster]; }

  const Matrix& matrix_;
  Shard shard_;
  std::size_t clusters_;
  std::vector<double> centres_;  ///< a column for each cluster
  std::vector<double> centre_norms_;
  std::vector<double> row_norms_;
  std::vector<double> products_;
  std::vector<std::uint32_t> labels_;
  double largest_centre_norm_ = 0;
  double coarse_anchor_ = 0;
  double fine_anchor_ = 0;
  int unchanged_iterations_ = 0;

  /// Of this rank's rows: a coarse and a fine sum for each cell of `centres_`, and then the sizes.
  std::vector<double> own_sums_;
  Reduction totals_;  ///< `own_sums_` over all ranks, the count of reassigned rows, and the objective
  Reduction greatest_;
  Reduction moved_row_;
};

}  // namespace fabmark::bench
