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
      table_(job.table_for(bootstrap().size())) {}

void Team::prepare() {
  set_up([this] {
    runner_.context().open_neighbour_heaps();
    if (!needs_network()) runner_.make_plan(Call{}, {});
  });
}

Outcome Team::run(const Call& call, bool may_pass_on, const PassOn& pass_on) {
  const Signature& signature = call.signature;
  Entry& entry = entry_for(signature);
  const bool is_short = signature.block_bytes() < pads_below;
  // A table may name an algorithm whose sums depend on the length.
  if (is_short && !may_pass_on && signature.collective == coll::Collective::allreduce && table_ == nullptr &&
      !std::has_single_bit(signature.count) && entry.padded_calls < calls_before_an_exact_plan) {
    ++entry.padded_calls;
    return run_padded(call, pass_on);
  }

  const std::uint64_t number = entry.calls++;
  if (may_pass_on && number < calls_before_a_trial(signature.block_bytes()))
    return {Reason::too_rare, pass_on()};
  Trial& trial = entry.trial ? *entry.trial : entry.trial.emplace(trial_for(signature, may_pass_on));
  const Way way = trial.way_for(number);
  if (way == Way::mpi ? obstacle_ != Reason::none : !has_plan(entry, call, way))
    return {obstacle_, pass_on()};
  const bool is_timed = trial.times(number);
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point{};
  Outcome outcome{Reason::none, MPI_SUCCESS};
  if (way == Way::mpi) {
    outcome = {trial.has_compared() ? Reason::mpi_is_faster : Reason::too_rare, pass_on()};
  } else {
    runner_.run(*entry.plan, call);
  }
  if (is_timed)
    trial.record(number, Clock::now() - start, needs_network() ? time_before_a_network : time_before_a_plan,
                 bootstrap());
  // A length may never come back, and the next plan then gets this one's scratch without a page fault.
  if (way == Way::mpi || (number == 0 && !is_short)) entry.plan.reset();
  return outcome;
}

/// Short lengths that keep changing would each need a plan, which takes longer than such a call.
Outcome Team::run_padded(const Call& call, const PassOn& pass_on) {
  const Call padded = runner_.padded(call, std::bit_ceil(call.signature.count));
  const Outcome outcome = run(padded, false, pass_on);
  if (outcome.reason == Reason::none)
    std::memcpy(call.receive.address, padded.receive.address, call.receive.bytes);
  return outcome;
}

Team::Entry& Team::entry_for(const Signature& signature) {
  const std::uint64_t key = signature.key();
  const std::size_t first = (key * 0x9e3779b97f4a7c15 >> 60) % remembered_sets * calls_in_a_set;
  // The oldest is found without a branch, which sizes that keep changing would mispredict.
  std::uint64_t oldest = UINT64_MAX;
  for (std::size_t i = 0; i < calls_in_a_set; ++i) {
    Entry& entry = entries_[first + i];
    if (entry.key == key) return entry.last_use = ++uses_, entry;
    oldest = std::min(oldest, entry.last_use * calls_in_a_set + i);
  }
  Entry& entry = entries_[first + oldest % calls_in_a_set];
  entry.plan.reset();
  entry.trial.reset();
  entry.key = key, entry.last_use = ++uses_, entry.calls = entry.padded_calls = 0;
  return entry;
}

/// A reduction starts with streaming stores, with which it beats MPI whether or not the cores share a cache.
Trial Team::trial_for(const Signature& signature, bool may_pass_on) {
  using enum Way;
  const std::uint64_t first = calls_before_a_trial(signature.block_bytes());
  const coll::TuningRule* rule = rule_in(table_, signature, bootstrap().size());
  if (signature.block_bytes() < repays_streaming || runner_.context().topology().nodes() > 1 ||
      (rule != nullptr && rule->choices.stores))
    return may_pass_on ? Trial({mpi, cached}, first) : Trial({cached}, first);
  return may_pass_on ? Trial({mpi, streamed, cached}, first) : Trial({streamed, cached}, first);
}

bool Team::has_plan(Entry& entry, const Call& call, Way way) {
  const std::size_t bytes = call.signature.block_bytes();
  const bool short_tiles = bytes >= pads_below && entry.calls <= calls_with_short_tiles &&
                           table_ == nullptr && runner_.context().topology().nodes() == 1;
  if (entry.plan && way == entry.way && short_tiles == entry.short_tiles) return true;
  entry.plan.reset();
  entry.way = way;
  entry.short_tiles = short_tiles;
  const coll::Blocks blocks = blocks_of(call.signature.collective, bootstrap().size());
  // The kernel cannot read all memory that a program can, such as a driver's, so no plan has it copy.
  coll::Choices choices{.private_path = coll::PrivatePath::bounce};
  if (way == Way::streamed) choices.stores = coll::Stores::mixed;
  if (short_tiles) choices.tile_bytes = short_tile(std::max(blocks.input, blocks.output));
  set_up([&] {
    if (needs_network()) open_network();
    if (obstacle_ == Reason::none) entry.plan = runner_.make_plan(call, choices);
  });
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
