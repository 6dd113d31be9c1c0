#pragma once

#include <mpi.h>

#include <cstring>
#include <memory>
#include <optional>

#include "bootstrap/heartbeat.hpp"

namespace fabmark::bootstrap {

/// Throws a FabricError unless `code` is MPI_SUCCESS.
void check_mpi(const char* call, int code);

/// Which ranks may talk to each other. Only `any` uses MPI's collectives, on a duplicate of the communicator.
/// The others send messages on the communicator as it is. Going through rank 0 is slow, but gets round a dead
/// link between two other ranks.
enum class Routing { any, through_rank_0, along_a_tree };

/// A rank of a group that has no communicator of its own, and borrows that of a larger one.
struct Member {
  int rank;     ///< in the borrowed communicator
  int tag = 0;  ///< of what it sends. Groups that talk at the same time need different ones
};

/// The bootstrap of the ranks of an MPI communicator. It uses only non-blocking calls, so that each wait can
/// have a deadline.
class MpiBootstrap final : public Bootstrap {
 public:
  /// With `members`, it is of these ranks alone, and `routing` must not be `any`.
  MpiBootstrap(MPI_Comm ranks, Duration timeout, Routing routing = Routing::any,
               std::vector<Member> members = {});
  ~MpiBootstrap() override;

  MPI_Comm comm() const { return comm_; }
  const std::string& host(int rank) const { return hosts_[rank]; }

  /// False once a wait has failed, or MPI has been finalised.
  bool usable() const;

  std::string name(int rank) const override {
    return fmt::format("rank {} on {}", rank_in_job(rank), hosts_[rank]);
  }
  std::string address(int /*rank*/) const override { return one_host_ ? "127.0.0.1" : ""; }
  std::uint64_t host_id(int rank) const override { return host_ids_[rank]; }

  void send(int to, std::string_view bytes) override;
  std::string receive(int from) override;
  std::string broadcast(std::string_view bytes, int root) override;
  std::vector<std::string> allgather(std::string_view bytes) override;
  void barrier() override { all(true); }
  void together(const std::function<void()>& local) override { together(local, {}); }

  /// The same, and in the same message replaces each of `values` by its maximum over the ranks.
  void together(const std::function<void()>& local, std::span<std::int64_t> values);

  void start_heartbeat(Watchdog& watchdog) override;
  void allow_leaving() override;
  [[noreturn]] void abort(const std::exception& error) override { heartbeat_->abort(error); }
  std::string describe_stall(std::string_view waits) const override;

  /// These send the bytes of a trivially copyable value, which is safe as all ranks run one build.
  template <class Plain>
  std::vector<Plain> allgather_plain(const Plain& value) {
    std::vector<Plain> values(static_cast<std::size_t>(size()));
    std::memcpy(values.data(), allgather_bytes(&value, sizeof value), values.size() * sizeof value);
    return values;
  }

  template <class Plain>
  Plain broadcast_plain(Plain value, int root) {
    broadcast({reinterpret_cast<const char*>(&value), sizeof value}, root)
        .copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  template <class Plain>
  void send_plain(int to, const Plain& value) {
    send(to, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  template <class Plain>
  Plain receive_plain(int from) {
    Plain value{};
    receive(from).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// Sends values[i] to rank i, and returns what each rank sent to this one.
  std::vector<std::size_t> alltoall(std::span<const std::size_t> values);

  /// In place, with MPI_MAX, MPI_MIN or MPI_SUM.
  void reduce(std::span<std::int64_t> values, MPI_Op op);
  std::int64_t reduce(std::int64_t value, MPI_Op op);
  bool all(bool condition) { return reduce(condition ? 1 : 0, MPI_MIN) == 1; }

  /// Throws a UsageError on all ranks, with both values, if any differs from rank 0's.
  void require_same(std::span<const OptionValue> options);

 private:
  char* mpi_buffer(std::size_t bytes);
  const char* allgather_bytes(const void* mine, std::size_t bytes);
  void await(int peer, const std::function<bool()>& done);
  void perform(const char* call, int peer, const std::function<int(MPI_Request*)>& start);
  Member member(int rank) const { return members_.empty() ? Member{rank} : members_[rank]; }
  std::string combine_in_rank_0(std::string bytes,
                                const std::function<void(std::string&, const std::string&)>& combine);

  Routing routing_;
  MPI_Comm comm_;
  std::vector<Member> members_;
  std::vector<std::string> hosts_;
  std::vector<std::uint64_t> host_ids_;
  bool one_host_ = false;

  // MPI is given only this buffer. A collective cannot be cancelled, so after a timeout the buffer is leaked.
  std::unique_ptr<std::vector<char>> buffer_ = std::make_unique<std::vector<char>>();
  const Watchdog* watchdog_ = nullptr;
  std::optional<Heartbeat> heartbeat_;
};

}  // namespace fabmark::bootstrap
