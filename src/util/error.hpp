#pragma once

#include <fmt/core.h>

#include <exception>
#include <functional>
#include <string>
#include <utility>

#include "fabmark/error.hpp"

namespace fabmark {
inline namespace util {

/// The request is sound, but the provider lacks what it needs.
class Unsupported : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Memory cannot be allocated, or would exceed a limit.
class OutOfMemory : public UsageError {
 public:
  using UsageError::UsageError;
};

/// The provider refuses to register a buffer, for example one that is read-only.
class RegistrationFailed : public UsageError {
 public:
  using UsageError::UsageError;
};

/// A card's provider cannot lock memory for its own buffers under `ulimit -l`.
class OutOfLockedMemory : public FabricError {
 public:
  using FabricError::FabricError;
};

/// An exception's class as a value, so that another process can throw the same. The numbers are sent between
/// client and server, and the first two mean the same in every release.
enum class ErrorType { fabric, usage, unsupported, out_of_memory, registration_failed, out_of_locked_memory };

ErrorType type_of(const std::exception& error);
[[noreturn]] void throw_as(ErrorType type, const std::string& message);

/// what(), except for std::bad_alloc, whose what() is only its name.
std::string message_of(const std::exception& error);

/// What a program returns to its shell.
enum class ExitStatus {
  success = 0,
  check_failed = 1,
  bad_usage = 2,
  fabric_failed = 3,
  inconclusive = 4,
  not_run = 61,  ///< ENODATA, with which fabtests' programs end where a provider lacks something
};

/// While this environment variable is 1, Unsupported gives ExitStatus::not_run in place of bad_usage.
inline constexpr const char* fabtests_status_variable = "FABMARK_FABTESTS_STATUS";
bool uses_fabtests_status();

ExitStatus exit_status_for(ErrorType type);
inline ExitStatus exit_status_for(const std::exception& error) { return exit_status_for(type_of(error)); }

/// Throws a `Kind` with a formatted message.
template <class Kind, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `step`, and returns the message of the FabricError that it throws. Empty if it succeeds.
std::string fabric_error_of(const std::function<void()>& step);

/// What `errno` says now, in words.
std::string errno_text();

/// Writes "PROGRAM: message" to standard error in one piece, so that lines from several ranks never mix.
void tell_user(std::string_view message);

}  // namespace util
}  // namespace fabmark
