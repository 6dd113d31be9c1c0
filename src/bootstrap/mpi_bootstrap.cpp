#include "bootstrap/mpi_bootstrap.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <tuple>

#include "bootstrap/heartbeat_sockets.hpp"
#include "util/host.hpp"

namespace fabmark::bootstrap {
namespace {

bool mpi_is_running() {
  int initialised = 0;
  int finalised = 0;
  MPI_Initialized(&initialised);
  MPI_Finalized(&finalised);
  return initialised != 0 && finalised == 0;
}

/// `query` is MPI_Comm_rank or MPI_Comm_size.
int ask(MPI_Comm ranks, int (*query)(MPI_Comm, int*)) {
  if (!mpi_is_running()) fail<UsageError>("a communicator is made between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) fail<UsageError>("a communicator cannot be made from MPI_COMM_NULL");
  int answer = 0;
  query(ranks, &answer);
  return answer;
}

int rank_among(const std::vector<Member>& members, int rank) {
  return members.empty()
             ? rank
             : static_cast<int>(std::ranges::find(members, rank, &Member::rank) - members.begin());
}

void concatenate(std::string& all, const std::string& more) { all += more; }

}  // namespace

void check_mpi(const char* call, int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  fail<FabricError>("{} failed: {}", call, text.data());
}

MpiBootstrap::MpiBootstrap(MPI_Comm ranks, Duration timeout, Routing routing, std::vector<Member> members)
    : Bootstrap(rank_among(members, ask(ranks, MPI_Comm_rank)),
                members.empty() ? ask(ranks, MPI_Comm_size) : static_cast<int>(members.size()), timeout),
      routing_(routing),
      comm_(ranks),
      members_(std::move(members)) {
  if (routing == Routing::any) {
    auto* duplicate = reinterpret_cast<MPI_Comm*>(mpi_buffer(sizeof(MPI_Comm)));
    perform("MPI_Comm_idup", -1, [&](auto request) { return MPI_Comm_idup(ranks, duplicate, request); });
    comm_ = *duplicate;
  }
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  hosts_ = allgather(host_name());
  host_ids_ = allgather_plain<std::uint64_t>(network_id());
  one_host_ = std::ranges::count(host_ids_, host_ids_[0]) == size();
}

MpiBootstrap::~MpiBootstrap() {
  if (usable() && routing_ == Routing::any) MPI_Comm_free(&comm_);
}

bool MpiBootstrap::usable() const { return mpi_is_running() && buffer_ != nullptr; }

char* MpiBootstrap::mpi_buffer(std::size_t bytes) {
  if (!buffer_) fail<FabricError>("the ranks have lost touch after an earlier failure");
  if (buffer_->size() < bytes + 1) buffer_->resize(bytes + 1);
  return buffer_->data();
}

void MpiBootstrap::await(int peer, const std::function<bool()>& done) try {
  const Activity::Waiting waiting(activity());
  set_awaited(peer);
  for (Deadline limit = deadline(); !done();) {
    wait_policy().while_waiting.run();
    if (limit.idle() && !extend(limit, peer)) {
      fail<FabricError>("rank {} has waited {} s for {}, which may have died, frozen or skipped this call",
                        rank(), in_seconds(timeout()), peer < 0 ? "another rank" : name(peer));
    }
  }
} catch (...) {
  std::ignore = buffer_.release();
  throw;
}

void MpiBootstrap::perform(const char* call, int peer, const std::function<int(MPI_Request*)>& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(call, start(&request));
  await(peer, [&request] {
    int done = 0;
    check_mpi("MPI_Test", MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    return done != 0;
  });
}

void MpiBootstrap::send(int to, std::string_view bytes) {
  char* buffer = mpi_buffer(bytes.size());
  const auto length = static_cast<int>(bytes.copy(buffer, bytes.size()));
  perform("MPI_Isend", to, [&](auto request) {
    return MPI_Isend(buffer, length, MPI_BYTE, member(to).rank, member(rank()).tag, comm_, request);
  });
}

std::string MpiBootstrap::receive(int from) {
  const Member sender = member(from);
  MPI_Status status;
  await(from, [&] {
    int arrived = 0;
    check_mpi("MPI_Iprobe", MPI_Iprobe(sender.rank, sender.tag, comm_, &arrived, &status));
    return arrived != 0;
  });
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  char* buffer = mpi_buffer(length);
  perform("MPI_Irecv", from, [&](auto request) {
    return MPI_Irecv(buffer, length, MPI_BYTE, sender.rank, sender.tag, comm_, request);
  });
  return {buffer, buffer + length};
}

/// Combines the bytes of all ranks, in their order, up a k-nomial tree, and sends the result back down.
std::string MpiBootstrap::combine_in_rank_0(
    std::string bytes, const std::function<void(std::string&, const std::string&)>& combine) {
  const int radix = routing_ == Routing::through_rank_0 ? size() : 4;
  std::vector<int> children;
  int step = 1;
  for (; step < size() && rank() % (step * radix) == 0; step *= radix) {
    for (int child = rank() + step; child < std::min(rank() + step * radix, size()); child += step)
      combine(bytes, receive(children.emplace_back(child)));
  }
  if (rank() != 0) {
    const int parent = rank() - rank() % (step * radix);
    send(parent, bytes);
    bytes = receive(parent);
  }
  for (const int child : children) send(child, bytes);
  return bytes;
}

std::string MpiBootstrap::broadcast(std::string_view bytes, int root) {
  if (rank() != root) bytes = {};
  if (routing_ != Routing::any) return combine_in_rank_0(std::string(bytes), concatenate);
  const auto length = static_cast<int>(reduce(std::ssize(bytes), MPI_MAX));
  if (length == 0) return "";  // see allgather
  char* buffer = mpi_buffer(length);
  bytes.copy(buffer, bytes.size());
  perform("MPI_Ibcast", -1,
          [&](auto request) { return MPI_Ibcast(buffer, length, MPI_BYTE, root, comm_, request); });
  return {buffer, buffer + length};
}

const char* MpiBootstrap::allgather_bytes(const void* mine, std::size_t bytes) {
  if (routing_ != Routing::any) {
    const std::string all = combine_in_rank_0({static_cast<const char*>(mine), bytes}, concatenate);
    return static_cast<char*>(std::memcpy(mpi_buffer(all.size()), all.data(), all.size()));
  }
  char* all = mpi_buffer(bytes * size());
  std::memcpy(all + bytes * rank(), mine, bytes);
  perform("MPI_Iallgather", -1, [&](auto request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_, request);
  });
  return all;
}

std::vector<std::string> MpiBootstrap::allgather(std::string_view bytes) {
  const std::vector<std::size_t> lengths = allgather_plain(bytes.size());
  std::string padded(bytes);
  // Under UCC, a non-blocking collective of zero bytes never completes.
  padded.resize(std::max<std::size_t>(std::ranges::max(lengths), 1));
  const char* all = allgather_bytes(padded.data(), padded.size());
  std::vector<std::string> texts(lengths.size());
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].assign(all + i * padded.size(), lengths[i]);
  return texts;
}

std::vector<std::size_t> MpiBootstrap::alltoall(std::span<const std::size_t> values) {
  constexpr int each = sizeof values[0];
  char* sent = static_cast<char*>(
      std::memcpy(mpi_buffer(2 * values.size_bytes()), values.data(), values.size_bytes()));
  char* received = sent + values.size_bytes();
  perform("MPI_Ialltoall", -1, [&](auto request) {
    return MPI_Ialltoall(sent, each, MPI_BYTE, received, each, MPI_BYTE, comm_, request);
  });
  std::vector<std::size_t> own(values.size());
  std::memcpy(own.data(), received, values.size_bytes());
  return own;
}

void MpiBootstrap::reduce(std::span<std::int64_t> values, MPI_Op op) {
  if (values.empty()) return;  // see allgather
  const auto count = static_cast<int>(values.size());
  auto* bytes = reinterpret_cast<char*>(values.data());
  if (routing_ != Routing::any) {
    const auto combine = [&](std::string& total, const std::string& more) {
      MPI_Reduce_local(more.data(), total.data(), count, MPI_INT64_T, op);
    };
    combine_in_rank_0({bytes, values.size_bytes()}, combine).copy(bytes, values.size_bytes());
    return;
  }
  void* buffer = std::memcpy(mpi_buffer(values.size_bytes()), bytes, values.size_bytes());
  perform("MPI_Iallreduce", -1, [&](auto request) {
    return MPI_Iallreduce(MPI_IN_PLACE, buffer, count, MPI_INT64_T, op, comm_, request);
  });
  std::memcpy(bytes, buffer, values.size_bytes());
}

std::int64_t MpiBootstrap::reduce(std::int64_t value, MPI_Op op) {
  reduce({&value, 1}, op);
  return value;
}

void MpiBootstrap::together(const std::function<void()>& local, std::span<std::int64_t> values) {
  std::string error;
  std::optional<ErrorType> type;
  try {
    local();
  } catch (const std::exception& thrown) {
    error = message_of(thrown);
    type = type_of(thrown);
  }
  std::vector<std::int64_t> maxima(values.begin(), values.end());
  maxima.push_back(type ? -rank() : -size());
  reduce(maxima, MPI_MAX);
  std::copy_n(maxima.begin(), values.size(), values.begin());
  const auto first = static_cast<int>(-maxima.back());
  if (first == size()) return;

  std::string message = broadcast(error, first);
  if (!all(message == error)) message = fmt::format("{}: {}", name(first), message);
  const std::int64_t first_type = reduce(rank() == first ? static_cast<std::int64_t>(*type) : 0, MPI_MAX);
  throw_as(static_cast<ErrorType>(first_type), message);
}

void MpiBootstrap::require_same(std::span<const OptionValue> options) {
  std::string own;
  for (const OptionValue& option : options) own.append(option.value).push_back('\0');
  std::istringstream values(broadcast(own, 0));
  std::vector<OptionValue> first(options.begin(), options.end());
  for (OptionValue& option : first) std::getline(values, option.value, '\0');
  together(
      [&] { require_same_options(options, first, "the ranks disagree on {}: {} here, but {} on rank 0"); });
}

void MpiBootstrap::start_heartbeat(Watchdog& watchdog) {
  std::optional<std::vector<Socket>> sockets = connect_to_rank_0(*this);
  if (!sockets && rank() == 0)
    tell_user("not all ranks reach rank 0 by TCP, so a frozen rank cannot be named");
  watchdog_ = &watchdog;
  heartbeat_.emplace(*this, watchdog, std::move(sockets).value_or(std::vector<Socket>()));
  // A rank that waits for a slow link between two others sees nothing move. Only the whole job can tell.
  wait_policy().limited = false;
}

void MpiBootstrap::allow_leaving() {
  heartbeat_->allow_leaving();
  barrier();
  heartbeat_.reset();
  wait_policy().limited = true;
}

std::string MpiBootstrap::describe_stall(std::string_view waits) const {
  return fmt::format(
      "no data has moved for {} s during {}: {}. Check the links and firewalls between them, or raise "
      "--timeout",
      in_seconds(timeout()), watchdog_->phase(), waits);
}

}  // namespace fabmark::bootstrap
