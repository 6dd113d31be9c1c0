#include "bench/apps/svrg.hpp"

#include <cmath>

#include "bench/apps/threads.hpp"
#include "support/errors.hpp"

namespace fabmark {
namespace {

using namespace bench;

constexpr GeneratorOptions small{.rows = 90, .features = 8, .density = 0.4, .classes = 3};

struct Fit {
  std::vector<double> weights;
  double objective = 0;
};

Fit train(const GeneratorOptions& generator, const SvrgOptions& options, std::size_t ranks, int epochs) {
  Fit fit;
  test::on_threads(ranks, [&](const Reducer& reducer) {
    const Dataset data = generate_dataset(generator, reducer.shard);
    Svrg svrg(data, options, reducer);
    double objective = 0;
    for (int epoch = 0; epoch < epochs; ++epoch) {
      svrg.run_epoch();
      objective = svrg.evaluate();
    }
    if (reducer.shard.rank == 0) fit = {{svrg.weights().begin(), svrg.weights().end()}, objective};
  });
  return fit;
}

/// The objective from its definition, on dense rows.
class Definition {
 public:
  Definition(const GeneratorOptions& generator, const SvrgOptions& options)
      : data_(generate_dataset(generator, {})), rows_(test::cells_of(data_)), options_(options) {}

  double objective(const std::vector<double>& weights) const {
    double sum = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) sum += loss(row, weights);
    sum /= static_cast<double>(rows_.size());
    for (const double weight : weights) sum += options_.lambda / 2 * weight * weight;
    return sum;
  }

  /// The largest partial derivative, by central differences: zero only at the one minimum.
  double slope(std::vector<double> weights) const {
    double largest = 0;
    for (double& weight : weights) {
      weight += 1e-5;
      const double above = objective(weights);
      weight -= 2e-5;
      largest = std::max(largest, std::abs(above - objective(weights)) / 2e-5);
      weight += 1e-5;
    }
    return largest;
  }

  /// SVRG with every weight updated in every step, drawing rows as one rank does.
  std::vector<double> plain_svrg(std::size_t epochs) const {
    std::vector<double> weights(data_.matrix.columns * data_.classes.size());
    std::vector<double> snapshot;
    std::vector<double> mean(weights.size());
    SplitMix random(options_.seed, ~std::size_t{0});
    for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
      if (epoch >= options_.sgd_epochs && (epoch - options_.sgd_epochs) % options_.snapshot_every == 0) {
        snapshot = weights;
        mean.assign(mean.size(), 0);
        for (std::size_t row = 0; row < rows_.size(); ++row) {
          add_gradient(row, snapshot, 1 / static_cast<double>(rows_.size()), mean);
        }
      }
      for (std::size_t step = 0; step < rows_.size(); ++step) {
        const std::size_t row = random.below(rows_.size());
        std::vector<double> direction = mean;
        add_gradient(row, weights, 1, direction);
        if (!snapshot.empty()) add_gradient(row, snapshot, -1, direction);
        for (std::size_t i = 0; i < weights.size(); ++i) {
          weights[i] -= *options_.step * (direction[i] + options_.lambda * weights[i]);
        }
      }
    }
    return weights;
  }

 private:
  double loss(std::size_t row, const std::vector<double>& weights) const {
    const std::size_t classes = data_.classes.size();
    double exponentials = 0;
    double squares = 0;
    double own = 0;
    for (std::size_t c = 0; c < classes; ++c) {
      double score = 0;
      for (std::size_t j = 0; j < rows_[row].size(); ++j) score += rows_[row][j] * weights[j * classes + c];
      const double target = data_.labels[row] == data_.classes[c] ? 1 : 0;
      exponentials += std::exp(score);
      squares += (score - target) * (score - target);
      own += target * score;
    }
    return options_.loss == Loss::logistic ? std::log(exponentials) - own : squares / 2;
  }

  void add_gradient(std::size_t row, std::vector<double> weights, double factor,
                    std::vector<double>& sum) const {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] += 1e-5;
      const double above = loss(row, weights);
      weights[i] -= 2e-5;
      sum[i] += factor * (above - loss(row, weights)) / 2e-5;
      weights[i] += 1e-5;
    }
  }

  Dataset data_;
  test::Cells rows_;
  SvrgOptions options_;
};

TEST(Svrg, SparseStepsAreThePlainAlgorithmsSteps) {
  // The last shrinks the weights so fast that their scale has to be reset within an epoch.
  for (const SvrgOptions& options :
       {SvrgOptions{.lambda = 0.01, .step = 0.2},
        SvrgOptions{.loss = Loss::squared, .step = 0.05, .sgd_epochs = 1, .snapshot_every = 2},
        SvrgOptions{.lambda = 9, .step = 0.1, .seed = 5}}) {
    EXPECT_THAT(train(small, options, 1, 4).weights,
                ::testing::Pointwise(::testing::DoubleNear(1e-7), Definition(small, options).plain_svrg(4)));
  }
}

TEST(Svrg, ReachesTheMinimumOnAnyNumberOfRanksWithItsOwnStep) {
  GeneratorOptions tiny = small;
  tiny.rows = 5;
  for (const Loss loss : all_of_enum<Loss>()) {
    const SvrgOptions options{.loss = loss, .lambda = 0.05};
    for (const GeneratorOptions& generator : {small, tiny}) {
      const Definition definition(generator, options);
      for (const std::size_t ranks : {1, 3, 7}) {
        const Fit fit = train(generator, options, ranks, generator.rows == 5 ? 400 : 40);
        EXPECT_NEAR(fit.objective, definition.objective(fit.weights), 1e-12);
        EXPECT_LT(definition.slope(fit.weights), 1e-6) << ranks << " ranks, " << generator.rows << " rows";
      }
    }
  }
}

TEST(Svrg, BothModesGiveTheSameBitsAndTheSeedMatters) {
  SvrgOptions options{.sgd_epochs = 1, .snapshot_every = 2};
  const Fit fast = train(small, options, 3, 5);
  options.mode = SnapshotMode::compact;
  EXPECT_EQ(train(small, options, 3, 5).weights, fast.weights);
  options.seed = 2;
  EXPECT_NE(train(small, options, 3, 5).weights, fast.weights);
}

TEST(Svrg, RefusesWhatItCannotLearn) {
  Dataset data = generate_dataset(small, {});
  EXPECT_FAILS(UsageError, Svrg::memory_for(data, {.lambda = 1, .step = 1}), "--step 1 is too large");
  data.classes.resize(max_classes + 1);
  EXPECT_FAILS(UsageError, Svrg::memory_for(data, {}), "more than 10000 different labels");
  data.classes.resize(1);
  EXPECT_FAILS(UsageError, Svrg::memory_for(data, {}), "the same label");
}

}  // namespace
}  // namespace fabmark
