#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "bench/links/coordinator.hpp"
#include "results/compare/link_diagnosis.hpp"

namespace fabmark::bench {

/// A node's card on one rail.
struct Card {
  std::string domain;
  double mb_per_s = 0;  ///< the speed that it reports; 0 if it reports none
};

/// All that has been measured of one rail's links.
class Survey {
 public:
  /// `cards` has each node's card on this rail. With `names_cards`, as where there are several rails, the
  /// names of nodes and links include it.
  explicit Survey(std::vector<std::string> hosts, std::vector<Card> cards = {}, bool names_cards = false)
      : hosts_(std::move(hosts)),
        cards_(std::move(cards)),
        names_cards_(names_cards),
        matrix_(hosts_.size()) {}

  /// Keeps a link's best figures, and all its wrong data.
  void add(const LinkResult& result, bool alone);

  const std::vector<std::string>& hosts() const { return hosts_; }
  const results::LinkMatrix& matrix() const { return matrix_; }
  const std::map<results::LinkEnds, LinkResult>& best() const { return best_; }

  /// "node1", or "node1 on mlx5_1".
  std::string name(std::size_t node) const {
    return hosts_[node] + (names_cards_ ? " on " + domain(node) : "");
  }

  /// "node1 -> node2", or "node1 -> node2 on mlx5_1".
  std::string name(results::LinkEnds ends) const {
    return hosts_[ends.from] + " -> " + hosts_[ends.to] + (names_cards_ ? " on " + domain(ends) : "");
  }

  /// The sender's card, and the receiver's if that has another name.
  std::string domain(results::LinkEnds ends) const {
    return domain(ends.from) + (domain(ends.from) == domain(ends.to) ? "" : " " + domain(ends.to));
  }
  const std::string& domain(std::size_t node) const { return cards_[node].domain; }
  bool names_cards() const { return names_cards_; }

  /// The MB/sec that the slower card of a link reports, and the median of all cards. 0 if that is not known.
  double reported_speed(results::LinkEnds ends) const {
    return std::min(cards_[ends.from].mb_per_s, cards_[ends.to].mb_per_s);
  }
  double reported_speed() const;

 private:
  std::vector<std::string> hosts_;
  std::vector<Card> cards_;
  bool names_cards_;
  results::LinkMatrix matrix_;
  std::map<results::LinkEnds, LinkResult> best_;
};

}  // namespace fabmark::bench
