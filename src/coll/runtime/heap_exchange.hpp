#pragma once

#include <array>
#include <cstdint>

#include "coll/runtime/shared_heap.hpp"
#include "util/deadline.hpp"

namespace fabmark::coll {

/// Passes the file of a SharedHeap between processes over a Unix socket, which works across user, pid and
/// mount namespaces. The socket has an abstract name, so it leaves no file and needs a common network
/// namespace.
///
/// Any user of the machine can see that name and send to it. So an owner answers only requests that carry its
/// secret, and a requester takes only the file that the address names. Addresses must therefore travel by a
/// trusted way, such as MPI.
class HeapExchange {
 public:
  struct Address {
    std::array<std::uint64_t, 2> name;
    std::array<std::uint64_t, 2> secret;
    FileId file;
  };

  /// The file must outlive it. Throws a FabricError if it cannot open its socket.
  explicit HeapExchange(int offered_file);

  const Address& address() const { return address_; }

  /// Answers the requests that have come. It never blocks or throws.
  void serve();

  /// Asks an owner for its file, and serves others meanwhile.
  Descriptor fetch(const Address& owner, Deadline deadline);

 private:
  int offered_file_;
  Address address_{};
  Descriptor socket_;
};

}  // namespace fabmark::coll
