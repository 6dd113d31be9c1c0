#pragma once

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "transport/atomic.hpp"
#include "transport/operation.hpp"
#include "transport/provider.hpp"
#include "util/tcp.hpp"

namespace fabmark::transport {

struct EndpointOptions {
  std::size_t peers = 1;
  std::size_t depth = 4096;   ///< most operations outstanding each way, if the provider's queues allow
  bool counters = false;      ///< count completions instead of queueing them
  bool blocking = false;      ///< allow wait_for_transmits and wait_for_receives to sleep
  bool wait_fd = false;       ///< and do that in poll(), on the queue's descriptor (FI_WAIT_FD)
  bool exact_lengths = true;  ///< a message shorter than its receive is an error
  bool listen = false;        ///< of two msg endpoints, the one that accepts
};

enum class Access { local, remote };

struct WriteOptions {
  bool delivered = false;             ///< complete only once the data is visible at the target
  std::optional<std::uint32_t> data;  ///< for the target's completion queue
  bool more = false;                  ///< see Endpoint::post_send_more
};

/// A libfabric endpoint with its own domain and queues, for one thread at a time.
///
/// Nothing here waits. A post returns false if the provider has no room: nothing was posted, so call
/// progress() and try again. Transfers move only while both sides call progress(). Failures are FabricErrors
/// that name the call, the provider and the peer. Before destroying an endpoint, finish its operations and
/// agree with the peers; buffers and operations that are still posted must outlive it.
class Endpoint {
 public:
  using Bytes = std::span<std::byte>;
  using ConstBytes = std::span<const std::byte>;

  explicit Endpoint(Provider provider, const EndpointOptions& options = {});
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  const Provider& provider() const { return provider_; }

  /// The provider's limits, with the queues cut to `depth`.
  const ProviderLimits& limits() const { return limits_; }

  /// Whether the provider took Hints::max_msg_size. Most have no such setting.
  bool took_max_msg_size() const { return took_max_msg_size_; }

  /// The bytes that a peer gives to add_peer.
  std::string address() const;

  /// `label` names the peer in errors. A msg endpoint has one peer, and starts to connect to it here.
  Peer add_peer(std::string_view address, std::string label);

  /// Drives a msg endpoint's connection; it can be used once this is true. Others are always connected.
  bool connected();

  /// Removes the shm provider's file, so that not even SIGKILL leaves it behind. Call it only once a message
  /// has gone to or come from every peer: libfabric 2 maps the file at the first transfer, not in add_peer.
  /// It does nothing on other providers, and any thread may call it.
  void unlink_shared_memory() const;

  /// Every buffer but an injected one must lie in a region. Its pages must have been touched.
  /// Memory on a CUDA `device` needs a provider from with_device_memory(), and must never be injected.
  MemoryRegion register_memory(ConstBytes memory, Access access = Access::local,
                               std::optional<int> device = {});

  /// The key for a peer's region, from its raw_key(), on a provider with FI_MR_RAW.
  std::uint64_t map_raw_key(std::uint64_t remote_address, std::string raw_key);

  /// A message without a tag is a plain one.
  [[nodiscard]] bool post_send(ConstBytes data, const MemoryRegion& region, Peer peer, std::optional<Tag> tag,
                               Operation& op) {
    const auto [start, length] = with_prefix(data, limits_.send_prefix);
    return transmitted(tag ? "fi_tsend" : "fi_send", peer, op,
                       tag ? fi_tsend(endpoint_.get(), start, length, region.descriptor(), peer, *tag, &op)
                           : fi_send(endpoint_.get(), start, length, region.descriptor(), peer, &op));
  }

  /// A send of at most limits().inject bytes, whose buffer is free at once. It has no completion.
  [[nodiscard]] bool inject(ConstBytes data, Peer peer, std::optional<Tag> tag) {
    const auto [start, length] = with_prefix(injectable(data), limits_.send_prefix);
    return injected(tag ? "fi_tinject" : "fi_inject", peer,
                    tag ? fi_tinject(endpoint_.get(), start, length, peer, *tag)
                        : fi_inject(endpoint_.get(), start, length, peer));
  }

  /// `peer` only names the sender in errors. Never post less room than the message needs: some providers
  /// hang.
  [[nodiscard]] bool post_receive(Bytes room, const MemoryRegion& region, Peer peer, std::optional<Tag> tag,
                                  Operation& op) {
    const auto [start, length] = with_prefix(room, limits_.prefix);
    return receiving(
        tag ? "fi_trecv" : "fi_recv", peer, room.size(), op,
        tag ? fi_trecv(endpoint_.get(), start, length, region.descriptor(), any_peer, *tag, 0, &op)
            : fi_recv(endpoint_.get(), start, length, region.descriptor(), any_peer, &op));
  }

  [[nodiscard]] bool post_write(ConstBytes data, const MemoryRegion& region, const RemoteMemory& target,
                                const WriteOptions& options, Operation& op) {
    // cxi takes CQ data only through this call.
    if (options.data && !options.delivered && !options.more) {
      return transmitted("fi_writedata", target.peer, op,
                         fi_writedata(endpoint_.get(), data.data(), data.size(), region.descriptor(),
                                      *options.data, target.peer, target.address, target.key, &op));
    }
    const iovec local{const_cast<std::byte*>(data.data()), data.size()};
    const fi_rma_iov remote{target.address, data.size(), target.key};
    void* descriptor = region.descriptor();
    const fi_msg_rma message{&local, &descriptor, 1, target.peer, &remote, 1, &op, options.data.value_or(0)};
    const std::uint64_t flags = transmit_flags_ | (options.delivered ? delivery_flag_ : 0) |
                                (options.data ? FI_REMOTE_CQ_DATA : 0) | (options.more ? FI_MORE : 0);
    return transmitted("fi_writemsg", target.peer, op, fi_writemsg(endpoint_.get(), &message, flags));
  }

  [[nodiscard]] bool inject_write(ConstBytes data, const RemoteMemory& target,
                                  std::optional<std::uint32_t> remote_data = {}) {
    const std::size_t length = injectable(data).size();
    return injected("fi_inject_write", target.peer,
                    remote_data ? fi_inject_writedata(endpoint_.get(), data.data(), length, *remote_data,
                                                      target.peer, target.address, target.key)
                                : fi_inject_write(endpoint_.get(), data.data(), length, target.peer,
                                                  target.address, target.key));
  }

  [[nodiscard]] bool post_read(Bytes room, const MemoryRegion& region, const RemoteMemory& source,
                               Operation& op) {
    return transmitted("fi_read", source.peer, op,
                       fi_read(endpoint_.get(), room.data(), room.size(), region.descriptor(), source.peer,
                               source.address, source.key, &op));
  }

  /// As post_send, post_receive and post_read, with FI_MORE: the provider may hold the operation back until
  /// one of the same direction is posted without it. So never wait for it before then.
  [[nodiscard]] bool post_send_more(ConstBytes data, const MemoryRegion& region, Peer peer,
                                    std::optional<Tag> tag, Operation& op);
  [[nodiscard]] bool post_receive_more(Bytes room, const MemoryRegion& region, Peer peer,
                                       std::optional<Tag> tag, Operation& op);
  [[nodiscard]] bool post_read_more(Bytes room, const MemoryRegion& region, const RemoteMemory& source,
                                    Operation& op);

  /// The most elements in one such operation; 0 if the provider lacks it.
  std::size_t atomic_limit(AtomicKind kind) const;

  /// Completes once the target has changed; but see ProviderDefects::confirms_no_atomics.
  [[nodiscard]] bool post_atomic(AtomicKind kind, const AtomicBuffers& local, const MemoryRegion& region,
                                 const RemoteMemory& target, Operation& operation);

  /// Moves transfers along and marks the finished operations. True if any finished.
  bool progress() { return options_.counters ? read_counters() : read_queue(); }

  /// As progress(), but a `blocking` endpoint sleeps until one more finishes or `limit` passes.
  bool wait_for_transmits(std::chrono::milliseconds limit);
  bool wait_for_receives(std::chrono::milliseconds limit);

  /// How long ago data last moved to or from `peer`, which may be any_peer, as far as the kernel's TCP knows.
  /// Other transports give no sign during a transfer: there it is Duration::max().
  Duration quiet_time(Peer peer) const;

  /// Running totals since the endpoint was opened.
  struct Counts {
    std::uint64_t transmits_posted = 0;
    std::uint64_t transmits_done = 0;
    std::uint64_t receives_posted = 0;
    std::uint64_t receives_done = 0;
    std::uint64_t remote_writes = 0;    ///< writes with data that have landed here
    std::uint32_t remote_data_sum = 0;  ///< of their data
  };
  const Counts& counts() const { return counts_; }

 private:
  struct KnownPeer {
    std::string label;
    SocketAddress address;
  };

  bool accepted(const char* call, Peer peer, ssize_t code) const {
    if (code != 0 && code != -FI_EAGAIN) [[unlikely]] {
      fail_transfer(call, peer, fabric_error_text(code), code);
    }
    return code == 0;
  }
  void track(const char* call, Peer peer, bool is_receive, Operation& op) const {
    op.call_ = call;
    op.peer_ = peer;
    op.is_receive_ = is_receive;
    op.done_ = options_.counters;
  }
  bool transmitted(const char* call, Peer peer, Operation& op, ssize_t code) {
    if (!accepted(call, peer, code)) return false;
    track(call, peer, false, op);
    ++counts_.transmits_posted;
    return true;
  }
  bool receiving(const char* call, Peer peer, std::size_t length, Operation& op, ssize_t code) {
    if (!accepted(call, peer, code)) return false;
    track(call, peer, true, op);
    op.length_ = length;
    ++counts_.receives_posted;
    return true;
  }
  bool injected(const char* call, Peer peer, ssize_t code) {
    if (!accepted(call, peer, code)) return false;
    // A counter counts an inject, though a queue does not.
    if (options_.counters && !defects_.counts_no_injects) ++counts_.transmits_posted;
    return true;
  }
  static iovec with_prefix(ConstBytes data, std::size_t prefix) {
    return {const_cast<std::byte*>(data.data()) - prefix, data.size() + prefix};
  }
  ConstBytes injectable(ConstBytes data) const {
    // Some providers corrupt a longer one instead of refusing it.
    if (data.size() > limits_.inject) [[unlikely]] {
      fail_transfer("an inject", any_peer, "it is over the provider's limit");
    }
    return data;
  }

  SocketAddress socket_address_of(std::string_view address) const;
  void open_queues();
  void open_endpoint(fi_info* info);
  void set_max_msg_size();
  void listen();
  void connect(const std::string& address);
  void check(const char* call, long code) const;
  template <class Fid, class Call>
  Handle<Fid> open(const char* name, const Call& call) const;

  bool read_queue(std::optional<std::chrono::milliseconds> sleep = {});
  bool read_counters();
  bool poll_queue_fd(std::chrono::milliseconds limit);
  bool wait_for(fid_cntr* counter, std::uint64_t done, std::chrono::milliseconds limit);
  void complete(const fi_cq_data_entry& entry);
  [[noreturn]] void fail_from_queue(ssize_t code) const;
  [[noreturn]] void fail_transfer(const char* call, Peer peer, const std::string& reason,
                                  long code = 0) const;
  [[noreturn]] void fail_with(long code, const std::string& message) const;

  Provider provider_;
  EndpointOptions options_;
  ProviderLimits limits_;
  ProviderDefects defects_;
  std::uint64_t delivery_flag_;
  std::uint64_t transmit_flags_;
  Counts counts_;
  std::uint32_t counter_polls_ = 0;
  bool connected_;
  bool took_max_msg_size_ = false;
  int queue_fd_ = -1;  // owned by the provider
  std::map<Peer, KnownPeer> known_peers_;
  SocketAddress own_socket_address_;
  std::string shared_memory_name_;
  std::vector<std::weak_ptr<Handle<fid_mr>>> regions_;
  std::vector<std::uint64_t> mapped_keys_;

  // In the order of opening.
  Handle<fid_fabric> fabric_;
  Handle<fid_eq> events_;
  Handle<fid_pep> listener_;
  Handle<fid_domain> domain_;
  Handle<fid_av> peers_;
  Handle<fid_cq> queue_;
  Handle<fid_cntr> transmit_counter_;
  Handle<fid_cntr> receive_counter_;
  Handle<fid_ep> endpoint_;
};

template <class Fid, class Call>
Handle<Fid> Endpoint::open(const char* name, const Call& call) const {
  Fid* opened = nullptr;
  check(name, call(&opened));
  return Handle<Fid>(opened);
}

}  // namespace fabmark::transport
