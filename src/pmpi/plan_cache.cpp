#include "pmpi/plan_cache.hpp"

#include <list>
#include <mutex>

#include "coll/tuning/tuning.hpp"
#include "pmpi/closing_runners.hpp"

namespace fabmark::pmpi {
namespace {

/// The caches of this process that have a Runner, and the runners of those that had one.
struct OpenCaches {
  std::mutex mutex;
  std::list<PlanCache*> caches;
  ClosingRunners closing;

  static OpenCaches& of_this_process() {
    static auto* const open = new OpenCaches;
    return *open;
  }
};

bool on_all_ranks(bool own, MPI_Comm comm) {
  int all = own ? 1 : 0;
  bootstrap::check_mpi("MPI_Allreduce", PMPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm));
  return all == 1;
}

}  // namespace

PlanCache::PlanCache(Layer& layer, MPI_Comm comm) : layer_(layer), comm_(comm) {
  int is_intercommunicator = 0;
  PMPI_Comm_test_inter(comm, &is_intercommunicator);
  PMPI_Comm_rank(comm, &caller_.rank);
  PMPI_Comm_size(comm, &caller_.ranks);
  closed_ = is_intercommunicator != 0 || caller_.ranks == 1;
}

bool PlanCache::take(const Call& call) {
  Entry& entry = entry_for(call.signature.key());
  const Usage one{1, saving_of(call.signature.block_bytes())};
  entry.usage += one;
  usage_ += one;
  entry.last_use = usage_.calls;
  const bool repays = entry.usage.reaches(repays_a_plan) &&
                      (comm_ == MPI_COMM_WORLD || usage_.reaches(repays_a_communicator));
  if (entry.usage.savings >= entry.next_vote && (repays || layer_.take() == Take::all)) vote(entry, call);
  if (!entry.plan) return false;
  runner_->run(*entry.plan, call, entry.shared);
  return true;
}

PlanCache::Entry& PlanCache::entry_for(std::uint64_t key) {
  const std::size_t first = (key * 0x9e3779b97f4a7c15 >> 60) % remembered_sets * calls_in_a_set;
  // The oldest is found without a branch, which sizes that keep changing would mispredict.
  std::uint64_t oldest = UINT64_MAX;
  for (std::size_t i = 0; i < calls_in_a_set; ++i) {
    if (entries_[first + i].key == key) return entries_[first + i];
    oldest = std::min(oldest, entries_[first + i].last_use * calls_in_a_set + i);
  }
  return entries_[first + oldest % calls_in_a_set] = {key};
}

/// Until the next vote, a rank whose buffers do not suit the plan copies them.
void PlanCache::vote(Entry& entry, const Call& call) try {
  entry.next_vote = entry.usage.savings + savings_between_votes;
  if (!runner_ && !set_up()) return;
  const auto memory = static_cast<Memory>(
      runner_->context().bootstrap().reduce(static_cast<std::int64_t>(memory_of(call)), MPI_MIN));
  const bool shared = memory == Memory::shared;
  const bool takes = layer_.take() == Take::all ||
                     (memory != Memory::with_gaps && runner_->is_faster_than_mpi(call.signature, shared));
  if (!takes || shared != entry.shared) entry.plan.reset();
  entry.shared = shared;
  if (!takes || entry.plan) return;
  entry.plan = runner_->make_plan(call, shared);
  limit_scratch();
} catch (const Error& error) {
  // All ranks have the error of a step that they took together. After any other, they are out of step.
  if (runner_ && (runner_->context().broken() || !runner_->context().bootstrap().usable())) throw;
  layer_.note_failure(error.what(), caller_.rank == 0);
  close();
}

PlanCache::Memory PlanCache::memory_of(const Call& call) {
  if (!call.send.is_contiguous() || !call.receive.is_contiguous()) return Memory::with_gaps;
  const bool gains = call.signature.block_bytes() > coll::bounce_limit;
  return gains && call.send.is_shared() && call.receive.is_shared() ? Memory::shared : Memory::ordinary;
}

bool PlanCache::set_up() {
  const std::vector<int> members = Layer::members_of(comm_);
  // The ranks of another job may not have this library.
  closed_ = members.empty();
  if (closed_) return false;
  OpenCaches& open = OpenCaches::of_this_process();
  const std::size_t closing = open.closing.progress();
  std::unique_lock lock(open.mutex);
  const bool is_willing = open.caches.size() + closing < most_communicators && !layer_.has_failed();
  lock.unlock();
  if (!on_all_ranks(is_willing, comm_)) return false;
  runner_.emplace(layer_.open(comm_, members), comm_);
  lock.lock();
  open.caches.push_back(this);
  return true;
}

/// A plan's scratch is of one size on all ranks, so all drop the same plans.
void PlanCache::limit_scratch() {
  std::vector<Entry*> planned;
  for (Entry& entry : entries_) {
    if (entry.plan) planned.push_back(&entry);
  }
  std::ranges::sort(planned, std::greater(), &Entry::last_use);
  std::size_t bytes = 0;
  for (Entry* entry : planned) {
    bytes += detail::Internals::backend(*entry->plan).scratch_bytes();
    if (bytes > most_plan_scratch && entry != planned.front()) *entry = {};
  }
}

void PlanCache::close() {
  closed_ = true;
  if (!runner_) return;
  for (Entry& entry : entries_) entry.plan.reset();
  OpenCaches& open = OpenCaches::of_this_process();
  open.closing.add(*std::exchange(runner_, std::nullopt));
  const std::scoped_lock lock(open.mutex);
  open.caches.remove(this);
}

void PlanCache::close_all() {
  OpenCaches& open = OpenCaches::of_this_process();
  while (!open.caches.empty()) open.caches.front()->close();
  while (open.closing.progress() > 0) sched_yield();
}

}  // namespace fabmark::pmpi
