// Discovery, domains and memory registration.
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

#include "strict/objects.hpp"

namespace fabmark::strict {
namespace {

constexpr int every_mr_mode =
    FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT | FI_MR_RAW;
constexpr std::uint64_t context_modes = FI_CONTEXT | FI_CONTEXT2;
constexpr std::uint64_t every_mode = context_modes | FI_MSG_PREFIX | FI_RX_CQ_DATA;

/// Layered providers and MPI make the same calls as the program, and must be left alone.
bool is_program(const void* caller) {
  Dl_info from{};
  Dl_info program{};
  dladdr(caller, &from);
  dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program);  // NOLINT(performance-no-int-to-ptr)
  return from.dli_fbase == program.dli_fbase;
}

/// Takes the strict demands out of an fi_info for as long as it lives.
class Relaxed {
 public:
  explicit Relaxed(const fi_info* info)
      : info_(const_cast<fi_info*>(info)),
        caps_(info->caps),
        mode_(info->mode),
        receive_mode_(info->rx_attr->mode),
        mr_mode_(info->domain_attr->mr_mode),
        prefix_(info->ep_attr->msg_prefix_size),
        key_size_(info->domain_attr->mr_key_size) {
    info_->domain_attr->mr_key_size = std::min<std::size_t>(key_size_, 8);
    info_->caps &= ~FI_HMEM;
    info_->mode &= ~every_mode;
    info_->rx_attr->mode &= ~every_mode;
    info_->domain_attr->mr_mode &= ~(every_mr_mode | FI_MR_HMEM);
    info_->ep_attr->msg_prefix_size = 0;
  }
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;
  ~Relaxed() {
    info_->domain_attr->mr_key_size = key_size_;
    info_->caps = caps_;
    info_->mode = mode_;
    info_->rx_attr->mode = receive_mode_;
    info_->domain_attr->mr_mode = mr_mode_;
    info_->ep_attr->msg_prefix_size = prefix_;
  }

  Modes modes() const {
    return {(mode_ & FI_MSG_PREFIX) != 0, (receive_mode_ & FI_RX_CQ_DATA) != 0, (caps_ & FI_HMEM) != 0};
  }

 private:
  fi_info* info_;
  std::uint64_t caps_;
  std::uint64_t mode_;
  std::uint64_t receive_mode_;
  int mr_mode_;
  std::size_t prefix_;
  std::size_t key_size_;
};

int close_region(fid* object) {
  const std::unique_ptr<Region> region(reinterpret_cast<Region*>(object));
  demand(!like("verbs") || region->used_on == nullptr || region->used_on->in_flight.empty(),
         "a region is not closed while operations are in flight");
  region->registry->erase(region.get());
  return region->real != nullptr ? fi_close(&region->real->fid) : 0;
}

int bind_region(fid* object, fid* endpoint, std::uint64_t /*flags*/) {
  reinterpret_cast<Region*>(object)->endpoint = endpoint;
  return 0;
}

void enable(Region& region) {
  region.enabled = true;
  if (!like("ucx")) region.mr.key = key_mark | reinterpret_cast<std::uintptr_t>(region.begin);
}

int enable_region(fid* object, int command, void* argument) {
  auto& region = *reinterpret_cast<Region*>(object);
  if (command == FI_GET_RAW_MR) {
    const auto& raw = *static_cast<struct fi_mr_raw_attr*>(argument);
    demand(*raw.key_size >= raw_key_bytes, "a raw key has room");
    *raw.key_size = raw_key_bytes;
    *raw.base_addr = reinterpret_cast<std::uintptr_t>(region.begin);
    std::memcpy(raw.raw_key + raw_key_bytes - sizeof *raw.base_addr, raw.base_addr, sizeof *raw.base_addr);
    return 0;
  }
  demand(command == FI_ENABLE && region.endpoint != nullptr, "a region is bound before it is enabled");
  enable(region);
  return 0;
}

struct Domain {
  Patch<fi_ops_domain, Domain> calls;
  Patch<fi_ops_mr, Domain> memory;
  Patch<fi_ops, Domain> object;
  std::set<const Region*> regions;
  fi_ops region_calls{sizeof(fi_ops), close_region, bind_region, enable_region};
  Modes modes;
  int mapped_keys = 0;
};

int control_domain(fid* object, int command, void* argument) {
  Domain& domain = decltype(Domain::object)::behind(object->ops);
  if (command == FI_UNMAP_KEY) return --domain.mapped_keys, 0;
  if (command != FI_MAP_RAW_MR) return domain.object.real->control(object, command, argument);
  const auto& raw = *static_cast<struct fi_mr_map_raw*>(argument);
  demand(raw.key_size == raw_key_bytes, "a raw key arrives whole");
  std::memcpy(raw.key, raw.raw_key + raw_key_bytes - sizeof *raw.key, sizeof *raw.key);
  *raw.key |= key_mark;
  return ++domain.mapped_keys, 0;
}

bool over_memlock(const Domain& domain, std::size_t size) {
  for (const Region* region : domain.regions) size += region->size;
  rlimit limit{};
  return setting("STRICT_MEMLOCK", 0) != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && size > limit.rlim_cur;
}

fid_mr* add_region(Domain& domain, fid_mr* real, const iovec& range, std::uint64_t access, void* context) {
  auto* region = new Region{
      {}, real, static_cast<const std::byte*>(range.iov_base), range.iov_len, access, &domain.regions};
  region->mr = {{FI_CLASS_MR, context, &domain.region_calls}, region, FI_KEY_NOTAVAIL};
  if (like("verbs")) enable(*region);
  domain.regions.insert(region);
  return &region->mr;
}

int register_region(fid* object, const void* begin, std::size_t size, std::uint64_t access,
                    std::uint64_t offset, std::uint64_t key, std::uint64_t flags, fid_mr** out,
                    void* context) {
  Domain& domain = decltype(Domain::object)::behind(object->ops);
  const auto real_register = domain.memory.real->reg;
  if (!is_program(__builtin_return_address(0))) {
    return real_register(object, begin, size, access, offset, key, flags, out, context);
  }
  demand(locate(begin).backing == nullptr, "device memory is registered by fi_mr_regattr");
  if (over_memlock(domain, size)) return -FI_ENOMEM;
  // The real key is the region's address, so that a peer can turn a virtual address into an offset.
  fid_mr* real = nullptr;
  if ((access & (FI_REMOTE_READ | FI_REMOTE_WRITE)) != 0) {
    key = reinterpret_cast<std::uintptr_t>(begin);
    if (const int code = real_register(object, begin, size, access, 0, key, flags, &real, context))
      return code;
  }
  *out = add_region(domain, real, {const_cast<void*>(begin), size}, access, context);
  return 0;
}

int register_device_region(fid* object, const fi_mr_attr* attributes, std::uint64_t flags, fid_mr** out) {
  Domain& domain = decltype(Domain::object)::behind(object->ops);
  if (!is_program(__builtin_return_address(0)))
    return domain.memory.real->regattr(object, attributes, flags, out);
  demand(domain.modes.device_memory, "device memory is registered only where FI_HMEM was granted");
  demand(attributes->iov_count == 1 && attributes->offset == 0, "a region is one range");
  const iovec& range = *attributes->mr_iov;
  const stand_in::Located found = locate(range.iov_base);
  demand(found.backing != nullptr && range.iov_len <= found.room, "a device region lies in one allocation");
  demand(attributes->iface == FI_HMEM_CUDA && attributes->device.cuda == found.device,
         "a device region names its interface and its device");
  demand(flags == FI_HMEM_DEVICE_ONLY, "a device region says that the host cannot reach it");
  if (setting("STRICT_HMEM", 0) == 2) return -FI_ENOSYS;
  *out = add_region(domain, nullptr, range, attributes->access, attributes->context);
  return 0;
}

int open_queue(fid_domain* real, fi_cq_attr* attributes, fid_cq** out, void* context) {
  const int code =
      decltype(Domain::calls)::behind(real->ops).calls.real->cq_open(real, attributes, out, context);
  if (code != 0 || !is_program(__builtin_return_address(0))) return code;
  demand(attributes->format == FI_CQ_FORMAT_DATA, "only FI_CQ_FORMAT_DATA is modelled");
  make_strict(*out, attributes->size);
  return 0;
}

int open_endpoint(fid_domain* real, fi_info* info, fid_ep** out, void* context) {
  Domain& domain = decltype(Domain::calls)::behind(real->ops);
  if (!is_program(__builtin_return_address(0))) return domain.calls.real->endpoint(real, info, out, context);
  const Relaxed relaxed(info);
  const int code = domain.calls.real->endpoint(real, info, out, context);
  if (code == 0) make_strict(*out, *info, domain.modes, domain.regions);
  return code;
}

int close_domain(fid* object) {
  Domain* domain = &decltype(Domain::object)::behind(object->ops);
  demand(domain->mapped_keys == 0, "mapped keys are released before their domain");
  demand(domain->regions.empty(), "regions are closed before their domain");
  const int code = domain->object.real->close(object);
  demand(code == 0, "endpoints and queues are closed before their domain");
  delete domain;
  return code;
}

struct Fabric {
  Patch<fi_ops_fabric, Fabric> calls;
  Patch<fi_ops, Fabric> object;
  Modes listener_modes{};  ///< the fi_info of a connection request comes from the real provider
};

int open_listener(fid_fabric* real, fi_info* info, fid_pep** out, void* context) {
  Fabric& fabric = decltype(Fabric::calls)::behind(real->ops);
  const Relaxed relaxed(info);
  fabric.listener_modes = relaxed.modes();
  return fabric.calls.real->passive_ep(real, info, out, context);
}

int open_domain(fid_fabric* real, fi_info* info, fid_domain** out, void* context) {
  if (like("opx") && std::string_view(info->fabric_attr->prov_name) == "shm") return -FI_ENOSYS;
  Fabric& fabric = decltype(Fabric::calls)::behind(real->ops);
  const Relaxed relaxed(info);
  if (const int code = fabric.calls.real->domain(real, info, out, context)) return code;
  auto* domain = new Domain{.modes = info->handle != nullptr ? fabric.listener_modes : relaxed.modes()};
  fi_ops_domain& calls = domain->calls.install((*out)->ops, domain);
  calls.cq_open = open_queue;
  calls.endpoint = open_endpoint;
  fi_ops_mr& memory = domain->memory.install((*out)->mr, domain);
  memory.reg = register_region;
  memory.regattr = register_device_region;
  fi_ops& object = domain->object.install((*out)->fid.ops, domain);
  object.close = close_domain;
  object.control = control_domain;
  return 0;
}

int try_wait(fid_fabric* real, fid** queues, int count) {
  demand(count == 1 && queues[0]->fclass == FI_CLASS_CQ, "only a wait for one completion queue is modelled");
  if (holds_completions(queues[0])) return -FI_EAGAIN;
  return decltype(Fabric::calls)::behind(real->ops).calls.real->trywait(real, queues, count);
}

int close_fabric(fid* object) {
  const std::unique_ptr<Fabric> fabric(&decltype(Fabric::object)::behind(object->ops));
  const int code = fabric->object.real->close(object);
  demand(code == 0, "the fabric is closed last");
  return code;
}

void add_demands(fi_info& info, std::uint64_t offered_modes, bool device_memory) {
  info.caps |= device_memory ? FI_HMEM : 0;
  info.mode |= context_modes;
  info.domain_attr->mr_mode |= every_mr_mode | (device_memory ? FI_MR_HMEM : 0);
  if (like("verbs")) info.domain_attr->mr_mode &= ~FI_MR_ENDPOINT;
  if (like("ucx")) info.domain_attr->mr_key_size = raw_key_bytes;
  if (!like("ucx")) info.domain_attr->mr_mode &= ~FI_MR_RAW;
  if (info.ep_attr->type == FI_EP_MSG) info.rx_attr->mode |= offered_modes & FI_RX_CQ_DATA;
  if (info.ep_attr->type == FI_EP_DGRAM) {
    demand((offered_modes & FI_MSG_PREFIX) != 0, "datagram hints offer FI_MSG_PREFIX");
    info.mode |= FI_MSG_PREFIX;
    if (like("verbs")) info.rx_attr->mode |= FI_MSG_PREFIX;
    info.ep_attr->msg_prefix_size = datagram_prefix;
  }
}

/// Gives tcp's connected endpoints the name of the provider that they stand for.
void disguise(fi_info& info, const fi_info& hints) {
  if (info.ep_attr->type != FI_EP_MSG || std::string_view(info.fabric_attr->prov_name) != "tcp") return;
  const auto rename = [](char*& name, const char* text) { std::free(name), name = strdup(text); };
  const bool delivery = (hints.tx_attr->op_flags & FI_DELIVERY_COMPLETE) != 0;
  if (like("verbs") && !delivery) rename(info.fabric_attr->prov_name, "verbs");
  if (like("cxi")) rename(info.fabric_attr->prov_name, "cxi");
  if (like("psm3"))
    rename(info.fabric_attr->prov_name, "psm3"), rename(info.fabric_attr->name, "TCP-127.0.0.0/8");
}

/// The version of the call that the program was linked to, which a newer library keeps beside its own.
void* real_getinfo() {
  return FI_MAJOR_VERSION == 1 && FI_MINOR_VERSION < 20 ? dlvsym(RTLD_NEXT, "fi_getinfo", "FABRIC_1.3")
                                                        : dlsym(RTLD_NEXT, "fi_getinfo");
}

}  // namespace
}  // namespace fabmark::strict

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const fi_info* hints,
               fi_info** info) {
  using namespace fabmark::strict;
  // Inside libfabric, calls use the library's own newest version.
  const bool ours = is_program(__builtin_return_address(0));
  const auto real =
      reinterpret_cast<decltype(&fi_getinfo)>(ours ? real_getinfo() : dlsym(RTLD_NEXT, "fi_getinfo"));
  if (!ours) return real(version, node, service, flags, hints, info);

  const std::uint64_t offered = hints->mode;
  demand((offered & context_modes) == context_modes, "hints offer FI_CONTEXT and FI_CONTEXT2");
  const bool device_memory = (hints->caps & FI_HMEM) != 0;
  if ((hints->domain_attr->mr_mode & FI_MR_LOCAL) == 0) return -FI_ENODATA;
  if (like("verbs") && hints->domain_attr->cq_data_size > 0 && (offered & FI_RX_CQ_DATA) == 0)
    return -FI_ENODATA;
  demand(hints->domain_attr->mr_mode == (every_mr_mode | (device_memory ? FI_MR_HMEM : 0)),
         "hints offer every registration mode");
  if (device_memory && setting("STRICT_HMEM", 0) == 0) return -FI_ENODATA;
  demand(version == std::min<std::uint32_t>(FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION), fi_version()),
         "the API version is the newest that both the headers and the library have");
  if (like("efa-direct") && (hints->tx_attr->msg_order & FI_ORDER_SAS) != 0) return -FI_ENODATA;
  const Relaxed relaxed(hints);
  const int code = real(version, node, service, flags, hints, info);
  for (fi_info* match = code == 0 ? *info : nullptr; match != nullptr; match = match->next) {
    add_demands(*match, offered, device_memory);
    disguise(*match, *hints);
  }
  return code;
}

int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  using namespace fabmark::strict;
  fi_fabric_attr undisguised = *attr;
  std::string tcp = "tcp";
  if (attr->prov_name != nullptr && like(attr->prov_name)) undisguised.prov_name = tcp.data();
  const int code =
      reinterpret_cast<decltype(&fi_fabric)>(dlsym(RTLD_NEXT, "fi_fabric"))(&undisguised, fabric, context);
  if (code != 0 || !is_program(__builtin_return_address(0))) return code;
  auto* state = new Fabric;
  fi_ops_fabric& calls = state->calls.install((*fabric)->ops, state);
  calls.domain = open_domain;
  calls.passive_ep = open_listener;
  calls.trywait = try_wait;
  state->object.install((*fabric)->fid.ops, state).close = close_fabric;
  return 0;
}
