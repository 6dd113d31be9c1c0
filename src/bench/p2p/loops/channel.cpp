#include "bench/p2p/loops/channel.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "compute/device/staging.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

/// A receive must be as long as its message, so control messages are padded to this, after their length.
constexpr std::size_t control_bytes = 128;

/// Receives for signals, which may be posted beside a group's.
constexpr std::uint64_t signal_receives = 2;

std::uint64_t depth_of(const RunConfig& config) {
  return std::max(2 * config.group(),
                  config.memory == compute::Memory::host ? 0 : compute::Staging::most_slots) +
         signal_receives;
}

/// A window must fit the queues at once, or it would not be the window that was asked for.
const transport::Provider& require_fit(const transport::Provider& provider, const RunConfig& config) {
  const transport::ProviderLimits limits = provider.limits();
  const std::uint64_t receives = limits.receive_queue - (config.one_sided() ? 0 : signal_receives);
  if (const std::uint64_t most = std::min(limits.transmit_queue, receives); config.group() > most) {
    fail<Unsupported>("{}: the queues of {} hold at most {}", config.takes_turns() ? "--burst" : "-W",
                      provider.name(), most);
  }
  if (config.inject > limits.inject) {
    fail<Unsupported>("-j: {} injects at most {} bytes", provider.name(), limits.inject);
  }
  return provider;  // NOLINT(bugprone-return-const-ref-from-parameter): it passes straight into a constructor
}

std::optional<std::uint64_t> inject_limit_of(const transport::Provider& provider, const RunConfig& config) {
  // An inject has no completion, so it cannot confirm delivery.
  if (provider.requirement().delivery_complete || config.one_sided() || config.inject == 0U)
    return std::nullopt;
  if (config.memory != compute::Memory::host || config.fabtests.hmem) return std::nullopt;
  return config.inject.value_or(provider.limits().inject);
}

/// After a fork, the first store to a registered page can move it away from where the card expects it.
void fork_and_reap() {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  if (child < 0) fail<UsageError>("-K: cannot start a process: {}", errno_text());
  waitpid(child, nullptr, 0);
}

}  // namespace

Channel::Channel(const transport::Provider& provider, const RunConfig& config, Side side,
                 bootstrap::Activity& activity, compute::Device* device)
    : config_(config),
      side_(side),
      activity_(activity),
      device_(device),
      inject_limit_(inject_limit_of(provider, config)),
      shared_memory_(provider.is_shared_memory()),
      transmits_(std::bit_floor(std::min(std::bit_ceil(depth_of(config)), provider.limits().transmit_queue))),
      receives_(std::bit_ceil(depth_of(config))),
      endpoint_(require_fit(provider, config),
                {.depth = receives_.size(),
                 .counters = config.completion == Completion::counter,
                 .blocking = config.sleeps(),
                 .wait_fd = config.wait == Wait::fd,
                 .exact_lengths = config.endpoint != transport::EndpointType::dgram,
                 .listen = side == Side::server}) {}

void Channel::connect(std::string_view address, const std::string& label, const BufferSizes& sizes,
                      Duration timeout) {
  timeout_ = timeout;
  peer_ = endpoint_.add_peer(address, label);
  buffers_ = device_ == nullptr ? Buffers::on_host(sizes)
                                : Buffers::on_device(sizes, *device_, is_staged(), config_.largest, timeout);
  for (Deadline deadline(timeout, true); !endpoint_.connected();) {
    if (activity_.peer_gone || deadline.idle()) give_up();
  }
  const bool reads = config_.is_rma(RmaOp::read);
  const bool changes =
      !reads && (config_.benchmark == Benchmark::rma || config_.benchmark == Benchmark::atomic);
  std::optional<int> ordinal;
  if (device_ != nullptr && !is_staged()) ordinal = device_->identity().ordinal;
  const auto region_of = [&](const Buffers::Direction& area, bool remote) {
    return endpoint_.register_memory(area.registered.bytes(),
                                     remote ? transport::Access::remote : transport::Access::local, ordinal);
  };
  outgoing_region_ = region_of(buffers_.outgoing, reads);
  incoming_region_ = region_of(buffers_.incoming, changes);
  if (config_.fabtests.forks) fork_and_reap();
}

std::size_t Channel::most_in_flight() const {
  return std::min(transmits_.size(), endpoint_.limits().receive_queue - signal_receives);
}

std::uint64_t Channel::stride(std::uint64_t bytes, std::uint64_t prefix) {
  return round_up(std::max<std::uint64_t>(bytes + prefix, 1), cache_line);
}

template <class Post>
void Channel::post(const Post& attempt) {
  until([&] {
    const bootstrap::Activity::Waiting in_libfabric(activity_);
    return attempt();
  });
}

transport::Operation& Channel::next_transmit() {
  const std::uint64_t index = transmits_used_++ & (transmits_.size() - 1);
  if (index == 0 && config_.completion == Completion::counter) await_transmits();
  transport::Operation& op = transmits_[index];
  until([&] { return op.done(); }, Awaiting::transmits);
  return op;
}

void Channel::await_time(Clock::time_point time) {
  until([&] { return Clock::now() >= time; });
}

void Channel::finish_pacing() {
  if (!pacer_) return;
  await_time(pacer_->end());
  pacer_->restart();
}

/// Whether the transmit that next_transmit() has just returned gets FI_MORE. The last slot of the ring never
/// does, since the next transmit may have to wait for the earlier ones.
bool Channel::defers_transmit(bool more) const {
  return config_.fabtests.fi_more && more && (transmits_used_ & (transmits_.size() - 1)) != 0;
}

void Channel::send(ConstBytes data, bool more) {
  if (injects(data.size())) {
    return post([&] { return endpoint_.inject(data, peer_, tag()); });
  }
  transport::Operation& op = next_transmit();
  if (defers_transmit(more))
    return post([&] { return endpoint_.post_send_more(data, outgoing_region_, peer_, tag(), op); });
  post([&] { return endpoint_.post_send(data, outgoing_region_, peer_, tag(), op); });
}

void Channel::send_control(std::string_view bytes) {
  const Bytes message = outgoing(0, control_bytes);
  message[0] = static_cast<std::byte>(bytes.copy(reinterpret_cast<char*>(&message[1]), control_bytes - 1));
  send(message);
  await_transmits();
}

std::string Channel::receive_control() {
  const Bytes message = incoming(0, control_bytes);
  receive(message);
  await_receives(1);
  return {reinterpret_cast<const char*>(&message[1]), static_cast<std::size_t>(message[0]) % control_bytes};
}

void Channel::signal() {
  // Even an empty inject must point to host memory.
  const ConstBytes nothing = std::as_bytes(std::span(&signal_receives, 0));
  post([&] { return endpoint_.inject(nothing, peer_, tag()); });
}

void Channel::receive(Bytes room, bool more) {
  transport::Operation& op = receives_[endpoint_.counts().receives_posted & (receives_.size() - 1)];
  if (config_.fabtests.fi_more && more)
    return post([&] { return endpoint_.post_receive_more(room, incoming_region_, peer_, tag(), op); });
  post([&] { return endpoint_.post_receive(room, incoming_region_, peer_, tag(), op); });
}

void Channel::write(std::uint64_t slot, std::uint64_t bytes, transport::WriteOptions options) {
  const ConstBytes data = outgoing(slot, bytes);
  const transport::RemoteMemory target = remote_ + slot * stride(bytes, 0);
  if (injects(bytes) && !options.delivered) {
    return post([&] { return endpoint_.inject_write(data, target, options.data); });
  }
  transport::Operation& op = next_transmit();
  options.more = defers_transmit(options.more);
  post([&] { return endpoint_.post_write(data, outgoing_region_, target, options, op); });
}

void Channel::read(std::uint64_t slot, std::uint64_t bytes, bool more) {
  const transport::RemoteMemory source = remote_ + slot * stride(bytes, 0);
  transport::Operation& op = next_transmit();
  if (defers_transmit(more))
    return post(
        [&] { return endpoint_.post_read_more(incoming(slot, bytes), incoming_region_, source, op); });
  post([&] { return endpoint_.post_read(incoming(slot, bytes), incoming_region_, source, op); });
}

void Channel::atomic(transport::AtomicKind kind, const transport::AtomicBuffers& local, std::uint64_t slot,
                     std::uint64_t bytes) {
  const transport::RemoteMemory target = remote_ + slot * stride(bytes, 0);
  transport::Operation& op = next_transmit();
  post([&] { return endpoint_.post_atomic(kind, local, outgoing_region_, target, op); });
}

void Channel::await_transmits() {
  const transport::Endpoint::Counts& counts = endpoint_.counts();
  until([&] { return counts.transmits_done >= counts.transmits_posted; }, Awaiting::transmits);
}

// On shm each poll takes the queue's cache lines, and in 1.17 its lock, from the sender.
void Channel::poll_rarely_until(const std::uint64_t& arrived, std::uint64_t total) {
  constexpr std::uint64_t nearly_all = 8;
  constexpr std::chrono::microseconds pause(2);
  if (!shared_memory_ || config_.takes_turns()) return;
  until(
      [&] {
        if (arrived + nearly_all >= total) return true;
        for (const Clock::time_point end = Clock::now() + pause; Clock::now() < end;) {
        }
        return false;
      },
      Awaiting::receives);
}

void Channel::await_receives(std::uint64_t count) {
  poll_rarely_until(endpoint_.counts().receives_done, receives_taken_ + count);
  if (config_.completion == Completion::counter) {
    receives_taken_ += count;
    return until([&] { return endpoint_.counts().receives_done >= receives_taken_; }, Awaiting::receives);
  }
  for (; count > 0; --count, ++receives_taken_) {
    until([&op = next_receive()] { return op.done(); }, Awaiting::receives);
  }
}

bool Channel::poll(Awaiting awaiting) {
  // A lost datagram wakes nobody, so sleep only briefly, in time to send a probe.
  const std::chrono::milliseconds nap(config_.endpoint == transport::EndpointType::dgram ? 1 : 20);
  const bootstrap::Activity::Waiting in_libfabric(activity_);
  return !sleeps(awaiting)                 ? endpoint_.progress()
         : awaiting == Awaiting::transmits ? endpoint_.wait_for_transmits(nap)
                                           : endpoint_.wait_for_receives(nap);
}

void Channel::give_up() const {
  throw bootstrap::Timeout(fmt::format("no answer within {} s", in_seconds(timeout_)),
                           shared_memory_ ? "" : endpoint_.provider().domain());
}

}  // namespace fabmark::bench
