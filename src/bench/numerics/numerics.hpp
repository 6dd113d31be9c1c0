#pragma once

#include "bench/launch/job.hpp"

namespace fabmark::bench {

/// Times allreduce as fabmark-allreduce does, and adds to each row how that back end rounds.
ExitStatus run_numerics(CommandLine& command_line);

}  // namespace fabmark::bench
