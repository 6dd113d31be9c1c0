#include "workloads/kmeans.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

namespace fabmark {
namespace {

/// Products are made for this many pairs of a row and a centre at a time, so that they stay in the cache.
constexpr std::size_t products_per_block = 16384;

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
  return 3 * sizeof(double) * (options.clusters * (data.matrix.columns + 1) + data.matrix.rows());
}

KMeans::KMeans(const Dataset& data, const KMeansOptions& options, const Peers& peers)
    : matrix_(data.matrix),
      share_(peers.share),
      clusters_(options.clusters),
      centres_(matrix_.columns * clusters_),
      centre_norms_(clusters_),
      row_norms_(matrix_.rows()),
      products_(std::max<std::size_t>(products_per_block / clusters_, 16) * clusters_),
      distances_(matrix_.rows()),
      labels_(matrix_.rows()),
      totals_(peers.plan(2 * centres_.size() + clusters_ + 2, ReduceOp::sum)),
      greatest_(peers.plan(1, ReduceOp::max)),
      moved_row_(peers.plan(matrix_.columns + 1, ReduceOp::sum)) {
  for (std::size_t row = 0; row < matrix_.rows(); ++row) row_norms_[row] = matrix_.squared_norm(row);

  double largest = 0;
  for (const double value : matrix_.values) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(peers.reduce(largest, ReduceOp::max), &exponent);
  const int headroom = static_cast<int>(std::bit_width(data.total_rows)) + 1;
  coarse_anchor_ = std::ldexp(1.5, exponent + headroom);
  fine_anchor_ = std::ldexp(coarse_anchor_, headroom - 53);

  std::fill(totals_.values.begin(), totals_.values.end(), 0);
  std::size_t cluster = 0;
  for (const std::size_t row : starting_rows(data.total_rows, options)) {
    if (share_.owns(row)) {
      matrix_.for_each(share_.round_of(row), [&](std::size_t j, double x) { accumulate(j, cluster, x); });
      size(cluster) = 1;
    }
    ++cluster;
  }
  totals_.run();
  move_centres();
  assign();
}

void KMeans::iterate() {
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    if (size(cluster) == 0) refill(cluster);
  }
  move_centres();
  assign();
  still_iterations_ = changes() == 0 ? still_iterations_ + 1 : 0;
}

/// With fewer distinct rows than clusters, some stay empty for good.
bool KMeans::converged() const {
  const bool some_empty = std::find(sizes().begin(), sizes().end(), 0) != sizes().end();
  return still_iterations_ >= (some_empty ? 2 : 1);
}

void KMeans::assign() {
  std::fill(totals_.values.begin(), totals_.values.end(), 0);
  const std::size_t block = products_.size() / clusters_;
  double objective = 0;
  for (std::size_t first = 0; first < matrix_.rows(); first += block) {
    const std::size_t last = std::min(first + block, matrix_.rows());
    const std::span products = std::span(products_).first((last - first) * clusters_);
    multiply(matrix_, first, centres_, clusters_, products);
    for (std::size_t row = first; row < last; ++row) {
      const std::size_t cluster = nearest(row, products.subspan((row - first) * clusters_, clusters_));
      changes() += cluster != labels_[row] ? 1 : 0;
      labels_[row] = static_cast<std::uint32_t>(cluster);
      objective += distances_[row] = distance(row, cluster);
      matrix_.for_each(row, [&](std::size_t j, double x) { accumulate(j, cluster, x); });
      size(cluster) += 1;
    }
  }
  totals_.values.back() = objective;
  totals_.run();
}

/// The last bits of `products` depend on the library and the storage. Where they could matter, distance()
/// decides.
std::size_t KMeans::nearest(std::size_t row, std::span<double> products) const {
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    products[cluster] = centre_norms_[cluster] - 2 * products[cluster];
    least = std::min(least, products[cluster]);
  }
  const auto terms = static_cast<double>(matrix_.starts[row + 1] - matrix_.starts[row] + 4);
  const double doubt =
      8 * terms * std::numeric_limits<double>::epsilon() * (row_norms_[row] + largest_centre_norm_);
  std::size_t best = clusters_;
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
    if (products[cluster] > least + doubt) continue;
    if (best == clusters_ || distance(row, cluster) < distance(row, best)) best = cluster;
  }
  return best;
}

/// Costs only the row's non-zeros, and loses no digits on data far from the origin.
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

/// Adding and subtracting an anchor rounds a value to a grid on which no sum over all rows can round, so the
/// order of summing does not matter. A finer grid takes what the first left.
void KMeans::accumulate(std::size_t column, std::size_t cluster, double value) {
  const double coarse = (value + coarse_anchor_) - coarse_anchor_;
  const double fine = ((value - coarse) + fine_anchor_) - fine_anchor_;
  double* sums = &totals_.values[2 * (column * clusters_ + cluster)];
  sums[0] += coarse;
  sums[1] += fine;
}

void KMeans::move_centres() {
  std::fill(centre_norms_.begin(), centre_norms_.end(), 0);
  for (std::size_t column = 0, cell = 0; column < matrix_.columns; ++column) {
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster, ++cell) {
      // The extra bits make the mean of equal rows that row.
      const long double sum =
          static_cast<long double>(totals_.values[2 * cell]) + totals_.values[2 * cell + 1];
      centres_[cell] = static_cast<double>(sum / size(cluster));
      centre_norms_[cluster] += centres_[cell] * centres_[cell];
    }
  }
  largest_centre_norm_ = *std::max_element(centre_norms_.begin(), centre_norms_.end());
}

/// Gives an empty cluster the row that is farthest from its centre, of those that are not the last of theirs.
void KMeans::refill(std::size_t cluster) {
  constexpr double none = -std::numeric_limits<double>::infinity();
  const auto greatest = [this](double value) {
    greatest_.values[0] = value;
    greatest_.run();
    return greatest_.values[0];
  };
  std::size_t candidate = 0;
  double farthest = none;
  for (std::size_t row = 0; row < matrix_.rows(); ++row) {
    if (distances_[row] > farthest && size(labels_[row]) > 1) farthest = distances_[candidate = row];
  }
  const double earliness = -static_cast<double>(share_.row_of_round(candidate));
  const bool chosen = greatest(greatest(farthest) == farthest ? earliness : none) == earliness;

  std::fill(moved_row_.values.begin(), moved_row_.values.end(), 0);
  if (chosen) {
    matrix_.for_each(candidate, [&](std::size_t column, double value) { moved_row_.values[column] = value; });
    moved_row_.values.back() = labels_[candidate];
    distances_[candidate] = none;
  }
  moved_row_.run();
  const auto donor = static_cast<std::size_t>(moved_row_.values.back());
  for (std::size_t column = 0; column < matrix_.columns; ++column) {
    accumulate(column, cluster, moved_row_.values[column]);
    accumulate(column, donor, -moved_row_.values[column]);
  }
  size(cluster) = 1;
  size(donor) -= 1;
}

}  // namespace fabmark
