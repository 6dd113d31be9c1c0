#include "bench/replay/options.hpp"

namespace fabmark::bench {

void add_options(CommandLine& command_line, ReplayOptions& options) {
  command_line.section("Arguments");
  command_line.text("FILE", "", options.file, "A workload file, as fabmark-profile writes it");

  results::TrainingOptions& training = options.training;
  command_line.section("A training step, in place of FILE");
  command_line.text("--model", "FILE", options.model_file, "The config.json of a Hugging Face model");
  command_line.whole("--tp", training.tensor, 1, topo::max_ranks, "Tensor parallelism (default 1)");
  command_line.whole("--dp", training.data, 1, topo::max_ranks,
                     "Data parallelism (default 1). The job has --tp times --dp ranks");
  command_line.whole("--ep", training.expert, 1, topo::max_ranks,
                     "Expert parallelism: so many data-parallel ranks share the experts out (default 1)");
  command_line.whole("--tokens", training.tokens, 1, 1'000'000'000,
                     "Tokens of one data-parallel replica in one step (default 4096)");
  command_line.real("--tflops", training.tflops, 1e-6, 1e6,
                    "The TFLOP/s that one rank sustains (default: computing takes no time)");
  command_line.value("--bucket", "BYTES", "The size of a gradient bucket (default 25M)",
                     [&training](std::string_view given) {
                       training.bucket_bytes = parse_bytes(given);
                       if (training.bucket_bytes < KiB) fail<UsageError>("a bucket holds at least 1K");
                     });
  command_line.real("--zipf", training.zipf, 0, 10, "Skews the experts' load, as in fabmark-alltoall");

  command_line.section("Without running, and without a launcher");
  command_line.text("--write", "FILE", options.written_file,
                    "Write the workload of --model; - is standard output");
  command_line.flag("--estimate", options.estimate,
                    "Print lower bounds of the times on a cluster of --topology and --link-speed");

  command_line.section("What to compare");
  add_options(command_line, options.backends);
  add_mpi_algorithm_option(command_line, options.mpi_algorithms);
  add_link_speed_option(command_line, options.job);

  options.sweep.timing.duration = std::chrono::seconds(1);
  add_timing_options(command_line, options.sweep.timing,
                     "Time for each back end's step, which is sampled if it is longer than a third of this. "
                     "A single call gets a tenth");
  add_options(command_line, options.job);
  command_line.hide({"--interval"});
}

void validate(const CommandLine& command_line, const ReplayOptions& options) {
  if (options.file.has_value() == options.model_file.has_value())
    fail<UsageError>("give either a workload file or --model (see --help)");
  for (const char* name : {"--tp", "--dp", "--ep", "--tokens", "--tflops", "--bucket", "--zipf", "--write"}) {
    if (options.file && command_line.given(name)) fail<UsageError>("{} is for --model", name);
  }
  if (options.estimate && (options.job.topology.empty() || !options.job.link_speed))
    fail<UsageError>("--estimate needs the cluster's --topology and --link-speed, such as 16x8 and 400G");
}

results::Workload model_workload(const ReplayOptions& options, std::string_view config) {
  results::Workload workload =
      training_step(results::Model::parse(config, *options.model_file), options.training);
  workload.file = *options.model_file;
  return workload;
}

}  // namespace fabmark::bench
