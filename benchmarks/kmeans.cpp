#include "bench/apps/kmeans.hpp"

#include "bench/apps/application.hpp"
#include "cli/main.hpp"

using namespace fabmark;
using namespace bench;

namespace {

struct Options : ApplicationOptions {
  KMeansOptions kmeans;
  Storage storage = Storage::sparse;
  std::uint64_t iterations = 300;
  std::optional<std::string> labels;
};

void declare(CommandLine& command_line, Options& options) {
  command_line.describe(
      "Lloyd's k-means with the rows split over the ranks. Each row of output is one iteration on one back "
      "end, with its time in microseconds split into compute, communication and waiting for other ranks.",
      {"mpirun -np 2 fabmark-kmeans --rows 200000 -k 50 -I 10",
       "mpirun -np 2 fabmark-kmeans --data points.svm -k 10 --labels clusters.txt"});
  command_line.section("K-means");
  command_line.whole("-k,--clusters", options.kmeans.clusters, 1, INT32_MAX, "Clusters (default 10)");
  command_line.choice<Init>("--init", options.kmeans.init, "The rows to start from (default first)");
  command_line.choice<Storage>("--storage", options.storage, "How the rows are kept (default sparse)");
  command_line.whole("-I,--iterations", options.iterations, 1, max_iterations,
                     "Stop after this many, if rows still change cluster (default 300)");
  command_line.text("--labels", "FILE", options.labels, "Write each row's cluster, from 0, one on a line");
  add_options(command_line, options);
}

std::string summary(const KMeans& kmeans, std::uint64_t iterations) {
  std::string text =
      fmt::format("{} after iteration {}: sum of squared distances {:.10g}, cluster sizes",
                  kmeans.converged() ? "converged" : "stopped", iterations, kmeans.objective());
  for (const double size : kmeans.sizes()) text += fmt::format(" {:.0f}", size);
  return text;
}

void cluster(Job& job, const Options& options) {
  LabelFile labels(job, "--labels", options.labels, options);
  if (options.data && options.kmeans.init == Init::first)
    job.warn_unused({"--seed"}, "with --data, it is for --init random");
  Dataset data = load_dataset(job, options, Labels::ignored);
  if (options.storage == Storage::dense) {
    require_memory_on_each_rank(job, data.matrix.rows() * data.matrix.columns * sizeof(double),
                                "--storage dense");
    data.matrix.make_dense();
  }
  Application<KMeans> application(job, options, data, options.kmeans);
  const KMeans& kmeans = application.model();
  using enum Cell;
  job.begin({step, backend, bytes, mean, compute, communication, waiting, objective, wrong});
  const std::string settings = fmt::format("{} k={}", describe_size(data), options.kmeans.clusters);
  job.remark(
      fmt::format("{}; {} products by {}", settings, name_of(options.storage), product_library(data.matrix)));

  std::uint64_t done = 0;
  for (; done < options.iterations && !kmeans.converged(); ++done) {
    application.iterate(&KMeans::iterate, [&](const KMeans& model, Result& row) {
      row.benchmark = "kmeans";
      row.variant = name_of(options.storage);
      row.settings = settings;
      row.objective = model.objective();
    });
  }
  labels.write(std::vector<double>(kmeans.labels().begin(), kmeans.labels().end()), data.total_rows);
  job.remark(summary(kmeans, done));
  application.print_summary();
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    Options options;
    declare(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { cluster(job, options); });
  });
}
