#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/activity.hpp"
#include "util/deadline.hpp"
#include "util/error.hpp"
#include "util/hooks.hpp"
#include "util/watchdog.hpp"

namespace fabmark::bootstrap {

/// A wait for a peer reached its timeout.
class Timeout : public FabricError {
 public:
  /// `card` is the one on which data was awaited, if any.
  explicit Timeout(const std::string& message, std::string card = "")
      : FabricError(message), card_(std::move(card)) {}

  /// For a message: " on mlx5_1", or nothing.
  std::string on_card() const { return card_.empty() ? "" : " on " + card_; }

 private:
  std::string card_;
};

/// A value on which all ranks must agree, under the name by which the user knows it.
struct OptionValue {
  std::string name;
  std::string value;

  void fields(auto& wire) { wire(name, value); }
};

/// Throws a UsageError if `theirs` gives one of `own` another value. `complaint` is a format for the name and
/// the two values.
void require_same_options(std::span<const OptionValue> own, std::span<const OptionValue> theirs,
                          std::string_view complaint);

/// The ranks of a run, and the little that they say to each other outside the fabric that is measured:
/// addresses, options and errors. Between two hosts that goes over a socket, with the client as rank 0, and
/// under mpirun through MPI. All ranks make the collective calls together, and every call has a deadline.
class Bootstrap {
 public:
  /// How this class's calls, and a collective's plan, wait for other ranks.
  struct WaitPolicy {
    bool yield = true;
    bool limited = true;    ///< false if only the heartbeat may end a wait
    Hooks<> while_waiting;  ///< run at every poll, for example to keep an endpoint's transfers moving

    /// Each open endpoint says how long ago data last moved to or from a rank, or any rank for -1.
    Hooks<Duration(int rank)> quiet_times;
  };

  virtual ~Bootstrap() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// "rank 3 on node2", or "the server node1 (10.0.0.1:9228)".
  virtual std::string name(int rank) const = 0;

  /// Gives name() a rank's host name. Only a socket's bootstrap does not know it already.
  virtual void learn_host(int /*rank*/, const std::string& /*host*/) {}

  /// The IP address at which the other ranks reach `rank`. Empty if that is not known.
  virtual std::string address(int rank) const = 0;

  /// Equal for ranks that share their network interfaces.
  virtual std::uint64_t host_id(int rank) const = 0;

  virtual void send(int to, std::string_view bytes) = 0;
  virtual std::string receive(int from) = 0;

  virtual std::string broadcast(std::string_view bytes, int root) = 0;
  virtual std::vector<std::string> allgather(std::string_view bytes) = 0;
  virtual void barrier() = 0;

  /// Runs `local`, which must not use the bootstrap. If it throws on any rank, all ranks throw
  /// that error, with its ErrorType.
  virtual void together(const std::function<void()>& local) = 0;

  /// From now on the watchdog ends all ranks, with one message, if one dies or freezes or nothing moves.
  virtual void start_heartbeat(Watchdog& watchdog) = 0;

  /// Call at the end of a run: from now on, a rank that exits is not reported as dead.
  virtual void allow_leaving() = 0;

  /// Ends all ranks with this error, once the heartbeat runs. It runs no destructor, since closing an
  /// endpoint may wait for a dead peer.
  [[noreturn]] virtual void abort(const std::exception& error) = 0;

  /// Lets the others see at once that this rank is ending, where that is possible. For any thread.
  virtual void hang_up() {}

  /// The heartbeat's message for a run in which nothing moves. `waits` may say who waits for whom.
  virtual std::string describe_stall(std::string_view waits) const = 0;

  /// How long another rank may stay silent.
  Duration timeout() const { return timeout_; }
  void set_timeout(Duration timeout) { timeout_ = timeout; }

  WaitPolicy& wait_policy() { return wait_policy_; }

  Deadline deadline(bool yield = false) const {
    return Deadline(wait_policy_.limited ? timeout() : Duration::max(), yield || wait_policy_.yield);
  }

  /// Extends an expired deadline if data is still moving to or from `rank`. True if the wait goes on.
  bool extend(Deadline& deadline, int rank) const {
    return std::ranges::any_of(wait_policy_.quiet_times,
                               [&](const auto& quiet_time) { return deadline.extend(quiet_time(rank)); });
  }

  Activity& activity() { return job_ != nullptr ? job_->activity_ : activity_; }
  void set_awaited(int rank, int rail = -1) {
    activity().set_awaited({rank < 0 ? rank : rank_in_job(rank), rail});
  }

  /// Makes this a group of a larger job, whose heartbeat then watches its waits. Messages give the job's
  /// ranks.
  void join(Bootstrap& job, std::vector<int> members) {
    job_ = &job;
    members_ = std::move(members);
    wait_policy_.limited = job.wait_policy_.limited;
  }
  int rank_in_job(int rank) const { return job_ != nullptr ? members_[rank] : rank; }

 protected:
  Bootstrap(int rank, int size, Duration timeout) : rank_(rank), size_(size), timeout_(timeout) {}

 private:
  Activity activity_;  // first, as it is aligned to a cache line
  int rank_;
  int size_;
  std::atomic<Duration> timeout_;
  WaitPolicy wait_policy_;
  Bootstrap* job_ = nullptr;
  std::vector<int> members_;
};

}  // namespace fabmark::bootstrap
