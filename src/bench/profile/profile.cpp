#include "bench/profile/profile.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "bench/harness/launch.hpp"
#include "bench/profile/variables.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::bench {
namespace {

namespace fs = std::filesystem;

/// LD_PRELOAD cannot hold a blank or a colon, so such a path goes by an open descriptor.
std::string recorder_to_preload() {
  std::string path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                     "libexec/fabmark/libfabmark-recorder.so";
  if (access(path.c_str(), R_OK) != 0)
    fail<UsageError>("cannot read its recorder, {}: {}", path, errno_text());
  if (path.find_first_of(" :") == std::string::npos) return path;
  return fmt::format("/proc/{}/fd/{}", getpid(), open(path.c_str(), O_RDONLY));
}

void prepare_environment(const std::string& file, const std::string& program) {
  std::string libraries = recorder_to_preload();
  if (const char* others = std::getenv("LD_PRELOAD")) append_word(libraries, others);
  setenv("LD_PRELOAD", libraries.c_str(), 1);
  // The program may change its folder.
  setenv(profile_file_variable, file == "-" ? "-" : fs::absolute(file).c_str(), 1);
  setenv(profiled_program_variable, program.c_str(), 1);
  if (launcher_rank() == 0) setenv(profiled_process_variable, std::to_string(getpid()).c_str(), 1);
}

}  // namespace

ExitStatus run_profiled(cli::CommandLine& command_line) {
  std::optional<std::string> file;
  std::vector<std::string> command;
  command_line.text("-o,--output", "FILE", file, "The workload file (default: PROGRAM.workload.toml)");
  command_line.command("PROGRAM [ARGUMENT...]", command,
                       "An MPI program in C or Fortran, with its own arguments");
  const auto parse = [&] {
    command_line.parse();
    if (command.empty()) fail<UsageError>("give the program to run (see --help)");
  };
  if (!parse_on_every_rank(parse)) return ExitStatus::success;

  const std::string program = fs::path(command[0]).filename();
  if (!file) file = program + ".workload.toml";
  // A file that cannot be written is found now, and not after the program's run.
  if (launcher_rank() == 0) const results::WorkloadFile checked("-o", *file);
  prepare_environment(*file, program);

  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  // fabmark's programs ignore these two, and the user's would inherit that.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  execvp(arguments[0], arguments.data());
  // mpirun looks in the current folder too.
  if (errno == ENOENT) execv(arguments[0], arguments.data());
  fail<UsageError>("cannot run '{}': {}", command[0], errno_text());
}

}  // namespace fabmark::bench
