#include "cli/main.hpp"

#include <csignal>
#include <cstdio>
#include <new>

namespace fabmark::cli {
namespace {

/// Debian's libfabric loads libinfinipath, which installs handlers for these signals before `main`. They
/// would turn each into exit status 1 and a backtrace file.
void reset_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGILL}) std::signal(signal, SIG_DFL);
  // A closed pipe or socket, or a file at its size limit, is an error to report where it happens.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

}  // namespace

int run_program(int argc, char** argv, const std::function<ExitStatus(CommandLine&)>& body) {
  reset_signal_handlers();
  try {
    CommandLine command_line({argv, argv + argc});
    return static_cast<int>(body(command_line));
  } catch (const HelpRequest& help) {
    std::fputs(help.text.c_str(), stdout);
    return static_cast<int>(ExitStatus::success);
  } catch (const std::bad_alloc& error) {
    tell_user("out of memory");
    return static_cast<int>(exit_status_for(error));
  } catch (const std::exception& error) {
    tell_user(error.what());
    return static_cast<int>(exit_status_for(error));
  }
}

}  // namespace fabmark::cli
