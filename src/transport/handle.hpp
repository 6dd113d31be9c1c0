#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

namespace fabmark::transport {

struct CloseFid {
  template <class Fid>
  void operator()(Fid* object) const {
    fi_close(&object->fid);
  }
};

/// Owns a libfabric object.
template <class Fid>
using Handle = std::unique_ptr<Fid, CloseFid>;

struct FreeInfo {
  void operator()(fi_info* info) const { fi_freeinfo(info); }
};

using Info = std::unique_ptr<fi_info, FreeInfo>;

/// The words for a libfabric error number of either sign.
std::string fabric_error_text(long code);

/// The version of the libfabric that is loaded, such as "1.17".
std::string libfabric_version();

}  // namespace fabmark::transport
