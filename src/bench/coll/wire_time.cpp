#include "bench/coll/wire_time.hpp"

#include <algorithm>
#include <map>

namespace fabmark::bench {

NodeTraffic::NodeTraffic(const topo::Topology& topology) : topology_(&topology), nodes_(topology.nodes()) {}

void NodeTraffic::add(const CollectiveOptions& options, Size size, const std::vector<int>& members) {
  using enum coll::Collective;
  const int ranks = static_cast<int>(members.size());
  const BlockLengths lengths(options, size, ranks);
  if (options.matrix) return add_alltoall(options, lengths, members);

  struct Part {
    double ranks = 0;
    double bytes = 0;  // in their own blocks
  };
  const auto item = static_cast<double>(options.sent_item_bytes());
  std::map<int, Part> parts;
  double all = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    Part& part = parts[topology_->node_of(members[rank])];
    part.ranks += 1;
    part.bytes += static_cast<double>(lengths.of(rank)) * item;
    all += static_cast<double>(lengths.of(rank)) * item;
  }
  if (parts.size() == 1) return;

  const double block = all / ranks;
  for (const auto& [node, part] : parts) {
    const bool has_root = node == topology_->node_of(members[options.root]);
    const double own = part.bytes;
    const double others = all - own;
    Bytes bytes;
    // clang-format off
    switch (options.collective) {
      case add_first:
      case gather_first:
      case allgather:      bytes = {others, own}; break;
      case reduce_scatter: bytes = {own, others}; break;
      case allreduce:      bytes = {block, block}; break;
      case broadcast:      bytes = has_root ? Bytes{0, block} : Bytes{block, 0}; break;
      case reduce:         bytes = has_root ? Bytes{block, 0} : Bytes{0, block}; break;
      case gather:         bytes = has_root ? Bytes{others, 0} : Bytes{0, own}; break;
      case scatter:        bytes = has_root ? Bytes{0, others} : Bytes{own, 0}; break;
      case alltoall:       bytes = {own * (ranks - part.ranks), others * part.ranks}; break;
      case barrier:        break;
    }
    // clang-format on
    if (options.combine) std::swap(bytes.in, bytes.out);
    nodes_[node].in += bytes.in;
    nodes_[node].out += bytes.out;
  }
  // Each element of a sum over N nodes takes N - 1 messages to form, and N - 1 more to spread.
  if (options.collective == allreduce) total_ += 2 * static_cast<double>(parts.size() - 1) * block;
}

void NodeTraffic::add_alltoall(const CollectiveOptions& options, const BlockLengths& lengths,
                               const std::vector<int>& members) {
  for (int from = 0; from < std::ssize(members); ++from) {
    for (int to = 0; to < std::ssize(members); ++to) {
      Bytes& sender = nodes_[topology_->node_of(members[from])];
      Bytes& receiver = nodes_[topology_->node_of(members[to])];
      if (&sender == &receiver) continue;
      const auto bytes = static_cast<double>(lengths.between(from, to) * size_of(options.type));
      sender.out += bytes;
      receiver.in += bytes;
    }
  }
}

void NodeTraffic::add(const NodeTraffic& other, double times) {
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    nodes_[node].in += times * other.nodes_[node].in;
    nodes_[node].out += times * other.nodes_[node].out;
  }
  total_ += times * other.total_;
}

std::optional<double> NodeTraffic::least_microseconds(const LinkSpeeds& speeds) const {
  double longest = 0;
  double all_speeds = 0;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const double bytes = std::max(nodes_[node].in, nodes_[node].out);
    if (bytes == 0) continue;
    if (speeds.mb_per_s[node] == 0) return std::nullopt;
    longest = std::max(longest, bytes / speeds.mb_per_s[node]);
    all_speeds += speeds.mb_per_s[node];
  }
  if (longest == 0) return std::nullopt;
  return std::max(longest, total_ / all_speeds);
}

void set_limit(Result& row, std::optional<double> microseconds, const LinkSpeeds& speeds) {
  if (speeds.are_given || !row.p50_us || microseconds <= row.p50_us) row.limit_us = microseconds;
}

}  // namespace fabmark::bench
