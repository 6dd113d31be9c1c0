#include "bootstrap/socket_bootstrap.hpp"

#include <sys/socket.h>

namespace fabmark::bootstrap {

using namespace std::chrono_literals;

std::string SocketBootstrap::name(int rank) const {
  const std::scoped_lock lock(host_mutex_);
  return fmt::format("the {} {}({})", rank == 0 ? "client" : "server", rank == peer() ? peer_host_ : "",
                     end_of(rank).text());
}

void SocketBootstrap::learn_host(int rank, const std::string& host) {
  const std::scoped_lock lock(host_mutex_);
  if (rank == peer()) peer_host_ = host + " ";
}

std::uint64_t SocketBootstrap::host_id(int rank) const {
  return address(0) == address(1) || address(rank).starts_with("127.") ? 0 : rank;
}

void SocketBootstrap::send_within(std::string_view bytes, Duration limit) {
  const std::scoped_lock lock(send_mutex_);
  socket_.send(bytes, limit);
}

std::string SocketBootstrap::receive(int from) {
  const Hooks<>& while_waiting = wait_policy().while_waiting;
  for (Deadline limit = deadline(); !limit.expired() || extend(limit, from);) {
    while_waiting.run();
    const std::optional<std::string> bytes = socket_.poll(while_waiting.empty() ? 10ms : 1ms);
    if (!bytes) continue;
    peer_failure_ = from_bytes<Failure>(*bytes);
    if (peer_failure_) throw FabricError(peer_failure_->reason);
    return *bytes;
  }
  throw Timeout("no control message came");
}

std::vector<std::string> SocketBootstrap::allgather(std::string_view bytes) {
  std::vector<std::string> both(2, std::string(bytes));
  send(peer(), bytes);
  both[peer()] = receive(peer());
  return both;
}

void SocketBootstrap::barrier() {
  bootstrap::allgather(*this, Agreed{});
  if (socket_.hung_up()) throw FabricError("the peer hung up");
}

/// The main thread owns the connection, so no heartbeat messages cross it. None are needed: if this side's
/// wait stalls, only one peer can be the cause.
void SocketBootstrap::start_heartbeat(Watchdog& watchdog) {
  watchdog_ = &watchdog;
  heartbeat_.emplace(*this, watchdog);
  hang_up_check_ = watchdog.on_tick([this, gone_for = Duration()]() mutable {
    if (leaving_ || !socket_.hung_up()) return;
    // The main thread gets a moment to end the run itself, as only it may read the peer's reason.
    activity().peer_gone = true;
    gone_for += Watchdog::tick;
    if (gone_for >= 700ms) end({ErrorType::fabric, describe_hang_up()});
  });
}

void SocketBootstrap::abort(const std::exception& error) {
  Failure own{type_of(error), message_of(error)};
  if (exit_status_for(own.type) == ExitStatus::fabric_failed) {
    // A broken transfer is more often the result of the peer's end than its cause.
    await_failure();
    if (peer_failure_) end({peer_failure_->type, name(peer()) + " says: " + peer_failure_->reason});
    if (socket_.hung_up()) end({ErrorType::fabric, describe_hang_up()});
    const auto* timeout = dynamic_cast<const Timeout*>(&error);
    own.reason = timeout != nullptr
                     ? describe_silence(timeout->on_card())
                     : fmt::format("{}, during {} with {}. FI_LOG_LEVEL=warn shows the provider's reasons",
                                   own.reason, watchdog_->phase(), name(peer()));
  }
  // If the peer cannot be told, the user still is.
  fabric_error_of([&] { send_within(to_bytes(own), 100ms); });
  end(own);
}

void SocketBootstrap::await_failure() {
  try {
    for (const Clock::time_point limit = Clock::now() + 100ms; !peer_failure_ && Clock::now() < limit;) {
      peer_failure_ = from_bytes<Failure>(socket_.poll(10ms).value_or(""));
    }
  } catch (const FabricError&) {
    // The peer has hung up without a reason.
  }
}

void SocketBootstrap::hang_up() { shutdown(socket_.fd(), SHUT_WR); }

std::string SocketBootstrap::describe_hang_up() const {
  return fmt::format(
      "{} went away during {}. It was stopped or it crashed: see its output, and its host's log for an "
      "out-of-memory kill",
      name(peer()), watchdog_->phase());
}

std::string SocketBootstrap::describe_silence(std::string_view on_card) const {
  return fmt::format(
      "{} was silent for {} s during {}{}. It may be frozen or busy, or a link or firewall may be dropping "
      "packets{}; if it is only slow, raise --timeout{}",
      name(peer()), in_seconds(timeout()), watchdog_->phase(), descriptor_shortage(), on_card,
      rank() == 1 ? " on the server" : "");
}

void SocketBootstrap::end(const Failure& failure) const {
  watchdog_->end(static_cast<int>(exit_status_for(failure.type)), quiet_ ? "" : failure.reason);
}

}  // namespace fabmark::bootstrap
