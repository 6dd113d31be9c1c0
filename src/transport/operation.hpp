#pragma once

#include <rdma/fi_domain.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "transport/handle.hpp"

// What a transfer is made of: a peer, memory on either side, and the operation that tracks it.
namespace fabmark::transport {

using Peer = fi_addr_t;

/// For a receive from whoever sends, and for the one peer of a connected endpoint.
inline constexpr Peer any_peer = FI_ADDR_UNSPEC;

/// Only the low 48 bits may be used. Receives match on the tag alone, so it must say who sent the message.
using Tag = std::uint64_t;

/// Tracks one posted transfer. The provider owns it, and it must stay where it is, until it is done or the
/// endpoint is closed. After that it can be used again.
class Operation {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  /// True before the first post too. Endpoints with counters cannot tell, and never clear it.
  bool done() const { return done_; }

  /// The payload of a finished receive.
  std::size_t length() const { return length_; }

 private:
  friend class Endpoint;

  fi_context2 context_{};  // first, so that the operation's address is the context's
  const Operation* self_ = this;
  const char* call_ = "";
  Peer peer_ = any_peer;
  std::size_t length_ = 0;
  bool is_receive_ = false;
  bool done_ = true;
};

/// A place in a peer's registered memory.
struct RemoteMemory {
  Peer peer = any_peer;
  std::uint64_t address = 0;
  std::uint64_t key = 0;

  RemoteMemory operator+(std::uint64_t offset) const { return {peer, address + offset, key}; }
};

/// A registration, which lasts until the last copy of this or its endpoint is destroyed, whichever is first.
/// The memory must outlive it.
class MemoryRegion {
 public:
  bool registered() const { return registration_ != nullptr; }
  void* descriptor() const { return descriptor_; }

  /// What a peer needs to reach the region's first byte.
  std::uint64_t remote_address() const { return remote_address_; }
  std::uint64_t key() const { return key_; }

  /// Takes the place of the key where the provider needs more than 64 bits (FI_MR_RAW), and is empty
  /// elsewhere.
  const std::string& raw_key() const { return raw_key_; }

 private:
  friend class Endpoint;

  std::shared_ptr<Handle<fid_mr>> registration_;
  void* descriptor_ = nullptr;
  std::uint64_t remote_address_ = 0;
  std::uint64_t key_ = 0;
  std::string raw_key_;
};

}  // namespace fabmark::transport
