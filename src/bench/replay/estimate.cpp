#include "bench/harness/launch.hpp"
#include "bench/replay/replay.hpp"
#include "bench/replay/step.hpp"
#include "util/text_file.hpp"

namespace fabmark::bench {
namespace {

void print_estimate(const CommandLine& command_line, const ReplayOptions& options,
                    const results::Workload& workload) {
  const topo::Topology topology = topo::Topology::parse(options.job.topology);
  require_ranks(workload, topology.ranks(), "--topology");
  const WorkloadStep step(workload, read_text_file);
  const LinkSpeeds speeds = LinkSpeeds::given(*options.job.link_speed, topology.nodes());

  Watchdog watchdog;
  Reporter reporter(options.job.output, watchdog);
  reporter.remark(fmt::format("Lower bounds for {} ranks on {} nodes with {} each. Nothing was run.",
                              topology.ranks(), topology.nodes(), format_bit_rate(speeds.mb_per_s[0])));
  reporter.remark("They count the bytes between nodes, and no latency or time inside a node.");
  reporter.begin(describe_launch(command_line),
                 {Cell::variant, Cell::bytes, Cell::calls, Cell::compute, Cell::limit});
  const auto show = [&](Result row) {
    row.benchmark = "estimate";
    row.ranks = topology.ranks();
    row.nodes = topology.nodes();
    reporter.show_perf(std::move(row));
  };
  for (const WorkloadStep::Call& call : step.calls) {
    Result row{.variant = call.name, .groups = call.partition.size(), .bytes = call.bytes()};
    row.transfers = call.repeats;
    row.limit_us = call.traffic(topology).least_microseconds(speeds);
    show(row);
  }
  Result whole{.variant = "step", .bytes = step.bytes()};
  whole.transfers = 1;
  whole.limit_us = step.least_microseconds(topology, speeds);
  whole.compute_us = step.compute_us();
  show(whole);
}

}  // namespace

ExitStatus describe_workload(const CommandLine& command_line, const ReplayOptions& options) {
  using results::Workload;
  if (launcher_rank() != 0) return ExitStatus::success;
  const Workload workload =
      options.file
          ? Workload::parse(read_text_file(*options.file, Workload::most_file_bytes), *options.file)
          : model_workload(options, read_text_file(*options.model_file, results::Model::most_file_bytes));
  if (options.written_file) results::WorkloadFile("--write", *options.written_file).write(workload);
  if (options.estimate) print_estimate(command_line, options, workload);
  return ExitStatus::success;
}

}  // namespace fabmark::bench
