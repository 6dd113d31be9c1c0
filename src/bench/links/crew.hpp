#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/links/probe.hpp"
#include "bootstrap/mpi_bootstrap.hpp"
#include "results/compare/link_diagnosis.hpp"

namespace fabmark::bench {

/// What came of measuring one direction: figures, or else why there are none.
struct Sounding {
  results::LinkEnds ends;
  std::optional<LinkFigures> figures;
  std::string failure;
};

/// The ranks that measure, one on each node. Rank 0 gives the orders, and the others talk to it alone, so
/// that a dead link between two of them does not stop the job.
class Crew {
 public:
  enum class Ways { one, both };

  /// `ranks` has a rank for each node, starting with 0.
  Crew(bootstrap::MpiBootstrap& bootstrap, std::vector<int> ranks, transport::Provider provider,
       const ProbeOptions& options);

  /// On rank 0: measures the pairs, which share no node, all at the same time.
  std::vector<Sounding> measure(std::span<const results::LinkEnds> pairs, Ways ways);

  /// On rank 0: ends serve() on the others.
  void dismiss();

  /// On all other ranks.
  void serve();

 private:
  struct Order {
    int partner;  ///< a rank, or -1 for the end
    bool leads_first;
    Ways ways;
  };

  struct Report {
    std::optional<LinkFigures> figures;  ///< of the way that this end led
    std::array<char, 200> failure;
  };

  std::string open_probe();
  Report carry_out(const Order& order, std::string_view address);

  void send(std::string_view message, int to);
  std::string receive(int from);

  bootstrap::MpiBootstrap& bootstrap_;
  std::vector<int> ranks_;
  transport::Provider provider_;
  ProbeOptions options_;
  std::optional<Probe> probe_;
  std::array<char, 1024> inbox_{};
};

}  // namespace fabmark::bench
