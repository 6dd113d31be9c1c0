#include "coll/algorithms/model.hpp"

#include <array>

namespace fabmark::coll {
namespace {

std::uint32_t scramble(std::uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return static_cast<std::uint32_t>(value >> 32);
}

constexpr std::array callers_areas{Area::input, Area::addend, Area::output};

}  // namespace

Term operator+(Term left, Term right) {
  return {left.sum + right.sum, scramble(std::uint64_t{left.order} << 32 | right.order)};
}

Model::Model(const Problem& problem, const topo::Topology& topology)
    : problem_(problem), topology_(topology), memory_(topology.ranks()) {
  const Blocks blocks = blocks_of(problem.collective, topology.ranks());
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    tasks_.emplace_back(problem, topology, rank);
    memory_[rank].input.resize(blocks.input * problem.count);
    memory_[rank].addend.resize(blocks.addend * problem.count);
    memory_[rank].output.resize(blocks.output * problem.count);
    for (const Area which : callers_areas) {
      std::vector<Term>& terms = area(rank, which);
      for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = original(rank, {which, i});
    }
  }
  if (problem.collective != Collective::allreduce && problem.collective != Collective::reduce_scatter) return;
  totals_.resize(blocks.input * problem.count);
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    for (std::size_t i = 0; i < totals_.size(); ++i)
      totals_[i].sum += original(rank, tasks_[rank].input + i).sum;
  }
}

std::vector<Term>& Model::area(int rank, Area area) {
  Memory& memory = memory_[rank];
  if (area == Area::input) return memory.input;
  if (area == Area::addend) return memory.addend;
  return area == Area::output ? memory.output : memory.scratch;
}

std::span<Term> Model::at(int rank, Region region, std::size_t length) {
  std::vector<Term>& terms = area(rank, region.area);
  const std::size_t end = region.offset + length;
  if (end > terms.size()) {
    if (region.area != Area::scratch) return {};
    terms.resize(end, Term{.sum = 1});
  }
  return std::span(terms).subspan(region.offset, length);
}

Term Model::original(int rank, Region region) const {
  const std::uint32_t value = scramble(static_cast<std::uint64_t>(rank) << 40 | region.offset << 4 |
                                       static_cast<std::uint64_t>(region.area));
  return {value, value};
}

Term Model::expected(int rank, std::size_t block, std::size_t index) {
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
      if (problem_.collective == Collective::allreduce && results[i] != memory_[0].output[i]) {
        return fmt::format("ranks 0 and {} reduce element {} in different orders", rank, i);
      }
    }
  }
  return "";
}

std::string Model::stray_write(int rank) {
  const Region output = tasks_[rank].output;
  const std::size_t output_end =
      output.offset + blocks_of(problem_.collective, topology_.ranks()).output * problem_.count;
  for (const Area which : callers_areas) {
    const std::vector<Term>& terms = area(rank, which);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const bool result = which == output.area && i >= output.offset && i < output_end &&
                          (problem_.length == problem_.count || i % problem_.count < problem_.length);
      if (!result && terms[i] != original(rank, {which, i})) {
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
