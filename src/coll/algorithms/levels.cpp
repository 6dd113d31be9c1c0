#include "coll/algorithms/levels.hpp"

#include <algorithm>
#include <numeric>

#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {
namespace {

/// A node's sum is rounded to the elements' type, and so is the sum over the nodes. Partial sums in between
/// stay wide.
bool enters_wide(const Task& task, int level) {
  const topo::Hierarchy& tree = task.topology.hierarchy();
  return task.widens && level != 0 && level != tree.node_levels() && level != tree.levels();
}

}  // namespace

Levels Levels::towards_owners(Task& task) {
  return {task,
          [&tree = task.topology.hierarchy()](int level, int rank) { return tree.place_of(level, rank); }};
}

int Levels::holder(int level, int group, int piece) const {
  for (; level >= 0; --level) {
    const std::vector<int>& children = tree_[level].children[group];
    group = children[static_cast<std::size_t>(route_(level, piece)) % children.size()];
  }
  return group;
}

Group Levels::places(int level) const {
  return {static_cast<int>(tree_[level].children[tree_.group_of(level, task_.rank)].size()),
          tree_.place_of(level, task_.rank)};
}

int Levels::child(int level, int place) const {
  return tree_[level].children[tree_.group_of(level, task_.rank)][place];
}

int Levels::holder_in(int level, int place, const Piece& piece) const {
  return holder(level - 1, child(level, place), piece.id);
}

bool Levels::is_wide(int level) const { return enters_wide(task_, level); }

Pieces Levels::kept(int level, const Pieces& pieces) const {
  const Group all = places(level);
  Pieces own;
  for (const Piece& piece : pieces) {
    if (route_(level, piece.id) % all.size() == all.me()) own.push_back(piece);
  }
  return own;
}

int Levels::window(int level, const Pieces& pieces) const {
  const int others = places(level).size() - 1;
  if (level < tree_.node_levels()) return others;
  std::size_t elements = 0;
  for (const Piece& piece : pieces) elements += piece.length;
  return std::min(pairwise_window(elements * task_.element_size / (others + 1)), others);
}

/// Sends the pieces for which the child at `place` has the holder.
Steps Levels::send_share(int level, int place, const Pieces& pieces) const {
  const int children = places(level).size();
  const bool wide = is_wide(level);
  for (const Piece& piece : pieces) {
    if (route_(level, piece.id) % children == place)
      co_yield send(holder_in(level, place, piece), piece.at, piece.length).with_widths(wide, wide);
  }
}

Steps Levels::fold_terms(int level, Piece& piece, std::vector<Term> terms, const ResultPlace& result_place) {
  const bool from_wide = is_wide(level);
  const bool to_wide = is_wide(level + 1);
  const auto messages = std::ranges::count(terms, incoming, &Term::at);
  piece.at = terms[0].at;
  if (terms.size() == 1 && messages == 0 && from_wide == to_wide) co_return;

  const bool is_top = level + 1 == size();
  const std::size_t length = piece.length;
  piece.at = is_top ? result_place(piece) : task_.new_scratch(length, to_wide);
  Step last = fold(piece.at, length);
  if (terms.size() == 1) last = copy(piece.at, terms[0].at, length, terms[0].peer);
  if (terms.size() == 2 && messages < 2)
    last = combine(piece.at, terms[0].at, terms[1].at, length, std::max(terms[0].peer, terms[1].peer));
  for (std::size_t i = 0; last.kind == Step::Kind::fold && i < terms.size(); ++i)
    co_yield term(terms[i].at, length, terms[i].peer).with_widths(from_wide, from_wide);
  co_yield last.with_widths(from_wide, to_wide);
  if (is_top) co_yield finish_reduction(piece.at, length);
}

/// Inside a node the terms are read where they lie. Between nodes, round k sends to the child k ahead and
/// receives from the child k behind, so that senders do not meet at one port. The terms then wait in scratch.
Steps Levels::reduce(int level, Pieces& pieces, const ResultPlace& result_place) {
  const Group all = places(level);
  const bool wide = is_wide(level);
  const bool between_nodes = level >= tree_.node_levels();
  const int ahead = window(level, pieces);
  Pieces own = kept(level, pieces);
  std::vector<BufferRef> landed(between_nodes ? own.size() * all.size() : 0);

  for (int k = 1; k <= ahead; ++k) co_yield send_share(level, all.ahead(k), pieces);
  for (int k = 1; between_nodes && k < all.size(); ++k) {
    const int place = all.ahead(-k);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const BufferRef room = landed[i * all.size() + place] = task_.new_scratch(own[i].length, wide);
      co_yield receive(holder_in(level, place, own[i]), room, own[i].length).with_widths(wide, wide);
    }
    if (k + ahead < all.size()) co_yield send_share(level, all.ahead(k + ahead), pieces);
  }

  pieces = std::move(own);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    std::vector<Term> terms;
    for (int place = 0; place < all.size(); ++place) {
      if (place == all.me()) {
        terms.push_back({pieces[i].at});
      } else if (between_nodes) {
        terms.push_back({landed[i * all.size() + place]});
      } else {
        terms.push_back({incoming, holder_in(level, place, pieces[i])});
      }
    }
    co_yield fold_terms(level, pieces[i], std::move(terms), result_place);
  }
}

Steps Levels::fold_group(int level, int group, Piece& piece, const ResultPlace& result_place) {
  std::vector<Term> terms;
  for (const int each : tree_[level].children[group]) {
    Piece part = piece;
    if (level > 0) co_yield fold_group(level - 1, each, part, result_place);
    terms.push_back(level > 0 || each == task_.rank ? Term{part.at} : Term{incoming, each});
  }
  co_yield fold_terms(level, piece, std::move(terms), result_place);
}

Steps Levels::fold_whole(Piece piece, BufferRef result) {
  const ResultPlace result_place = [result](const Piece& /*finished*/) { return result; };
  co_yield fold_group(size() - 1, 0, piece, result_place);
}

/// The rank in the child at `place` that stands where this one stands in its own child, as far as it can.
int Levels::partner(int level, int first, int place, const Piece& piece) const {
  int group = child(level, place);
  for (int below = level - 1; below >= first; --below) {
    const std::vector<int>& children = tree_[below].children[group];
    group = children[static_cast<std::size_t>(places(below).me()) % children.size()];
  }
  return holder(first - 1, group, piece.id);
}

/// The ranks in the other children that have this one as their partner(). If the children are alike, that is
/// one in each.
std::vector<int> Levels::whose_partner(int level, int first, const Piece& piece) const {
  const Group all = places(level);
  std::vector<int> groups;
  for (int k = 1; k < all.size(); ++k) groups.push_back(child(level, all.ahead(k)));
  for (int below = level - 1; below >= first; --below) {
    const Group own = places(below);
    for (const int group : std::exchange(groups, {})) {
      const std::vector<int>& children = tree_[below].children[group];
      for (int place = own.me(); place < std::ssize(children); place += own.size())
        groups.push_back(children[place]);
    }
  }
  for (int& group : groups) group = holder(first - 1, group, piece.id);
  return groups;
}

Steps Levels::exchange(int level, int first, Pieces& pieces, const ResultPlace& result_place) {
  const Group all = places(level);
  const bool wide = is_wide(level);
  for (Piece& piece : pieces) {
    // In place, the result could replace the input while a partner still reads it.
    if (piece.at.area == Area::output) {
      const BufferRef input = std::exchange(piece.at, task_.new_scratch(piece.length));
      co_yield copy(piece.at, input, piece.length);
    }
    const std::vector<int> takers = whose_partner(level, first, piece);
    for (const int rank : takers) co_yield send(rank, piece.at, piece.length).with_widths(wide, wide);
  }
  for (Piece& piece : pieces) {
    std::vector<Term> terms;
    terms.reserve(all.size());
    for (int place = 0; place < all.size(); ++place)
      terms.push_back(place == all.me() ? Term{piece.at}
                                        : Term{incoming, partner(level, first, place, piece)});
    co_yield fold_terms(level, piece, std::move(terms), result_place);
  }
}

/// The first sends of a piece follow each other, so that one kernel or one bounce buffer serves them all.
Steps Levels::spread(int level, const Pieces& pieces, Take take) const {
  const Group all = places(level);
  const int ahead = window(level, pieces);
  const Pieces own = kept(level, pieces);
  const auto send_ahead = [&](int k, const Piece& piece) {
    return send(holder_in(level, all.ahead(k), piece), piece.at, piece.length);
  };
  for (const Piece& piece : own) {
    for (int k = 1; k <= ahead; ++k) co_yield send_ahead(k, piece);
  }
  for (int k = 1; k < all.size(); ++k) {
    for (const Piece& piece : pieces) {
      if (route_(level, piece.id) % all.size() != all.ahead(-k)) continue;
      const int peer = holder_in(level, all.ahead(-k), piece);
      const Step step = take ? take(piece, peer) : receive(peer, piece.at, piece.length);
      co_yield step;
    }
    for (std::size_t i = 0; k + ahead < all.size() && i < own.size(); ++i)
      co_yield send_ahead(k + ahead, own[i]);
  }
}

int Slices::stride(int level) const {
  return std::reduce(cuts_.begin(), cuts_.begin() + level, 1, std::multiplies());
}

Pieces Slices::cut(int level, const Pieces& pieces) const {
  const std::size_t room = enters_wide(task_, level) ? 2 : 1;
  Pieces smaller;
  for (const Piece& piece : pieces) {
    const Parts parts = task_.slices(piece.length, cuts_[level]);
    for (int i = 0; i < cuts_[level] && parts.length(i) > 0; ++i)
      smaller.push_back({piece.id + i * stride(level), parts.length(i), piece.at + room * parts.offset(i)});
  }
  return smaller;
}

/// The digits of levels that have not cut the piece yet are 0, and add nothing.
std::size_t Slices::offset(const Piece& piece) const {
  std::size_t offset = 0;
  std::size_t length = task_.length;
  for (int level = 0; level < levels(); ++level) {
    const Parts parts = task_.slices(length, cuts_[level]);
    offset += parts.offset(digit(level, piece.id));
    length = parts.length(digit(level, piece.id));
  }
  return offset;
}

}  // namespace fabmark::coll
