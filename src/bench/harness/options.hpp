#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/measure.hpp"
#include "bootstrap/bootstrap.hpp"
#include "cli/command_line.hpp"
#include "compute/device/device.hpp"
#include "results/schema/table.hpp"
#include "transport/requirement.hpp"

// The options that benchmarks share. A field's value before `add_options` is its default.
namespace fabmark::bench {

using cli::CommandLine;

struct SweepOptions {
  std::vector<std::uint64_t> sizes;
  TimingOptions timing;
};

struct OutputOptions {
  std::optional<std::string> csv;
  std::optional<std::string> json;
  bool json_file_is_optional = false;  ///< for a program that has no argument which could be taken for it
  bool yaml = false;
  bool append = false;
  std::string label;
  bool wide = false;
  bool gbits = false;
  bool histogram = false;
  std::optional<std::string> samples;

  results::RateUnit rate_unit() const { return gbits ? results::gigabits : results::RateUnit{}; }
};

struct FabricOptions {
  std::string provider;
  std::string fabric;
  std::string domain;
  Duration timeout = std::chrono::seconds(10);

  bool names_several_cards() const { return domain == "all" || domain.find(',') != std::string::npos; }

  /// `need`, on the provider, fabric and domain that are named here.
  transport::Requirement narrow(transport::Requirement need) const {
    need.provider = provider, need.fabric = fabric, need.domain = domain;
    return need;
  }

  /// The same for one endpoint: on the first card of "A,B", and on any for "all".
  transport::Requirement narrow_to_one_card(const transport::Requirement& need) const {
    transport::Requirement one = narrow(need);
    one.domain = domain == "all" ? "" : domain.substr(0, domain.find(','));
    return one;
  }
};

inline constexpr std::uint64_t max_iterations = 1'000'000'000'000;

/// -S, -I, -w, --duration, --interval and -v. `default_sizes` is written as for -S.
void add_options(CommandLine& command_line, SweepOptions& options, const std::string& default_sizes);

/// The same without -S.
void add_timing_options(CommandLine& command_line, TimingOptions& timing, std::string_view duration_help);

/// Adds the timing options on which the sides or ranks of a run must agree.
void append_values(const TimingOptions& timing, std::vector<bootstrap::OptionValue>& values);

/// --csv, --json, -m, --samples, --append, --label, --wide, --gbits and --histogram.
void add_options(CommandLine& command_line, OutputOptions& options);

/// -p, -f, -d and --timeout.
void add_options(CommandLine& command_line, FabricOptions& options);

/// --parallel-copy-size.
void add_parallel_copy_option(CommandLine& command_line, std::optional<std::size_t>& bytes);

/// --memory and --device, and --staged if the program uses a provider.
void add_options(CommandLine& command_line, compute::DeviceOptions& options, bool uses_provider = true);

/// Throws a UsageError for a device's option without --memory cuda.
void validate(const compute::DeviceOptions& options);

}  // namespace fabmark::bench
