#pragma once

#include <optional>
#include <string>

#include "bench/harness/options.hpp"
#include "cli/terminal.hpp"

// The parts of what fabmark-info prints, each as whole lines.
namespace fabmark::bench {

/// A table of the providers with their limits. None is a UsageError.
std::string describe_providers(const FabricOptions& filter, std::optional<transport::EndpointType> only,
                               const cli::Terminal& terminal);

/// The cards and interfaces, and the limit on locked memory.
std::string describe_machine();

/// What a run with another host would use, and why each of the others would not be used.
std::string describe_choice(const FabricOptions& filter, transport::EndpointType type);

}  // namespace fabmark::bench
