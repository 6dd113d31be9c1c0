#include "coll/backends/mpi_on_device.hpp"

#include "util/memory.hpp"

namespace fabmark::coll {

RoundTrip::RoundTrip(const Request& request, const Problem& problem, DeviceHeap& heap,
                     bootstrap::MpiBootstrap& bootstrap)
    : request_(request),
      device_(heap.device()),
      fence_(device_, heap.timeout(), bootstrap.wait_policy().yield),
      host_problem_(problem),
      element_(problem.element_size),
      own_{gathers(request.collective) ? problem.count * bootstrap.rank() : 0, problem.count},
      returning_{own_} {
  const std::size_t total = request.output.count;
  require_memory(total * element_, "the mpi back end's pinned buffer");
  pinned_ = device_.allocate_pinned(total * element_);
  if (request.collective == Collective::gather_first) gathered_ = device_.allocate(total * element_);
  if (gathers(request.collective)) {
    host_problem_.collective = Collective::allgather;
    const std::size_t after = own_.first + own_.count;
    returning_ = {{0, own_.first}, {after, total - after}};
  }
  std::erase_if(returning_, [](const Range& range) { return range.count == 0; });

  const DataType type = request.type_of(Area::message);
  host_problem_.in_place = true;
  host_request_ = {.collective = host_problem_.collective,
                   .options = {.backend = Backend::mpi},
                   .output = {pinned_.data(), total, type},
                   .input = {pinned_.data() + own_.first * element_, own_.count, type},
                   .op = request.op};
}

void RoundTrip::to_host() {
  if (own_.count == 0) return;
  const std::byte* block = request_.bytes(Area::input).data();
  if (request_.collective == Collective::gather_first) add(block, own_.first, own_);
  if (request_.collective == Collective::add_first) {
    add(block, 0, own_);
    fence_.wait(compute::Stream::compute);
    block = output_at(own_.first);
  }
  device_.copy(pinned_.data() + own_.first * element_, block, own_.count * element_);
  fence_.wait(compute::Stream::transfer);
}

void RoundTrip::to_device() {
  const bool adds = request_.collective == Collective::gather_first;
  for (const Range& range : returning_) {
    const std::size_t offset = range.first * element_;
    std::byte* landing = adds ? gathered_.data() + offset : output_at(range.first);
    device_.copy(landing, pinned_.data() + offset, range.count * element_);
    fence_.wait(compute::Stream::transfer);
    if (adds) add(landing, range.first, range);
  }
  if (adds) fence_.wait(compute::Stream::compute);
}

std::byte* RoundTrip::output_at(std::size_t element) const {
  return static_cast<std::byte*>(request_.output.data) + element * size_of(request_.output.type);
}

/// `addend` counts elements in that buffer.
void RoundTrip::add(const std::byte* left, std::size_t addend, Range range) {
  const DataType type = request_.input.type;
  std::byte* sum = output_at(range.first);
  launch(device_, {compute::LoopKind::sum, type, request_.output.type}, left,
         request_.bytes(Area::addend).data() + addend * size_of(type), {&sum, 1}, range.count);
}

}  // namespace fabmark::coll
