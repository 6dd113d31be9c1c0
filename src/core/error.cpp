#include "core/error.hpp"

#include <cerrno>
#include <system_error>

namespace fabmark {

ExitStatus exit_status_for(const std::exception& error) {
  return dynamic_cast<const FabricError*>(&error) != nullptr ? ExitStatus::fabric_failed
                                                             : ExitStatus::bad_usage;
}

std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace fabmark
