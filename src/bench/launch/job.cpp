#include "bench/launch/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "bench/harness/launch.hpp"
#include "bench/harness/row_facts.hpp"
#include "bench/launch/launcher.hpp"
#include "cli/main.hpp"
#include "coll/plan/internals.hpp"
#include "transport/shm_files.hpp"
#include "util/text_file.hpp"

namespace fabmark::bench {
namespace {

constexpr std::string_view oversubscribed_note = "more ranks than cores: timings are not meaningful";

/// Every row repeats these lists, so a large job's are cut short.
std::string listed(const std::vector<std::string>& items, bool distinct) {
  constexpr std::size_t most = 64;
  std::set<std::string_view> seen;
  std::string text;
  std::size_t count = 0;
  for (const std::string& item : items) {
    if (item.empty() || (distinct && !seen.insert(item).second)) continue;
    if (++count <= most) append_word(text, item);
  }
  return count > most ? fmt::format("{} and {} more", text, count - most) : text;
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string version(text.data());
  version = version.substr(0, version.find_first_of(",\n"));
  std::replace(version.begin(), version.end(), '\t', ' ');
  return version;
}

ExitStatus run_watched(Job& job, Duration timeout, const std::function<void(Job&)>& body) {
  job.bootstrap().start_heartbeat(job.watchdog());
  job.bootstrap().set_timeout(timeout);
  try {
    job.open_outputs();
    body(job);
    job.set_phase("shut-down");
    if (job.reporter() != nullptr) job.reporter()->conclude();
    const ExitStatus status = job.status();
    job.end_groups();
    job.bootstrap().allow_leaving();
    return status;
  } catch (const std::exception& error) {
    job.bootstrap().abort(error);
  }
}

}  // namespace

void add_options(CommandLine& command_line, JobOptions& options) {
  add_options(command_line, options.fabric);
  command_line.value(
      "--topology", "2+1,1",
      "Treat the ranks as nodes (commas) of sockets (+) of NUMA nodes (/) of caches (:) of these sizes. 16x8 "
      "is 16 nodes of 8",
      [&options](std::string_view given) { options.topology = topo::Topology::parse(given).text(); });
  add_parallel_copy_option(command_line, options.parallel_copy_bytes);
  add_options(command_line, options.output);
}

void add_link_speed_option(CommandLine& command_line, JobOptions& options) {
  command_line.value(
      "--link-speed", "BITS",
      "Of one node's links together, one way, such as 100G (default: what the cards report). It "
      "gives each row the least time that the links allow",
      [&options](std::string_view given) { options.link_speed = parse_bit_rate(given); });
}

Job::Job(const CommandLine& command_line, const JobOptions& options, Watchdog& watchdog)
    : command_line_(command_line),
      options_(options),
      watchdog_(watchdog),
      communicator_(detail::Internals::communicator_over(std::make_shared<detail::CommunicatorState>(
          MPI_COMM_WORLD,
          CommunicatorOptions{.provider = options.fabric.provider,
                              .fabric = options.fabric.fabric,
                              .domain = options.fabric.domain,
                              .timeout = std::max<Duration>(options.fabric.timeout, std::chrono::seconds(3)),
                              .topology = options.topology,
                              .parallel_copy_bytes = options.parallel_copy_bytes},
          options.routing))) {}

coll::Context& Job::context() const { return detail::Internals::context(communicator_); }

Group& Job::split(Partition partition) {
  select(groups_.emplace_back(communicator_, std::move(partition), options_.routing));
  return group();
}

/// Closing a group's endpoints waits for its other ranks, so all ranks end their groups in one order.
void Job::end_groups() {
  select(whole());
  while (groups_.size() > 1) groups_.pop_back();
}

std::vector<coll::Network*> Job::networks() const {
  std::vector<coll::Network*> open;
  for (const Group& each : groups_) {
    if (each.context().network_if_open() != nullptr) open.push_back(&each.context().network());
  }
  return open;
}

std::string Job::read_file(const std::string& path, std::uint64_t most_bytes) const {
  std::string text;
  bootstrap().together([&] {
    if (rank() == 0) text = read_text_file(path, most_bytes);
  });
  return bootstrap().broadcast(text, 0);
}

void Job::open_outputs() {
  bootstrap().together([this] {
    if (rank() == 0) reporter_.emplace(options_.output, watchdog_);
  });
}

void Job::begin(const Table& table, ScreenLayout layout) {
  const std::vector open = networks();
  const coll::Network* network = open.empty() ? nullptr : open.front();
  link_speeds_ = options_.link_speed ? LinkSpeeds::given(*options_.link_speed, context().topology().nodes())
                                     : LinkSpeeds::of_cards(context(), open);
  results::Launch launch = describe_launch(command_line_);
  launch.hosts = listed(bootstrap().allgather(launch.hosts), true);
  launch.binding = listed(bootstrap().allgather(launch.binding), false);
  const std::string libraries = joined(bootstrap().allgather(launch.libraries), " ");
  const Words each_library = words_of(libraries);
  launch.libraries = listed({each_library.begin(), each_library.end()}, true);
  launch.addresses =
      listed(bootstrap().allgather(network != nullptr ? network->provider().address() : ""), true);
  const std::string cards = joined(bootstrap().allgather(joined(open, " ", &coll::Network::domains)), " ");
  Words each_card = util::split(cards, ' ');
  std::ranges::sort(each_card);
  domains_ = listed({each_card.begin(), each_card.end()}, true);
  const coll::DeviceHeap* heap = group().context().device_heap();
  const std::string devices =
      heap != nullptr ? listed(bootstrap().allgather(label_of(heap->device())), true) : "";
  append_item(launch.cpu, "; ", devices);
  launch.libfabric_version = transport::libfabric_version();
  launch.mpi_version = mpi_library();
  warn_unused(command_line_.hidden(), "this program does not use it");
  if (!reporter_) return;

  const int nodes = context().topology().nodes();
  const std::string where =
      fmt::format("{} rank{} on {} node{}", size(), size() == 1 ? "" : "s", nodes, nodes == 1 ? "" : "s");
  remark(fmt::format("{} ({}); libfabric {}; {}", where, launch.hosts, launch.libfabric_version,
                     launch.mpi_version),
         Audience::log);
  std::string provider;
  if (network != nullptr) {
    provider = fmt::format("provider {} on {}", network->provider().name(), domains_);
    remark(fmt::format("{}{}{}", provider, launch.addresses.empty() ? "" : ": ", launch.addresses),
           Audience::log);
  }
  if (network != nullptr && network->provider().is_shared_memory()) provider = "provider shm";
  remark(fmt::format("{}{}{}, {}", where, provider.empty() ? "" : ", ", provider, launch.mpi_version),
         Audience::screen);
  if (heap != nullptr) remark("buffers on " + devices);
  if (context().oversubscribed()) remark(oversubscribed_note, Audience::log);
  layout.has_limits = layout.has_limits && nodes > 1 && std::ranges::max(link_speeds_.mb_per_s) > 0;
  reporter_->begin(std::move(launch), table, layout);
}

void Job::remark(std::string_view text, Audience audience) {
  if (reporter_) reporter_->remark(text, audience);
}

void Job::show_perf(Result row) {
  if (!reporter_) return;
  row.ranks = row.ranks.value_or(size());
  row.nodes = row.nodes.value_or(context().topology().nodes());
  if (context().oversubscribed()) {
    add_caveat(row, results::Caveat::oversubscribed, oversubscribed_note);
    row.speedup.reset();  // it would compare how the back ends wait, not how fast they are
  }
  if (!row.provider.empty()) {
    if (row.domain.empty()) row.domain = domains_;
    for (const coll::Network* network : networks()) {
      if (row.passed_over.empty()) add_passed_over(row, network->passed_over());
    }
  }
  reporter_->show_perf(std::move(row));
}

ExitStatus Job::status() {
  const bool passed = !check_failed_ && (!reporter_ || reporter_->status() == ExitStatus::success);
  return bootstrap().all(passed) ? ExitStatus::success : ExitStatus::check_failed;
}

void Job::describe(const Plan& plan, Backend backend, Result& row) const {
  row.backend = name_of(backend);
  row.algorithm = plan.algorithm() != Algorithm::automatic ? name_of(plan.algorithm()) : "native";
  const coll::Decision& decision = detail::Internals::decision(plan);
  row.provider = decision.network != nullptr ? decision.network->provider().name() : "";
  if (decision.table_line != 0)
    results::add_note(row.note, fmt::format("tuned by line {} of FABMARK_TUNING", decision.table_line));
}

ExitStatus run_job(CommandLine& command_line, const JobOptions& options,
                   const std::function<void(Job&)>& body) {
  if (!parse_on_every_rank([&] { command_line.parse(); })) return ExitStatus::success;
  return run_parsed_job(command_line, options, body);
}

ExitStatus run_parsed_job(const CommandLine& command_line, const JobOptions& options,
                          const std::function<void(Job&)>& body) {
  Watchdog watchdog;
  // For a job that ends before its endpoints have met.
  const Watchdog::Hook cleanup = watchdog.on_end([] { transport::remove_shm_files_of(getpid()); });
  start_mpi(watchdog, options.fabric.timeout);

  std::optional<Job> job;
  try {
    job.emplace(command_line, options, watchdog);
  } catch (const UsageError& error) {
    // All ranks have this one.
    if (launcher_rank() == 0) tell_user(error.what());
    return end_mpi(watchdog, options.fabric.timeout, exit_status_for(error));
  }
  const ExitStatus status = run_watched(*job, options.fabric.timeout, body);
  job.reset();
  return end_mpi(watchdog, options.fabric.timeout, status);
}

}  // namespace fabmark::bench
