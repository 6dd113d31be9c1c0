#include "bench/apps/kmeans.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

namespace fabmark::bench {
namespace {

/// Products are made for this many pairs of a row and a centre at a time, so that they stay in the cache.
constexpr std::size_t products_per_block = 16384;

constexpr std::uint32_t unassigned = UINT32_MAX;

std::set<std::size_t> starting_rows(std::size_t total_rows, const KMeansOptions& options) {
  std::set<std::size_t> rows;
  SplitMix random(options.seed, total_rows);
  for (std::size_t i = 0; i < options.clusters; ++i) {
    // Floyd's sampling draws each row once.
    const std::size_t last = total_rows - options.clusters + i;
    if (!rows.insert(options.init == Init::first ? i : random.below(last + 1)).second) rows.insert(last);
  }
  return rows;
}

}  // namespace

std::uint64_t KMeans::memory_for(const Dataset& data, const KMeansOptions& options) {
  if (options.clusters > data.total_rows) {
    fail<UsageError>("-k {} is above the number of rows, {}", options.clusters, data.total_rows);
  }
  return sizeof(double) * (5 * options.clusters * (data.matrix.columns + 1) + 3 * data.matrix.rows());
}

KMeans::KMeans(const Dataset& data, const KMeansOptions& options, const Reducer& reducer)
    : matrix_(data.matrix),
      shard_(reducer.shard),
      clusters_(options.clusters),
      centres_(matrix_.columns * clusters_),
      centre_norms_(clusters_),
      row_norms_(matrix_.rows()),
      products_(std::max<std::size_t>(products_per_block / clusters_, 16) * clusters_),
      labels_(matrix_.rows(), unassigned),
      own_sums_(2 * centres_.size() + clusters_),
      totals_(reducer.plan(own_sums_.size() + 2, ReduceOp::sum)),
      greatest_(reducer.plan(1, ReduceOp::max)),
      moved_row_(reducer.plan(matrix_.columns + 1, ReduceOp::sum)) {
  for (std::size_t row = 0; row < matrix_.rows(); ++row) row_norms_[row] = matrix_.squared_norm(row);

  double largest = 0;
  for (const double value : matrix_.values) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(greatest_(largest), &exponent);
  const int headroom = static_cast<int>(std::bit_width(data.total_rows)) + 1;
  coarse_anchor_ = std::ldexp(1.5, exponent + headroom);
  fine_anchor_ = std::ldexp(coarse_anchor_, headroom - 53);

  std::size_t cluster = 0;
  for (const std::size_t row : starting_rows(data.total_rows, options)) {
    if (shard_.owns(row)) count_row(shard_.round_of(row), cluster, 1);
    ++cluster;
  }
  combine_sums(0, 0);
  move_centres();
  std::fill(own_sums_.begin(), own_sums_.end(), 0);
  assign();
}

void KMeans::iterate() {
  refill_empty_clusters();
  move_centres();
  assign();
}

/// An empty cluster gets one more iteration to be refilled. With fewer distinct rows than clusters, some
/// stay empty however long the run goes on.
bool KMeans::converged() const { return unchanged_iterations_ >= (some_empty() ? 2 : 1); }

bool KMeans::some_empty() const { return std::find(sizes().begin(), sizes().end(), 0) != sizes().end(); }

void KMeans::assign() {
  const std::size_t block = products_.size() / clusters_;
  double changes = 0;
  double objective = 0;
  for (std::size_t first = 0; first < matrix_.rows(); first += block) {
    const std::size_t last = std::min(first + block, matrix_.rows());
    const std::span products = std::span(products_).first((last - first) * clusters_);
    multiply(matrix_, first, centres_, clusters_, products);
    for (std::size_t row = first; row < last; ++row) {
      const Nearest centre = nearest(row, products.subspan((row - first) * clusters_, clusters_));
      objective += centre.distance;
      if (centre.cluster == labels_[row]) continue;
      // The sums are exact, so subtracting a row leaves no rounding error.
      if (labels_[row] != unassigned) count_row(row, labels_[row], -1);
      count_row(row, centre.cluster, 1);
      labels_[row] = static_cast<std::uint32_t>(centre.cluster);
      ++changes;
    }
  }
  combine_sums(changes, objective);
  unchanged_iterations_ = totals_.values[own_sums_.size()] == 0 ? unchanged_iterations_ + 1 : 0;
}

/// The last bits of `products` depend on the library and the storage. Where they could matter, distance()
/// decides.
KMeans::Nearest KMeans::nearest(std::size_t row, std::span<const double> products) const {
  const auto score = [&](std::size_t cluster) { return centre_norms_[cluster] - 2 * products[cluster]; };
  constexpr double far = std::numeric_limits<double>::infinity();
  double least = far;
  double second = far;
  std::size_t best = 0;
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    const double next = score(cluster);
    // Arithmetic in place of a branch, which would be mispredicted in most rows.
    best += (cluster - best) * static_cast<std::size_t>(next < least);
    second = std::min(second, std::max(least, next));
    least = std::min(least, next);
  }
  const auto terms = static_cast<double>(matrix_.starts[row + 1] - matrix_.starts[row] + 4);
  const double error_bound =
      8 * terms * std::numeric_limits<double>::epsilon() * (row_norms_[row] + largest_centre_norm_);
  const double estimate = row_norms_[row] + least;
  if (second > least + error_bound && estimate > 1e9 * error_bound) return {best, estimate};

  Nearest found{best, far};
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    if (score(cluster) > least + error_bound) continue;
    if (const double exact = distance(row, cluster); exact < found.distance) found = {cluster, exact};
  }
  return found;
}

/// The squared distance. It costs only the row's non-zeros, and loses no digits on data far from the origin.
double KMeans::distance(std::size_t row, std::size_t cluster) const {
  double differences = 0;
  double covered = 0;
  matrix_.for_each(row, [&](std::size_t column, double value) {
    const double centre = centres_[column * clusters_ + cluster];
    differences += (value - centre) * (value - centre);
    covered += centre * centre;
  });
  return differences + std::max(centre_norms_[cluster] - covered, 0.0);
}

/// `(value + anchor) - anchor` rounds a value to a multiple of the anchor's last bit. The anchor is so large
/// that the sum of all rows' rounded values is exact, so the order of summing does not matter. The rounding
/// error is summed in the same way, with a smaller anchor.
void KMeans::accumulate(std::span<double> sums, std::size_t column, std::size_t cluster, double value) const {
  const double coarse = (value + coarse_anchor_) - coarse_anchor_;
  const double fine = ((value - coarse) + fine_anchor_) - fine_anchor_;
  const std::size_t cell = column * clusters_ + cluster;
  sums[2 * cell] += coarse;
  sums[2 * cell + 1] += fine;
}

void KMeans::count_row(std::size_t row, std::size_t cluster, double sign) {
  matrix_.for_each(
      row, [&](std::size_t column, double value) { accumulate(own_sums_, column, cluster, sign * value); });
  own_sums_[2 * centres_.size() + cluster] += sign;
}

void KMeans::combine_sums(double changes, double objective) {
  *std::copy(own_sums_.begin(), own_sums_.end(), totals_.values.begin()) = changes;
  totals_.values.back() = objective;
  totals_.run();
}

void KMeans::move_centres() {
  std::fill(centre_norms_.begin(), centre_norms_.end(), 0);
  for (std::size_t column = 0, cell = 0; column < matrix_.columns; ++column) {
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster, ++cell) {
      // With the extra bits of a long double, the mean of equal rows is exactly that row.
      const long double sum =
          static_cast<long double>(totals_.values[2 * cell]) + totals_.values[2 * cell + 1];
      centres_[cell] = static_cast<double>(sum / size(cluster));
      centre_norms_[cluster] += centres_[cell] * centres_[cell];
    }
  }
  largest_centre_norm_ = *std::max_element(centre_norms_.begin(), centre_norms_.end());
}

void KMeans::refill_empty_clusters() {
  if (!some_empty()) return;
  std::vector<double> distances(matrix_.rows());
  for (std::size_t row = 0; row < distances.size(); ++row) distances[row] = distance(row, labels_[row]);
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    if (size(cluster) == 0) refill(cluster, distances);
  }
}

/// Gives an empty cluster the row that is farthest from its centre, but never the only row of another
/// cluster.
void KMeans::refill(std::size_t cluster, std::span<double> distances) {
  constexpr double none = -1e300;  // below every distance and every negated row number
  std::size_t candidate = 0;
  double farthest = none;
  for (std::size_t row = 0; row < matrix_.rows(); ++row) {
    if (distances[row] > farthest && size(labels_[row]) > 1) farthest = distances[candidate = row];
  }
  const double negated_row = -static_cast<double>(shard_.row_of_round(candidate));
  const bool chosen = greatest_(greatest_(farthest) == farthest ? negated_row : none) == negated_row;

  std::fill(moved_row_.values.begin(), moved_row_.values.end(), 0);
  if (chosen) {
    matrix_.for_each(candidate, [&](std::size_t column, double value) { moved_row_.values[column] = value; });
    moved_row_.values.back() = labels_[candidate];
    distances[candidate] = none;
  }
  moved_row_.run();
  const auto donor = static_cast<std::size_t>(moved_row_.values.back());
  for (std::size_t column = 0; column < matrix_.columns; ++column) {
    accumulate(totals_.values, column, cluster, moved_row_.values[column]);
    accumulate(totals_.values, column, donor, -moved_row_.values[column]);
  }
  size(cluster) = 1;
  size(donor) -= 1;
}

}  // namespace fabmark::bench
