#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

namespace fabmark {

enum class Backend {
  hybrid,  ///< shared memory inside a node, libfabric between nodes
  fabric,  ///< every byte through libfabric
  mpi,     ///< the MPI library's own collective, for comparison
};

/// Each collective has some of these; asking for another is an error that lists them.
enum class Algorithm {
  automatic,
  ring,
  bruck,
  mesh,
  recursive_doubling,
  rabenseifner,
  knomial,
  node_aware,
  socket_aware,
  hierarchical,
};

enum class Order {
  add_first,     ///< out = allgather(x1 + x2)
  gather_first,  ///< out = allgather(x1) + x2, where x2 is as long as out
};

enum class Progress {
  caller,  ///< transfers advance inside the plan's own calls
  server,  ///< the communicator's progress thread carries them out
};

struct CommunicatorOptions {
  std::string provider;  ///< empty: the fastest that reaches all ranks
  std::string fabric;
  std::string domain;
  std::chrono::nanoseconds timeout = std::chrono::seconds(10);  ///< the longest wait for a silent rank
  /// Empty for the real one. "2+1,1" imposes nodes (commas) of sockets (plus signs). Slashes part a socket
  /// into NUMA nodes, and colons those into last-level caches.
  std::string topology;
  std::optional<std::size_t>
      parallel_copy_bytes;  ///< from this size on, the rank's cores share a copy or an add
};

struct PlanOptions {
  Backend backend = Backend::hybrid;
  Algorithm algorithm = Algorithm::automatic;
  std::size_t tile_bytes = 0;  ///< of one rank's input; 0 chooses
  Progress progress = Progress::caller;
};

}  // namespace fabmark
