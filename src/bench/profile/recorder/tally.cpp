#include "bench/profile/recorder/tally.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

namespace fabmark::bench {

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by their arguments
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallForm, collective, uneven, nonblocking, type, op, is_stand_in, in_place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallSample, call, ranks, least_time, sum_of_times, last_start,
                                   sum_of_starts, last_rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally::Member, rank_in_job, time, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, form, root, is_binned, group, group_size, fingerprint, calls,
                                   first_start, time_between, members, samples, waiting_for)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording::Activity, calls, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording, run_time, final_time, point_to_point, other_collectives,
                                   other_calls, tallies)
// NOLINTEND(misc-use-internal-linkage)

namespace {

std::vector<CallSample> merged(std::vector<CallSample> samples, const std::vector<CallSample>& more) {
  samples.insert(samples.end(), more.begin(), more.end());
  std::ranges::sort(samples, {}, &CallSample::call);
  std::vector<CallSample> all;
  for (const CallSample& next : samples) {
    if (all.empty() || all.back().call != next.call) {
      all.push_back(next);
      continue;
    }
    CallSample& sum = all.back();
    sum.ranks += next.ranks;
    sum.least_time = std::min(sum.least_time, next.least_time);
    sum.sum_of_times += next.sum_of_times;
    sum.sum_of_starts += next.sum_of_starts;
    if (next.last_start > sum.last_start) sum.last_start = next.last_start, sum.last_rank = next.last_rank;
  }
  all.resize(std::min(all.size(), 2 * Tally::fewest_samples));
  return all;
}

/// Adds up the tallies that have the same key.
std::vector<Tally> combined(std::vector<Tally> tallies, const auto& key_of, double uncertainty) {
  std::ranges::stable_sort(tallies, {}, key_of);
  std::vector<Tally> all;
  for (Tally& next : tallies) {
    if (all.empty() || key_of(all.back()) != key_of(next)) {
      all.push_back(std::move(next));
    } else {
      all.back().add(next);
    }
  }
  for (Tally& tally : all) {
    if (tally.is_complete() && !tally.samples.empty()) tally.find_waiting(uncertainty);
  }
  return all;
}

}  // namespace

void Tally::add(const CallSample& sample) {
  if (sample.call >= sampled_below) return;
  samples.push_back(sample);
  if (samples.size() < 2 * fewest_samples) return;
  std::ranges::nth_element(samples, samples.begin() + fewest_samples, {}, &CallSample::call);
  sampled_below = samples[fewest_samples].call;
  samples.resize(fewest_samples);
}

void Tally::add(const Tally& other) {
  form.in_place = form.in_place || other.form.in_place;  // only the root of a reduce says so
  is_binned = is_binned || other.is_binned;
  fingerprint += members.contains(other.members.begin()->first) ? other.fingerprint : 0;
  calls += other.calls;
  first_start = std::min(first_start, other.first_start);
  time_between += other.time_between;
  for (const auto& [rank, theirs] : other.members) {
    const auto [member, is_new] = members.try_emplace(rank, theirs);
    if (is_new) continue;
    is_binned = true;
    member->second.time += theirs.time;
    std::ranges::transform(member->second.bytes, theirs.bytes, member->second.bytes.begin(), std::plus());
  }
  samples = merged(std::move(samples), other.samples);
  sampled_below = std::min(sampled_below, other.sampled_below);
}

/// The last rank to come waits for nobody, so what the others spend beyond the shortest time is waiting. It
/// cannot be more than they came earlier, which keeps the depth of a tree from counting as waiting.
void Tally::find_waiting(double uncertainty) {
  double sampled = 0;
  double transfer = 0;
  for (const CallSample& sample : std::exchange(samples, {})) {
    if (sample.ranks != group_size) continue;
    const double waited = std::min(sample.sum_of_times - group_size * sample.least_time,
                                   group_size * (sample.last_start + uncertainty) - sample.sum_of_starts);
    sampled += group_size;
    transfer += sample.sum_of_times - waited;
    waiting_for[sample.last_rank] += waited;
  }
  if (sampled == 0) return;

  // A transfer takes much the same time in every call, while one long wait may outweigh all others and be
  // missed. So the samples give the transfer, and the rest is waiting.
  const double all_waiting = std::max(time() - transfer * calls / sampled, 0.0);
  const double scale = std::min(calls / sampled, all_waiting / std::max(waiting(), 1.0));
  for (auto& [rank, waited] : waiting_for) waited *= scale;
  const double unexplained = std::max(all_waiting - waiting(), 0.0);
  const auto time_of = [](const auto& member) { return member.second.time; };
  waiting_for[std::ranges::min_element(members, {}, time_of)->second.rank_in_job] += unexplained;
}

double Tally::time() const {
  double sum = 0;
  for (const auto& [rank, member] : members) sum += member.time;
  return sum;
}

double Tally::waiting() const {
  double sum = 0;
  for (const auto& [rank, waited] : waiting_for) sum += waited;
  return sum;
}

void Recording::add(Recording other, double uncertainty) {
  run_time += other.run_time;
  final_time += other.final_time;
  for (const auto activity :
       {&Recording::point_to_point, &Recording::other_collectives, &Recording::other_calls}) {
    (this->*activity).calls += (other.*activity).calls;
    (this->*activity).time += (other.*activity).time;
  }
  std::ranges::move(other.tallies, std::back_inserter(tallies));
  const auto same_calls = [](const Tally& tally) {
    return std::tuple(tally.group, tally.form.function(), tally.fingerprint);
  };
  tallies = combined(std::move(tallies), same_calls, uncertainty);
}

void Recording::pool_unmatched(double uncertainty) {
  const auto unmatched = std::ranges::partition(tallies, &Tally::is_complete);
  const auto same_function = [](const Tally& tally) {
    return std::tuple(tally.group, tally.form.function());
  };
  std::vector<Tally> pooled = combined({unmatched.begin(), unmatched.end()}, same_function, uncertainty);
  tallies.erase(unmatched.begin(), unmatched.end());
  for (Tally& tally : pooled) {
    if (tally.is_complete()) {
      tallies.push_back(std::move(tally));
    } else {  // some rank had reached its limit of communicators
      other_collectives.calls += tally.calls;
      other_collectives.time += tally.time();
    }
  }
}

std::string Recording::to_bytes() const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  return bytes;
}

Recording Recording::from_bytes(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace fabmark::bench
