#include "harness/launch.hpp"

#include <unistd.h>

#include <array>
#include <ctime>
#include <fstream>
#include <random>
#include <set>

namespace fabmark {
namespace {

/// The value of the first "key : value" line in a kernel file.
std::string kernel_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return "";
}

/// The variables that change how libfabric and fabmark perform.
std::string tuning_variables() {
  std::set<std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool tunes = variable.starts_with("FI_") || variable.starts_with("FABMARK_") ||
                       variable.starts_with("OMPI_MCA_pml=") || variable.starts_with("OMPI_MCA_btl=");
    if (tunes && !variable.starts_with("FABMARK_TOKEN=")) variables.insert(variable);
  }
  std::string text;
  for (const std::string_view variable : variables) text.append(text.empty() ? "" : " ").append(variable);
  return text;
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

Launch describe_launch(const CommandLine& command_line) {
  std::random_device random;
  return {
      // The letter keeps a spreadsheet from reading the id as a number.
      .run_id = fmt::format("r{:08x}{:08x}", random(), random()),
      .hosts = host_name(),
      .cpu = kernel_field("/proc/cpuinfo", "model name"),
      .binding = cpu_binding(),
      .fabmark_version = FABMARK_VERSION,
      .environment = tuning_variables(),
      .command = command_line.quoted(),
      .started_at = utc_now(),
  };
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string cpu_binding() { return kernel_field("/proc/self/status", "Cpus_allowed_list"); }

}  // namespace fabmark
