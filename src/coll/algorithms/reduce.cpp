#include "coll/algorithms/levels.hpp"
#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"
#include "coll/tuning/slicing.hpp"

// Each of these reads an element of the root's input before it writes that of the output. So the two may be
// the same memory even in a plan that is not in place.
namespace fabmark::coll {
namespace {

/// The root's output, and on the other ranks room for a partial result.
BufferRef room_for_result(Task& task) {
  return task.rank == task.root ? task.output : task.new_scratch(task.length);
}

/// The first `owners` members each have one slice of the tile at `own`. Member 0 collects them all behind its
/// own.
Steps collect_slices(Group group, int owners, Parts slices, BufferRef own) {
  if (const int me = group.me(); me > 0 && me < owners) co_yield send(group[0], own, slices.length(me));
  for (int owner = 1; group.me() == 0 && owner < owners; ++owner)
    co_yield receive(group[owner], own + slices.offset(owner), slices.length(owner));
}

Steps over_owners(Task& task, int owners) {
  const Group all = task.everyone().from(task.root);
  const Parts slices = task.slices(task.length, owners);
  const BufferRef result = all.me() == 0 ? task.output : task.new_scratch(slices.length(all.me()));
  co_yield reduce_parts(task, all, owners, slices, result);
  co_yield collect_slices(all, owners, slices, result);
}

Steps over_leaders(Task& task) {
  const Leaders leaders(task);
  const Group node = leaders.my_node();
  const BufferRef result = room_for_result(task);
  const int owners = owners_for(task, node.size());
  const Parts slices = task.slices(task.length, owners);
  co_yield reduce_slices(task, node, owners, task.input, result, task.length);
  co_yield collect_slices(node, owners, slices, result + slices.offset(node.me()));
  if (node.me() != 0) co_return;
  const auto between_nodes = ring_of_nodes_pays(task, task.topology) ? chain_reduce : tree_reduce;
  co_yield between_nodes(leaders.all(), node.size() > 1 ? result : task.input, result, task.length);
}

Steps finished_by_root(Task& task, Steps reduction) {
  co_yield reduction;
  if (task.rank == task.root) co_yield finish_reduction(task.output, task.length);
}

}  // namespace

Steps reduce_mesh(Task& task) { return over_owners(task, 1); }

/// A reduce-scatter and then a gather, each in one round.
Steps reduce_rabenseifner(Task& task) { return over_owners(task, owners_for(task, task.topology.ranks())); }

Steps reduce_knomial(Task& task) {
  const Group all = task.everyone().from(task.root);
  return finished_by_root(task, tree_reduce(all, task.input, room_for_result(task), task.length));
}

Steps reduce_ring(Task& task) {
  const Group all = task.everyone().from(task.root);
  return finished_by_root(task, chain_reduce(all, task.input, room_for_result(task), task.length));
}

Steps reduce_node_aware(Task& task) { return finished_by_root(task, over_leaders(task)); }

/// The way up of an allreduce, after which the holders send their slices straight to the root. The route
/// starts from the root's places, so a vector that no level cuts ends on the root by itself.
Steps reduce_hierarchical(Task& task) {
  const ReduceCuts how = reduce_cuts(task, task.topology);
  const Slices slices(task, how.cuts);
  Levels levels(task, [&](int level, int id) {
    return task.topology.hierarchy().place_of(level, task.root) + (level == how.spares_root ? 1 : 0) +
           slices.digit(level, id);
  });
  const bool is_root = task.rank == task.root;
  const Levels::ResultPlace result_place = [&](const Piece& piece) {
    return is_root ? task.output + slices.offset(piece) : task.new_scratch(piece.length);
  };

  Pieces held(1, {0, task.length, task.input});
  Pieces wanted = is_root ? held : Pieces();
  for (int level = 0; level < levels.size(); ++level) {
    held = slices.cut(level, held);
    wanted = slices.cut(level, wanted);
    co_yield levels.reduce(level, held, result_place);
  }
  for (std::size_t i = 0; !is_root && i < held.size(); ++i)
    co_yield send(task.root, held[i].at, held[i].length);
  for (const Piece& piece : wanted) {
    const int holder = levels.holder(levels.size() - 1, 0, piece.id);
    if (holder != task.rank) co_yield receive(holder, result_place(piece), piece.length);
  }
  if (levels.size() == 0) co_yield reduce_alone(task);
}

}  // namespace fabmark::coll
