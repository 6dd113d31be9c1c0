// How an endpoint learns that operations have finished.
#include <poll.h>

#include <algorithm>

#include "transport/endpoint.hpp"

namespace fabmark::transport {

bool Endpoint::read_queue(std::optional<std::chrono::milliseconds> sleep) {
  std::array<fi_cq_data_entry, 64> entries;
  const ssize_t count = sleep ? fi_cq_sread(queue_.get(), entries.data(), entries.size(), nullptr,
                                            static_cast<int>(sleep->count()))
                              : fi_cq_read(queue_.get(), entries.data(), entries.size());
  if (count == -FI_EAGAIN || (sleep && (count == -FI_EINTR || count == -FI_ETIMEDOUT))) return false;
  if (count < 0) fail_from_queue(count);
  for (ssize_t i = 0; i < count; ++i) complete(entries[i]);
  return count > 0;
}

void Endpoint::complete(const fi_cq_data_entry& entry) {
  // Some providers repeat FI_REMOTE_CQ_DATA in the writer's own completion.
  const bool remote_write = (entry.flags & FI_REMOTE_WRITE) != 0 ||
                            ((entry.flags & FI_REMOTE_CQ_DATA) != 0 && (entry.flags & FI_WRITE) == 0);
  if (remote_write) {
    ++counts_.remote_writes;
    counts_.remote_data_sum += static_cast<std::uint32_t>(entry.data);
    if (!provider_.remote_data_takes_receive()) return;
  }
  auto* op = static_cast<Operation*>(entry.op_context);
  if (op == nullptr || options_.counters) return;
  op->done_ = true;
  ++(op->is_receive_ ? counts_.receives_done : counts_.transmits_done);
  if (!op->is_receive_ || remote_write) return;

  const std::size_t length = entry.len - limits_.prefix;
  if (length != op->length_ && options_.exact_lengths) [[unlikely]] {
    fail_transfer(op->call_, op->peer_, fmt::format("{} bytes arrived instead of {}", length, op->length_));
  }
  op->length_ = length;
}

bool Endpoint::read_counters() {
  // Every read drives the provider, at the price of a system call on some, so only what can change is read.
  const std::uint64_t before = counts_.transmits_done + counts_.receives_done;
  const bool transmitting = counts_.transmits_done < counts_.transmits_posted;
  if (transmitting) counts_.transmits_done = fi_cntr_read(transmit_counter_.get());
  if (!transmitting || counts_.receives_done < counts_.receives_posted) {
    counts_.receives_done = fi_cntr_read(receive_counter_.get());
  }
  if (counts_.transmits_done + counts_.receives_done != before) return true;
  // Errors still come through the queue.
  return ++counter_polls_ % 64 == 0 && read_queue();
}

bool Endpoint::poll_queue_fd(std::chrono::milliseconds limit) {
  if (read_queue()) return true;
  // Only after fi_trywait has succeeded is the provider bound to signal the descriptor.
  fid* queue = &queue_->fid;
  const int code = fi_trywait(fabric_.get(), &queue, 1);
  if (code != -FI_EAGAIN) check("fi_trywait", code);
  pollfd event{queue_fd_, POLLIN, 0};
  if (code == 0) poll(&event, 1, static_cast<int>(limit.count()));
  return read_queue();
}

bool Endpoint::wait_for(fid_cntr* counter, std::uint64_t done, std::chrono::milliseconds limit) {
  if (!options_.blocking) return progress();
  if (counter == nullptr) return options_.wait_fd ? poll_queue_fd(limit) : read_queue(limit);
  if (fi_cntr_wait(counter, done + 1, static_cast<int>(limit.count())) != 0) read_queue();
  return read_counters();
}

bool Endpoint::wait_for_transmits(std::chrono::milliseconds limit) {
  return wait_for(transmit_counter_.get(), counts_.transmits_done, limit);
}

bool Endpoint::wait_for_receives(std::chrono::milliseconds limit) {
  return wait_for(receive_counter_.get(), counts_.receives_done, limit);
}

void Endpoint::fail_from_queue(ssize_t code) const {
  fi_cq_err_entry error{};
  if (code != -FI_EAVAIL || fi_cq_readerr(queue_.get(), &error, 0) <= 0) {
    fail_transfer("fi_cq_read", any_peer, fabric_error_text(code));
  }
  std::string reason = fabric_error_text(error.err);
  if (error.prov_errno != 0 && std::abs(error.prov_errno) != std::abs(error.err)) {
    std::array<char, 256> room{};
    const char* detail =
        fi_cq_strerror(queue_.get(), error.prov_errno, error.err_data, room.data(), room.size());
    if (detail != nullptr) reason += fmt::format(" ({})", detail);
  }
  // A failed inject has no context, and some providers put a pointer of their own in its place.
  const auto* op = static_cast<const Operation*>(error.op_context);
  if (op == nullptr || op->self_ != op) fail_transfer("a transfer", any_peer, reason, error.err);
  fail_transfer(op->call_, op->peer_, reason, error.err);
}

/// A TCP connection belongs to a peer if it goes to the peer's port, or comes from the peer's host to this
/// endpoint's port.
Duration Endpoint::quiet_time(Peer peer) const {
  if (!provider_.uses_kernel_sockets()) return Duration::max();
  const auto [first, last] =
      peer == any_peer ? std::pair(known_peers_.begin(), known_peers_.end()) : known_peers_.equal_range(peer);
  return tcp_quiet_time([&, first = first, last = last](int fd) {
    const bool accepted = SocketAddress::local(fd) == own_socket_address_;
    const SocketAddress remote = SocketAddress::remote(fd);
    return std::any_of(first, last, [&](const auto& entry) {
      const SocketAddress& known = entry.second.address;
      return accepted ? peer == any_peer || known.ip == remote.ip : known == remote;
    });
  });
}

void Endpoint::fail_transfer(const char* call, Peer peer, const std::string& reason, long code) const {
  const auto known = known_peers_.size() == 1 ? known_peers_.begin() : known_peers_.find(peer);
  const std::string with = known == known_peers_.end() ? "" : " with " + known->second.label;
  const std::string over = provider_.is_shared_memory() ? "" : " over " + provider_.domain();
  fail_with(code, fmt::format("{} failed on {}{}{}: {}", call, provider_.name(), with, over, reason));
}

}  // namespace fabmark::transport
