#include "util/error.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <system_error>

#include "util/text.hpp"

namespace fabmark {
inline namespace util {
namespace {

template <class Class>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Class*>(&error) != nullptr;
}

}  // namespace

ErrorType type_of(const std::exception& error) {
  if (is_a<Unsupported>(error)) return ErrorType::unsupported;
  if (is_a<OutOfMemory>(error) || is_a<std::bad_alloc>(error)) return ErrorType::out_of_memory;
  if (is_a<RegistrationFailed>(error)) return ErrorType::registration_failed;
  if (is_a<OutOfLockedMemory>(error)) return ErrorType::out_of_locked_memory;
  return is_a<FabricError>(error) ? ErrorType::fabric : ErrorType::usage;
}

void throw_as(ErrorType type, const std::string& message) {
  if (type == ErrorType::unsupported) throw Unsupported(message);
  if (type == ErrorType::out_of_memory) throw OutOfMemory(message);
  if (type == ErrorType::registration_failed) throw RegistrationFailed(message);
  if (type == ErrorType::out_of_locked_memory) throw OutOfLockedMemory(message);
  if (type == ErrorType::fabric) throw FabricError(message);
  throw UsageError(message);
}

std::string message_of(const std::exception& error) {
  return is_a<std::bad_alloc>(error) ? "out of memory" : error.what();
}

bool uses_fabtests_status() {
  const char* value = std::getenv(fabtests_status_variable);
  return value != nullptr && std::string_view(value) == "1";
}

ExitStatus exit_status_for(ErrorType type) {
  if (type == ErrorType::fabric || type == ErrorType::out_of_locked_memory) return ExitStatus::fabric_failed;
  return type == ErrorType::unsupported && uses_fabtests_status() ? ExitStatus::not_run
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
  const std::string line = fmt::format("{}: {}\n", program_invocation_short_name, printable_lines(message));
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace util
}  // namespace fabmark
