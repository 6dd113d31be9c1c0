#pragma once

#include <cstdint>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "fabmark/options.hpp"
#include "transport/provider.hpp"

namespace fabmark::coll {

/// The providers and interfaces that all ranks have, fastest first. Nothing is sent over them, so one may
/// still lead nowhere. All ranks make each call together.
class Interfaces {
 public:
  Interfaces(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options, bool one_node);

  /// This rank's end of the next one, or null.
  const transport::Provider* next();

  bool exhausted() const { return index_ == proposals_; }

 private:
  bootstrap::MpiBootstrap& bootstrap_;
  std::vector<transport::Provider> mine_;
  std::int64_t proposals_ = 0;
  std::int64_t index_ = 0;
};

}  // namespace fabmark::coll
