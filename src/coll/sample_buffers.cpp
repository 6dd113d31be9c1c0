#include "coll/sample_buffers.hpp"

#include <algorithm>
#include <cstring>

#include "coll/algorithms/task.hpp"
#include "compute/cpu/dispatch.hpp"

namespace fabmark::coll {
namespace {

/// What one more element in a block adds to a rank's buffers.
std::size_t bytes_per_element(const Request& request, const Problem& problem,
                              const topo::Topology& topology) {
  const Task task(problem, topology, 0);
  const Blocks blocks = blocks_of(problem.collective, topology.ranks());
  std::size_t bytes = 0;
  for (const auto& [area, ref] :
       {std::pair{Area::input, task.input}, {Area::addend, task.addend}, {Area::output, task.output}})
    bytes += ref.area == area ? blocks.of(area) * size_of(request.type_of(area)) : 0;
  return bytes;
}

}  // namespace

Problem SampleBuffers::shortened(Context& context, const Request& request, Problem problem) {
  const auto cache = static_cast<std::size_t>(
      context.bootstrap().reduce(static_cast<std::int64_t>(context.placement().cache_share), MPI_MAX));
  const std::size_t most =
      std::clamp(2 * cache, 8 * MiB, 64 * MiB) / bytes_per_element(request, problem, context.topology());
  problem.length = problem.count = std::min(problem.count, round_up(most, cache_line));
  return problem;
}

SampleBuffers::SampleBuffers(Context& context, Request like, const Problem& problem, bool shared)
    : request_(std::move(like)),
      problem_(problem),
      is_root_(problem.collective == Collective::broadcast && context.bootstrap().rank() == problem.root),
      bytes_(problem.count * bytes_per_element(request_, problem, context.topology())),
      outgrow_cache_(context.bootstrap().all(bytes_ > context.placement().cache_share)) {
  const Task task(problem, context.topology(), context.bootstrap().rank());
  const Blocks blocks = blocks_of(problem.collective, context.topology().ranks());
  const auto allocate = [&](std::size_t bytes) -> std::shared_ptr<std::byte> {
    if (shared) return context.allocate(bytes);
    require_memory(bytes, "a buffer");
    const auto pages = std::make_shared<Pages>(bytes);
    return {pages, pages->data()};
  };
  // In place, `ref` lies in another area's memory.
  const auto place = [&](Area area, BufferRef ref) -> Output {
    const DataType type = request_.type_of(area);
    std::shared_ptr<std::byte>& memory = memory_[index_of(ref.area)];
    if (!memory && blocks.of(area) > 0)
      memory = allocate(blocks.of(ref.area) * problem.count * size_of(type));
    return {memory.get() + ref.offset * size_of(type), blocks.of(area) * problem.count, type};
  };
  context.bootstrap().together([&] {
    request_.input = place(Area::input, task.input);
    request_.addend = place(Area::addend, task.addend);
    request_.output = place(Area::output, task.output);
  });
  request_.options.progress = Progress::caller;
}

void SampleBuffers::write_inputs() const {
  // An ordinary number in every type. Some processors take a short cut with zeros.
  constexpr int value = 0x3C;
  for (const Area area : callers_areas) {
    if (area == Area::output && !is_root_) continue;
    // One long memset might bypass the cache, which a program's own stores do not.
    const std::span bytes = request_.bytes(area);
    for (std::size_t at = 0; at < bytes.size(); at += 4 * page_size)
      std::memset(&bytes[at], value, std::min(4 * page_size, bytes.size() - at));
  }
}

void SampleBuffers::read_output() const { compute::read_all(request_.bytes(Area::output)); }

}  // namespace fabmark::coll
