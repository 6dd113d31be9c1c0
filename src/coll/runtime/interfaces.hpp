#pragma once

#include <cstdint>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "fabmark/options.hpp"
#include "transport/provider.hpp"

namespace fabmark {

/// The providers and interfaces that all ranks have, fastest first. Nothing is sent over them, so one may
/// still lead nowhere. All ranks make each call together.
class Interfaces {
 public:
  Interfaces(Team& team, const CommunicatorOptions& options, bool one_node);

  /// This rank's end of the next one, or null.
  const Provider* next();

  bool exhausted() const { return index_ == proposals_; }

 private:
  Team& team_;
  std::vector<Provider> mine_;
  std::int64_t proposals_ = 0;
  std::int64_t index_ = 0;
};

}  // namespace fabmark
