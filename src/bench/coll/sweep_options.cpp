#include "bench/coll/sweep_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "coll/algorithms/catalog.hpp"
#include "coll/backends/backend.hpp"
#include "coll/backends/mpi_algorithms.hpp"
#include "coll/select/rules.hpp"
#include "compute/layout/layouts.hpp"

namespace fabmark::bench {
namespace {

using coll::Collective;

bool has_root(Collective collective) {
  return collective == Collective::broadcast || roots_area(collective) != coll::Area::none;
}

bool takes_counts(Collective collective) {
  const coll::Blocks blocks = blocks_of(collective, 2);
  return blocks.addend == 0 && std::max(blocks.input, blocks.output) > 1;
}

bool runs_on_gpus(Collective collective) {
  return is_allgather_add(collective) || collective == Collective::allreduce;
}

void add_algorithm_option(CommandLine& command_line, CollectiveOptions& options) {
  const std::vector<Algorithm> known = algorithms_of(options.collective);
  const std::string names = "auto, " + joined(known, ", ", name_of<Algorithm>);
  const auto parse = [&options, known, names](std::string_view given) {
    options.algorithms.clear();
    if (given == "all") return;
    for (const std::string_view name : split(given, ',')) {
      const auto found = std::ranges::find(known, name, name_of<Algorithm>);
      if (found == known.end() && name != "auto") fail<UsageError>("'{}' is not one of {}, all", name, names);
      options.algorithms.push_back(found == known.end() ? Algorithm::automatic : *found);
    }
  };
  command_line.value("--algorithm", "NAME|all", "For hybrid and fabric: one or more of " + names, parse);
  command_line.suggest("auto all " + joined(known, " ", name_of<Algorithm>));
}

void add_counts_option(CommandLine& command_line, CollectiveOptions& options) {
  command_line.value("--counts", "N,N,...",
                     options.collective == Collective::alltoall
                         ? "The elements that every rank sends to each rank, 0 too, in place of -S"
                         : "The elements in each rank's block, 0 too, in place of -S",
                     [&](std::string_view given) {
                       if (command_line.given("--sizes") || command_line.given("--count"))
                         fail<UsageError>("give only one of this, --count and -S");
                       options.counts.clear();
                       for (const std::string_view count : split(given, ','))
                         options.counts.push_back(parse_whole(trim(count), 0, TiB));
                     });
}

void add_alltoall_options(CommandLine& command_line, CollectiveOptions& options) {
  command_line.real("--zipf", options.zipf, 0, 10,
                    "A skewed load, as in mixture-of-experts models: rank r's share of every input is in "
                    "proportion to 1 / (r + 1) to this power");
  command_line.flag("--combine", options.combine,
                    "Reverse --zipf or --counts: every rank sends back what it has received");
  command_line.text("--matrix", "FILE", options.matrix_file,
                    "The bytes that rank i sends to rank j, in line i and column j, as for nccl-tests' "
                    "alltoallv. It replaces -S, and --dtype is then int8 by default");
}

void add_allgather_add_options(CommandLine& command_line, CollectiveOptions& options) {
  command_line.value("--order", joined_names<Order>("|"), "Add before gathering (default), or after",
                     [&options](std::string_view given) {
                       options.collective = parse_name<Order>(given) == Order::add_first
                                                ? Collective::add_first
                                                : Collective::gather_first;
                     });
  command_line.choice<DataType>("--out-dtype", options.out_type, "The output's type (default: --dtype)",
                                arithmetic_types);
}

void add_layout_option(CommandLine& command_line, CollectiveOptions& options) {
  command_line.value("--layout", "LAYOUT",
                     "vector:BLOCK:STRIDE, indexed:OFFSET+LENGTH,...[:EXTENT] or empty, in elements",
                     [&options](std::string_view given) {
                       compute::parse_layout(given, options.type);
                       options.layout = given;
                     });
}

/// Every row repeats it, so a long list is given as its sum and a checksum.
std::string list_text(const auto& counts) {
  if (counts.size() <= 8) return fmt::format("{}", fmt::join(counts, "+"));
  std::uint32_t checksum = 0;
  for (const std::size_t count : counts) checksum = checksum * 1000003 + static_cast<std::uint32_t>(count);
  return fmt::format("{}-{:08x}", std::reduce(counts.begin(), counts.end()), checksum);
}

void require_supported_counts(const CollectiveOptions& options, int ranks) {
  const char* in_a_group = options.groups > 1 ? " in a group" : "";
  if (!options.counts.empty() && std::ssize(options.counts) != ranks)
    fail<UsageError>("--counts: there are {} counts for {} ranks{}", options.counts.size(), ranks,
                     in_a_group);
  if (options.matrix && std::cmp_less(options.matrix->ranks, ranks))
    fail<UsageError>("--matrix: it has {} rows, for {} ranks{}", options.matrix->ranks, ranks, in_a_group);
  if (!options.counts.empty() && options.zipf) fail<UsageError>("give either --counts or --zipf");
  const bool has_counts = !options.counts.empty() || options.zipf;
  if (options.matrix && has_counts) fail<UsageError>("give only one of --matrix, --counts and --zipf");
  if (options.combine && !has_counts) fail<UsageError>("--combine reverses --zipf or --counts: give one");
  if (options.uneven() && options.in_place && options.collective == Collective::alltoall)
    fail<UsageError>(
        "--in-place: with uneven counts, a rank of an alltoall receives other lengths than it sends");
}

void require_supported_memory(const CollectiveOptions& options) {
  validate(options.device);
  if (options.device.memory == compute::Memory::host) return;
  if (!runs_on_gpus(options.collective))
    fail<UsageError>("of the collectives, --memory cuda is for fabmark-allgather-add and fabmark-allreduce");
  compute::require_device_types(options.type, options.out_type.value_or(options.type));
  if (options.op == ReduceOp::avg)
    fail<UsageError>("--op avg needs --memory host: no kernel divides on the GPU");
  if (!options.layout.empty()) fail<UsageError>("--layout needs --memory host: no kernel packs on the GPU");
  if (options.buffers != BufferKind::shared)
    fail<UsageError>("--buffers private needs --memory host: the ranks of a node can map any GPU memory");
  if (options.read_output) fail<UsageError>("--read-output needs --memory host: it reads with the CPU");
  if (options.roofline)
    fail<UsageError>("--roofline needs --memory host: for a GPU's roofline, run fabmark-copy --memory cuda");
}

}  // namespace

std::optional<Layout> CollectiveOptions::parsed_layout() const {
  return layout.empty() ? std::nullopt : std::optional(compute::parse_layout(layout, type));
}

std::size_t CollectiveOptions::sent_item_bytes() const {
  if (const std::optional<Layout> gaps = parsed_layout()) return gaps->size() * size_of(type);
  // Add-first casts before it sends, and gather-first after.
  return size_of(collective == Collective::add_first ? out_type.value_or(type) : type);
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
  add(!counts.empty(), "counts-" + list_text(counts));
  if (matrix) add(true, "matrix-" + list_text(matrix->bytes));
  add(zipf.has_value(), fmt::format("zipf-{}", zipf.value_or(0)));
  add(combine, "combine");
  add(groups > 1, fmt::format("{}-{}-groups", groups, name_of(group_order)));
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

void add_mpi_algorithm_option(CommandLine& command_line, std::string& algorithms) {
  command_line.value("--mpi-algorithm", "NUMBER,...|all",
                     "For mpi: a row for each of these of Open MPI's own algorithms, by number or name",
                     [&algorithms](std::string_view given) {
                       if (trim(given).empty()) fail<UsageError>("give numbers, or all");
                       algorithms = trim(given);
                       coll::allow_choosing_mpi_algorithms();
                     });
  command_line.suggest("all");
}

void add_call_options(CommandLine& command_line, CollectiveOptions& options) {
  const Collective collective = options.collective;
  if (has_root(collective)) {
    command_line.whole("--root", options.root, 0, topo::max_ranks - 1,
                       roots_area(collective) == coll::Area::output
                           ? "The rank that gets the result (default 0)"
                           : "The rank that has the data (default 0)");
  }
  const auto all_types = all_of_enum<DataType>();
  command_line.choice<DataType>(
      "--dtype", options.type, "Element type (default fp32)",
      std::span(all_types).first(only_moves_data(collective) ? all_types.size() : arithmetic_types.size()));
  if (reduces(collective)) command_line.choice<ReduceOp>("--op", options.op, "Reduction (default sum)");
  if (is_allgather_add(collective)) add_allgather_add_options(command_line, options);
  if (collective == Collective::allreduce) add_layout_option(command_line, options);
  command_line.value("--count", "N", "Elements in one rank's block, or whole layouts, in place of -S",
                     [&](std::string_view given) {
                       if (command_line.given("--sizes")) fail<UsageError>("give either this or -S");
                       options.count = parse_whole(given, 0, TiB);
                     });
  if (takes_counts(collective)) add_counts_option(command_line, options);
  if (collective == Collective::alltoall) add_alltoall_options(command_line, options);
  add_algorithm_option(command_line, options);
  command_line.flag("--in-place", options.in_place, "Keep the input in the output buffer");
  command_line.choice<BufferKind>(
      "--buffers", options.buffers,
      "Memory that the ranks of a node can all map (default), or ordinary memory");
  command_line.choice<Progress>("--progress", options.progress,
                                "What moves the data: the calling thread (default) or a progress thread");
  command_line.flag("--read-output", options.read_output,
                    "Include one read of the result in the time, as a program that uses it would pay");
  command_line.value("--tile", "BYTES",
                     "How much of a rank's block is pipelined at a time (default: chosen for the back end)",
                     [&options](std::string_view given) {
                       options.tile_bytes = parse_bytes(given);
                       if (options.tile_bytes == 0) fail<UsageError>("a tile holds at least one byte");
                     });
}

void add_options(CommandLine& command_line, CollectiveOptions& options) {
  command_line.section("Collective");
  add_call_options(command_line, options);
  command_line.whole(
      "--groups", options.groups, 1, topo::max_ranks,
      "Split the ranks into this many groups, which all run the collective at once. The slowest counts");
  command_line.choice<GroupOrder>("--group-order", options.group_order,
                                  "Groups of consecutive ranks (default), or of every Nth rank");

  command_line.section("What to compare");
  add_options(command_line, options.backends);
  add_mpi_algorithm_option(command_line, options.mpi_algorithms);
  command_line.choices(
      "--mpi-call", options.mpi_calls,
      "For mpi: a row for each of these of MPI's calls (default: blocking, and with --overlap nonblocking)");
  command_line.flag("--roofline", options.roofline,
                    "Add a row for the fastest plain loop over shared memory");
  add_link_speed_option(command_line, options.job);

  // Half the usual time, because each back end gets this much at every size.
  options.sweep.timing.duration = std::chrono::milliseconds(100);
  add_options(command_line, options.sweep, options.default_sizes);
  add_options(command_line, options.job);
  add_options(command_line, options.device);
  if (!runs_on_gpus(options.collective)) command_line.hide({"--memory", "--device", "--staged"});
  if (options.collective == Collective::broadcast) command_line.hide({"--in-place"});
  if (options.collective == Collective::barrier) {
    command_line.hide({"--sizes", "--count", "--dtype", "--in-place", "--buffers", "--tile", "--roofline",
                       "--read-output", "--parallel-copy-size"});
  }
}

void require_supported(const CollectiveOptions& options, int ranks) {
  require_supported_memory(options);
  if (options.root >= ranks)
    fail<UsageError>("--root: {} is not one of the ranks, 0 to {}", options.root, ranks - 1);
  require_supported_counts(options, ranks);
  if (!only_moves_data(options.collective)) {
    for (const DataType type : {options.type, options.out_type.value_or(options.type)})
      require_arithmetic(type);
  }
  if (options.roofline && (options.uneven() || options.op == ReduceOp::avg))
    fail<UsageError>("--roofline has no plain loop for uneven counts or for --op avg");
  if (!options.mpi_algorithms.empty() && (options.uneven() || !options.mpi_calls.empty()))
    fail<UsageError>(
        "--mpi-algorithm chooses only for blocking calls on blocks of one length: leave out --mpi-call and "
        "uneven counts");
}

void warn_of_unused_provider(const Job& job) {
  if (job.networks().empty())
    job.warn_unused({"--provider", "--fabric", "--domain"}, "no back end of this run used libfabric");
}

void warn_of_unused_options(const Job& job, const CollectiveOptions& options,
                            std::span<const coll::MpiCall> mpi_calls) {
  if (std::ranges::count(options.backends, Backend::mpi) == 0)
    job.warn_unused({"--mpi-algorithm", "--mpi-call"}, "it is for the mpi back end");
  if (options.groups == 1) job.warn_unused({"--group-order"}, "it is for --groups");
  if (options.backends == std::vector{Backend::mpi}) {
    job.warn_unused({"--algorithm"}, "the mpi back end runs the algorithm that the MPI library chooses");
    job.warn_unused({"--progress", "--staged"}, "it is for the hybrid and fabric back ends");
    const auto has_tiles = [&](coll::MpiCall call) { return has_mpi_tiles(options.collective, call); };
    if (options.uneven() || std::ranges::none_of(mpi_calls, has_tiles))
      job.warn_unused({"--tile"},
                      "the mpi back end tiles only the all-gathers, and nonblocking allreduces, "
                      "reduce-scatters and alltoalls");
  } else if (options.progress != Progress::caller &&
             std::ranges::count(options.backends, Backend::mpi) == 0) {
    job.warn_unused({"--parallel-copy-size"}, "a progress thread copies and adds alone");
  }
}

}  // namespace fabmark::bench
