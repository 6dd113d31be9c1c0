#include <bit>
#include <functional>

#include "coll/algorithms/levels.hpp"
#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"
#include "coll/tuning/slicing.hpp"
#include "coll/tuning/tuning.hpp"

// Every element's result is computed once and copied, or computed everywhere from the same operands in the
// same order, so that all ranks get the same bits.
namespace fabmark::coll {
namespace {

/// target = the reduction of `source` over a group. The two may be the same.
struct Reduction {
  BufferRef source;
  BufferRef target;
  std::size_t length;
};

Reduction whole_tile(const Task& task) { return {task.input, task.output, task.length}; }

using PowerOfTwoAlgorithm = Steps (*)(Task&, Group, int size, Reduction);

/// Members beyond the largest power of two send their data to a partner below it, and get the result back.
Steps folded(PowerOfTwoAlgorithm algorithm, Task& task, Group group, Reduction r) {
  const auto core = static_cast<int>(std::bit_floor(static_cast<unsigned>(group.size())));
  const int partner = group.me() ^ core;
  if (group.me() >= core) {
    co_yield send(group[partner], r.source, r.length);
    co_yield receive(group[partner], r.target, r.length);
    co_return;
  }
  if (partner < group.size()) {
    const BufferRef both = task.new_scratch(r.length);
    co_yield combine(both, r.source, incoming, r.length, group[partner]);
    r.source = both;
  }
  co_yield algorithm(task, group, core, r);
  if (partner < group.size()) co_yield send(group[partner], r.target, r.length);
}

/// Each round's result goes to new scratch, as the partner may still be reading the last one.
Steps exchange_doubling(Task& task, Group group, int size, Reduction r) {
  BufferRef held = r.source;
  if (size > 1 && r.source == r.target) {
    held = task.new_scratch(r.length);
    co_yield copy(held, r.source, r.length);
  }
  for (int bit = 1; bit < size; bit *= 2) {
    const int peer = group[group.me() ^ bit];
    const BufferRef result = 2 * bit == size ? r.target : task.new_scratch(r.length);
    co_yield send(peer, held, r.length);
    co_yield (group.me() & bit) == 0 ? combine(result, held, incoming, r.length, peer)
                                     : combine(result, incoming, held, r.length, peer);
    held = result;
  }
  co_yield copy(r.target, held, r.length);
  co_yield finish_reduction(r.target, r.length);
}

/// Partners swap halves and reduce the one they keep, recurse on it, and swap the results.
/// The largest halves go to the nearest members, which most likely share a node.
Steps halve_from(const Task& task, int bit, Group group, int size, Reduction r) {
  if (bit == size) {
    co_yield copy(r.target, r.source, r.length);
    co_yield finish_reduction(r.target, r.length);
    co_return;
  }
  const int peer = group[group.me() ^ bit];
  const Parts halves = task.slices(r.length, 2);
  const int kept = (group.me() & bit) == 0 ? 0 : 1;
  const int given = 1 - kept;
  const Reduction half{r.target + halves.offset(kept), r.target + halves.offset(kept), halves.length(kept)};

  co_yield send(peer, r.source + halves.offset(given), halves.length(given));
  co_yield combine(half.target, r.source + halves.offset(kept), incoming, half.length, peer);
  co_yield halve_from(task, 2 * bit, group, size, half);
  co_yield send(peer, half.target, half.length);
  co_yield receive(peer, r.target + halves.offset(given), halves.length(given));
}

Steps halve_then_double(Task& task, Group group, int size, Reduction r) {
  return halve_from(task, 1, group, size, r);
}

Steps round_the_ring(Task& task, Group group, Reduction r) {
  const Parts slices = task.slices(r.length, group.size());
  co_yield ring_reduce_scatter(task, group, slices, r.source, r.target + slices.offset(group.me()));
  co_yield ring_allgather(group, slices, r.target);
}

/// What a member does with the slice that it has reduced for its group.
using NextLevel = std::function<Steps(int owner, Reduction slice)>;

/// The first `owners` members each have one slice of `data`, and give it to all others.
Steps share_slices(Group group, int owners, Parts slices, BufferRef data) {
  if (const int me = group.me(); me < owners)
    co_yield send_to_all(group, data + slices.offset(me), slices.length(me));
  for (int k = 1; k < group.size(); ++k) {
    const int owner = group.ahead(-k);
    if (owner < owners) co_yield receive(group[owner], data + slices.offset(owner), slices.length(owner));
  }
}

/// The first `owners` members each reduce one slice for the group, take it through the next level and hand it
/// back.
Steps through_owners(const Task& task, Group group, int owners, Reduction r, NextLevel next_level) {
  const Parts slices = task.slices(r.length, owners);
  co_yield reduce_slices(task, group, owners, r.source, r.target, r.length);
  if (const int me = group.me(); me < owners) {
    Reduction slice{r.source + slices.offset(me), r.target + slices.offset(me), slices.length(me)};
    if (group.size() > 1) slice.source = slice.target;
    co_yield next_level(me, slice);
  }
  co_yield share_slices(group, owners, slices, r.target);
}

Steps between_nodes(Task& task, std::vector<int> ranks, Reduction r) {
  const bool small = r.length * task.element_size <= smallest_slice_bytes;
  const Group group(ranks, task.rank);
  if (ring_of_nodes_pays(task, task.topology)) {
    co_yield round_the_ring(task, group, r);
  } else {
    co_yield folded(small ? exchange_doubling : halve_then_double, task, group, r);
  }
}

/// The slice's owners on all sockets reduce it to the first socket's, which reduces it with the other nodes.
Steps between_sockets(Task& task, int owner, Reduction r) {
  const topo::Topology& topology = task.topology;
  std::vector<int> in_node;
  for (const int socket : topology.sockets_of_node(topology.node_of(task.rank))) {
    in_node.push_back(topology.socket(socket)[owner]);
  }
  const NextLevel across_the_network = [&task, &topology, owner](int, Reduction slice) {
    std::vector<int> ranks(static_cast<std::size_t>(topology.nodes()));
    for (int node = 0; node < topology.nodes(); ++node) {
      ranks[node] = topology.socket(topology.sockets_of_node(node).front())[owner];
    }
    return between_nodes(task, std::move(ranks), slice);
  };
  co_yield through_owners(task, Group(in_node, task.rank), 1, r, across_the_network);
}

}  // namespace

Steps allreduce_recursive_doubling(Task& task) {
  return folded(exchange_doubling, task, task.everyone(), whole_tile(task));
}

Steps allreduce_rabenseifner(Task& task) {
  return folded(halve_then_double, task, task.everyone(), whole_tile(task));
}

Steps allreduce_ring(Task& task) { return round_the_ring(task, task.everyone(), whole_tile(task)); }

Steps allreduce_knomial(Task& task) {
  co_yield tree_reduce(task.everyone(), task.input, task.output, task.length);
  if (task.rank == 0) co_yield finish_reduction(task.output, task.length);
  co_yield tree_broadcast(task.everyone(), task.output, task.length);
}

/// Two ranks always share the work, as that costs them no more messages than one owner would need.
Steps allreduce_mesh(Task& task) {
  const Group all = task.everyone();
  const int owners = all.size() > 2 ? owners_for(task, all.size()) : all.size();
  const Parts slices = task.slices(task.length, owners);
  co_yield reduce_parts(task, all, owners, slices, task.output + slices.offset(all.me()));
  co_yield share_slices(all, owners, slices, task.output);
}

Steps allreduce_node_aware(Task& task) {
  return through_owners(task, task.my_node(), owners_for(task, task.topology.smallest_node()),
                        whole_tile(task), [&task](int owner, Reduction slice) {
                          return between_nodes(task, member_of_each_node(task.topology, owner), slice);
                        });
}

Steps allreduce_socket_aware(Task& task) {
  const Group socket(task.topology.socket(task.topology.socket_of(task.rank)), task.rank);
  return through_owners(task, socket, owners_for(task, task.topology.smallest_socket()), whole_tile(task),
                        [&task](int owner, Reduction slice) { return between_sockets(task, owner, slice); });
}

/// The lower levels cut the vector into ever smaller slices on the way up, and put it together on the way
/// down. Once the slices are short, the remaining levels exchange them whole.
Steps allreduce_hierarchical(Task& task) {
  const Slices slices(task, allreduce_cuts(task, task.topology));
  Levels levels(task, [&slices](int level, int id) { return slices.digit(level, id); });
  const Levels::ResultPlace in_output = [&](const Piece& piece) {
    return task.output + slices.offset(piece);
  };

  Pieces held(1, {0, task.length, task.input});
  std::vector<Pieces> needed;  // by level
  for (int level = 0; level < slices.levels(); ++level) {
    held = needed.emplace_back(slices.cut(level, held));
    co_yield levels.reduce(level, held, in_output);
  }
  for (int level = slices.levels(); level < levels.size(); ++level)
    co_yield levels.exchange(level, slices.levels(), held, in_output);
  for (int level = slices.levels(); level-- > 0;) {
    for (Piece& piece : needed[level]) piece.at = in_output(piece);
    co_yield levels.spread(level, needed[level]);
  }
  if (levels.size() == 0) co_yield reduce_alone(task);
}

}  // namespace fabmark::coll
