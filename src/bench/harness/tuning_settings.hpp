#pragma once

#include <string>

namespace fabmark::bench {

/// The settings that change how libfabric, MPI and fabmark perform, as sorted "NAME=VALUE" words. Under MPI,
/// call it after MPI_Init, which reads Open MPI's parameter files.
std::string tuning_settings();

}  // namespace fabmark::bench
