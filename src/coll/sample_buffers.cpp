#include "coll/sample_buffers.hpp"

#include <algorithm>
#include <cstring>

#include "coll/algorithms/task.hpp"
#include "compute/cpu/dispatch.hpp"

namespace fabmark::coll {
namespace {

/// What one more element in a block adds to the buffers of a rank that has them all.
std::size_t bytes_per_element(const Request& request, const Problem& problem,
                              const topo::Topology& topology) {
  const BufferStarts starts(problem, problem.root);
  const Blocks blocks = blocks_of(problem.collective, topology.ranks());
  std::size_t bytes = 0;
  for (const Area area : callers_areas)
    bytes += starts.start_of(area).area == area ? blocks.of(area) * size_of(request.type_of(area)) : 0;
  return bytes;
}

}  // namespace

Problem SampleBuffers::shortened(const Context& context, const Request& request, Problem problem) {
  problem.counts = nullptr;
  const std::size_t most = std::clamp(2 * context.cache_share(), 8 * MiB, 64 * MiB) /
                           std::max<std::size_t>(bytes_per_element(request, problem, context.topology()), 1);
  problem.length = problem.count = std::min(problem.count, round_up(most, cache_line));
  return problem;
}

SampleBuffers::SampleBuffers(Context& context, Request like, const Problem& problem, bool shared)
    : request_(std::move(like)),
      problem_(problem),
      is_root_(problem.collective == Collective::broadcast && context.bootstrap().rank() == problem.root),
      bytes_(problem.count * bytes_per_element(request_, problem, context.topology())),
      outgrow_cache_(bytes_ > context.cache_share()) {
  const Task task(problem, context.topology(), context.bootstrap().rank());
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
    const std::size_t elements = task.blocks_in(area).elements();
    if (!memory && elements > 0) memory = allocate(task.blocks_in(ref.area).elements() * size_of(type));
    return {memory.get() + ref.offset * size_of(type), elements, type};
  };
  context.bootstrap().together([&] {
    request_.input = place(Area::input, task.input);
    request_.addend = place(Area::addend, task.addend);
    request_.output = place(Area::output, task.output);
  });
  request_.counts = nullptr;
  request_.shared_buffers = shared;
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
