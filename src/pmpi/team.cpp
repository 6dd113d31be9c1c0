#include "pmpi/team.hpp"

#include <bit>
#include <cstring>
#include <mutex>

#include "pmpi/kept_state.hpp"
#include "pmpi/lazy_libfabric.hpp"

namespace fabmark::pmpi {
namespace {

/// The teams that have a network. A peer may need an endpoint until it has finished its own last call, and
/// MPI_Comm_free waits for no one, so they outlive their communicators.
struct NetworkedTeams {
  std::mutex mutex;
  std::vector<std::shared_ptr<Team>> teams;

  static NetworkedTeams& of_this_process() {
    static auto* const networked = new NetworkedTeams;
    return *networked;
  }
};

/// Calls into MPI while a run waits, as another rank may need this one to finish a transfer before it can
/// come.
class ProbingContext : public detail::CommunicatorState {
 public:
  using detail::CommunicatorState::CommunicatorState;

 private:
  Hook probe_ = while_waiting.add([own = bootstrap().comm()] {
    constexpr int unused_tag = 1;
    int arrived = 0;
    PMPI_Iprobe(MPI_ANY_SOURCE, unused_tag, own, &arrived, MPI_STATUS_IGNORE);
  });
};

Communicator communicator_of(const Job& job, std::vector<bootstrap::Member> members) {
  const KeptFloatingPointState kept;
  std::vector<int> ranks(members.size());
  std::ranges::transform(members, ranks.begin(), &bootstrap::Member::rank);
  const auto context = std::make_shared<ProbingContext>(
      job.world.comm(), CommunicatorOptions{.timeout = job.timeout.value_or(Duration::max())},
      bootstrap::Routing::along_a_tree, job.placement.value().of_group(ranks), std::move(members));
  // Without the user's timeout, only the trial of a network is limited.
  context->bootstrap().set_timeout(job.timeout.value_or(CommunicatorOptions().timeout));
  context->bootstrap().wait_policy().limited = job.timeout.has_value();
  const coll::TuningTable* table = job.table_for(ranks.size());
  context->selector.follow_only(table != nullptr ? *table : coll::TuningTable{});
  return detail::Internals::communicator_over(context);
}

}  // namespace

Team::Team(Job& job, std::vector<bootstrap::Member> members)
    : job_(job),
      runner_(communicator_of(job, std::move(members))),
      follows_table_(job.table_for(bootstrap().size()) != nullptr) {}

void Team::prepare() {
  set_up([this] {
    runner_.context().open_neighbour_heaps();
    if (!needs_network()) runner_.make_plan(Call{});
  });
}

Outcome Team::take(const Call& call, const PassOn& pass_on) {
  const Signature& signature = call.signature;
  Entry& entry = entry_for(signature);
  const bool is_short = signature.block_bytes() < pads_below;
  // Short lengths that keep changing would each need a plan, which takes longer than such a call.
  if (++entry.calls < calls_before_an_exact_plan && is_short && !follows_table_ &&
      signature.collective == coll::Collective::allreduce && !std::has_single_bit(signature.count)) {
    const Call padded = runner_.padded(call, std::bit_ceil(signature.count));
    const Outcome outcome = take(padded, pass_on);
    if (outcome.reason == Reason::none)
      std::memcpy(call.receive.address, padded.receive.address, call.receive.bytes);
    return outcome;
  }
  if (!has_plan(entry, call)) return {obstacle_, pass_on()};
  runner_.run(*entry.plan, call);
  // A length may never come back, and the next plan then gets this one's scratch without a page fault.
  if (entry.calls == 1 && !is_short) entry.plan.reset();
  return {Reason::none, MPI_SUCCESS};
}

Outcome Team::take_if_faster(const Call& call, const PassOn& pass_on) {
  Entry& entry = entry_for(call.signature);
  const std::uint64_t number = entry.calls++;
  Outcome outcome{entry.trial.reason_for(number), MPI_SUCCESS};
  if (obstacle_ != Reason::none || (outcome.reason == Reason::none && !has_plan(entry, call)))
    return {obstacle_, pass_on()};
  const bool is_timed = entry.trial.times(number);
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point{};
  if (outcome.reason == Reason::none) {
    runner_.run(*entry.plan, call);
  } else {
    outcome.status = pass_on();
    if (!is_timed) entry.plan.reset();
  }
  if (is_timed)
    entry.trial.record(number, Clock::now() - start,
                       needs_network() ? time_before_a_network : time_before_a_plan, bootstrap());
  return outcome;
}

Team::Entry& Team::entry_for(const Signature& signature) {
  const std::uint64_t key = signature.key();
  const std::span set = std::span(entries_).subspan(
      (key * 0x9e3779b97f4a7c15 >> 60) % remembered_sets * calls_in_a_set, calls_in_a_set);
  auto entry = std::ranges::find(set, key, &Entry::key);
  if (entry == set.end()) {
    entry = std::ranges::min_element(set, {}, &Entry::last_use);
    *entry = {.key = key, .trial = Trial(calls_before_a_trial(signature.block_bytes()))};
  }
  entry->last_use = ++uses_;
  return *entry;
}

bool Team::has_plan(Entry& entry, const Call& call) {
  const std::size_t bytes = call.signature.block_bytes();
  if (entry.short_tiles && entry.calls * bytes > bytes_before_long_tiles) entry.plan.reset();
  if (!entry.plan) {
    entry.short_tiles = bytes >= pads_below && entry.calls * bytes <= bytes_before_long_tiles &&
                        !follows_table_ && runner_.context().topology().nodes() == 1;
    set_up([&] {
      if (needs_network()) open_network();
      if (obstacle_ == Reason::none) entry.plan = runner_.make_plan(call, entry.short_tiles);
    });
  }
  return entry.plan.has_value();
}

void Team::set_up(const std::function<void()>& work) try {
  if (obstacle_ != Reason::none) return;
  const KeptFloatingPointState kept;
  work();
} catch (const Error& error) {
  // All ranks have the error of a step that they took together. After any other, they are out of step.
  if (runner_.context().broken() || !bootstrap().usable()) throw;
  job_.note_failure(error.what(), bootstrap().rank() == 0);
  obstacle_ = Reason::failure;
}

bool Team::needs_network() const {
  return runner_.context().topology().nodes() > 1 && runner_.context().network_if_open() == nullptr;
}

void Team::open_network() {
  NetworkedTeams& networked = NetworkedTeams::of_this_process();
  std::unique_lock lock(networked.mutex);
  const Reason own = job_.has_failed()                        ? Reason::failure
                     : networked.teams.size() < most_networks ? Reason::none
                                                              : Reason::too_many_networks;
  lock.unlock();
  obstacle_ = static_cast<Reason>(bootstrap().reduce(static_cast<std::int64_t>(own), MPI_MAX));
  if (obstacle_ != Reason::none) return;
  const KeptSignalHandlers kept;
  bootstrap().together(load_libfabric);
  runner_.context().network();
  lock.lock();
  networked.teams.push_back(shared_from_this());
}

void Team::close_networks(Job& job) {
  const std::vector<std::shared_ptr<Team>>& teams = NetworkedTeams::of_this_process().teams;
  for (const std::shared_ptr<Team>& team : teams) {
    team->obstacle_ = Reason::failure;
    team->entries_ = {};
  }
  const Hook progress = job.world.wait_policy().while_waiting.add([&] {
    for (const std::shared_ptr<Team>& team : teams) try {
        if (!team->needs_network()) team->runner_.context().network().progress();
      } catch (const FabricError&) {
        team->runner_.context().abandon_run();  // a peer has closed its end, and so needs this one no more
      }
  });
  job.world.barrier();
  for (const std::shared_ptr<Team>& team : teams) team->runner_.context().abandon_run();
}

}  // namespace fabmark::pmpi
