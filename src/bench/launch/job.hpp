#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/harness/reporter.hpp"
#include "bench/launch/group.hpp"
#include "bench/launch/link_speeds.hpp"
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
  std::optional<std::uint64_t> link_speed;  ///< bit/s
  std::optional<std::size_t> parallel_copy_bytes;
  bootstrap::Routing routing = bootstrap::Routing::any;
};

void add_options(CommandLine& command_line, JobOptions& options);

/// --link-speed, for programs whose rows have `limit_us`.
void add_link_speed_option(CommandLine& command_line, JobOptions& options);

/// One rank of a running program. Rank 0 reports; on the others, reporting does nothing.
class Job {
 public:
  Job(const CommandLine& command_line, const JobOptions& options, Watchdog& watchdog);

  /// All ranks together. Makes new communicators, which last until end_groups(), and selects them.
  Group& split(Partition partition);
  void end_groups();

  /// The group in which plans are made. At first that is the whole job.
  Group& group() const { return *selected_; }
  void select(Group& group) { selected_ = &group; }
  Group& whole() { return groups_.front(); }

  /// Those that this rank has opened, in any group.
  std::vector<coll::Network*> networks() const;

  /// All ranks together. The text of a file that only rank 0 needs to have.
  std::string read_file(const std::string& path, std::uint64_t most_bytes) const;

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
  void begin(const Table& table, ScreenLayout layout = {});

  /// Known from begin() on.
  const LinkSpeeds& link_speeds() const { return link_speeds_; }

  void remark(std::string_view text, Audience audience = Audience::all);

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
  std::list<Group> groups_;
  Group* selected_ = &groups_.emplace_back(communicator_);
  LinkSpeeds link_speeds_;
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
