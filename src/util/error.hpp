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

ExitStatus exit_status_for(const std::exception& error);

/// Throws a `Kind` with a formatted message.
template <class Kind, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

/// The message of the FabricError that `step` throws, or nothing.
std::string fabric_error_of(const std::function<void()>& step);

/// What `errno` says now, in words.
std::string errno_text();

/// Writes "PROGRAM: message" to standard error in one piece, so that lines from several ranks never mix.
void tell_user(std::string_view message);

}  // namespace util
}  // namespace fabmark
