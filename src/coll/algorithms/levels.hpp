#pragma once

#include <functional>
#include <vector>

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

// How the `hierarchical` algorithms move data through the levels of a topo::Hierarchy.
//
// A tile is cut into pieces: the ranks' blocks, or slices of one vector. In every group, one rank is the
// holder of each piece. A route names it, by choosing one child at each level, so the holder for a group also
// holds the piece for its own child of that group. On the way up, the holder folds the partial results of the
// children's holders. On the way down, it passes the piece to them. So a piece crosses the border of a cache,
// a socket or a node once in each direction, and a rank talks to few others.
//
// Every fold takes its terms in the order of the children. Which rank folds, and how long the pieces are,
// therefore changes no bit of a sum: it depends only on the values and the hierarchy.
namespace fabmark::coll {

struct Piece {
  int id;
  std::size_t length;
  BufferRef at;
};

using Pieces = std::vector<Piece>;

/// One rank's view of the hierarchy, for pieces on one route.
class Levels {
 public:
  /// The child that holds a piece for a group of this level, modulo the number of the group's children.
  using Route = std::function<int(int level, int piece)>;

  /// Where the top level leaves the finished reduction of a piece.
  using ResultPlace = std::function<BufferRef(const Piece&)>;

  /// The step that receives a piece from a rank.
  using Take = std::function<Step(const Piece&, int peer)>;

  Levels(Task& task, Route route) : task_(task), tree_(task.topology.hierarchy()), route_(std::move(route)) {}

  /// The route on which the piece with id r is held by rank r in all of that rank's groups.
  static Levels towards_owners(Task& task);

  int size() const { return tree_.levels(); }

  /// The rank that holds a piece for one group of a level.
  int holder(int level, int group, int piece) const;

  /// Of the pieces that this rank holds below a level, those that it holds at that level too.
  Pieces kept(int level, const Pieces& pieces) const;

  /// One level up. `pieces` are this rank's partial results, before and after.
  Steps reduce(int level, Pieces& pieces, const ResultPlace& result_place);

  /// The same for short pieces, by recursive doubling with the level's radix: every rank that has a piece
  /// folds it, so the result need not come down again. All levels from `first` on must be taken this way.
  Steps exchange(int level, int first, Pieces& pieces, const ResultPlace& result_place);

  /// All levels on this rank alone, with the same bits. Every other rank sends it its term of `piece`.
  Steps fold_whole(Piece piece, BufferRef result);

  /// One level down. This rank has the kept() ones of `pieces`, and gets the others.
  Steps spread(int level, const Pieces& pieces, Take take = nullptr) const;

 private:
  /// A term of a fold: in this rank's memory, or `incoming` from a peer.
  struct Term {
    BufferRef at;
    int peer = nobody;
  };

  /// The children of this rank's group, by their places.
  Group places(int level) const;
  int child(int level, int place) const;
  int holder_in(int level, int place, const Piece& piece) const;

  /// Whether the partial results that enter a level are fp32, in place of 16 bits.
  bool is_wide(int level) const;

  /// To how many of the other children a rank sends before it waits for the first.
  int window(int level, const Pieces& pieces) const;

  Steps send_share(int level, int place, const Pieces& pieces) const;
  Steps fold_terms(int level, Piece& piece, std::vector<Term> terms, const ResultPlace& result_place);
  Steps fold_group(int level, int group, Piece& piece, const ResultPlace& result_place);
  int partner(int level, int first, int place, const Piece& piece) const;
  std::vector<int> whose_partner(int level, int first, const Piece& piece) const;

  Task& task_;
  const topo::Hierarchy& tree_;
  Route route_;
};

/// One vector, cut into slices that each level may cut again.
class Slices {
 public:
  /// The first levels cut each slice into this many. An id has a digit for each, the lowest level's last.
  Slices(const Task& task, std::vector<int> cuts) : task_(task), cuts_(std::move(cuts)) {}

  int levels() const { return static_cast<int>(cuts_.size()); }
  int digit(int level, int id) const { return id / stride(level) % cuts_[level]; }

  /// The pieces into which a level cuts these. Empty ones are left out.
  Pieces cut(int level, const Pieces& pieces) const;

  /// Where a piece starts in the tile.
  std::size_t offset(const Piece& piece) const;

 private:
  int stride(int level) const;

  const Task& task_;
  std::vector<int> cuts_;
};

}  // namespace fabmark::coll
