#include "transport/device_memory.hpp"

#include <rdma/fi_domain.h>

namespace fabmark::transport {
namespace {

bool can_register(const Provider& provider, std::span<const std::byte> sample, int device) {
  fid_fabric* fabric = nullptr;
  if (fi_fabric(provider.info()->fabric_attr, &fabric, nullptr) != 0) return false;
  const Handle<fid_fabric> own_fabric(fabric);
  fid_domain* domain = nullptr;
  if (fi_domain(fabric, provider.info(), &domain, nullptr) != 0) return false;
  const Handle<fid_domain> own_domain(domain);
  fid_mr* region = nullptr;
  if (register_on_device(domain, sample, device, FI_SEND | FI_RECV, 0, &region) != 0) return false;
  const Handle<fid_mr> own_region(region);
  return true;
}

}  // namespace

std::optional<Provider> with_device_memory(const Provider& provider, std::span<const std::byte> sample,
                                           int device) {
  Requirement need = provider.requirement();
  need.device_memory = true;
  for (const Provider& candidate : find_providers(need)) {
    if (candidate.has_same_interface_as(provider) && can_register(candidate, sample, device))
      return candidate;
  }
  return std::nullopt;
}

int register_on_device(fid_domain* domain, std::span<const std::byte> memory, int device,
                       std::uint64_t rights, std::uint64_t key, fid_mr** region) {
  const iovec range{const_cast<std::byte*>(memory.data()), memory.size()};
  fi_mr_attr attributes{};
  attributes.mr_iov = &range;
  attributes.iov_count = 1;
  attributes.access = rights;
  attributes.requested_key = key;
  attributes.iface = FI_HMEM_CUDA;
  attributes.device.cuda = device;
  return fi_mr_regattr(domain, &attributes, FI_HMEM_DEVICE_ONLY, region);
}

}  // namespace fabmark::transport
