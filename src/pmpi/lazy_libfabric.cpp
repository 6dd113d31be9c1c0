#include "pmpi/lazy_libfabric.hpp"

#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <cstdlib>
#include <mutex>

#include "util/error.hpp"

namespace fabmark::pmpi {
namespace {

void* libfabric() {
  static void* const library = [] {
    void* const opened = dlopen(FABMARK_LIBFABRIC, RTLD_NOW);
    if (opened == nullptr) fail<FabricError>("cannot load libfabric: {}", dlerror());
    return opened;
  }();
  return library;
}

}  // namespace

// The default memory monitor patches munmap, and so overwrites the patch by which UCX, under MPI, learns of
// freed memory. libfabric reads the variable once, in its first call.
void load_libfabric() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr const char* monitor = "FI_MR_CACHE_MONITOR";
    libfabric();
    if (std::getenv(monitor) != nullptr) return;
    setenv(monitor, "disabled", 1);
    fi_info* providers = nullptr;
    fi_getinfo(fi_version(), nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &providers);
    fi_freeinfo(providers);
    unsetenv(monitor);
  });
}

}  // namespace fabmark::pmpi

#define FABMARK_LOADED(NAME) reinterpret_cast<decltype(&(NAME))>(dlsym(fabmark::pmpi::libfabric(), #NAME))

// All other calls of libfabric are inline functions, which go through the objects that these return.
extern "C" {

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const fi_info* hints,
               fi_info** info) {
  return FABMARK_LOADED(fi_getinfo)(version, node, service, flags, hints, info);
}
int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  return FABMARK_LOADED(fi_fabric)(attr, fabric, context);
}
fi_info* fi_dupinfo(const fi_info* info) { return FABMARK_LOADED(fi_dupinfo)(info); }
void fi_freeinfo(fi_info* info) { FABMARK_LOADED(fi_freeinfo)(info); }
const char* fi_strerror(int errnum) { return FABMARK_LOADED(fi_strerror)(errnum); }
uint32_t fi_version() { return FABMARK_LOADED(fi_version)(); }
}
