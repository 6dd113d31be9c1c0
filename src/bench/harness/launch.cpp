#include "bench/harness/launch.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <random>

#include "bench/harness/tuning_settings.hpp"
#include "util/host.hpp"

namespace fabmark::bench {

results::Launch describe_launch(const cli::CommandLine& command_line) {
  std::random_device random;
  return {
      // The letter keeps a spreadsheet from reading the id as a number.
      .run_id = fmt::format("r{:08x}{:08x}", random(), random()),
      .hosts = host_name(),
      .cpu = cpu_model(),
      .binding = cpu_binding(),
      .fabmark_version = FABMARK_VERSION,
      .environment = tuning_settings(),
      .command = command_line.quoted(),
      .started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
  };
}

}  // namespace fabmark::bench
