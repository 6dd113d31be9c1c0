// Runs the two-host loops under mpirun, between the two halves of the ranks. Each client prints its totals.
#include <fmt/core.h>

#include "bench/p2p/pair_trial.hpp"
#include "bench/p2p/session.hpp"
#include "bootstrap/mpi_bootstrap.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void run_pair(bootstrap::Bootstrap& ranks, Watchdog& watchdog, const RunConfig& config) {
  const TwoHostOptions options;
  Session session(ranks, watchdog, options);
  session.open(config, std::nullopt);
  if (session.channel().is_client()) {
    Histogram samples;
    PairTrial trial(session.control(), session.channel(), session.loop(), {config.largest}, true);
    const Totals totals = trial.run({Phase::timing, 10, true}, samples);
    fmt::print("{}: {} bytes, {} wrong\n", name_of(config.benchmark), totals.bytes, totals.wrong);
  } else {
    serve_batches(session.control(), session.loop());
  }
  session.close({});
}

}  // namespace

int main() {
  Watchdog watchdog;
  MPI_Init(nullptr, nullptr);
  {
    bootstrap::MpiBootstrap ranks(MPI_COMM_WORLD, std::chrono::seconds(60));
    ranks.start_heartbeat(watchdog);
    try {
      run_pair(ranks, watchdog, {.pattern = Pattern::pingpong, .wait = Wait::yield, .largest = 100});
      run_pair(ranks, watchdog, {.benchmark = Benchmark::rma, .wait = Wait::yield, .largest = 7000});
      ranks.allow_leaving();
    } catch (const std::exception& error) {
      ranks.abort(error);
    }
  }
  MPI_Finalize();
}
