#include "bench/profile/recorder/recorder.hpp"

#include <algorithm>
#include <bit>

#include "pmpi/common/ranks.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// A bin tells so many calls apart, and holds all as one once there are more.
constexpr std::size_t most_variants = 8;

/// The collectives of further sets of ranks are timed, but not described.
constexpr std::size_t most_sets_of_ranks = 1024;

/// SplitMix64's last step, which spreads consecutive numbers evenly.
std::uint64_t scrambled(std::uint64_t number) {
  number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
  number = (number ^ number >> 27) * 0x94d049bb133111eb;
  return number ^ number >> 31;
}

std::uint64_t bin_of(const CallArguments& call) {
  const CallForm& form = call.form;
  std::uint64_t key = std::bit_width(call.size);
  for (const std::size_t field :
       {form.function(), static_cast<std::size_t>(form.type), static_cast<std::size_t>(form.op),
        std::size_t{form.is_stand_in}, std::size_t{form.in_place}})
    key = key << 8 | field;
  return key;
}

double nanoseconds(Duration time) { return static_cast<double>(time.count()); }

}  // namespace

Recorder::Recorder() : comm_(pmpi::meet_all_ranks("Every rank must be started by fabmark-profile")) {
  PMPI_Comm_rank(comm_, &rank_);
  PMPI_Comm_size(comm_, &size_);
  int level = 0;
  PMPI_Query_thread(&level);
  is_threaded_ = level == MPI_THREAD_MULTIPLE;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key_, nullptr);
  world_ = find_or_make(MPI_COMM_WORLD);
  for (int attempt = 0; attempt < 100; ++attempt) {
    const Clock::time_point before = Clock::now();
    clock_cost_ = std::min<Duration>(clock_cost_, Clock::now() - before);
  }
  PMPI_Barrier(comm_);
  began_ = Clock::now();
}

Recorder::Ranks* Recorder::look_up(MPI_Comm comm) {
  Ranks* ranks = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(comm, key_, static_cast<void*>(&ranks), &found);
  if (found == 0) PMPI_Comm_set_attr(comm, key_, ranks = find_or_make(comm));
  return ranks;
}

Recorder::Ranks* Recorder::find_or_make(MPI_Comm comm) {
  const std::vector<int> members = pmpi::members_of(comm);
  if (const auto known = all_ranks_.find(members); known != all_ranks_.end()) return &known->second;
  if (members.empty() || all_ranks_.size() == most_sets_of_ranks) return nullptr;
  Ranks& ranks = all_ranks_[members];
  for (const int member : members) ranks.hash = scrambled(ranks.hash + member + 1);
  ranks.rank = static_cast<int>(std::ranges::find(members, rank_) - members.begin());
  ranks.size = static_cast<int>(members.size());
  return &ranks;
}

void Recorder::add_collective(Ranks& ranks, const CallArguments& arguments, Clock::time_point start,
                              Duration time, const MPI_Request* request) {
  const double since_start = nanoseconds(start - began_);
  const double outside = since_start - time_in_collectives_;
  const double time_before = std::max(outside - std::exchange(time_outside_at_last_call_, outside), 0.0);
  time_in_collectives_ += nanoseconds(time);
  const std::uint64_t hash = scrambled(++ranks.calls[arguments.form.function()]);
  const Call call{&ranks, hash, since_start, time_before, nanoseconds(time)};
  if (request == nullptr) return count(call, arguments);
  pending_.emplace(*request, PendingCall{call, arguments});
  pending_count_.store(pending_.size(), std::memory_order_relaxed);
}

void Recorder::add_completion(std::span<const MPI_Request> before, std::span<const MPI_Request> after,
                              Duration time) {
  const std::ptrdiff_t active = std::ssize(before) - std::ranges::count(before, MPI_REQUEST_NULL);
  const Duration share = time / std::max<std::ptrdiff_t>(active, 1);
  std::ptrdiff_t collectives = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto pending = pending_.find(before[i]);
    if (pending == pending_.end()) continue;
    ++collectives;
    pending->second.time += nanoseconds(share);
    time_in_collectives_ += nanoseconds(share);
    if (after[i] != MPI_REQUEST_NULL) continue;
    count(pending->second, pending->second.arguments);
    pending_.erase(pending);
  }
  pending_count_.store(pending_.size(), std::memory_order_relaxed);
  if (collectives < active) add(&Recording::point_to_point, time - share * collectives);
}

Tally& Recorder::tally_for(const Call& call, const CallArguments& arguments) const {
  auto& tallies = call.ranks->bins[bin_of(arguments)].tallies;
  const Ranks::Bin::Variant variant{arguments.size, arguments.counts_hash, arguments.root};
  for (auto& [its_variant, tally] : tallies) {
    if (tally.is_binned || its_variant == variant) return tally;
  }
  if (tallies.size() == most_variants) {
    for (; tallies.size() > 1; tallies.pop_back()) tallies.front().second.add(tallies.back().second);
    return tallies.front().second;
  }
  const Tally::Member own{rank_, 0, std::vector<double>(std::max<std::size_t>(arguments.sent.size(), 1))};
  return tallies
      .emplace_back(variant, Tally{.form = arguments.form,
                                   .root = arguments.root,
                                   .group = call.ranks->hash,
                                   .group_size = call.ranks->size,
                                   .first_start = call.start,
                                   .members = {{call.ranks->rank, own}}})
      .second;
}

void Recorder::count(const Call& call, const CallArguments& arguments) const {
  Tally& tally = tally_for(call, arguments);
  tally.fingerprint += call.hash;
  tally.calls += 1;
  tally.time_between += call.time_before;
  Tally::Member& own = tally.members.begin()->second;
  own.time += call.time;
  const std::vector<std::uint64_t>& sent = arguments.sent;
  if (sent.empty()) own.bytes[0] += static_cast<double>(arguments.bytes);
  for (std::size_t peer = 0; peer < sent.size(); ++peer) own.bytes[peer] += static_cast<double>(sent[peer]);
  tally.add(CallSample{call.hash, 1, call.time, call.time, call.start, call.start, rank_});
}

/// Puts the samples' starts on rank 0's clock, and returns how far off they may be. A rank with another clock
/// takes it that all left the first and the last barrier together.
double Recorder::align_clocks() {
  PMPI_Barrier(comm_);
  const Clock::time_point asked = Clock::now();
  PMPI_Barrier(comm_);
  const Clock::time_point ended = Clock::now();
  const std::array own{static_cast<std::int64_t>(clock_id()), Duration(began_.time_since_epoch()).count(),
                       Duration(ended - began_).count()};
  std::array first = own;
  PMPI_Bcast(first.data(), 3, MPI_INT64_T, 0, comm_);
  const bool has_same_clock = first[0] == own[0];
  const double offset = has_same_clock ? static_cast<double>(own[1] - first[1]) : 0;
  const double rate = has_same_clock ? 1 : static_cast<double>(first[2]) / static_cast<double>(own[2]);
  for (Tally& tally : recording_.tallies) {
    for (CallSample& sample : tally.samples)
      sample.sum_of_starts = sample.last_start = offset + rate * sample.last_start;
  }
  double uncertainty = has_same_clock ? 0 : nanoseconds(ended - asked);
  PMPI_Allreduce(MPI_IN_PLACE, &uncertainty, 1, MPI_DOUBLE, MPI_MAX, comm_);
  return uncertainty;
}

void Recorder::add_up_in_rank_0(double uncertainty) {
  for (int distance = 1; distance < size_; distance *= 2) {
    if (rank_ % (2 * distance) != 0) {
      const std::string bytes = recording_.to_bytes();
      PMPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank_ - distance, 0, comm_);
      return;
    }
    if (rank_ + distance >= size_) continue;
    MPI_Status status{};
    int length = 0;
    PMPI_Probe(rank_ + distance, 0, comm_, &status);
    PMPI_Get_count(&status, MPI_BYTE, &length);
    std::string bytes(length, '\0');
    PMPI_Recv(bytes.data(), length, MPI_BYTE, rank_ + distance, 0, comm_, MPI_STATUS_IGNORE);
    recording_.add(Recording::from_bytes(bytes), uncertainty);
  }
  recording_.pool_unmatched(uncertainty);
}

std::optional<std::pair<Recording, std::vector<std::string>>> Recorder::finish() {
  recording_.run_time = nanoseconds(Clock::now() - began_);
  recording_.final_time =
      std::max(recording_.run_time - time_in_collectives_ - time_outside_at_last_call_, 0.0);
  for (const auto& [request, call] : pending_) count(call, call.arguments);
  for (auto& [members, ranks] : all_ranks_) {
    for (auto& [key, bin] : ranks.bins) {
      for (auto& [variant, tally] : bin.tallies) recording_.tallies.push_back(std::move(tally));
    }
  }
  add_up_in_rank_0(align_clocks());

  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  host_name().copy(own.data(), own.size() - 1);
  std::vector<Name> names(rank_ == 0 ? size_ : 0);
  PMPI_Gather(own.data(), sizeof own, MPI_CHAR, names.data(), sizeof own, MPI_CHAR, 0, comm_);
  PMPI_Comm_free(&comm_);
  if (rank_ != 0) return std::nullopt;
  std::vector<std::string> hosts(names.size());
  std::ranges::transform(names, hosts.begin(), [](const Name& name) { return name.data(); });
  return std::pair(std::move(recording_), std::move(hosts));
}

}  // namespace fabmark::bench
