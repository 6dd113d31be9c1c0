#include "bench/harness/launch.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <random>
#include <thread>

#include "bench/harness/tuning_settings.hpp"
#include "results/schema/libraries.hpp"
#include "util/error.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// The files of libfabric, of its external providers and of MPI that this process has loaded.
std::string communication_libraries() {
  std::string files;
  for (const std::filesystem::path& file : loaded_libraries()) {
    if (results::is_recorded_library(file.filename().native())) append_word(files, file.native());
  }
  return files;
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
      .libraries = communication_libraries(),
      .environment = tuning_settings(),
      .command = command_line.quoted(),
      .started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
  };
}

std::pair<const char*, long> launcher_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return {name, std::strtol(value, nullptr, 10)};
  }
  return {"", 0};
}

int launcher_rank() {
  return static_cast<int>(
      launcher_variable({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}).second);
}

std::pair<const char*, long> launched_processes() {
  return launcher_variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

bool parse_on_every_rank(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const cli::HelpRequest&) {
    if (launcher_rank() == 0) throw;
    return false;
  } catch (const UsageError&) {
    if (launcher_rank() != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    throw;
  }
}

}  // namespace fabmark::bench
