#include "util/error.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace fabmark {
inline namespace util {

bool uses_fabtests_status() {
  const char* value = std::getenv(fabtests_status_variable);
  return value != nullptr && std::string_view(value) == "1";
}

ExitStatus exit_status_for(const std::exception& error) {
  if (dynamic_cast<const Unsupported*>(&error) != nullptr && uses_fabtests_status())
    return ExitStatus::not_run;
  return dynamic_cast<const FabricError*>(&error) != nullptr ? ExitStatus::fabric_failed
                                                             : ExitStatus::bad_usage;
}

std::string fabric_error_of(const std::function<void()>& step) try {
  step();
  return "";
} catch (const FabricError& error) {
  return error.what();
}

std::string errno_text() { return std::generic_category().message(errno); }

void tell_user(std::string_view message) {
  const std::string line = fmt::format("{}: {}\n", program_invocation_short_name, message);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace util
}  // namespace fabmark
