#include <algorithm>
#include <cmath>

#include "bench/profile/recorder/summary.hpp"

namespace fabmark::bench {
namespace {

using results::Workload;

/// Less than this share of the run is not worth a user's effort.
constexpr double little = 0.05;

/// Times are in microseconds, and the mean of all ranks.
struct ProfileLine {
  std::string name;
  double calls = 0;
  double time = 0;
  std::optional<double> waiting;
  std::optional<double> transfer;  ///< of one call
  std::string group;
};

std::vector<ProfileLine> lines_of_collectives(const Workload& workload) {
  constexpr std::size_t most = 12;
  std::vector<ProfileLine> lines;
  for (const Workload::Operation& operation : workload.operations) {
    const auto repeat = static_cast<double>(operation.repeat);
    const double calls = repeat * workload.share_of_ranks(operation);
    lines.push_back({operation.name, repeat, calls * (*operation.transfer_us + *operation.waiting_us),
                     calls * *operation.waiting_us, operation.transfer_us, operation.group});
  }
  std::ranges::stable_sort(lines, std::greater(), &ProfileLine::time);
  if (lines.size() <= most) return lines;
  ProfileLine rest{fmt::format("{} more kinds of collective", lines.size() - most + 1), 0, 0, 0};
  for (; lines.size() >= most; lines.pop_back()) {
    rest.calls += lines.back().calls;
    rest.time += lines.back().time;
    *rest.waiting += *lines.back().waiting;
  }
  lines.push_back(rest);
  return lines;
}

std::string table_of(const Recording& recording, const Workload& workload) {
  const double run = workload.profile->run_us;
  std::vector<ProfileLine> lines = lines_of_collectives(workload);
  const auto line_of = [&](const char* name, Recording::Activity activity) {
    return ProfileLine{name, std::ceil(activity.calls / workload.ranks),
                       activity.time * 1e-3 / workload.ranks};
  };
  lines.insert(lines.begin(), line_of("point-to-point", recording.point_to_point));
  if (recording.other_collectives.calls > 0)
    lines.push_back(line_of("other collectives", recording.other_collectives));
  if (recording.other_calls.calls > 0) lines.push_back(line_of("other calls of MPI", recording.other_calls));
  double in_mpi = workload.profile->point_to_point_us + workload.profile->other_mpi_us;
  for (const ProfileLine& line : lines) in_mpi += line.waiting ? line.time : 0;
  lines.insert(lines.begin(), {"computing", 0, std::max(run - in_mpi, 0.0)});

  std::size_t width = 0;
  for (const ProfileLine& line : lines) width = std::max(width, line.name.size());
  const auto text_of = [width](const auto&... cells) {
    const std::string text = fmt::format("{:<{}} {:>9} {:>8} {:>6} {:>8} {:>13}", cells...);
    return text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
  };
  const auto time = [](std::optional<double> microseconds) {
    return microseconds ? format_time(*microseconds) : "";
  };
  std::string text = text_of("", width, "calls", "time", "share", "waiting", "one transfer");
  for (const ProfileLine& line : lines) {
    text +=
        text_of(line.name, width, line.calls > 0 ? fmt::format("{:.0f}", line.calls) : "", time(line.time),
                fmt::format("{:.1f}%", 100 * line.time / run), time(line.waiting), time(line.transfer));
  }
  return text;
}

/// Explains the groups that the table names.
std::string groups_text(const Workload& workload) {
  const std::vector<ProfileLine> lines = lines_of_collectives(workload);
  std::string text;
  for (const auto& [name, partition] : workload.groups) {
    if (std::ranges::count(lines, name, &ProfileLine::group) == 0) continue;
    text += fmt::format("{} is {} communicator{} of {} rank{}.\n", name, partition.size(),
                        partition.size() == 1 ? "" : "s", partition[0].size(),
                        partition[0].size() == 1 ? "" : "s");
  }
  return text;
}

std::string lateness_text(const Recording& recording, const std::vector<std::string>& hosts) {
  std::vector<double> waiting_for(hosts.size());
  std::vector<double> own_time(hosts.size());
  double waiting = 0;
  double calls = 0;
  for (const Tally& tally : recording.tallies) {
    waiting += tally.waiting();
    calls += tally.calls;
    for (const auto& [rank, member] : tally.members) own_time[member.rank_in_job] += member.time;
    for (const auto& [rank, waited] : tally.waiting_for) waiting_for[rank] += waited;
  }
  const double share = waiting / recording.run_time;
  std::string text = fmt::format("Waiting for late ranks takes {:.1f}% of the run.\n", 100 * share);
  constexpr double noise_ns = 10'000;
  if (share < 0.005 || (share < 0.1 && waiting < noise_ns * calls)) return text;

  // A rank that is late because it has itself been kept waiting is not the cause.
  const double least_time = std::ranges::min(own_time);
  double all = 1;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const double excuse = (own_time[rank] - least_time) * static_cast<double>(hosts.size() - 1);
    all += waiting_for[rank] = std::max(waiting_for[rank] - excuse, 0.0);
  }
  const auto late = static_cast<std::size_t>(std::ranges::max_element(waiting_for) - waiting_for.begin());
  // Among equal ranks, each causes 1 / P of the waiting.
  const double least_part = std::min(0.8, 3 / static_cast<double>(hosts.size()));
  if (waiting_for[late] < least_part * all || waiting_for[late] < least_part * waiting / 2)
    return text + "No one rank is the cause.\n";
  return text + fmt::format("The others wait most for rank {} on {}.\n", late, printable(hosts[late]));
}

std::string saving_text(const Recording& recording, int ranks) {
  std::vector<double> transfers(ranks);
  for (const Tally& tally : recording.tallies) {
    for (const auto& [rank, member] : tally.members)
      transfers[member.rank_in_job] += (tally.time() - tally.waiting()) / tally.group_size;
  }
  const double most = std::ranges::max(transfers) + recording.other_collectives.time / ranks;
  const double share = std::min(most * ranks / recording.run_time, 1.0);
  return fmt::format("Faster collectives could save at most {:.1f}% of the run{}.\n", 100 * share,
                     share < little ? ", which is little" : "");
}

}  // namespace

std::string profile_text(const Recording& recording, const Workload& workload,
                         const std::vector<std::string>& hosts) {
  return fmt::format("\n{} ran for {} on {} rank{}. Times are the mean of the ranks.\n\n",
                     printable(workload.profile->program), format_time(workload.profile->run_us),
                     workload.ranks, workload.ranks == 1 ? "" : "s") +
         table_of(recording, workload) + "\n" + groups_text(workload) + lateness_text(recording, hosts) +
         saving_text(recording, workload.ranks);
}

}  // namespace fabmark::bench
