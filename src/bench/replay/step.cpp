#include "bench/replay/step.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "util/text_file.hpp"

namespace fabmark::bench {
namespace {

using coll::Collective;
using results::Workload;

Collective collective_named(const std::string& name) {
  if (name == "allgather-add") return Collective::add_first;
  if (const std::optional<Collective> collective = find_name<Collective>(name)) return *collective;
  Words names{"allgather-add"};
  for (const Collective each : all_of_enum<Collective>()) {
    if (!is_allgather_add(each)) names.push_back(name_of(each));
  }
  fail<UsageError>("the collective '{}' is not one of {}", excerpt(name), joined(names, ", "));
}

/// Reads an operation's keys with the parsers of its collective's program.
class CallReader {
 public:
  CallReader(const Workload& workload, const WorkloadStep::ReadFile& read_file)
      : read_file_(read_file), place_{workload.file} {}

  CollectiveOptions read(const Workload::Operation& operation, const Partition& partition) {
    std::optional<CollectiveOptions> options;
    place_.name_in_errors([&] {
      place_.line = operation.line;
      options.emplace("replay", collective_named(operation.collective));
      read_keys(operation, *options);
      place_.line = operation.line;
      require_one_call(*options);
      for (const std::vector<int>& members : partition) {
        require_supported(*options, static_cast<int>(members.size()));
        sizes_to_measure(*options, static_cast<int>(members.size()));
      }
    });
    return *std::move(options);
  }

 private:
  void read_keys(const Workload::Operation& operation, CollectiveOptions& options) {
    CommandLine keys({"fabmark-replay"});
    add_call_options(keys, options);
    keys.value("--bytes", "", "",
               [&](std::string_view given) { options.sweep.sizes = {parse_bytes(given)}; });
    for (const auto& [key, value, line] : operation.options) {
      place_.line = line;
      keys.set(key, value);
      if (key == "matrix") options.matrix = std::make_shared<TrafficMatrix>(matrix_of(value));
    }
    if (options.matrix && std::ranges::count(operation.options, "dtype", &Workload::Option::key) == 0)
      options.type = DataType::int8;
  }

  /// The value is the matrix itself, or the name of a file beside the workload's.
  TrafficMatrix matrix_of(const std::string& value) const {
    if (value.ends_with('\n')) return TrafficMatrix::parse(value, "matrix");
    const std::string path = std::filesystem::path(place_.file).parent_path() / value;
    return TrafficMatrix::parse(read_file_(path, TrafficMatrix::most_file_bytes), path);
  }

  static void require_one_call(const CollectiveOptions& options) {
    const std::array sizes{!options.sweep.sizes.empty(), options.count.has_value(), !options.counts.empty(),
                           options.matrix != nullptr};
    if (options.collective != Collective::barrier && std::ranges::count(sizes, true) != 1)
      fail<UsageError>("give the size once, as bytes or else as count, counts or matrix");
    if (options.algorithms.size() != 1) fail<UsageError>("an operation has one algorithm");
  }

  const WorkloadStep::ReadFile& read_file_;
  FilePlace place_;
};

/// Adds to the time of each rank of these groups.
void add_time(std::vector<double>& by_rank, const Partition& partition, double time) {
  for (const std::vector<int>& members : partition) {
    for (const int rank : members) by_rank[rank] += time;
  }
}

}  // namespace

NodeTraffic WorkloadStep::Call::traffic(const topo::Topology& topology) const {
  NodeTraffic all(topology);
  for (const std::vector<int>& members : partition) all.add(options, size_in(members.size()), members);
  return all;
}

WorkloadStep::WorkloadStep(const Workload& workload, const ReadFile& read_file)
    : all_ranks(equal_groups(workload.ranks)), final_compute_us(workload.final_compute_us) {
  if (workload.operations.empty())
    fail<UsageError>("{}: it has no operations, each under a line [[op]]", workload.file);
  CallReader reader(workload, read_file);
  std::map<std::string_view, std::size_t> by_name;
  for (const Workload::Operation& operation : workload.operations) {
    const auto [named, is_new] = by_name.try_emplace(operation.name, calls.size());
    const Partition& partition = operation.group.empty() ? all_ranks : workload.groups.at(operation.group);
    if (is_new)
      calls.push_back(
          {operation.name, reader.read(operation, partition), operation.group, partition, operation.async});
    calls[named->second].repeats += operation.repeat;
    turns.push_back({named->second, operation.repeat, operation.compute_us});
  }
}

std::uint64_t WorkloadStep::bytes() const {
  double all = 0;
  for (const Call& call : calls) all += static_cast<double>(call.bytes()) * static_cast<double>(call.repeats);
  return static_cast<std::uint64_t>(std::min(all, 0x1p53));
}

double WorkloadStep::compute_us() const {
  std::vector<double> by_call(calls.size());
  for (const Turn& turn : turns) by_call[turn.call] += static_cast<double>(turn.repeat) * turn.compute_us;
  std::vector<double> by_rank(all_ranks[0].size());
  for (std::size_t call = 0; call < calls.size(); ++call)
    add_time(by_rank, calls[call].partition, by_call[call]);
  return std::ranges::max(by_rank) + final_compute_us;
}

/// Two things bound a step. A rank computes and makes its blocking calls one after another. And from the
/// earliest start of any call, the links must still carry that call and all later ones.
std::optional<double> WorkloadStep::least_microseconds(const topo::Topology& topology,
                                                       const LinkSpeeds& speeds) const {
  std::vector<NodeTraffic> of_call;
  NodeTraffic remaining(topology);
  for (const Call& call : calls)
    remaining.add(of_call.emplace_back(call.traffic(topology)), static_cast<double>(call.repeats));
  if (!remaining.least_microseconds(speeds)) return std::nullopt;

  double least = 0;
  std::vector<double> clocks(topology.ranks());
  for (const auto& [call, repeat, compute] : turns) {
    const auto times = static_cast<double>(repeat);
    const double wire = of_call[call].least_microseconds(speeds).value_or(0);
    add_time(clocks, calls[call].partition, compute);
    least = std::max(least, std::ranges::min(clocks) + remaining.least_microseconds(speeds).value_or(0));
    add_time(clocks, calls[call].partition, (times - 1) * compute + (calls[call].async ? 0 : times * wire));
    remaining.add(of_call[call], -times);
    if (calls[call].async) least = std::max(least, std::ranges::min(clocks) + wire);
  }
  return std::max(least, std::ranges::max(clocks) + final_compute_us);
}

Workload read_workload(const Job& job, const std::string& file) {
  const std::string text = job.read_file(file, Workload::most_file_bytes);
  Workload workload;
  job.bootstrap().together([&] {
    workload = Workload::parse(text, file);
    require_ranks(workload, job.size(), "the job");
  });
  return workload;
}

void require_ranks(const Workload& workload, int ranks, std::string_view what) {
  if (workload.ranks == ranks) return;
  FilePlace{workload.file, workload.ranks_line}.name_in_errors([&] {
    fail<UsageError>("the workload is for {} ranks{}, but {} has {}", workload.ranks,
                     workload.ranks_line == 0 ? " (--tp times --dp)" : "", what, ranks);
  });
}

}  // namespace fabmark::bench
