#include "pmpi/layer.hpp"

#include <dlfcn.h>

#include <csignal>
#include <cstdlib>
#include <numeric>

#include "coll/plan/internals.hpp"
#include "pmpi/lazy_libfabric.hpp"

namespace fabmark::pmpi {
namespace {

constexpr std::array variables{"FABMARK_MPI_REPORT", "FABMARK_MPI_TAKE", "FABMARK_MPI_TIMEOUT"};

/// An MPI library that takes device pointers has loaded the GPU's driver by the end of MPI_Init.
bool has_loaded_a_gpu_driver() {
  return std::ranges::any_of(
      std::array{"libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"},
      [](const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != nullptr; });
}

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

/// Undoes the signal handlers that are installed in its lifetime. Some of libfabric's providers install
/// theirs as soon as they are loaded.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &before_.at(signal));
  }
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction now {};
      if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != before_.at(signal).sa_handler)
        sigaction(signal, &before_.at(signal), nullptr);
    }
  }

 private:
  std::array<struct sigaction, NSIG> before_{};
};

}  // namespace

Layer::Layer() {
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  try {
    bootstrap::MpiBootstrap world(MPI_COMM_WORLD, Duration::max());
    // A launcher does not pass every variable to other nodes, and ranks that differed would wait for each
    // other.
    const std::string settings = world.broadcast(
        joined(variables, "\n",
               [](const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }),
        0);
    read_settings(settings);
    if (take_ == Take::faster && !world.all(!has_loaded_a_gpu_driver())) {
      take_ = Take::none;
      reason_to_pass_ = "a GPU's driver is loaded, so buffers may be in device memory";
    }
    if (take_ != Take::none) placement_ = coll::find_placement(world);
  } catch (const std::exception& error) {
    take_ = Take::none;
    note_failure(error.what(), rank_ == 0);
  }
}

void Layer::read_settings(std::string_view text) {
  const Words values = split(text, '\n');
  const auto read = [&](std::size_t index, const auto& parse) {
    try {
      if (const std::string_view value = trim(values.at(index)); !value.empty()) parse(value);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", variables.at(index), error.what());
    }
  };
  read(0, [this](std::string_view value) { reports_ = parse_whole(value, 0, 1) == 1; });
  read(1, [this](std::string_view value) { take_ = parse_name<Take>(value); });
  read(2, [this](std::string_view value) { timeout_ = parse_seconds(value); });
}

std::vector<int> Layer::members_of(MPI_Comm comm) {
  std::array<MPI_Group, 2> groups{};
  PMPI_Comm_group(comm, &groups.front());
  PMPI_Comm_group(MPI_COMM_WORLD, &groups.back());
  int size = 0;
  PMPI_Group_size(groups.front(), &size);
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> members(size);
  PMPI_Group_translate_ranks(groups.front(), size, ranks.data(), groups.back(), members.data());
  for (MPI_Group& group : groups) PMPI_Group_free(&group);
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) members.clear();
  return members;
}

Communicator Layer::open(MPI_Comm comm, std::span<const int> members) const {
  // Duplicating the program's communicator would call the copy functions of its attributes.
  MPI_Comm plain = MPI_COMM_NULL;
  bootstrap::check_mpi("MPI_Comm_split", PMPI_Comm_split(comm, 0, 0, &plain));
  const std::unique_ptr<MPI_Comm, decltype(&PMPI_Comm_free)> frees_it(&plain, PMPI_Comm_free);
  // The program's other threads have the rank's other cores.
  const auto context = std::make_shared<ProbingContext>(
      plain, CommunicatorOptions{.timeout = Duration::max(), .parallel_copy_bytes = SIZE_MAX},
      bootstrap::Routing::any, placement_.value().of_group(members));

  // Without the user's timeout, only the trial of a network is limited.
  bootstrap::MpiBootstrap& bootstrap = context->bootstrap();
  bootstrap.set_timeout(timeout_.value_or(CommunicatorOptions().timeout));
  bootstrap.wait_policy().limited = timeout_.has_value();
  if (context->topology().nodes() > 1) {
    const KeptSignalHandlers handlers;
    bootstrap.together(load_libfabric);
    context->network();
  }
  return detail::Internals::communicator_over(context);
}

void Layer::note_failure(std::string_view cause, bool prints) {
  if (!has_failed_.exchange(true) && prints)
    fmt::print(stderr, "fabmark: calls are passed on to MPI: {}\n", printable(cause));
}

}  // namespace fabmark::pmpi
