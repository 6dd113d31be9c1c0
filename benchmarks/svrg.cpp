#include "bench/apps/svrg.hpp"

#include "bench/apps/application.hpp"
#include "cli/main.hpp"

using namespace fabmark;
using namespace bench;

namespace {

struct Options : ApplicationOptions {
  SvrgOptions svrg;
  std::uint64_t epochs = 20;
  std::optional<std::string> test;
  std::optional<std::string> predictions;
};

void declare(CommandLine& command_line, Options& options) {
  SvrgOptions& svrg = options.svrg;
  command_line.describe(
      "Trains a linear classifier by stochastic variance-reduced gradient. The rows are split over the "
      "ranks. Each row of output is one epoch on one back end, with its time in microseconds split into "
      "compute, communication and waiting for other ranks.",
      {"mpirun -np 2 fabmark-svrg --rows 200000 --epochs 10",
       "mpirun -np 2 fabmark-svrg --data train.svm --test test.svm --lambda 0.01"});
  command_line.section("SVRG");
  command_line.choice<Loss>("--loss", svrg.loss, "The loss function (default logistic)");
  command_line.real("--lambda", svrg.lambda, 0, 1e12,
                    "The penalty is half this times the squared weights (default 0.0001)");
  command_line.whole("-I,--epochs", options.epochs, 1, max_iterations,
                     "Epochs, SGD ones included (default 20)");
  command_line.whole("--sgd-epochs", svrg.sgd_epochs, 0, max_iterations,
                     "The first epochs are plain SGD (default 0)");
  command_line.whole("--snapshot-every", svrg.snapshot_every, 1, max_iterations,
                     "Epochs from one full gradient to the next (default 1)");
  command_line.real("--step", svrg.step, 1e-300, 1e12,
                    "Step size (default: a safe one, from the longest row)");
  command_line.choice<SnapshotMode>(
      "--mode", svrg.mode,
      "Keep each row's derivatives from the snapshot, or only its weights (default fast)");
  command_line.text("--test", "FILE", options.test,
                    "LIBSVM text on which to report the error after each epoch");
  command_line.text("--predictions", "FILE", options.predictions,
                    "Write the predicted label of each test row, or without --test of each training row");
  add_options(command_line, options);
}

void train(Job& job, const Options& options) {
  LabelFile predictions(job, "--predictions", options.predictions, options, options.test);
  if (options.svrg.sgd_epochs >= options.epochs)
    job.warn_unused({"--mode", "--snapshot-every"}, "all epochs are plain SGD");
  const Dataset data = load_dataset(job, options, Labels::one);
  std::optional<Dataset> test;
  if (options.test) test.emplace(read_dataset(job, *options.test, Labels::one)).use_features(data.features);
  Application<Svrg> application(job, options, data, options.svrg);
  using enum Cell;
  job.begin({step, backend, bytes, mean, compute, communication, waiting, objective, test_error, wrong});
  const std::string settings = fmt::format("{} classes={} lambda={} sgd-epochs={} snapshot-every={}",
                                           describe_size(data), data.classes.size(), options.svrg.lambda,
                                           options.svrg.sgd_epochs, options.svrg.snapshot_every);
  job.remark(fmt::format("{}; step {:.4g}", settings, application.model().step()));

  const Dataset& judged = test ? *test : data;
  const auto right = [&](const Svrg& svrg) {
    return job.bootstrap().reduce(svrg.count_right(judged), MPI_SUM);
  };
  for (std::uint64_t epoch = 0; epoch < options.epochs; ++epoch) {
    application.iterate(&Svrg::run_epoch, [&](Svrg& model, Result& row) {
      row.benchmark = "svrg";
      row.variant = fmt::format("{}-{}", name_of(options.svrg.loss), name_of(options.svrg.mode));
      row.settings = settings;
      const double step_before = model.step();
      row.objective = model.evaluate();
      if (model.step() != step_before) row.note = "the objective rose, so the step is halved";
      if (test)
        row.test_error = 1 - static_cast<double>(right(model)) / static_cast<double>(test->total_rows);
    });
  }
  predictions.write(application.model().predict(judged), judged.total_rows);
  job.remark(fmt::format("{} of {} {} rows right", right(application.model()), judged.total_rows,
                         test ? "test" : "training"));
  application.print_summary();
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    Options options;
    declare(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { train(job, options); });
  });
}
