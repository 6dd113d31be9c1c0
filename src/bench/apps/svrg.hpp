#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bench/apps/dataset.hpp"
#include "util/names.hpp"

namespace fabmark::bench {

enum class Loss { logistic, squared };
enum class SnapshotMode { fast, compact };

constexpr auto names_of(Loss) { return std::array{"logistic", "squared"}; }
constexpr auto names_of(SnapshotMode) { return std::array{"fast", "compact"}; }

struct SvrgOptions {
  Loss loss = Loss::logistic;
  SnapshotMode mode = SnapshotMode::fast;
  double lambda = 1e-4;
  std::optional<double> step;  ///< without it, from the data, and halved whenever the objective rises
  std::size_t sgd_epochs = 0;
  std::size_t snapshot_every = 1;
  std::uint64_t seed = 1;
};

/// Stochastic variance-reduced gradient for a linear model with one column of weights for each class. In an
/// epoch every rank steps through its own rows, and then the weights are averaged.
class Svrg {
 public:
  Svrg(const Dataset& data, const SvrgOptions& options, const Reducer& reducer);

  /// The bytes that an instance takes on each rank. Throws a UsageError if the options do not suit the data.
  static std::uint64_t memory_for(const Dataset& data, const SvrgOptions& options);

  void run_epoch();

  /// The mean loss plus the penalty, by a pass over all rows. Call it after each epoch.
  double evaluate();

  /// The label with the highest score for each of this rank's rows of `data`.
  std::vector<double> predict(const Dataset& data) const;

  /// How many of those predictions are right.
  std::int64_t count_right(const Dataset& data) const;

  double step() const { return step_; }
  std::span<const double> weights() const { return weights_.values; }

 private:
  void take_snapshot();
  void take_steps();
  void snapshot_derivatives(std::size_t row, std::span<double> derivatives) const;
  double differentiate(std::size_t row, std::span<double> scores) const;

  const Dataset& data_;
  SvrgOptions options_;
  std::size_t classes_;
  std::vector<std::uint32_t> class_of_row_;
  SplitMix random_;
  double step_ = 0;
  std::size_t epochs_ = 0;
  std::optional<double> last_objective_;

  /// Each row's derivatives at the snapshot, or in compact mode the snapshot's weights.
  std::vector<double> snapshot_;
  Reduction weights_;   ///< a row for each feature
  Reduction gradient_;  ///< of the mean loss at the snapshot
  Reduction loss_;
};

}  // namespace fabmark::bench
