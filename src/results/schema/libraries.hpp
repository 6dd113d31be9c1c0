#pragma once

#include <string_view>

namespace fabmark::results {

/// Whether the `libraries` column lists a file of this name: libfabric, an external provider, or MPI.
constexpr bool is_recorded_library(std::string_view name) {
  return name.starts_with("libfabric") || name.starts_with("libmpi") || name.ends_with("-fi.so");
}

}  // namespace fabmark::results
