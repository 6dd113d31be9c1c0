#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "coll/runtime/segment.hpp"
#include "util/deadline.hpp"

namespace fabmark::coll {

/// Passes the descriptors of segments between processes over a Unix socket, which works across user, pid and
/// mount namespaces. The socket has an abstract name, so it leaves no file and needs a common network
/// namespace.
///
/// Any user of the machine can see that name and send to it. So an owner answers only requests that carry its
/// secret, and a requester maps only the file that the handle names. Addresses and handles must therefore
/// travel by a trusted way, such as MPI.
class SegmentExchange {
 public:
  struct Address {
    std::array<std::uint64_t, 2> name;
    std::array<std::uint64_t, 2> secret;
  };

  /// The segments must outlive it. Throws a FabricError if it cannot open its socket.
  explicit SegmentExchange(std::vector<const Segment*> offered);

  const Address& address() const { return address_; }

  /// Answers the requests that have come. It never blocks or throws.
  void serve();

  /// Asks an owner for a segment, and serves others meanwhile. The mapping outlives its owner's process.
  Pages map(const Address& owner, const Segment::IpcHandle& handle, Deadline deadline);

 private:
  std::vector<const Segment*> offered_;
  Address address_{};
  Descriptor socket_;
};

}  // namespace fabmark::coll
