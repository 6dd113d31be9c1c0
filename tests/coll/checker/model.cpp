#include "coll/checker/model.hpp"

#include <algorithm>

namespace fabmark::coll {
namespace {

std::uint32_t scramble(std::uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return static_cast<std::uint32_t>(value >> 32);
}

}  // namespace

SymbolicValue operator+(SymbolicValue left, SymbolicValue right) {
  return {left.sum + right.sum, (scramble(std::uint64_t{left.order} << 32 | right.order) & ~0xFFU) |
                                    std::max(left.roundings(), right.roundings())};
}

SymbolicValue SymbolicValue::rounded() const {
  return {sum, (scramble(order) & ~0xFFU) | std::min(roundings() + 1, 0xFFU)};
}

/// Multiplying by an odd number loses nothing, and shows a term that is added afterwards.
SymbolicValue SymbolicValue::divided() const { return {sum * 0x9e3779b1, scramble(order)}; }

Model::Model(const Problem& problem, const topo::Topology& topology)
    : problem_(problem), tiling_(problem.tiling()), topology_(topology), memory_(topology.ranks()) {
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    tasks_.emplace_back(problem, topology, rank);
    for (const Area which : callers_areas) {
      std::vector<SymbolicValue>& values = area(rank, which);
      values.resize(tasks_[rank].blocks_in(which).elements());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = original(rank, {which, i});
    }
  }
  if (!reduces(problem.collective)) return;
  totals_.resize(tasks_[0].blocks_in(Area::input).elements());
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    for (std::size_t i = 0; i < totals_.size(); ++i)
      totals_[i].sum += original(rank, tasks_[rank].input + i).sum;
  }
  if (problem.averages) std::ranges::transform(totals_, totals_.begin(), &SymbolicValue::divided);
}

std::span<SymbolicValue> Model::at(int rank, BufferRef ref, std::size_t length) {
  std::vector<SymbolicValue>& values = area(rank, ref.area);
  const std::size_t end = ref.offset + length;
  if (end > values.size()) {
    if (ref.area != Area::scratch) return {};
    values.resize(end, SymbolicValue{.sum = 1});
  }
  return std::span(values).subspan(ref.offset, length);
}

SymbolicValue Model::original(int rank, BufferRef ref) const {
  const std::uint32_t value = scramble(static_cast<std::uint64_t>(rank) << 40 | ref.offset << 4 |
                                       static_cast<std::uint64_t>(ref.area));
  return {value, static_cast<std::uint32_t>(rank + 1) << 8};
}

SymbolicValue Model::expected(int rank, std::size_t block, std::size_t index) {
  const auto source = static_cast<int>(block);
  const auto input = [&](int owner, std::size_t offset) {
    return original(owner, tasks_[owner].input + offset);
  };
  const auto own_block = [&](int owner) { return tasks_[owner].blocks_in(Area::input).first(rank); };
  switch (problem_.collective) {
    case Collective::add_first:
      return input(source, index) + original(source, tasks_[source].addend + index);
    case Collective::gather_first:
      return input(source, index) + original(rank, tasks_[rank].addend + (block * problem_.count + index));
    case Collective::allgather:
    case Collective::gather:
      return input(source, index);
    case Collective::allreduce:
    case Collective::reduce:
      return totals_[index];
    case Collective::reduce_scatter:
      return totals_[own_block(rank) + index];
    case Collective::scatter:
      return input(problem_.root, own_block(problem_.root) + index);
    case Collective::alltoall:
      return input(source, own_block(source) + index);
    default:
      return original(problem_.root, {Area::output, index});
  }
}

std::string Model::wrong_result(int rank) {
  const BlockList blocks = tasks_[rank].blocks_in(Area::output);
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const std::size_t first = blocks.first(block);
    const auto results = at(rank, tasks_[rank].output + first, tiling_.length_of(0, blocks.count(block)));
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].sum != expected(rank, block, i).sum) {
        return fmt::format("rank {} has a lost, doubled or foreign term in element {}", rank, first + i);
      }
      if (problem_.collective == Collective::allreduce && results[i] != area(0, Area::output)[i]) {
        return fmt::format("ranks 0 and {} reduce element {} in different orders", rank, i);
      }
    }
  }
  return "";
}

std::string Model::stray_write(int rank) {
  const BufferRef output = tasks_[rank].output;
  const BlockList blocks = tasks_[rank].blocks_in(Area::output);
  for (const Area which : callers_areas) {
    const std::vector<SymbolicValue>& values = area(rank, which);
    std::size_t block = which == output.area ? 0 : blocks.size();  // the next whose tile is stepped over
    for (std::size_t i = 0; i < values.size();) {
      if (block < blocks.size() && i == output.offset + blocks.first(block)) {
        i += tiling_.length_of(0, blocks.count(block++));
      } else if (values[i] != original(rank, {which, i})) {
        return fmt::format("rank {} overwrites element {} outside the tile's output", rank, i);
      } else {
        ++i;
      }
    }
  }
  return "";
}

std::set<std::uint32_t> Model::orders() {
  std::set<std::uint32_t> found;
  for (int rank = 0; rank < topology_.ranks() && reduces(problem_.collective); ++rank) {
    const BlockList blocks = tasks_[rank].blocks_in(Area::output);
    if (blocks.size() == 0) continue;
    for (const SymbolicValue& result : at(rank, tasks_[rank].output, tiling_.length_of(0, blocks.count(0))))
      found.insert(result.order);
  }
  return found;
}

std::string Model::mistake() {
  std::string found;
  for (int rank = 0; rank < topology_.ranks() && found.empty(); ++rank)
    found = wrong_result(rank) + stray_write(rank);
  return found;
}

}  // namespace fabmark::coll
