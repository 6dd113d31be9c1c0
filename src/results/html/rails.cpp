#include "results/html/rails.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// A host, and the name of its card.
using Card = std::pair<std::string_view, std::string_view>;

/// Union-find over cards: two cards are in one set, a rail, if a link joins them.
class JoinedCards {
 public:
  void join(const Card& a, const Card& b) {
    const Card root = root_of(a);
    parents_[root_of(b)] = root;
  }

  Card root_of(const Card& card) {
    Card& parent = parents_.try_emplace(card, card).first->second;
    while (parent != parents_.at(parent)) parent = parents_.at(parent);
    return parent;
  }

  /// For each root, the different names of its cards, in the order of their hosts.
  std::map<Card, Words> names() {
    std::map<Card, Words> names;
    for (const auto& [card, parent] : parents_) {
      Words& words = names[root_of(card)];
      if (std::find(words.begin(), words.end(), card.second) == words.end()) words.push_back(card.second);
    }
    return names;
  }

 private:
  std::map<Card, Card> parents_;
};

}  // namespace

bool HostOrder::operator()(const std::string& a, const std::string& b) const {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::map<std::string, std::vector<const ResultSet::Entry*>, HostOrder> rails_of(const ResultSet& run) {
  JoinedCards cards;
  std::vector<std::pair<const ResultSet::Entry*, Card>> senders;
  for (const ResultSet::Entry& entry : run.measurements()) {
    const Facts& link = entry.second.facts;
    if (!link.is_link()) continue;
    // The sender's card, and then the receiver's if that has another name.
    Words names = words_of(entry.first[KeyColumn::domain]);
    if (names.empty()) names.emplace_back();
    senders.emplace_back(&entry, Card{link.from_host, names.front()});
    cards.join(senders.back().second, {link.to_host, names.back()});
  }
  const std::map<Card, Words> names = cards.names();
  std::map<std::string, std::vector<const ResultSet::Entry*>, HostOrder> rails;
  for (const auto& [entry, card] : senders)
    rails[joined(names.at(cards.root_of(card)), " ")].push_back(entry);
  return rails;
}

}  // namespace fabmark::results
