#include "bench/p2p/loops/loop.hpp"

#include "bench/p2p/loops/datagrams.hpp"
#include "bench/p2p/loops/exchanges.hpp"
#include "bench/p2p/loops/one_sided.hpp"
#include "bench/p2p/loops/rounds.hpp"

namespace fabmark {

Areas areas_for(const RunPlan& plan, Side side, const ProviderLimits& limits) {
  if (plan.endpoint == EndpointType::dgram) return datagram_areas(plan, limits);
  const std::uint64_t bytes = round_area(plan);
  if (plan.benchmark == Benchmark::atomic) return {.outgoing = atomic_buffers * bytes, .incoming = bytes};
  return {.outgoing = plan.is_source(side) ? bytes : 0, .incoming = plan.is_source(other(side)) ? bytes : 0};
}

std::unique_ptr<Loop> make_loop(Link& link) {
  if (link.plan().endpoint == EndpointType::dgram) return make_datagram_loop(link);
  return link.plan().one_sided() ? make_one_sided_loop(link) : make_exchange_loop(link);
}

}  // namespace fabmark
