#include "coll/checker/model.hpp"

#include <array>

namespace fabmark::coll {
namespace {

std::uint32_t scramble(std::uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return static_cast<std::uint32_t>(value >> 32);
}

}  // namespace

SymbolicValue operator+(SymbolicValue left, SymbolicValue right) {
  return {left.sum + right.sum, scramble(std::uint64_t{left.order} << 32 | right.order)};
}

Model::Model(const Problem& problem, const topo::Topology& topology)
    : problem_(problem), topology_(topology), memory_(topology.ranks()) {
  const Blocks blocks = blocks_of(problem.collective, topology.ranks());
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    tasks_.emplace_back(problem, topology, rank);
    for (const Area which : callers_areas) {
      std::vector<SymbolicValue>& values = area(rank, which);
      values.resize(blocks.of(which) * problem.count);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = original(rank, {which, i});
    }
  }
  if (problem.collective != Collective::allreduce && problem.collective != Collective::reduce_scatter) return;
  totals_.resize(blocks.input * problem.count);
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    for (std::size_t i = 0; i < totals_.size(); ++i)
      totals_[i].sum += original(rank, tasks_[rank].input + i).sum;
  }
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
  return {value, value};
}

SymbolicValue Model::expected(int rank, std::size_t block, std::size_t index) {
  const auto source = static_cast<int>(block);
  const std::size_t own_block = static_cast<std::size_t>(rank) * problem_.count;
  const auto input = [&](std::size_t offset) { return original(source, tasks_[source].input + offset); };
  switch (problem_.collective) {
    case Collective::add_first:
      return input(index) + original(source, tasks_[source].addend + index);
    case Collective::gather_first:
      return input(index) + original(rank, tasks_[rank].addend + (block * problem_.count + index));
    case Collective::allgather:
      return input(index);
    case Collective::allreduce:
      return totals_[index];
    case Collective::reduce_scatter:
      return totals_[own_block + index];
    case Collective::alltoall:
      return input(own_block + index);
    default:
      return original(problem_.root, {Area::output, index});
  }
}

std::string Model::wrong_result(int rank) {
  for (std::size_t block = 0; block < blocks_of(problem_.collective, topology_.ranks()).output; ++block) {
    const std::size_t first = block * problem_.count;
    const auto results = at(rank, tasks_[rank].output + first, problem_.length);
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
  const std::size_t output_end =
      output.offset + blocks_of(problem_.collective, topology_.ranks()).output * problem_.count;
  for (const Area which : callers_areas) {
    const std::vector<SymbolicValue>& values = area(rank, which);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool result = which == output.area && i >= output.offset && i < output_end &&
                          (problem_.length == problem_.count || i % problem_.count < problem_.length);
      if (!result && values[i] != original(rank, {which, i})) {
        return fmt::format("rank {} overwrites element {} outside the tile's output", rank, i);
      }
    }
  }
  return "";
}

std::string Model::mistake() {
  std::string found;
  for (int rank = 0; rank < topology_.ranks() && found.empty(); ++rank)
    found = wrong_result(rank) + stray_write(rank);
  return found;
}

}  // namespace fabmark::coll
