#include "team/team.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "core/deadline.hpp"
#include "core/error.hpp"

namespace fabmark {

void check_mpi(const char* call, int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  fail<FabricError>("{} failed: {}", call, text.data());
}

template <class Start>
void Team::perform(const char* call, int peer, const Start& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(call, start(&request));
  await(request, peer);
}

Team::Team(MPI_Comm ranks, Duration timeout) : patience_{timeout} {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised == 0 || !usable())
    fail<UsageError>("a communicator is made between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) fail<UsageError>("a communicator cannot be made from MPI_COMM_NULL");
  MPI_Comm_rank(ranks, &rank_);
  MPI_Comm_size(ranks, &size_);

  auto* duplicate = reinterpret_cast<MPI_Comm*>(staging(sizeof(MPI_Comm)));
  perform("MPI_Comm_idup", -1,
          [&](MPI_Request* request) { return MPI_Comm_idup(ranks, duplicate, request); });
  comm_ = *duplicate;
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);

  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  hosts_ = allgather(host.data());
}

Team::~Team() {
  if (usable()) MPI_Comm_free(&comm_);
}

std::string Team::name(int rank) const { return fmt::format("rank {} on {}", rank, hosts_[rank]); }

bool Team::usable() const {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised == 0 && staging_ != nullptr;
}

std::byte* Team::staging(std::size_t bytes) {
  if (!staging_) fail<FabricError>("the ranks have lost touch after an earlier failure");
  if (staging_->size() < bytes + 1) staging_->resize(bytes + 1);
  return staging_->data();
}

void Team::await(MPI_Request& request, int peer) {
  const Activity::Waiting waiting(activity_);
  activity_.set_awaited(peer);
  try {
    int done = 0;
    for (Deadline deadline(patience_.timeout, patience_.yield);;) {
      check_mpi("MPI_Test", MPI_Test(&request, &done, MPI_STATUS_IGNORE));
      if (done != 0) return;
      if (patience_.meanwhile) patience_.meanwhile();
      if (deadline.idle()) {
        fail<FabricError>("rank {} has waited {} s for {}, which may have died, frozen or skipped this call",
                          rank_, in_seconds(patience_.timeout), peer < 0 ? "another rank" : name(peer));
      }
    }
  } catch (...) {
    std::ignore = staging_.release();
    throw;
  }
}

void Team::barrier() {
  staging(0);
  perform("MPI_Ibarrier", -1, [&](MPI_Request* request) { return MPI_Ibarrier(comm_, request); });
}

std::string Team::broadcast(std::string_view text, int root) {
  const auto length = static_cast<int>(reduce(rank_ == root ? std::ssize(text) : 0, MPI_MAX));
  auto* buffer = reinterpret_cast<char*>(staging(length));
  if (rank_ == root) text.copy(buffer, text.size());
  perform("MPI_Ibcast", -1,
          [&](MPI_Request* request) { return MPI_Ibcast(buffer, length, MPI_CHAR, root, comm_, request); });
  return {buffer, buffer + length};
}

const std::byte* Team::allgather_bytes(const void* mine, std::size_t bytes) {
  std::byte* all = staging(bytes * size_);
  std::memcpy(all + bytes * rank_, mine, bytes);
  perform("MPI_Iallgather", -1, [&](MPI_Request* request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_, request);
  });
  return all;
}

std::vector<std::string> Team::allgather(std::string_view text) {
  const std::vector<std::size_t> lengths = allgather_plain(text.size());
  std::string padded(text);
  padded.resize(*std::max_element(lengths.begin(), lengths.end()));
  const auto* all = reinterpret_cast<const char*>(allgather_bytes(padded.data(), padded.size()));
  std::vector<std::string> texts(lengths.size());
  for (std::size_t rank = 0; rank < texts.size(); ++rank)
    texts[rank].assign(all + rank * padded.size(), lengths[rank]);
  return texts;
}

void Team::reduce(std::span<std::int64_t> values, MPI_Op op) {
  std::byte* buffer = staging(values.size_bytes());
  std::memcpy(buffer, values.data(), values.size_bytes());
  perform("MPI_Iallreduce", -1, [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, buffer, static_cast<int>(values.size()), MPI_INT64_T, op, comm_,
                          request);
  });
  std::memcpy(values.data(), buffer, values.size_bytes());
}

std::int64_t Team::reduce(std::int64_t value, MPI_Op op) {
  reduce({&value, 1}, op);
  return value;
}

void Team::send(std::int64_t value, int to) {
  void* buffer = std::memcpy(staging(sizeof value), &value, sizeof value);
  perform("MPI_Isend", to,
          [&](MPI_Request* request) { return MPI_Isend(buffer, 1, MPI_INT64_T, to, 0, comm_, request); });
}

std::int64_t Team::receive(int from) {
  std::int64_t value = 0;
  void* buffer = staging(sizeof value);
  perform("MPI_Irecv", from,
          [&](MPI_Request* request) { return MPI_Irecv(buffer, 1, MPI_INT64_T, from, 0, comm_, request); });
  std::memcpy(&value, buffer, sizeof value);
  return value;
}

void Team::together(const std::function<void()>& local) {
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

void Team::require_same(std::span<const Term> terms) {
  std::string mine;
  for (const Term& term : terms) mine.append(term.value).push_back('\0');
  const std::string first = broadcast(mine);
  together([&] {
    const char* theirs = first.c_str();
    for (const Term& term : terms) {
      if (term.value != theirs) {
        fail<UsageError>("the ranks disagree on {}: {} here, but {} on rank 0", term.name, term.value,
                         theirs);
      }
      theirs +=
          std::min(term.value.size() + 1, static_cast<std::size_t>(first.c_str() + first.size() - theirs));
    }
  });
}

}  // namespace fabmark
