#include "transport/handle.hpp"

#include <fmt/core.h>
#include <rdma/fi_errno.h>

#include <cstdlib>

namespace fabmark::transport {

std::string fabric_error_text(long code) { return fi_strerror(static_cast<int>(std::labs(code))); }

std::string libfabric_version() {
  return fmt::format("{}.{}", FI_MAJOR(fi_version()), FI_MINOR(fi_version()));
}

}  // namespace fabmark::transport
