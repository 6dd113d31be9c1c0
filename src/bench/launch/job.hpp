#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/harness/reporter.hpp"
#include "cli/main.hpp"
#include "coll/backends/backend.hpp"
#include "fabmark/communicator.hpp"

namespace fabmark::bench {

using cli::run_program;

/// The options of every program that runs under mpirun.
struct JobOptions {
  FabricOptions fabric;
  OutputOptions output;
  std::string topology;
  std::optional<std::size_t> parallel_copy_bytes;
  bootstrap::Routing routing = bootstrap::Routing::any;
};

void add_options(CommandLine& command_line, JobOptions& options);

/// How a job's ranks are dealt to its groups.
enum class GroupOrder {
  block,   ///< consecutive ranks, as for tensor parallelism
  cyclic,  ///< rank r goes to group r mod N, as for data parallelism
};

constexpr auto names_of(GroupOrder) { return std::array{"block", "cyclic"}; }

/// One rank of a running program. Rank 0 reports; on the others, reporting does nothing.
class Job {
 public:
  Job(const CommandLine& command_line, const JobOptions& options, Watchdog& watchdog);

  /// All ranks together. From now on, plans are made in this many groups of equal size.
  void split(int groups, GroupOrder order);
  void end_groups();

  /// Of this rank's group, which without split() is the whole job.
  Communicator& communicator() { return group_ ? *group_ : communicator_; }
  coll::Context& group() const;
  int group_index() const { return group_index_; }

  // These are of the whole job.
  coll::Context& context() const;
  bootstrap::MpiBootstrap& bootstrap() const { return context().bootstrap(); }
  Watchdog& watchdog() const { return watchdog_; }
  int rank() const { return communicator_.rank(); }
  int size() const { return communicator_.size(); }

  /// Names the phase in the message of any failure: "timing 4k".
  void set_phase(std::string phase) { watchdog_.set_phase(std::move(phase)); }

  /// Opens the outputs on rank 0, all ranks together.
  void open_outputs();

  /// All ranks together, before the first row and best after the first plans, whose provider it then names.
  void begin(const Table& table);

  void remark(std::string_view text);

  void warn_unused(const Words& options, std::string_view reason) const {
    if (rank() == 0) command_line_.warn_unused(options, reason);
  }

  /// Adds the numbers of ranks and nodes to the row, and a note if ranks outnumber cores.
  void show_perf(Result row);

  /// For a Sweep. The ranks that do not report get one too, so that all cut their batches alike.
  SampleSink sample_sink() {
    if (reporter_) return reporter_->sample_sink();
    return options_.output.samples ? SampleSink([](std::size_t, std::span<const Sample>) {}) : nullptr;
  }

  /// Null except on rank 0.
  Reporter* reporter() { return reporter_ ? &*reporter_ : nullptr; }

  /// Makes the job exit with status 1, as a row with wrong data does by itself.
  void fail_check() { check_failed_ = true; }

  /// All ranks together.
  ExitStatus status();

  /// Says in `row` which back end, algorithm and provider a plan uses.
  void describe(const Plan& plan, Backend backend, Result& row) const;

 private:
  const CommandLine& command_line_;
  const JobOptions& options_;
  Watchdog& watchdog_;
  Communicator communicator_;
  std::optional<Communicator> group_;
  Hook group_progress_;
  int group_index_ = 0;
  std::optional<Reporter> reporter_;
  std::string domains_;  // of all ranks
  bool check_failed_ = false;
};

/// Parses the command line, starts MPI and runs `body` on every rank. If it throws on any rank, or a rank
/// dies or freezes, or all wait and nothing moves for --timeout, every rank exits and one message says why.
ExitStatus run_job(CommandLine& command_line, const JobOptions& options,
                   const std::function<void(Job&)>& body);
ExitStatus run_parsed_job(const CommandLine& command_line, const JobOptions& options,
                          const std::function<void(Job&)>& body);

}  // namespace fabmark::bench
