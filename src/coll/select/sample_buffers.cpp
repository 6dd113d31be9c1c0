#include "coll/select/sample_buffers.hpp"

#include <algorithm>
#include <cstring>

#include "coll/algorithms/task.hpp"
#include "compute/cpu/dispatch.hpp"

namespace fabmark::coll {
namespace {

/// What one more element in a block adds to the buffers of a rank that has them all.
std::size_t bytes_per_element(const ValidRequest& request, const topo::Topology& topology) {
  const Problem& problem = request.problem;
  const BufferStarts starts(problem, problem.root);
  const Blocks blocks = blocks_of(problem.collective, topology.ranks());
  std::size_t bytes = 0;
  for (const Area area : callers_areas)
    bytes += starts.start_of(area).area == area ? blocks.of(area) * size_of(request.type_of(area)) : 0;
  return bytes;
}

}  // namespace

std::size_t SampleBuffers::count_for(const Context& context, const ValidRequest& request) {
  const std::size_t most = std::clamp(2 * context.cache_share(), 8 * MiB, 64 * MiB) /
                           std::max<std::size_t>(bytes_per_element(request, context.topology()), 1);
  return std::min(request.problem.count, round_up(most, cache_line));
}

SampleBuffers::SampleBuffers(Context& context, const ValidRequest& like) : context_(context), request_(like) {
  request_.options.progress = Progress::caller;
  Problem& problem = request_.problem;
  problem.counts = nullptr;
  problem.length = problem.count = count_for(context, like);
  bytes_ = problem.count * bytes_per_element(request_, context.topology());

  const Task task(problem, context.topology(), context.bootstrap().rank());
  const auto allocate = [&](std::size_t bytes) -> std::shared_ptr<std::byte> {
    if (like.shared_buffers) return context.allocate(bytes);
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
}

std::vector<std::int64_t> SampleBuffers::time_runs(const std::function<void()>& run, std::size_t runs,
                                                   SampleData data) const {
  std::vector<std::int64_t> times(runs);
  for (std::int64_t& time : times) {
    if (data == SampleData::fresh) write_inputs();
    context_.bootstrap().barrier();
    const Clock::time_point start = Clock::now();
    run();
    if (data == SampleData::fresh) compute::read_all(request_.bytes(Area::output, request_.addresses()));
    time = (Clock::now() - start).count();
  }
  return times;
}

void SampleBuffers::write_inputs() const {
  // An ordinary number in every type. Some processors take a short cut with zeros.
  constexpr int value = 0x3C;
  const bool broadcasts =
      request_.collective == Collective::broadcast && context_.bootstrap().rank() == request_.root;
  for (const Area area : callers_areas) {
    if (area == Area::output && !broadcasts) continue;
    // One long memset might bypass the cache, which a program's own stores do not.
    const std::span bytes = request_.bytes(area, request_.addresses());
    for (std::size_t at = 0; at < bytes.size(); at += 4 * page_size)
      std::memset(&bytes[at], value, std::min(4 * page_size, bytes.size() - at));
  }
}

}  // namespace fabmark::coll
