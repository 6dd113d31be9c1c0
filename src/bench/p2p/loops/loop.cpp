#include "bench/p2p/loops/loop.hpp"

#include "bench/p2p/loops/reliable_loop.hpp"

namespace fabmark::bench {

BufferSizes buffer_sizes_for(const RunConfig& config, Side side, const transport::ProviderLimits& limits) {
  if (config.endpoint == transport::EndpointType::dgram) return datagram_buffer_sizes(config, limits);
  const std::uint64_t bytes = slots_size(config);
  if (config.benchmark == Benchmark::atomic) return {.outgoing = atomic_buffers * bytes, .incoming = bytes};
  return {.outgoing = config.is_source(side) ? bytes : 0,
          .incoming = config.is_source(other(side)) ? bytes : 0};
}

std::unique_ptr<Loop> make_loop(Channel& channel) {
  if (channel.config().endpoint == transport::EndpointType::dgram) return make_datagram_loop(channel);
  return channel.config().one_sided() ? make_one_sided_loop(channel) : make_two_sided_loop(channel);
}

}  // namespace fabmark::bench
