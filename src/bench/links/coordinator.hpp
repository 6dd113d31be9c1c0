#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/links/link_end.hpp"
#include "bootstrap/mpi_bootstrap.hpp"
#include "results/compare/link_diagnosis.hpp"

namespace fabmark::bench {

/// What came of measuring one direction: figures, or else why there are none.
struct LinkResult {
  results::LinkEnds ends;
  std::optional<LinkFigures> figures;
  std::string failure;
};

/// Has pairs of nodes measure their link. Rank 0 assigns the pairs, and the other ranks talk to it alone
/// through MPI, so that a dead link between two of them does not stop the job.
class Coordinator {
 public:
  enum class Ways { one, both };

  /// `ranks` has a rank for each node, starting with 0.
  Coordinator(bootstrap::MpiBootstrap& bootstrap, std::vector<int> ranks,
              std::vector<transport::Provider> rails, const LinkEndOptions& options);

  /// On rank 0: measures the pairs, which share no node, all at the same time.
  std::vector<LinkResult> measure(std::size_t rail, std::span<const results::LinkEnds> pairs, Ways ways);

  /// On rank 0: what the places in LinkFigures refer to.
  const SampleStore& samples() const { return samples_; }

  /// On rank 0: ends serve() on the others.
  void dismiss();

  /// On all other ranks.
  void serve();

 private:
  struct Assignment {
    int partner;  ///< a rank, or -1 for the end
    bool measures_first;
    Ways ways;
    std::size_t rail;
  };

  struct Report {
    std::optional<LinkFigures> figures;  ///< of the way that leaves this end
    std::array<char, 200> failure;
  };

  std::string open_end(std::size_t rail);
  Report carry_out(const Assignment& assignment, std::string_view address);
  void fetch_samples(int rank, LinkFigures& figures);
  void send_samples();

  bootstrap::MpiBootstrap& bootstrap_;
  std::vector<int> ranks_;
  std::vector<transport::Provider> rails_;
  LinkEndOptions options_;
  std::optional<LinkEnd> end_;
  std::array<Histogram, 2> histograms_;  // of the last way that was measured from here
  SampleStore samples_;
  Hook sleeping_;
};

}  // namespace fabmark::bench
