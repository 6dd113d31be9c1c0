#include "bench/apps/svrg.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fabmark::bench {
namespace {

/// The ranks' weights are averaged, so an epoch makes only as much progress as one rank's steps. A rank with
/// few rows therefore takes at least this many.
constexpr std::size_t fewest_steps = 2048;

/// Adds `factor` times the product of a row and `weights` to `scores`.
void add_scores(const Matrix& matrix, std::size_t row, std::span<const double> weights, double factor,
                std::span<double> scores) {
  matrix.for_each(row, [&](std::size_t column, double value) {
    const double* of_feature = &weights[column * scores.size()];
    for (std::size_t c = 0; c < scores.size(); ++c) scores[c] += factor * value * of_feature[c];
  });
}

void set_scores(const Matrix& matrix, std::size_t row, std::span<const double> weights, double factor,
                std::span<double> scores) {
  std::fill(scores.begin(), scores.end(), 0);
  add_scores(matrix, row, weights, factor, scores);
}

/// Adds `factor` times the outer product of a row and `derivatives` to `weights`.
void add_outer(const Matrix& matrix, std::size_t row, std::span<const double> derivatives, double factor,
               std::span<double> weights) {
  matrix.for_each(row, [&](std::size_t column, double value) {
    double* of_feature = &weights[column * derivatives.size()];
    for (std::size_t c = 0; c < derivatives.size(); ++c) of_feature[c] += factor * value * derivatives[c];
  });
}

std::size_t snapshot_size(const Dataset& data, SnapshotMode mode) {
  return data.classes.size() * (mode == SnapshotMode::fast ? data.matrix.rows() : data.matrix.columns);
}

}  // namespace

std::uint64_t Svrg::memory_for(const Dataset& data, const SvrgOptions& options) {
  if (data.classes.size() < 2) fail<UsageError>("every row has the same label, so there is nothing to learn");
  if (data.classes.size() > max_classes) {
    fail<UsageError>("there are more than {} different labels; each has to name a class", max_classes);
  }
  if (options.step && *options.step * options.lambda >= 1) {
    fail<UsageError>("--step {} is too large: times --lambda it must be under 1", *options.step);
  }
  return sizeof(double) * (2 * data.classes.size() * data.matrix.columns + snapshot_size(data, options.mode) +
                           data.matrix.rows());
}

Svrg::Svrg(const Dataset& data, const SvrgOptions& options, const Reducer& reducer)
    : data_(data),
      options_(options),
      classes_(data.classes.size()),
      random_(options.seed, ~reducer.shard.rank),
      snapshot_(snapshot_size(data, options.mode)),
      weights_(reducer.plan(data.matrix.columns * classes_, ReduceOp::sum)),
      gradient_(reducer.plan(weights_.values.size(), ReduceOp::sum)),
      loss_(reducer.plan(1, ReduceOp::sum)) {
  std::fill(weights_.values.begin(), weights_.values.end(), 0);
  std::fill(gradient_.values.begin(), gradient_.values.end(), 0);
  double longest = 0;
  for (std::size_t row = 0; row < data.matrix.rows(); ++row) {
    const auto found = std::lower_bound(data.classes.begin(), data.classes.end(), data.labels[row]);
    class_of_row_.push_back(static_cast<std::uint32_t>(found - data.classes.begin()));
    longest = std::max(longest, data.matrix.squared_norm(row));
  }
  // An upper bound on the curvature (Lipschitz constant) of every row's loss.
  const double curvature =
      reducer.plan(1, ReduceOp::max)(longest) * (options.loss == Loss::logistic ? 0.5 : 1) + options.lambda;
  step_ = options.step.value_or(std::isnormal(curvature) ? 0.5 / curvature : 1);
}

void Svrg::run_epoch() {
  if (epochs_ >= options_.sgd_epochs && (epochs_ - options_.sgd_epochs) % options_.snapshot_every == 0) {
    take_snapshot();
  }
  take_steps();
  const double fraction = static_cast<double>(data_.matrix.rows()) / static_cast<double>(data_.total_rows);
  for (double& weight : weights_.values) weight *= fraction;
  weights_.run();
  ++epochs_;
}

void Svrg::take_snapshot() {
  std::fill(gradient_.values.begin(), gradient_.values.end(), 0);
  std::vector<double> scratch(classes_);
  const bool fast = options_.mode == SnapshotMode::fast;
  if (!fast) std::copy(weights_.values.begin(), weights_.values.end(), snapshot_.begin());
  for (std::size_t row = 0; row < data_.matrix.rows(); ++row) {
    const std::span derivatives = fast ? std::span(snapshot_).subspan(row * classes_, classes_) : scratch;
    set_scores(data_.matrix, row, weights_.values, 1, derivatives);
    differentiate(row, derivatives);
    add_outer(data_.matrix, row, derivatives, 1 / static_cast<double>(data_.total_rows), gradient_.values);
  }
  gradient_.run();
}

/// A step shrinks every weight and subtracts the whole full gradient. So that it costs only the row's
/// non-zeros, the true weights are `scale * weights_ + drift * gradient_`.
void Svrg::take_steps() {
  const Matrix& matrix = data_.matrix;
  if (matrix.rows() == 0) return;
  const bool variance_reduced = epochs_ >= options_.sgd_epochs;
  const double shrink = 1 - step_ * options_.lambda;
  double scale = 1;
  double drift = 0;
  const auto apply_scale = [&] {
    for (std::size_t i = 0; i < weights_.values.size(); ++i) {
      weights_.values[i] = scale * weights_.values[i] + drift * gradient_.values[i];
    }
    scale = 1;
    drift = 0;
  };

  std::vector<double> now(classes_);
  std::vector<double> then(classes_);
  for (std::size_t n = std::max(matrix.rows(), std::min(data_.total_rows, fewest_steps)); n > 0; --n) {
    const std::size_t row = random_.below(matrix.rows());
    set_scores(matrix, row, weights_.values, scale, now);
    if (variance_reduced) add_scores(matrix, row, gradient_.values, drift, now);
    differentiate(row, now);
    if (variance_reduced) snapshot_derivatives(row, then);
    for (std::size_t c = 0; c < classes_; ++c) now[c] -= then[c];

    scale *= shrink;
    drift = shrink * drift - step_;
    add_outer(matrix, row, now, -step_ / scale, weights_.values);
    if (scale < 1e-50) apply_scale();
  }
  apply_scale();
}

void Svrg::snapshot_derivatives(std::size_t row, std::span<double> derivatives) const {
  if (options_.mode == SnapshotMode::fast) {
    std::copy_n(&snapshot_[row * classes_], classes_, derivatives.begin());
  } else {
    set_scores(data_.matrix, row, snapshot_, 1, derivatives);
    differentiate(row, derivatives);
  }
}

/// Replaces the scores by the derivatives of the row's loss with respect to them, and returns that loss.
double Svrg::differentiate(std::size_t row, std::span<double> scores) const {
  double& own = scores[class_of_row_[row]];
  if (options_.loss == Loss::squared) {
    own -= 1;
    return std::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0) / 2;
  }
  const double highest = *std::max_element(scores.begin(), scores.end());
  const double margin = highest - own;
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - highest);
  for (double& score : scores) score /= sum;
  own -= 1;
  return margin + std::log(sum);
}

double Svrg::evaluate() {
  std::vector<double> scores(classes_);
  double loss = 0;
  for (std::size_t row = 0; row < data_.matrix.rows(); ++row) {
    set_scores(data_.matrix, row, weights_.values, 1, scores);
    loss += differentiate(row, scores);
  }
  const double squares = std::inner_product(weights().begin(), weights().end(), weights().begin(), 0.0);
  const double objective =
      loss_(loss) / static_cast<double>(data_.total_rows) + options_.lambda / 2 * squares;
  if (!std::isfinite(objective)) {
    fail<UsageError>("the objective overflowed in epoch {}: --step {} is too large", epochs_, step_);
  }
  // The average over ranks whose rows differ much can overshoot, even where no single step does.
  const bool rose = last_objective_ && objective > *last_objective_ * (1 + 1e-9);
  if (rose && !options_.step && epochs_ > options_.sgd_epochs) step_ /= 2;
  last_objective_ = objective;
  return objective;
}

std::vector<double> Svrg::predict(const Dataset& data) const {
  std::vector<double> labels(data.matrix.rows());
  std::vector<double> scores(classes_);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    set_scores(data.matrix, row, weights_.values, 1, scores);
    labels[row] = data_.classes[std::max_element(scores.begin(), scores.end()) - scores.begin()];
  }
  return labels;
}

std::int64_t Svrg::count_right(const Dataset& data) const {
  const std::vector<double> predicted = predict(data);
  return std::transform_reduce(predicted.begin(), predicted.end(), data.labels.begin(), std::int64_t{0},
                               std::plus(), std::equal_to());
}

}  // namespace fabmark::bench
