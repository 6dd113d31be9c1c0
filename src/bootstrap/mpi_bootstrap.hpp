#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/activity.hpp"
#include "util/clock.hpp"

namespace fabmark::bootstrap {

/// Throws a FabricError unless `code` is MPI_SUCCESS.
void check_mpi(const char* call, int code);

/// Which ranks may talk to each other. Going through rank 0 is slower, but gets round a dead link between two
/// others. It takes the communicator as it is, since duplicating one is a collective too.
enum class Routing { any, through_rank_0 };

/// The ranks of a job, and the little that they say to each other through MPI: addresses, options, errors and
/// timings. Unless noted, all ranks make each call together. Every call has a deadline.
class MpiBootstrap {
 public:
  /// How waits behave.
  struct WaitPolicy {
    Duration timeout;
    bool yield = true;
    std::function<void()> while_waiting;  ///< keeps an endpoint's transfers moving
  };

  /// A value on which all ranks must agree, under the name by which the user knows it.
  struct OptionValue {
    std::string_view name;
    std::string value;
  };

  MpiBootstrap(MPI_Comm ranks, Duration timeout, Routing routing = Routing::any);
  MpiBootstrap(const MpiBootstrap&) = delete;
  MpiBootstrap& operator=(const MpiBootstrap&) = delete;
  ~MpiBootstrap();

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm comm() const { return comm_; }
  const std::string& host(int rank) const { return hosts_[rank]; }

  /// "rank 3 on node2".
  std::string name(int rank) const;

  WaitPolicy& wait_policy() { return wait_policy_; }
  Activity& activity() { return activity_; }

  /// False once a wait has failed, or MPI has been finalised.
  bool usable() const;

  void barrier();
  std::string broadcast(std::string_view text, int root = 0);
  std::vector<std::string> allgather(std::string_view text);

  template <class Plain>
  std::vector<Plain> allgather_plain(const Plain& value) {
    std::vector<Plain> values(static_cast<std::size_t>(size_));
    std::memcpy(values.data(), allgather_bytes(&value, sizeof value), values.size() * sizeof value);
    return values;
  }

  /// In place, with MPI_MAX, MPI_MIN or MPI_SUM.
  void reduce(std::span<std::int64_t> values, MPI_Op op);
  std::int64_t reduce(std::int64_t value, MPI_Op op);
  bool all(bool condition) { return reduce(condition ? 1 : 0, MPI_MIN) == 1; }

  /// Between two ranks only.
  void send(std::int64_t value, int to);
  std::int64_t receive(int from);

  /// The same with the caller's memory, which must never be freed if they throw. Fewer bytes may arrive.
  void send_bytes(const void* data, std::size_t bytes, int to);
  void receive_bytes(void* data, std::size_t bytes, int from);

  /// Runs `local`, which must not use the team. If it throws on any rank, this throws on all, naming that
  /// rank.
  void together(const std::function<void()>& local);

  /// Throws a UsageError on all ranks, with both values, if any differs from rank 0's.
  void require_same(std::span<const OptionValue> terms);

  /// Waits for a request of the caller's own, whose buffers must then never be freed if this throws.
  void await(MPI_Request& request, int peer = -1);

 private:
  std::byte* staging(std::size_t bytes);
  const std::byte* allgather_bytes(const void* mine, std::size_t bytes);
  template <class Start>
  void perform(const char* call, int peer, const Start& start);

  void spread_from_rank_0(void* data, std::size_t bytes);
  void reduce_through_rank_0(std::span<std::int64_t> values, MPI_Op op);

  Activity activity_;  // first, as it is aligned to a cache line
  Routing routing_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
  std::vector<std::string> hosts_;
  WaitPolicy wait_policy_;

  // A collective cannot be cancelled, so MPI only ever sees this memory, which is left to it after a timeout.
  std::unique_ptr<std::vector<std::byte>> staging_ = std::make_unique<std::vector<std::byte>>();
};

}  // namespace fabmark::bootstrap
