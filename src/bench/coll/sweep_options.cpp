#include "bench/coll/sweep_options.hpp"

#include <algorithm>
#include <set>

#include "coll/algorithms/catalog.hpp"
#include "coll/backends/backend.hpp"
#include "coll/backends/mpi_algorithms.hpp"
#include "compute/layout/layouts.hpp"

namespace fabmark::bench {
namespace {

bool reduces(coll::Collective collective) {
  return collective == coll::Collective::allreduce || collective == coll::Collective::reduce_scatter;
}

bool runs_on_gpus(coll::Collective collective) {
  return is_allgather_add(collective) || collective == coll::Collective::allreduce;
}

void add_algorithm_option(CommandLine& command_line, CollectiveOptions& options) {
  const std::vector<Algorithm> known = algorithms_of(options.collective);
  const std::string names = "auto, " + joined(known, ", ", name_of<Algorithm>);
  const auto parse = [&options, known, names](std::string_view given) {
    options.algorithms = known;
    if (given == "all") return;
    options.algorithms.clear();
    for (const std::string_view name : split(given, ',')) {
      const auto found = std::ranges::find(known, name, name_of<Algorithm>);
      if (found == known.end() && name != "auto") fail<UsageError>("'{}' is not one of {}, all", name, names);
      options.algorithms.push_back(found == known.end() ? Algorithm::automatic : *found);
    }
  };
  command_line.value("--algorithm", "NAME|all", "For hybrid and fabric: one or more of " + names, parse);
  command_line.suggest("auto all " + joined(known, " ", name_of<Algorithm>));

  command_line.value("--mpi-algorithm", "NUMBER,...|all",
                     "For mpi: a row for each of these of Open MPI's own algorithms, by number or name. "
                     "speedup is then against the fastest",
                     [&options](std::string_view given) {
                       if (trim(given).empty()) fail<UsageError>("give numbers, or all");
                       options.mpi_algorithms = trim(given);
                       coll::allow_choosing_mpi_algorithms();
                     });
  command_line.suggest("all");
}

}  // namespace

std::optional<Layout> CollectiveOptions::parsed_layout() const {
  return layout.empty() ? std::nullopt : std::optional(compute::parse_layout(layout, type));
}

std::string CollectiveOptions::variant() const {
  std::string text;
  const auto add = [&](bool applies, std::string_view word) {
    if (applies) append_item(text, "/", word);
  };
  add(is_allgather_add(collective), name_of(collective));
  add(reduces(collective), name_of(op));
  add(out_type.value_or(type) != type, fmt::format("to-{}", name_of(out_type.value_or(type))));
  add(root != 0, fmt::format("root-{}", root));
  add(!layout.empty(), layout);
  add(in_place, "in-place");
  add(read_output, "read-output");
  return text;
}

void add_options(CommandLine& command_line, std::vector<Backend>& backends) {
  const auto all = all_of_enum<Backend>();
  backends.assign(all.begin(), all.end());
  command_line.choices(
      "--backend", backends,
      "Back ends to run side by side (default: all). hybrid uses shared memory inside a node and "
      "libfabric between nodes; fabric sends everything through libfabric; mpi is the MPI library's own "
      "collective");
}

void add_options(CommandLine& command_line, CollectiveOptions& options) {
  command_line.section("Collective");
  add_options(command_line, options.backends);
  add_algorithm_option(command_line, options);
  command_line.choice<DataType>("--dtype", options.type, "Element type (default fp32)");
  if (reduces(options.collective))
    command_line.choice<ReduceOp>("--op", options.op, "Reduction (default sum)");
  command_line.flag("--in-place", options.in_place, "Keep the input in the output buffer");
  command_line.choice<BufferKind>(
      "--buffers", options.buffers,
      "Memory that the ranks of a node can all map (default), or ordinary memory");
  command_line.choice<Progress>("--progress", options.progress,
                                "What moves the data: the calling thread (default) or a progress thread");
  command_line.flag("--read-output", options.read_output,
                    "Include one read of the result in the time, as a program that uses it would pay");
  command_line.flag("--roofline", options.roofline,
                    "Add a row for the fastest plain loop over shared memory");
  command_line.value("--tile", "BYTES",
                     "How much of a rank's block is pipelined at a time (default: chosen for the back end)",
                     [&options](std::string_view given) {
                       options.tile_bytes = parse_bytes(given);
                       if (options.tile_bytes == 0) fail<UsageError>("a tile holds at least one byte");
                     });

  // Half the usual time, because each back end gets this much at every size.
  options.sweep.timing.duration = std::chrono::milliseconds(100);
  add_options(command_line, options.sweep, "64,1K,16K,256K,1M,4M,16M,64M");
  command_line.value("--count", "N", "Elements in one rank's block, or whole layouts, in place of -S",
                     [&](std::string_view given) {
                       if (command_line.given("--sizes")) fail<UsageError>("give either this or -S");
                       options.count = parse_whole(given, 0, TiB);
                     });
  add_options(command_line, options.job);
  add_options(command_line, options.device);
  if (!runs_on_gpus(options.collective)) command_line.hide({"--memory", "--device", "--staged"});
  if (options.collective == coll::Collective::broadcast) command_line.hide({"--in-place"});
  if (options.collective == coll::Collective::barrier) {
    command_line.hide({"--sizes", "--count", "--dtype", "--in-place", "--buffers", "--tile", "--roofline",
                       "--read-output", "--parallel-copy-size"});
  }
}

void require_supported_memory(const CollectiveOptions& options) {
  validate(options.device);
  if (options.device.memory == compute::Memory::host) return;
  if (!runs_on_gpus(options.collective))
    fail<UsageError>("of the collectives, --memory cuda is for fabmark-allgather-add and fabmark-allreduce");
  compute::require_device_types(options.type, options.out_type.value_or(options.type));
  if (!options.layout.empty()) fail<UsageError>("--layout needs --memory host: no kernel packs on the GPU");
  if (options.buffers != BufferKind::shared)
    fail<UsageError>("--buffers private needs --memory host: the ranks of a node can map any GPU memory");
  if (options.read_output) fail<UsageError>("--read-output needs --memory host: it reads with the CPU");
  if (options.roofline)
    fail<UsageError>("--roofline needs --memory host: for a GPU's roofline, run fabmark-copy --memory cuda");
}

void warn_of_unused_provider(const Job& job) {
  if (job.context().network_if_open() == nullptr)
    job.warn_unused({"--provider", "--fabric", "--domain"}, "no back end of this run used libfabric");
}

void warn_of_unused_options(const Job& job, const CollectiveOptions& options) {
  if (std::ranges::count(options.backends, Backend::mpi) == 0)
    job.warn_unused({"--mpi-algorithm"}, "it is for the mpi back end");
  if (options.backends == std::vector{Backend::mpi}) {
    job.warn_unused({"--algorithm"}, "the mpi back end runs the algorithm that the MPI library chooses");
    job.warn_unused({"--progress", "--staged"}, "it is for the hybrid and fabric back ends");
    if (!gathers(options.collective))
      job.warn_unused({"--tile"}, "the mpi back end tiles only the all-gathers");
  } else if (options.progress != Progress::caller &&
             std::ranges::count(options.backends, Backend::mpi) == 0) {
    job.warn_unused({"--parallel-copy-size"}, "a progress thread copies and adds alone");
  }
}

std::vector<Size> sizes_to_measure(const CollectiveOptions& options, int ranks) {
  if (options.collective == coll::Collective::barrier) return {{0, 0}};
  const std::optional<Layout> layout = options.parsed_layout();
  const std::size_t item = size_of(options.type) * (layout ? layout->size() : 1);
  const std::size_t unit = item * std::max<std::size_t>(blocks_of(options.collective, ranks).input, 1);
  if (options.count) {
    if (unit != 0 && *options.count > TiB / unit)
      fail<UsageError>("--count: {} of {} bytes each are above the largest size, 1T", *options.count, unit);
    return {{*options.count, *options.count * unit}};
  }
  if (unit == 0) return {{1, 0}};

  const std::vector<std::uint64_t>& asked = options.sweep.sizes;
  if (asked.size() == 1 && asked[0] % size_of(options.type) != 0) {
    fail<UsageError>("-S,--sizes: {} bytes are no whole number of {} elements, of {} bytes each", asked[0],
                     name_of(options.type), size_of(options.type));
  }
  std::vector<Size> sizes;
  std::set<std::size_t> seen;
  for (const std::uint64_t bytes : asked) {
    const std::size_t count = bytes / unit;
    if ((count > 0 || bytes == 0) && seen.insert(count).second) sizes.push_back({count, count * unit});
  }
  if (sizes.empty())
    fail<UsageError>("-S,--sizes: the smallest input that this run can have is {} bytes", unit);
  return sizes;
}

}  // namespace fabmark::bench
