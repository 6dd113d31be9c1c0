#include "bench/harness/launch.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <random>
#include <set>

#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// The variables that change how libfabric, MPI and fabmark perform.
std::string tuning_variables() {
  std::set<std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    constexpr std::array prefixes{"FI_",
                                  "FABMARK_",
                                  "UCX_",
                                  "MPIR_CVAR_",
                                  "OMPI_MCA_pml=",
                                  "OMPI_MCA_btl=",
                                  "OMPI_MCA_mpi_yield_when_idle="};
    const bool tunes = std::any_of(prefixes.begin(), prefixes.end(),
                                   [&](const char* prefix) { return variable.starts_with(prefix); });
    if (tunes && !variable.starts_with("FABMARK_TOKEN=")) variables.insert(variable);
  }
  return joined(variables, " ");
}

}  // namespace

results::Launch describe_launch(const cli::CommandLine& command_line) {
  std::random_device random;
  return {
      // The letter keeps a spreadsheet from reading the id as a number.
      .run_id = fmt::format("r{:08x}{:08x}", random(), random()),
      .hosts = host_name(),
      .cpu = cpu_model(),
      .binding = cpu_binding(),
      .fabmark_version = FABMARK_VERSION,
      .environment = tuning_variables(),
      .command = command_line.quoted(),
      .started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
  };
}

}  // namespace fabmark::bench
