#include "bench/profile/recorder/summary.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace fabmark::bench {
namespace {

using coll::Collective;
using results::Workload;

/// fabmark-replay measures each operation by itself too, so a profile keeps only those that took longest.
constexpr std::size_t most_profiled_operations = 200;
constexpr std::size_t most_profiled_groups = 32;

/// The tallies of groups that made the same calls, and have no rank in common.
struct AlikeCalls {
  Workload::Operation operation;
  std::vector<std::vector<int>> partition;
  std::set<int> ranks;
  double first_start = 0;
  double time = 0;
  double waiting = 0;
  double time_between = 0;
};

/// Writes the options of a tally's calls, with the mean of their sizes.
class OperationMaker {
 public:
  explicit OperationMaker(const Tally& tally) : tally_(tally), form_(tally.form) {
    for (const auto& [rank, member] : tally.members) {
      for (const double bytes : member.bytes) blocks_.push_back(bytes / repeat_);
    }
    const auto splits_an_element = [this](double bytes) {
      return std::fmod(bytes, static_cast<double>(size_of(form_.type))) != 0;
    };
    if (!reduces(form_.collective) && !tally.is_binned && std::ranges::any_of(blocks_, splits_an_element))
      form_.type = DataType::int8;
  }

  Workload::Operation make() {
    operation_ = {.collective = std::string(name_of(form_.collective)),
                  .repeat = static_cast<std::uint64_t>(repeat_),
                  .async = form_.nonblocking};
    operation_.name = operation_.collective + (form_.uneven ? "v" : "");
    if (form_.collective != Collective::barrier) describe_data();
    if (form_.nonblocking) append_word(operation_.name, "nonblocking");
    if (tally_.is_binned) operation_.comment = "The calls differed in size or root. This is their mean size.";
    if (form_.is_stand_in) append_word(operation_.comment, "fabmark lacks the program's type or operation.");
    return operation_;
  }

 private:
  void add(const char* key, const auto& value) {
    operation_.options.push_back({key, fmt::format("{}", value)});
  }

  std::uint64_t elements(double bytes) const {
    return static_cast<std::uint64_t>(std::ceil(bytes / static_cast<double>(size_of(form_.type)) - 1e-6));
  }
  std::uint64_t whole_bytes(double bytes) const { return elements(bytes) * size_of(form_.type); }

  /// Returns the size for the name: the mean input of a rank.
  std::uint64_t add_size() {
    const int ranks = tally_.group_size;
    double sum = 0;
    for (const double bytes : blocks_) sum += bytes;
    const std::uint64_t input = whole_bytes(sum / static_cast<double>(blocks_.size())) *
                                std::max<std::size_t>(blocks_of(form_.collective, ranks).input, 1);
    if (!form_.uneven) {
      add("bytes", input);
    } else if (std::ssize(blocks_) == ranks) {
      add("counts", joined(blocks_, ",", [this](double bytes) { return std::to_string(elements(bytes)); }));
    } else {
      std::string rows;
      for (std::size_t i = 0; i < blocks_.size(); ++i)
        rows += fmt::format("{}{}", whole_bytes(blocks_[i]), (i + 1) % ranks == 0 ? '\n' : ' ');
      add("matrix", rows);
    }
    return input;
  }

  void describe_data() {
    append_word(operation_.name, fmt::format("{}{}", tally_.is_binned ? "~" : "", format_size(add_size())));
    add("dtype", name_of(form_.type));
    if (reduces(form_.collective)) {
      add("op", name_of(form_.op));
      if (!form_.is_stand_in)
        append_word(operation_.name, fmt::format("{} {}", name_of(form_.type), name_of(form_.op)));
    }
    if (tally_.root != 0) {
      add("root", tally_.root);
      append_word(operation_.name, fmt::format("root {}", tally_.root));
    }
    if (form_.in_place) add("in-place", true);
    add("buffers", "private");
  }

  const Tally& tally_;
  CallForm form_;
  const double repeat_ = std::max(std::round(tally_.calls / tally_.group_size), 1.0);
  std::vector<double> blocks_;  // the bytes of each, in one call
  Workload::Operation operation_;
};

std::vector<AlikeCalls> sort_into_operations(const std::vector<Tally>& tallies) {
  std::map<std::string, std::vector<AlikeCalls>> by_name;
  for (const Tally& tally : tallies) {
    const Workload::Operation operation = OperationMaker(tally).make();
    std::vector<int> members;
    members.reserve(tally.members.size());
    for (const auto& [rank, member] : tally.members) members.push_back(member.rank_in_job);
    std::vector<AlikeCalls>& named = by_name[operation.name];
    auto alike = std::ranges::find_if(named, [&](const AlikeCalls& other) {
      return other.operation.options == operation.options && other.operation.repeat == operation.repeat &&
             std::ranges::none_of(members, [&](int rank) { return other.ranks.contains(rank); });
    });
    if (alike == named.end())
      alike = named.insert(alike, {.operation = operation, .first_start = tally.first_start});
    alike->ranks.insert(members.begin(), members.end());
    alike->partition.push_back(members);
    alike->first_start = std::min(alike->first_start, tally.first_start);
    alike->time += tally.time();
    alike->waiting += tally.waiting();
    alike->time_between += tally.time_between;
  }
  std::vector<AlikeCalls> all;
  for (auto& [name, named] : by_name) std::ranges::move(named, std::back_inserter(all));
  for (AlikeCalls& each : all) std::ranges::sort(each.partition);
  return all;
}

/// Adds the partition to the workload if it is new. Empty for all ranks, and nothing if there is no room.
std::optional<std::string> name_groups(const std::vector<std::vector<int>>& partition, Workload& workload) {
  if (std::ssize(partition[0]) == workload.ranks && std::ranges::is_sorted(partition[0])) return "";
  for (const auto& [name, known] : workload.groups) {
    if (known == partition) return name;
  }
  if (workload.groups.size() == most_profiled_groups) return std::nullopt;
  return workload.groups.emplace(fmt::format("group{}", workload.groups.size() + 1), partition).first->first;
}

}  // namespace

Workload workload_of(const Recording& recording, int ranks, const std::string& program) {
  const double to_mean_us = 1e-3 / ranks;
  Workload workload{.ranks = ranks,
                    .final_compute_us = recording.final_time * to_mean_us,
                    .profile = Workload::Profile{
                        program, recording.run_time * to_mean_us, recording.point_to_point.time * to_mean_us,
                        (recording.other_collectives.time + recording.other_calls.time) * to_mean_us}};
  std::vector<AlikeCalls> all = sort_into_operations(recording.tallies);
  std::ranges::stable_sort(all, std::greater(), &AlikeCalls::time);
  std::vector<AlikeCalls> kept;
  double left_out_us = 0;
  for (AlikeCalls& each : all) {
    const auto group =
        kept.size() < most_profiled_operations ? name_groups(each.partition, workload) : std::nullopt;
    if (group) {
      kept.emplace_back(std::move(each)).operation.group = *group;
    } else {
      left_out_us += each.time * to_mean_us;
      workload.final_compute_us += (each.time + each.time_between) * to_mean_us;
    }
  }
  workload.profile->other_mpi_us += left_out_us;
  if (kept.size() < all.size()) {
    workload.comments.push_back(fmt::format("{} rare kinds of call, which took {}, count as computing here.",
                                            all.size() - kept.size(), format_time(left_out_us)));
  }

  // A replay awaits async calls only at its end, so they come last, where they overlap only their own
  // computing.
  std::ranges::sort(kept, {},
                    [](const AlikeCalls& each) { return std::pair(each.operation.async, each.first_start); });
  std::map<std::string, int> uses_of_name;
  for (const AlikeCalls& each : kept) {
    Workload::Operation& operation = workload.operations.emplace_back(each.operation);
    if (!operation.group.empty()) operation.name += " in " + operation.group;
    if (const int uses = ++uses_of_name[operation.name]; uses > 1)
      operation.name += fmt::format(" ({})", uses);
    const double to_call_us = 1e-3 / static_cast<double>(each.ranks.size() * operation.repeat);
    operation.transfer_us = std::max(each.time - each.waiting, 0.0) * to_call_us;
    operation.waiting_us = each.waiting * to_call_us;
    // No faster collective would shorten the wait for a late rank.
    operation.compute_us = (each.time_between + each.waiting) * to_call_us;
  }
  return workload;
}

}  // namespace fabmark::bench
