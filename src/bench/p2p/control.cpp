#include "bench/p2p/control.hpp"

#include <new>

namespace fabmark::bench {

using namespace std::chrono_literals;

Control::Control(bootstrap::Socket socket, Watchdog& watchdog, const Options& options)
    : socket_(std::move(socket)),
      watchdog_(watchdog),
      side_(options.side),
      quiet_(options.quiet),
      timeout_(options.timeout),
      watching_(watchdog.on_tick([this] { watch(); })) {}

void Control::send(const ControlMessage& message) { socket_.send(encode(message), timeout_); }

ControlMessage Control::receive_any(const std::function<void()>& idle) {
  for (Deadline deadline(timeout_); !deadline.expired();) {
    if (idle) idle();
    const std::optional<std::string> bytes = socket_.poll(idle ? 1ms : 10ms);
    if (!bytes) continue;
    std::optional<ControlMessage> message = decode(*bytes);
    if (!message) throw FabricError("a control message is malformed");
    if (const auto* failure = std::get_if<Failure>(&*message)) {
      peer_failure_ = *failure;
      throw FabricError(failure->reason);
    }
    return std::move(*message);
  }
  throw Silence("no control message came");
}

void Control::set_peer_name(const std::string& name) {
  const std::scoped_lock lock(name_mutex_);
  peer_name_ = name + " ";
}

std::string Control::peer() const {
  const std::scoped_lock lock(name_mutex_);
  return fmt::format("{} {}({})", name_of(other(side_)), peer_name_, socket_.peer_address().text());
}

void Control::guard(const std::function<void()>& body) {
  Failure own;
  bool silence = false;
  try {
    return body();
  } catch (const std::bad_alloc&) {
    own = {true, "out of memory"};
  } catch (const std::exception& error) {
    own = {exit_status_for(error) == ExitStatus::bad_usage, error.what()};
    silence = dynamic_cast<const Silence*>(&error) != nullptr;
  }
  const auto status_of = [](const Failure& f) {
    return f.bad_usage ? ExitStatus::bad_usage : ExitStatus::fabric_failed;
  };
  if (!own.bad_usage) {
    // A broken transfer is more often the result of the peer's end than its cause.
    if (const std::optional<Failure> theirs = parting_words()) {
      end(status_of(*theirs), fmt::format("the {} says: {}", peer(), theirs->reason));
    }
    if (socket_.hung_up()) end(ExitStatus::fabric_failed, account_of_hang_up());
    own.reason =
        silence ? account_of_silence()
                : fmt::format("{}, during {} with the {}. FI_LOG_LEVEL=warn shows the provider's reasons",
                              own.reason, watchdog_.phase(), peer());
  }
  try {
    socket_.send(encode(own), 100ms);
  } catch (const FabricError&) {
    // The peer cannot be told; the user still is.
  }
  end(status_of(own), own.reason);
}

std::optional<Failure> Control::parting_words() {
  try {
    for (const Clock::time_point limit = Clock::now() + 100ms; !peer_failure_ && Clock::now() < limit;) {
      const std::optional<ControlMessage> message = decode(socket_.poll(10ms).value_or(""));
      if (message && std::holds_alternative<Failure>(*message)) peer_failure_ = std::get<Failure>(*message);
    }
  } catch (const FabricError&) {
    // It has hung up without any.
  }
  return peer_failure_;
}

std::string Control::account_of_hang_up() const {
  return fmt::format(
      "the {} went away during {}. It was stopped or it crashed: see its output, and its host's log for an "
      "out-of-memory kill",
      peer(), watchdog_.phase());
}

std::string Control::account_of_silence() const {
  return fmt::format(
      "the {} was silent for {} s during {}. It may be frozen or busy, or a link or firewall may be dropping "
      "packets; if it is only slow, raise --timeout",
      peer(), in_seconds(timeout_), watchdog_.phase());
}

void Control::watch() {
  if (!finished_ && socket_.hung_up()) {
    // The main thread gets a moment to end the run itself, as only it may read the peer's reason.
    pulse_.peer_gone = true;
    if ((gone_for_ += Watchdog::tick) >= 700ms) end(ExitStatus::fabric_failed, account_of_hang_up());
  }
  const std::uint64_t beats = pulse_.beats.load(std::memory_order_relaxed);
  stuck_for_ = beats % 2 == 1 && beats == seen_beats_ ? stuck_for_ + Watchdog::tick : 0s;
  seen_beats_ = beats;
  if (stuck_for_ >= timeout_.load()) end(ExitStatus::fabric_failed, account_of_silence());
}

void Control::end(ExitStatus status, const std::string& message) {
  watchdog_.end(static_cast<int>(status), quiet_ ? "" : message);
}

}  // namespace fabmark::bench
