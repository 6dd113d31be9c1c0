#include "bootstrap/mpi_bootstrap.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "util/deadline.hpp"
#include "util/error.hpp"
#include "util/host.hpp"

namespace fabmark::bootstrap {

void check_mpi(const char* call, int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  fail<FabricError>("{} failed: {}", call, text.data());
}

template <class Start>
void MpiBootstrap::perform(const char* call, int peer, const Start& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(call, start(&request));
  await(request, peer);
}

MpiBootstrap::MpiBootstrap(MPI_Comm ranks, Duration timeout, Routing routing)
    : routing_(routing), comm_(ranks), wait_policy_{timeout} {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised == 0 || !usable())
    fail<UsageError>("a communicator is made between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) fail<UsageError>("a communicator cannot be made from MPI_COMM_NULL");
  MPI_Comm_rank(ranks, &rank_);
  MPI_Comm_size(ranks, &size_);

  if (routing == Routing::any) {
    auto* duplicate = reinterpret_cast<MPI_Comm*>(staging(sizeof(MPI_Comm)));
    perform("MPI_Comm_idup", -1,
            [&](MPI_Request* request) { return MPI_Comm_idup(ranks, duplicate, request); });
    comm_ = *duplicate;
  }
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);

  hosts_ = allgather(host_name());
}

MpiBootstrap::~MpiBootstrap() {
  if (usable() && routing_ == Routing::any) MPI_Comm_free(&comm_);
}

std::string MpiBootstrap::name(int rank) const { return fmt::format("rank {} on {}", rank, hosts_[rank]); }

bool MpiBootstrap::usable() const {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised == 0 && staging_ != nullptr;
}

std::byte* MpiBootstrap::staging(std::size_t bytes) {
  if (!staging_) fail<FabricError>("the ranks have lost touch after an earlier failure");
  if (staging_->size() < bytes + 1) staging_->resize(bytes + 1);
  return staging_->data();
}

void MpiBootstrap::await(MPI_Request& request, int peer) {
  const Activity::Waiting waiting(activity_);
  activity_.set_awaited(peer);
  try {
    int done = 0;
    for (Deadline deadline(wait_policy_.timeout, wait_policy_.yield);;) {
      check_mpi("MPI_Test", MPI_Test(&request, &done, MPI_STATUS_IGNORE));
      if (done != 0) return;
      if (wait_policy_.while_waiting) wait_policy_.while_waiting();
      if (deadline.idle()) {
        fail<FabricError>("rank {} has waited {} s for {}, which may have died, frozen or skipped this call",
                          rank_, in_seconds(wait_policy_.timeout), peer < 0 ? "another rank" : name(peer));
      }
    }
  } catch (...) {
    std::ignore = staging_.release();
    throw;
  }
}

void MpiBootstrap::barrier() {
  if (routing_ == Routing::through_rank_0) return static_cast<void>(all(true));
  staging(0);
  perform("MPI_Ibarrier", -1, [&](MPI_Request* request) { return MPI_Ibarrier(comm_, request); });
}

std::string MpiBootstrap::broadcast(std::string_view text, int root) {
  const auto length = static_cast<int>(reduce(rank_ == root ? std::ssize(text) : 0, MPI_MAX));
  auto* buffer = reinterpret_cast<char*>(staging(length));
  if (rank_ == root) text.copy(buffer, text.size());
  if (routing_ == Routing::through_rank_0) {
    if (root != 0 && rank_ == root) send_bytes(buffer, length, 0);
    if (root != 0 && rank_ == 0) receive_bytes(buffer, length, root);
    spread_from_rank_0(buffer, length);
    return {buffer, buffer + length};
  }
  perform("MPI_Ibcast", -1,
          [&](MPI_Request* request) { return MPI_Ibcast(buffer, length, MPI_CHAR, root, comm_, request); });
  return {buffer, buffer + length};
}

const std::byte* MpiBootstrap::allgather_bytes(const void* mine, std::size_t bytes) {
  std::byte* all = staging(bytes * size_);
  std::memcpy(all + bytes * rank_, mine, bytes);
  if (routing_ == Routing::through_rank_0) {
    if (rank_ != 0) send_bytes(all + bytes * rank_, bytes, 0);
    for (int from = 1; rank_ == 0 && from < size_; ++from) receive_bytes(all + bytes * from, bytes, from);
    spread_from_rank_0(all, bytes * size_);
    return all;
  }
  perform("MPI_Iallgather", -1, [&](MPI_Request* request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_, request);
  });
  return all;
}

std::vector<std::string> MpiBootstrap::allgather(std::string_view text) {
  const std::vector<std::size_t> lengths = allgather_plain(text.size());
  std::string padded(text);
  padded.resize(*std::max_element(lengths.begin(), lengths.end()));
  const auto* all = reinterpret_cast<const char*>(allgather_bytes(padded.data(), padded.size()));
  std::vector<std::string> texts(lengths.size());
  for (std::size_t rank = 0; rank < texts.size(); ++rank)
    texts[rank].assign(all + rank * padded.size(), lengths[rank]);
  return texts;
}

void MpiBootstrap::reduce(std::span<std::int64_t> values, MPI_Op op) {
  if (routing_ == Routing::through_rank_0) return reduce_through_rank_0(values, op);
  std::byte* buffer = staging(values.size_bytes());
  std::memcpy(buffer, values.data(), values.size_bytes());
  perform("MPI_Iallreduce", -1, [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, buffer, static_cast<int>(values.size()), MPI_INT64_T, op, comm_,
                          request);
  });
  std::memcpy(values.data(), buffer, values.size_bytes());
}

std::int64_t MpiBootstrap::reduce(std::int64_t value, MPI_Op op) {
  reduce({&value, 1}, op);
  return value;
}

void MpiBootstrap::reduce_through_rank_0(std::span<std::int64_t> values, MPI_Op op) {
  const std::size_t bytes = values.size_bytes();
  auto* total = static_cast<std::byte*>(std::memcpy(staging(2 * bytes), values.data(), bytes));
  if (rank_ != 0) send_bytes(total, bytes, 0);
  for (int from = 1; rank_ == 0 && from < size_; ++from) {
    receive_bytes(total + bytes, bytes, from);
    MPI_Reduce_local(total + bytes, total, static_cast<int>(values.size()), MPI_INT64_T, op);
  }
  spread_from_rank_0(total, bytes);
  std::memcpy(values.data(), total, bytes);
}

void MpiBootstrap::spread_from_rank_0(void* data, std::size_t bytes) {
  if (rank_ != 0) return receive_bytes(data, bytes, 0);
  for (int to = 1; to < size_; ++to) send_bytes(data, bytes, to);
}

void MpiBootstrap::send_bytes(const void* data, std::size_t bytes, int to) {
  perform("MPI_Isend", to, [&](MPI_Request* request) {
    return MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, to, 0, comm_, request);
  });
}

void MpiBootstrap::receive_bytes(void* data, std::size_t bytes, int from) {
  perform("MPI_Irecv", from, [&](MPI_Request* request) {
    return MPI_Irecv(data, static_cast<int>(bytes), MPI_BYTE, from, 0, comm_, request);
  });
}

void MpiBootstrap::send(std::int64_t value, int to) {
  send_bytes(std::memcpy(staging(sizeof value), &value, sizeof value), sizeof value, to);
}

std::int64_t MpiBootstrap::receive(int from) {
  std::int64_t value = 0;
  receive_bytes(staging(sizeof value), sizeof value, from);
  std::memcpy(&value, staging_->data(), sizeof value);
  return value;
}

void MpiBootstrap::together(const std::function<void()>& local) {
  std::string error;
  bool of_fabric = false;
  try {
    local();
  } catch (const std::exception& thrown) {
    error = thrown.what();
    of_fabric = exit_status_for(thrown) == ExitStatus::fabric_failed;
  }
  const auto first = static_cast<int>(reduce(error.empty() ? size_ : rank_, MPI_MIN));
  if (first == size_) return;

  std::string message = broadcast(error, first);
  if (!all(message == error)) message = fmt::format("{}: {}", name(first), message);
  if (all(rank_ != first || of_fabric)) throw FabricError(message);
  throw UsageError(message);
}

void MpiBootstrap::require_same(std::span<const OptionValue> terms) {
  std::string mine;
  for (const OptionValue& term : terms) mine.append(term.value).push_back('\0');
  const std::string first = broadcast(mine);
  together([&] {
    const char* theirs = first.c_str();
    for (const OptionValue& term : terms) {
      if (term.value != theirs) {
        fail<UsageError>("the ranks disagree on {}: {} here, but {} on rank 0", term.name, term.value,
                         theirs);
      }
      theirs +=
          std::min(term.value.size() + 1, static_cast<std::size_t>(first.c_str() + first.size() - theirs));
    }
  });
}

}  // namespace fabmark::bootstrap
