#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bench/apps/dataset.hpp"
#include "bench/apps/timed_backend.hpp"
#include "bench/coll/sweep_options.hpp"
#include "bench/harness/row_facts.hpp"
#include "results/document/outputs.hpp"

// What the application programs have in common. All ranks call these together.
namespace fabmark::bench {

struct ApplicationOptions {
  std::optional<std::string> data;
  GeneratorOptions generator;  ///< its seed is the whole run's
  std::vector<Backend> backends;
  JobOptions job;
};

void add_options(CommandLine& command_line, ApplicationOptions& options);

Dataset read_dataset(Job& job, const std::string& path, Labels labels);

/// The --data file, or generated rows.
Dataset load_dataset(Job& job, const ApplicationOptions& options, Labels labels);

/// "rows=1797 features=61", which keeps rows of different data apart in a comparison.
std::string describe_size(const Dataset& data);

/// Throws a UsageError on all ranks unless every host has `bytes` for each of its ranks.
void require_memory_on_each_rank(Job& job, std::uint64_t bytes, std::string_view purpose);

/// A file with a label for each row of a data set, in the order of the rows. Without a path it does nothing.
class LabelFile {
 public:
  /// Fails now if the file cannot be written, or if any output of the program would overwrite another of its
  /// files.
  LabelFile(Job& job, const std::string& option, const std::optional<std::string>& path,
            const ApplicationOptions& options, const std::optional<std::string>& other_input = {});

  /// Takes the labels of this rank's rows.
  void write(std::span<const double> own, std::size_t total_rows);

 private:
  Job& job_;
  bool wanted_;
  std::optional<results::DocumentFile> file_;
  Watchdog::Hook on_end_;
};

/// A copy of a model, KMeans or Svrg, for each back end. The copies take turns.
template <class Model>
class Application {
 public:
  Application(Job& job, const ApplicationOptions& options, const Dataset& data, auto model_options)
      : job_(job) {
    model_options.seed = options.generator.seed;
    require_memory_on_each_rank(job, Model::memory_for(data, model_options) * options.backends.size(),
                                "the model");
    for (const Backend backend : options.backends) {
      try {
        models_.emplace_back(data, model_options, backends_.emplace_back(job, backend).reducer());
      } catch (const coll::BackendUnavailable& error) {
        if (options.backends.size() == 1) throw UsageError(error.what());
        backends_.pop_back();
        skipped_.emplace_back().backend = name_of(backend);
        mark_skipped(skipped_.back(), error.what());
      }
    }
    warn_of_unused_provider(job);
  }

  /// The copy whose results are written out.
  const Model& model() const { return models_.front(); }

  /// Times `step` on each copy, and reports its row once `describe(model, row)` has completed it.
  void iterate(void (Model::*step)(), const auto& describe) {
    for (std::size_t i = 0; i < models_.size(); ++i) {
      Result row = backends_[i].time([&] { (models_[i].*step)(); });
      describe(models_[i], row);
      for (Result& skipped : std::exchange(skipped_, {})) {
        skipped.benchmark = row.benchmark;
        skipped.variant = row.variant;
        skipped.bytes = row.bytes;
        job_.show_perf(skipped);
      }
      job_.show_perf(row);
    }
  }

  void print_summary() const {
    const auto mpi = std::ranges::find(backends_, Backend::mpi, &TimedBackend::backend);
    const bool comparable = mpi != backends_.end() && !job_.context().oversubscribed();
    for (const TimedBackend& each : backends_) job_.remark(each.summary(comparable ? &*mpi : nullptr));
  }

 private:
  Job& job_;
  std::deque<TimedBackend> backends_;
  std::deque<Model> models_;
  std::vector<Result> skipped_;  // of back ends that cannot work here, until they are reported
};

}  // namespace fabmark::bench
