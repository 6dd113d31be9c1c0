// The two-host programs under mpirun or srun.
#include "bench/launch/common_start.hpp"
#include "bench/launch/job.hpp"
#include "bench/p2p/main.hpp"
#include "bench/p2p/row_sweep.hpp"
#include "bench/p2p/streams_trial.hpp"

namespace fabmark::bench {
namespace {

/// mpirun and srun fill one node after another by default, which can put both ranks of a pair on one.
std::string pairs_inside_nodes(const topo::Topology& topology) {
  const int pairs = topology.ranks() / 2;
  int inside = 0;
  for (int client = 0; client < pairs; ++client)
    inside += topology.node_of(client) == topology.node_of(client + pairs) ? 1 : 0;
  if (inside == 0 || topology.nodes() == 1) return "";
  return fmt::format("{} of {} pairs are inside one node, and load no link", inside, pairs);
}

void run_rank(Job& job, const TwoHostOptions& options) {
  if (job.size() % 2 != 0)
    fail<UsageError>("--pairs needs an even number of ranks, not {}: start it with mpirun or srun",
                     job.size());
  std::vector<bootstrap::OptionValue> values = options.values;
  values.push_back({"the program", std::string(name_of(options.config.benchmark))});
  values.push_back({"--samples", options.output.samples ? "given" : "unset"});
  job.bootstrap().require_same(values);

  Session session(job.bootstrap(), job.watchdog(), options);
  session.open(options.config);
  const std::vector<RowSpec> rows = list_rows(options, session);
  const std::string inside_nodes = pairs_inside_nodes(job.context().topology());
  const RowOutput output{[&](Result row) {
                           results::add_note(row.run_note, inside_nodes);
                           job.show_perf(std::move(row));
                         },
                         std::bind_front(&Job::remark, &job), job.sample_sink()};
  job.begin(table_for(options));
  for (const bootstrap::PassedOver& each : session.passed_over()) job.remark(each.remark());
  job.remark(fmt::format("provider {}, {} endpoint on {}: rank i runs against rank i+{}",
                         session.channel().endpoint().provider().name(), name_of(options.config.endpoint),
                         session.domains(), session.pairs()),
             Audience::log);
  explain_rows(session, options, output);

  CommonStart meter(job.context());
  try {
    if (session.side() == Side::server) return session.close(serve_streams(session, meter, job.watchdog()));
    measure_rows(session, meter, options, rows, job.watchdog(), output);
    session.close({});
  } catch (const bootstrap::Timeout& error) {
    fail<FabricError>("{} from {}: it may be frozen, or a link or firewall may be dropping packets{}",
                      error.what(), job.bootstrap().name((job.rank() + job.size() / 2) % job.size()),
                      error.on_card());
  }
}

}  // namespace

ExitStatus run_pairs(const CommandLine& command_line, const TwoHostOptions& options, char** /*argv*/) {
  const JobOptions job_options{.fabric = options.fabric, .output = options.output};
  return run_parsed_job(command_line, job_options, [&](Job& job) { run_rank(job, options); });
}

}  // namespace fabmark::bench
