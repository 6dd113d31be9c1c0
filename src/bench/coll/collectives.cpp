#include "bench/coll/collectives.hpp"

#include <numeric>

namespace fabmark::bench {

using coll::Collective;

void describe_allgather_add(Scenario& s) {
  const bool add_first = s.options.collective == Collective::add_first;
  const DataType type = s.options.type;
  const DataType out_type = s.options.out_type.value_or(type);
  if (s.options.in_place && out_type != type) fail<UsageError>("--in-place needs --out-dtype to be --dtype");

  const Output out = s.allocate(s.ranks, out_type);
  const Output x1 = s.options.in_place && add_first ? s.block(out, s.rank) : s.allocate(1);
  const Output x2 = s.options.in_place && !add_first ? out : s.allocate(add_first ? 1 : s.ranks);
  const TestData first = TestData::addends(type, 1);
  // In gather-first each rank adds its own x2 to the same blocks.
  const TestData second = TestData::addends(type, 2).shifted(add_first ? 0 : std::size_t{61} * s.rank);
  const TestData sums = first.plus(second, out_type);

  s.input(x1, first.shifted(s.rank));
  if (add_first) s.input(x2, second.shifted(s.rank));
  for (int rank = 0; rank < s.ranks; ++rank) {
    if (!add_first) s.input(s.block(x2, rank), second.shifted(rank));
    s.expect(s.block(out, rank), sums.shifted(rank));
  }
  s.request.input = x1;
  s.request.addend = x2;
  s.request.output = out;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_allgather(Scenario& s) {
  const Output out = s.allocate(s.ranks);
  const Output in = s.options.in_place ? s.block(out, s.rank) : s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  s.input(in, data.shifted(s.rank));
  for (int rank = 0; rank < s.ranks; ++rank) s.expect(s.block(out, rank), data.shifted(rank));
  s.request.input = in;
  s.request.output = out;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_allreduce(Scenario& s) {
  const ReduceOp op = s.options.op;
  const TestData operands = TestData::operands(s.options.type, op, s.ranks);
  s.bus_factor = 2 * (s.ranks - 1.0) / s.ranks;

  if (const std::optional<Layout> layout = s.options.parsed_layout()) {
    std::byte* out = s.allocate(*layout);
    std::byte* in = s.options.in_place ? out : s.allocate(*layout);
    s.input(in, *layout, operands.shifted(s.rank));
    s.expect(out, *layout, operands.reduced(op, s.ranks));
    s.request.input = {in, s.count, layout->type()};
    s.request.output = {out, s.count, layout->type()};
    s.request.layout = layout;
  } else {
    const Output out = s.allocate(1);
    const Output in = s.options.in_place ? out : s.allocate(1);
    s.input(in, operands.shifted(s.rank));
    s.expect(out, operands.reduced(op, s.ranks));
    s.request.input = in;
    s.request.output = out;
  }
}

void describe_reduce_scatter(Scenario& s) {
  const ReduceOp op = s.options.op;
  const Output in = s.allocate(s.ranks);
  const Output out = s.options.in_place ? s.block(in, s.rank) : s.allocate(1);
  const TestData operands = TestData::operands(s.options.type, op, s.ranks);
  const auto shift_of = [](int block) { return std::size_t{61} * block; };

  for (int block = 0; block < s.ranks; ++block)
    s.input(s.block(in, block), operands.shifted(s.rank + shift_of(block)));
  s.expect(out, operands.reduced(op, s.ranks).shifted(shift_of(s.rank)));
  s.request.input = in;
  s.request.output = out;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_broadcast(Scenario& s) {
  const int root = s.options.root;
  const Output buffer = s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  if (s.rank == root) s.input(buffer, data);
  s.expect(buffer, data);
  s.request.output = buffer;
}

void describe_reduce(Scenario& s) {
  const ReduceOp op = s.options.op;
  const int root = s.options.root;
  const Output out = s.allocate(s.rank == root ? 1 : 0);
  const Output in = s.options.in_place && s.rank == root ? out : s.allocate(1);
  const TestData operands = TestData::operands(s.options.type, op, s.ranks);

  s.input(in, operands.shifted(s.rank));
  if (s.rank == root) s.expect(out, operands.reduced(op, s.ranks));
  s.request.input = in;
  s.request.output = out;
}

void describe_gather(Scenario& s) {
  const int root = s.options.root;
  const Output out = s.allocate(s.rank == root ? s.ranks : 0);
  const Output in = s.options.in_place && s.rank == root ? s.block(out, root) : s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  s.input(in, data.shifted(s.rank));
  for (int rank = 0; s.rank == root && rank < s.ranks; ++rank)
    s.expect(s.block(out, rank), data.shifted(rank));
  s.request.input = in;
  s.request.output = out;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_scatter(Scenario& s) {
  const int root = s.options.root;
  const Output in = s.allocate(s.rank == root ? s.ranks : 0);
  const Output out = s.options.in_place && s.rank == root ? s.block(in, root) : s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  for (int rank = 0; s.rank == root && rank < s.ranks; ++rank) s.input(s.block(in, rank), data.shifted(rank));
  s.expect(out, data.shifted(s.rank));
  s.request.input = in;
  s.request.output = out;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_alltoall(Scenario& s) {
  std::vector<std::size_t> received(s.ranks);
  for (int peer = 0; peer < s.ranks; ++peer) received[peer] = s.lengths.between(peer, s.rank);
  const Output out = s.allocate_elements(std::reduce(received.begin(), received.end()), s.options.type);
  const Output in = s.options.in_place ? out : s.allocate(s.ranks);
  const TestData data = TestData::addends(s.options.type, 1);
  const auto message = [&](int from, int to) { return data.shifted(from + std::size_t{61} * to); };

  std::size_t start = 0;
  for (int peer = 0; peer < s.ranks; start += received[peer++]) {
    s.input(s.block(in, peer), message(s.rank, peer));
    s.expect(Scenario::part(out, start, received[peer]), message(peer, s.rank));
  }
  s.request.input = in;
  s.request.output = out;
  s.request.receive_counts = received;
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

void describe_barrier(Scenario& /*s*/) {}

void describe_collective(Scenario& s) {
  // clang-format off
  switch (s.options.collective) {
    case Collective::add_first:
    case Collective::gather_first:   return describe_allgather_add(s);
    case Collective::allgather:      return describe_allgather(s);
    case Collective::allreduce:      return describe_allreduce(s);
    case Collective::reduce_scatter: return describe_reduce_scatter(s);
    case Collective::broadcast:      return describe_broadcast(s);
    case Collective::alltoall:       return describe_alltoall(s);
    case Collective::barrier:        return describe_barrier(s);
    case Collective::reduce:         return describe_reduce(s);
    case Collective::gather:         return describe_gather(s);
    case Collective::scatter:        return describe_scatter(s);
  }
  // clang-format on
}

}  // namespace fabmark::bench
