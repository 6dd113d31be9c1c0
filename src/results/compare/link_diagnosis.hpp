#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

// Which nodes and links of a cluster are slow, from what was measured between them.
namespace fabmark::results {

/// One direction between two nodes.
struct LinkEnds {
  std::size_t from;
  std::size_t to;

  auto operator<=>(const LinkEnds&) const = default;
};

/// The best that a link has done. Noise only ever slows a link down, so its best shows what it can do.
struct LinkState {
  std::optional<double> mb_per_s;
  std::optional<double> latency_us;
  bool unreachable = false;
  std::uint64_t wrong = 0;  ///< bytes, in all tries
  int tries_alone = 0;      ///< how often it was measured again while all other links were idle

  bool measured() const { return unreachable || mb_per_s || latency_us; }
};

class LinkMatrix {
 public:
  explicit LinkMatrix(std::size_t nodes) : nodes_(nodes), links_(nodes * nodes) {}

  std::size_t nodes() const { return nodes_; }
  LinkState& operator[](LinkEnds ends) { return links_[ends.from * nodes_ + ends.to]; }
  const LinkState& operator[](LinkEnds ends) const { return links_[ends.from * nodes_ + ends.to]; }
  const std::vector<LinkState>& links() const { return links_; }

 private:
  std::size_t nodes_;
  std::vector<LinkState> links_;
};

/// What a healthy link does, and how far from that a link may be.
struct LinkStandard {
  double mb_per_s = 0;
  double latency_us = 0;
  double least_share = 0.7;        ///< of the bandwidth
  double most_latency_factor = 5;  ///< generous, as each switch on the way adds to a healthy link's latency

  bool has_low_bandwidth(const LinkState& link) const {
    return link.mb_per_s && *link.mb_per_s < mb_per_s * least_share;
  }
  bool has_high_latency(const LinkState& link) const {
    return link.latency_us > latency_us * most_latency_factor;
  }
  bool is_slow(const LinkState& link) const {
    return link.unreachable || has_low_bandwidth(link) || has_high_latency(link);
  }
};

/// Takes the better quartile, not the median: in a cluster of three or four, one slow node spoils half the
/// links.
LinkStandard standard_of(const LinkMatrix& matrix);

/// True if the whole fabric is below this bandwidth, so that no node or link is to blame. Either every link
/// is below it, or a good link is and no link is much faster than that.
bool is_all_below(const LinkMatrix& matrix, double mb_per_s);

/// A rail's bandwidth in MB/sec.
struct RailSpeed {
  double measured = 0;  ///< on a good link
  double reported = 0;  ///< by its cards; 0 if they report none
};

/// The MB/sec that `rail` should reach, given what `sibling` does: as much, or less in proportion if its
/// cards are slower. Faster cards need not do more, since the processor or the size of the messages may be
/// the limit. 0 unless both report a speed.
double expected_beside(RailSpeed rail, RailSpeed sibling);

struct SlowNode {
  std::size_t node;
  bool sending = false;
  bool receiving = false;

  bool explains(LinkEnds link) const {
    return (sending && link.from == node) || (receiving && link.to == node);
  }
  bool operator==(const SlowNode&) const = default;
};

struct Diagnosis {
  std::vector<SlowNode> nodes;
  std::vector<LinkEnds> links;       ///< the slow ones that no slow node explains
  std::vector<LinkEnds> corrupting;  ///< the links that delivered wrong data

  bool healthy() const { return nodes.empty() && links.empty() && corrupting.empty(); }
};

/// A node is slow if at least two, and three quarters, of its links in one direction are.
Diagnosis diagnose(const LinkMatrix& matrix, const LinkStandard& standard);

/// The links to measure alone before the diagnosis can be believed: each slow link, and a few of each slow
/// node's, until it has been slow `tries` times. An unreachable one is tried once more.
std::vector<LinkEnds> unconfirmed_suspects(const LinkMatrix& matrix, const LinkStandard& standard, int tries);

}  // namespace fabmark::results
