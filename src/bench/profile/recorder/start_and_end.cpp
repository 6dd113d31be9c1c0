#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "bench/profile/recorder/intercept.hpp"
#include "bench/profile/recorder/summary.hpp"
#include "bench/profile/variables.hpp"
#include "pmpi/kept_state.hpp"

namespace fabmark::bench {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void tell(std::string_view message) { fmt::print(stderr, "fabmark-profile: {}\n", printable(message)); }

/// The handles of Open MPI are pointers and those of MPICH integers, so a call of the wrong one would crash.
void require_own_mpi() {
#ifdef OPEN_MPI
  constexpr bool is_for_open_mpi = true;
#else
  constexpr bool is_for_open_mpi = false;
#endif
  std::array<char, 8192> version{};  // as long as any library's MPI_MAX_LIBRARY_VERSION_STRING
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  const std::string_view text = version.data();
  if ((text.find("Open MPI") != std::string_view::npos) == is_for_open_mpi) return;
  tell(fmt::format("the program uses another MPI library than fabmark was built with: {}",
                   text.substr(0, text.find_first_of(",\n"))));
  std::_Exit(static_cast<int>(ExitStatus::bad_usage));
}

void report(const Recording& recording, const std::vector<std::string>& hosts) {
  const results::Workload workload =
      workload_of(recording, static_cast<int>(hosts.size()), variable(profiled_program_variable));
  const std::string file = variable(profile_file_variable);
  std::fflush(stdout);
  try {
    results::WorkloadFile("-o", file).write(workload);
    if (file != "-") tell("wrote " + file);
  } catch (const Error& error) {
    tell(error.what());
  }
  fmt::print(stderr, "{}", profile_text(recording, workload, hosts));
}

/// Says so if rank 0 ends without a profile. The program may be a script whose child wrote one.
class MissingProfile {
 public:
  MissingProfile() = default;
  MissingProfile(const MissingProfile&) = delete;
  MissingProfile& operator=(const MissingProfile&) = delete;
  ~MissingProfile() {
    if (is_reported || variable(profiled_process_variable) != std::to_string(getpid()) || file_ == "-" ||
        version() != version_)
      return;
    std::fputs(
        "fabmark-profile: there is no profile, as the program did not reach MPI_Finalize in a shared MPI "
        "library\n",
        stderr);
  }

  bool is_reported = false;

 private:
  std::pair<std::time_t, long> version() const {
    struct stat status {};
    stat(file_.c_str(), &status);
    return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  }

  std::string file_ = variable(profile_file_variable);
  std::pair<std::time_t, long> version_ = version();
};

MissingProfile missing_profile;

}  // namespace

int start_recording(const std::function<int()>& init) {
  if (InsideMpi::is_nested()) return init();
  const InsideMpi inside;
  require_own_mpi();
  const int status = init();
  const pmpi::KeptFloatingPointState kept;
  if (status == MPI_SUCCESS) recorder = new Recorder;
  return status;
}

int end_recording(int (*finalize)()) {
  if (!InsideMpi::records()) return finalize();
  const InsideMpi inside;
  {
    const pmpi::KeptFloatingPointState kept;
    const std::unique_ptr<Recorder> ending(std::exchange(recorder, nullptr));
    if (const auto all = ending->finish()) report(all->first, all->second);
    missing_profile.is_reported = true;
  }
  return finalize();
}

}  // namespace fabmark::bench
