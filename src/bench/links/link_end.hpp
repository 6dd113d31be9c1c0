#pragma once

#include <array>

#include "bench/links/sample_store.hpp"
#include "bench/p2p/pair_trial.hpp"

namespace fabmark::bench {

/// The size of the messages that measure a link's latency.
inline constexpr std::uint64_t link_ping_bytes = 16;

/// One direction between two nodes.
struct LinkFigures {
  results::Figures latency;
  results::Figures bandwidth;
  SampleStore::Place latency_samples;
  SampleStore::Place bandwidth_samples;
};

struct LinkEndOptions {
  std::uint64_t bytes;  ///< of each message in the stream
  TimingOptions timing;
  Duration timeout;
  bool yield;
  bool histograms = false;     ///< whether rank 0 gets the histograms
  bool keeps_samples = false;  ///< whether they hold every sample
};

/// One end of the link between two nodes, which runs the ping-pong and the stream of the two-host programs.
///
/// It has an endpoint of its own, so that a link that fails leaves nothing behind for the next one. Control
/// messages cross the link itself, since MPI may have no working way between the two nodes. Both ends throw a
/// FabricError if the link fails or is silent. Keep both until both have returned.
class LinkEnd {
 public:
  LinkEnd(const transport::Provider& provider, const LinkEndOptions& options, bootstrap::Activity& activity);

  static RunConfig config_for(const LinkEndOptions& options);

  /// Opens an endpoint and, on a card, sends a message to itself. That throws what would fail on every link,
  /// such as too little locked memory.
  static void try_alone(const transport::Provider& provider, bootstrap::Activity& activity);

  std::string address() const { return channel_.endpoint().address(); }
  void connect(std::string_view address, const std::string& label, Side side);

  /// Measures the way from here to the other end, which calls serve(). If the options ask for them, it fills
  /// the histograms of the latency and of the bandwidth.
  LinkFigures measure(std::array<Histogram, 2>& histograms);
  void serve();

 private:
  results::Figures measure(Pattern pattern, std::uint64_t bytes, const TimingOptions& timing, Histogram& all);

  LinkEndOptions options_;
  Channel channel_;
  Control control_;
};

}  // namespace fabmark::bench
