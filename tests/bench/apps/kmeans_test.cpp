#include "bench/apps/kmeans.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "bench/apps/threads.hpp"
#include "support/errors.hpp"

namespace fabmark {
namespace {

using namespace bench;

using test::Cells;
using ::testing::ElementsAre;

struct Clustering {
  std::vector<std::size_t> labels;
  double objective = 0;
  int iterations = 0;
};

Clustering cluster(const Cells& rows, const KMeansOptions& options, std::size_t ranks, bool dense,
                   int most = 100) {
  Clustering result{std::vector<std::size_t>(rows.size())};
  test::on_threads(ranks, [&](const Reducer& reducer) {
    Dataset data = test::shard_of(rows, reducer.shard);
    if (dense) data.matrix.make_dense();
    KMeans kmeans(data, options, reducer);
    int iterations = 0;
    for (; iterations < most && !kmeans.converged(); ++iterations) kmeans.iterate();
    for (std::size_t i = 0; i < kmeans.labels().size(); ++i) {
      result.labels[reducer.shard.row_of_round(i)] = kmeans.labels()[i];
    }
    if (reducer.shard.rank != 0) return;
    result.objective = kmeans.objective();
    result.iterations = iterations;
  });
  return result;
}

/// Lloyd's algorithm from the textbook, from the first k rows.
class SerialKMeans {
 public:
  SerialKMeans(const Cells& rows, std::ptrdiff_t k) : rows_(rows), centres_(rows.begin(), rows.begin() + k) {
    assign();
  }

  void iterate() {
    for (std::size_t c = 0; c < centres_.size(); ++c) {
      while (size(c) == 0) {
        const auto farthest = std::max_element(distances.begin(), distances.end());
        *farthest = -1;
        std::size_t& label = labels[farthest - distances.begin()];
        if (size(label) > 1) label = c, ++refills;
      }
    }
    for (auto& centre : centres_) std::fill(centre.begin(), centre.end(), 0);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const double members = size(labels[row]);
      for (std::size_t j = 0; j < rows_[row].size(); ++j) centres_[labels[row]][j] += rows_[row][j] / members;
    }
    assign();
  }

  std::vector<std::size_t> labels;
  std::vector<double> distances;
  int refills = 0;

 private:
  double size(std::size_t c) const {
    return static_cast<double>(std::count(labels.begin(), labels.end(), c));
  }

  void assign() {
    labels.assign(rows_.size(), 0);
    distances.assign(rows_.size(), INFINITY);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (std::size_t c = 0; c < centres_.size(); ++c) {
        double sum = 0;
        for (std::size_t j = 0; j < rows_[row].size(); ++j)
          sum += std::pow(rows_[row][j] - centres_[c][j], 2);
        if (sum < distances[row]) distances[row] = sum, labels[row] = c;
      }
    }
  }

  const Cells& rows_;
  Cells centres_;
};

/// Returns how many empty clusters were met.
int expect_like_serial(const Cells& rows, std::size_t k, int iterations) {
  SerialKMeans serial(rows, static_cast<std::ptrdiff_t>(k));
  for (int i = 0; i < iterations; ++i) serial.iterate();
  const double objective = std::accumulate(serial.distances.begin(), serial.distances.end(), 0.0);
  for (const std::size_t ranks : {1, 2, 5}) {
    for (const bool dense : {false, true}) {
      const Clustering result = cluster(rows, {.clusters = k}, ranks, dense, iterations);
      EXPECT_EQ(result.labels, serial.labels) << ranks << " ranks, dense " << dense;
      EXPECT_NEAR(result.objective, objective, 1e-7 * objective);
    }
  }
  return serial.refills;
}

Cells generated_rows(std::size_t rows, double density) {
  return test::cells_of(
      generate_dataset({.rows = rows, .features = 12, .density = density, .classes = 4}, {}));
}

TEST(KMeans, FollowsTheSerialAlgorithm) {
  for (const int iterations : {1, 2, 20}) expect_like_serial(generated_rows(200, 0.4), 5, iterations);
  // More rows than one block of products.
  expect_like_serial(generated_rows(700, 0.7), 40, 2);
}

TEST(KMeans, EmptyClustersTakeTheFarthestRows) {
  Cells rows = generated_rows(120, 0.5);
  std::fill_n(rows.begin() + 1, 4, rows[0]);
  for (const int iterations : {1, 20}) EXPECT_GE(expect_like_serial(rows, 6, iterations), 4);
}

TEST(KMeans, DataFarFromTheOriginKeepsItsDigits) {
  Cells rows = generated_rows(150, 1);
  for (auto& row : rows) row[3] += 1e8;
  expect_like_serial(rows, 4, 10);
}

TEST(KMeans, TiesGoToTheLowestIndexOnAnyNumberOfRanks) {
  for (const std::size_t ranks : {1, 2, 3, 8}) {
    for (const bool dense : {false, true}) {
      // Rows 3, 4 and 5 are equally far from the three equal centres.
      const Cells rows{{0, 0}, {0, 0}, {0, 0}, {4, 0}, {-4, 0}, {0, 4}};
      EXPECT_THAT(cluster(rows, {.clusters = 3}, ranks, dense).labels, ElementsAre(0, 0, 0, 1, 2, 0));
      EXPECT_THAT(cluster({{1}, {3}, {2}}, {.clusters = 2}, ranks, dense, 0).labels, ElementsAre(0, 1, 0));
    }
  }
}

TEST(KMeans, NearTiesFallTheSameWayEverywhere) {
  std::mt19937 random(1);
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    // Tenths are inexact, and so few of them make many distances equal but for rounding.
    Cells rows(60, std::vector<double>(3));
    for (auto& row : rows)
      std::generate(row.begin(), row.end(), [&] { return static_cast<double>(random() % 4) / 10; });
    const KMeansOptions options{.clusters = 12, .init = Init::random, .seed = seed};
    const Clustering serial = cluster(rows, options, 1, false);
    const Clustering other = cluster(rows, options, 2 + seed % 3, seed % 2 == 0);
    ASSERT_EQ(other.labels, serial.labels) << seed;
    ASSERT_EQ(other.iterations, serial.iterations);
  }
}

TEST(KMeans, EndsWithFewerDistinctRowsThanClusters) {
  for (const Cells& rows : {Cells(7, {0.1, 0.7}), Cells(4), Cells{{0.1}, {0.1}, {0.1}, {0.3}, {0.3}}}) {
    const Clustering result = cluster(rows, {.clusters = 4}, 2, false);
    EXPECT_EQ(result.objective, 0);
    EXPECT_LT(result.iterations, 5);
  }
}

TEST(KMeans, RandomStartsAreDistinctRowsAndFollowTheSeed) {
  const Cells rows = generated_rows(30, 1);
  EXPECT_EQ(cluster(rows, {30, Init::random, 1}, 2, false, 0).objective, 0);
  EXPECT_NE(cluster(rows, {5, Init::random, 1}, 1, false, 0).labels,
            cluster(rows, {5, Init::random, 2}, 1, false, 0).labels);
  EXPECT_FAILS(UsageError, KMeans::memory_for(test::shard_of(rows, {}), {31}),
               "above the number of rows, 30");
}

}  // namespace
}  // namespace fabmark
