#pragma once

#include <string>

#include "support/process.hpp"

// The strict provider: a preloaded library that sits between a program and whichever real provider it opens.
// It demands what RDMA hardware demands and software providers do not:
//
//   - an unshared, untouched fi_context2 for every operation in flight, and no more of them than fit
//   - a descriptor that covers every buffer, from a region that is bound to the endpoint and enabled
//   - the provider's own keys, and virtual addresses
//   - a prefix before every datagram, and on msg endpoints a receive for every write with data
//   - the newest API version, and fi_writedata for a write with data
//   - injects within the limit, and tags within 48 bits
//   - after operations with FI_MORE one without it: until then they do not complete
//   - FI_MR_LOCAL in the hints, or else there is no provider
//   - for device memory FI_HMEM, fi_mr_regattr with the right interface and device, and no inject
//
// It also answers -FI_EAGAIN at random, and delays and reorders completions. A broken rule prints
// "strict provider: ..." and aborts. The provider keeps its own name, and MPI's use of libfabric is left
// alone.
//
// Link the test with `test_strict`, and put strict() before the program, after mpirun if there is one:
//
//     run("mpirun -np 2 " + strict() + "fabmark-allreduce --backend fabric")
//     run(strict("STRICT_CORRUPT=5 STRICT_MIN_BYTES=1024") + "fabmark-pingpong --local -S 1K -v")
//
//   STRICT_SEED=N       seeds the random choices
//   STRICT_CORRUPT=N    flips one bit in the Nth send, write, read or atomic of each endpoint, counting from
//   1 STRICT_FAIL=N       fails the Nth of them with FI_EIO, through the completion queue if it can
//   STRICT_MIN_BYTES=N  counts only transfers of at least N bytes for those two (default 1)
//   STRICT_HMEM=1       grants FI_HMEM for the memory of tests/stand_in; 2 then refuses to register it
//   STRICT_LIKE=NAME    behaves as that provider, where it differs from the above:
//                       verbs       regions are not bound, and outlast the operations in flight; only
//                                   receives have a prefix; CQ data needs FI_RX_CQ_DATA; tcp's msg endpoints
//                                   are called verbs, unless delivery is asked for, and need a completion
//                                   queue as long as their own queues
//                       cxi, psm3   tcp's msg endpoints are called so, with psm3's fabric on sockets
//                       ucx         addresses have 1024 bytes, and keys are raw
//                       efa-direct  there is no FI_ORDER_SAS, and messages overtake each other; it takes
//                                   FI_OPT_MAX_MSG_SIZE
//                       opx         the first provider, shm, answers -FI_ENOSYS when it is opened
//   STRICT_REPORT=1     prints "strict provider checked N operations" when an endpoint closes, and how many
//   had
//                       FI_MORE, the most receives at once, and the forks while it was open
//
// Like hardware, it also refuses to register more memory than `ulimit -l` allows if STRICT_MEMLOCK=1.
namespace fabmark::test {

inline std::string strict(const std::string& settings = "") {
  return preload(FABMARK_STRICT_PROVIDER, settings);
}

}  // namespace fabmark::test
