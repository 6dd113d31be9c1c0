#include "transport/endpoint.hpp"

#include <fcntl.h>
#include <rdma/fi_cm.h>
#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "transport/device_memory.hpp"
#include "util/descriptor.hpp"
#include "util/memory.hpp"
#include "util/units.hpp"

namespace fabmark::transport {
namespace {

ProviderLimits cut_to_depth(ProviderLimits limits, std::size_t depth) {
  limits.transmit_queue = std::min(limits.transmit_queue, depth);
  limits.receive_queue = std::min(limits.receive_queue, depth);
  return limits;
}

/// A key that a stranger cannot guess, for providers that let the caller choose.
std::uint64_t random_key(std::size_t key_bytes) {
  std::random_device random;
  const std::uint64_t key = (std::uint64_t{random()} << 32) | random();
  return key >> (65 - 8 * std::clamp<std::size_t>(key_bytes, 1, 8));
}

/// An shm address is its file's name after a prefix such as "fi_shm://".
std::string shared_memory_name(std::string_view address) {
  const std::size_t prefix = address.find("://");
  return std::string(address.substr(prefix == std::string_view::npos ? 0 : prefix + 3));
}

std::string memlock_hint() {
  const std::optional<std::uint64_t> limit = locked_memory_limit();
  if (!limit) return "";
  return fmt::format(". The limit on locked memory is {}: raise it with 'ulimit -l'", format_bytes(*limit));
}

}  // namespace

Endpoint::Endpoint(Provider provider, const EndpointOptions& options)
    : provider_(std::move(provider)),
      options_(options),
      limits_(cut_to_depth(provider_.limits(), options.depth)),
      defects_(provider_.defects()),
      delivery_flag_(provider_.requirement().acknowledged_only ? FI_TRANSMIT_COMPLETE : FI_DELIVERY_COMPLETE),
      transmit_flags_((options.counters ? 0 : FI_COMPLETION) |
                      (provider_.requirement().delivery_complete ? delivery_flag_ : 0)),
      connected_(provider_.requirement().type != EndpointType::msg) {
  const char* cxi_setting = std::getenv("FI_CXI_ENABLE_WRITEDATA");
  if (provider_.name() == "cxi" && provider_.requirement().remote_data && cxi_setting == nullptr) {
    fail<Unsupported>("cxi writes with CQ data only if both sides set FI_CXI_ENABLE_WRITEDATA=1");
  }
  fi_info* info = provider_.info();
  fabric_ =
      open<fid_fabric>("fi_fabric", [&](auto out) { return fi_fabric(info->fabric_attr, out, nullptr); });
  if (!connected_) {
    fi_eq_attr attributes{.wait_obj = FI_WAIT_UNSPEC};
    events_ = open<fid_eq>("fi_eq_open",
                           [&](auto out) { return fi_eq_open(fabric_.get(), &attributes, out, nullptr); });
    if (options.listen) listen();
  } else {
    open_endpoint(info);
  }
  own_socket_address_ = socket_address_of(address());
  if (provider_.name() == "shm") shared_memory_name_ = shared_memory_name(address());
}

Endpoint::~Endpoint() {
  for (const std::uint64_t key : mapped_keys_) fi_mr_unmap_key(domain_.get(), key);
  // Regions that are bound to the endpoint go before it if the provider lets them, and all others after it.
  const bool bound = (provider_.info()->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0;
  for (const auto& region : regions_) {
    const auto handle = region.lock();
    if (bound && handle && fi_close(&(*handle)->fid) == 0) std::ignore = handle->release();
  }
  endpoint_.reset();
  for (const auto& region : regions_) {
    if (const auto handle = region.lock()) handle->reset();
  }
}

void Endpoint::open_queues() {
  const fi_wait_obj wait = options_.wait_fd ? FI_WAIT_FD : options_.blocking ? FI_WAIT_UNSPEC : FI_WAIT_NONE;
  fid_domain* domain = domain_.get();
  // A card also queues completions for its injects and for remote writes, and an overrun is fatal there.
  const ProviderLimits sizes = provider_.is_card() ? provider_.limits() : limits_;
  fi_cq_attr queue{
      .size = sizes.transmit_queue + sizes.receive_queue, .format = FI_CQ_FORMAT_DATA, .wait_obj = wait};
  queue_ = open<fid_cq>(options_.wait_fd ? "fi_cq_open with FI_WAIT_FD (-c fd)" : "fi_cq_open",
                        [&](auto out) { return fi_cq_open(domain, &queue, out, nullptr); });
  if (options_.wait_fd) check("FI_GETWAIT (-c fd)", fi_control(&queue_->fid, FI_GETWAIT, &queue_fd_));
  if (options_.counters) {
    fi_cntr_attr counter{.events = FI_CNTR_EVENTS_COMP, .wait_obj = wait};
    const auto open_counter = [&](auto out) { return fi_cntr_open(domain, &counter, out, nullptr); };
    transmit_counter_ = open<fid_cntr>("fi_cntr_open", open_counter);
    receive_counter_ = open<fid_cntr>("fi_cntr_open", open_counter);
  }
  if (!events_) {
    fi_av_attr peers{.type = FI_AV_TABLE, .count = options_.peers};
    peers_ = open<fid_av>("fi_av_open", [&](auto out) { return fi_av_open(domain, &peers, out, nullptr); });
  }
}

void Endpoint::open_endpoint(fi_info* info) {
  domain_ =
      open<fid_domain>("fi_domain", [&](auto out) { return fi_domain(fabric_.get(), info, out, nullptr); });
  open_queues();
  endpoint_ =
      open<fid_ep>("fi_endpoint", [&](auto out) { return fi_endpoint(domain_.get(), info, out, nullptr); });

  const auto bind = [&](fid& object, std::uint64_t flags) {
    check("fi_ep_bind", fi_ep_bind(endpoint_.get(), &object, flags));
  };
  bind(events_ ? events_->fid : peers_->fid, 0);
  bind(queue_->fid, FI_TRANSMIT | FI_RECV | (options_.counters ? FI_SELECTIVE_COMPLETION : 0));
  if (options_.counters) {
    const Requirement& need = provider_.requirement();
    bind(transmit_counter_->fid, FI_SEND | (need.rma || need.atomics ? FI_WRITE | FI_READ : 0));
    bind(receive_counter_->fid, FI_RECV);
  }
  set_max_msg_size();
  // libfabric 2.6's shm crashes if it cannot make its file.
  if (provider_.name() == "shm" && access("/dev/shm", W_OK) != 0) check("access to /dev/shm", -errno);
  check("fi_enable", fi_enable(endpoint_.get()));
}

void Endpoint::set_max_msg_size() {
  constexpr int option = 12;  // FI_OPT_MAX_MSG_SIZE, which headers before 1.22 lack
  const std::size_t bytes = provider_.requirement().hints.max_msg_size;
  if (bytes == 0) return;
  const int code = fi_setopt(&endpoint_->fid, FI_OPT_ENDPOINT, option, &bytes, sizeof bytes);
  if (code == -FI_ENOPROTOOPT || code == -FI_EOPNOTSUPP || code == -FI_ENOSYS) return;
  check("fi_setopt of --max-msg-size", code);
  took_max_msg_size_ = true;
}

std::string Endpoint::address() const {
  if (events_ && !listener_) return "";
  std::string bytes(512, '\0');
  std::size_t length = bytes.size();
  fid* named = listener_ ? &listener_->fid : &endpoint_->fid;
  int code = fi_getname(named, bytes.data(), &length);
  if (code == -FI_ETOOSMALL) {  // as on ucx and lnx
    bytes.resize(length);
    code = fi_getname(named, bytes.data(), &length);
  }
  check("fi_getname", code);
  bytes.resize(length);
  return bytes;
}

SocketAddress Endpoint::socket_address_of(std::string_view address) const {
  return provider_.uses_kernel_sockets() ? SocketAddress::of(address.data(), address.size())
                                         : SocketAddress();
}

Peer Endpoint::add_peer(std::string_view address, std::string label) {
  // The provider takes no length, so a short address from the network must not let it read past the end.
  std::string padded(address);
  padded.resize(address.size() + 1024);
  Peer peer = any_peer;
  // libfabric 1.17 accepts a peer whose file is gone, and crashes later.
  if (!shared_memory_name_.empty() && !Descriptor(shm_open(shared_memory_name(address).c_str(), O_RDWR, 0))) {
    fail<FabricError>("cannot open the shared memory of {}: {}", label, errno_text());
  }
  if (!events_) {
    const int count = fi_av_insert(peers_.get(), padded.data(), 1, &peer, 0, nullptr);
    if (count != 1) {
      fail<FabricError>("fi_av_insert failed on {} for {}, after {} peers: {}", provider_.name(), label,
                        known_peers_.size(),
                        count < 0 ? fabric_error_text(count) : "a wrong address, or too many peers");
    }
  }
  known_peers_[peer] = {std::move(label), socket_address_of(address)};
  if (events_ && !listener_) connect(padded.substr(0, address.size()));
  return peer;
}

void Endpoint::unlink_shared_memory() const {
  if (!shared_memory_name_.empty()) shm_unlink(shared_memory_name_.c_str());
}

MemoryRegion Endpoint::register_memory(ConstBytes memory, Access access, std::optional<int> device) {
  const fi_domain_attr& domain = *provider_.info()->domain_attr;
  const auto needs = [&](int mode) { return (domain.mr_mode & mode) != 0; };
  const bool remote = access == Access::remote;
  if (memory.empty() || (!remote && !device && !needs(FI_MR_LOCAL))) return {};

  const Requirement& need = provider_.requirement();
  const std::uint64_t rights = FI_SEND | FI_RECV | (need.rma || need.atomics ? FI_READ | FI_WRITE : 0) |
                               (remote ? FI_REMOTE_READ | FI_REMOTE_WRITE : 0);
  const std::uint64_t key = needs(FI_MR_PROV_KEY) ? 0 : random_key(domain.mr_key_size);
  fid_mr* opened = nullptr;
  const int code =
      device ? register_on_device(domain_.get(), memory, *device, rights, key, &opened)
             : fi_mr_reg(domain_.get(), memory.data(), memory.size(), rights, 0, key, 0, &opened, nullptr);
  if (code != 0) {
    fail<RegistrationFailed>("fi_mr_reg of {} bytes failed on {}: {}{}", memory.size(), provider_.name(),
                             fabric_error_text(code),
                             device ? ". It is device memory: try --staged" : memlock_hint());
  }
  MemoryRegion region;
  region.registration_ = std::make_shared<Handle<fid_mr>>(opened);
  std::erase_if(regions_, [](const auto& earlier) { return earlier.expired(); });
  regions_.push_back(region.registration_);
  if (needs(FI_MR_ENDPOINT)) {
    check("fi_mr_bind", fi_mr_bind(opened, &endpoint_->fid, 0));
    check("fi_mr_enable", fi_mr_enable(opened));
  }
  region.descriptor_ = fi_mr_desc(opened);
  region.remote_address_ = needs(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(memory.data()) : 0;
  if (remote && needs(FI_MR_RAW)) {
    std::size_t length = domain.mr_key_size;
    region.raw_key_.resize(length);
    check("fi_mr_raw_attr",
          fi_mr_raw_attr(opened, &region.remote_address_,
                         reinterpret_cast<std::uint8_t*>(region.raw_key_.data()), &length, 0));
    region.raw_key_.resize(length);
  } else if (remote) {
    region.key_ = fi_mr_key(opened);
  }
  return region;
}

std::uint64_t Endpoint::map_raw_key(std::uint64_t remote_address, std::string raw_key) {
  std::uint64_t key = 0;
  check("fi_mr_map_raw",
        fi_mr_map_raw(domain_.get(), remote_address, reinterpret_cast<std::uint8_t*>(raw_key.data()),
                      raw_key.size(), &key, 0));
  return mapped_keys_.emplace_back(key);
}

void Endpoint::fail_with(long code, const std::string& message) const {
  // A card's provider locks memory for its own buffers, in any call.
  if (std::labs(code) == FI_ENOMEM && provider_.is_card() && locked_memory_limit())
    throw OutOfLockedMemory(message + memlock_hint());
  throw FabricError(message + descriptor_shortage());
}

void Endpoint::check(const char* call, long code) const {
  if (code == -FI_ENOSYS || code == -FI_EOPNOTSUPP) {
    const std::string message =
        fmt::format("{} does not support {} as it is needed here", provider_.name(), call);
    // A FabricError lets the next provider be tried.
    provider_.requirement().provider.empty() ? throw FabricError(message) : throw Unsupported(message);
  }
  if (code != 0)
    fail_with(code, fmt::format("{} failed on {}: {}", call, provider_.name(), fabric_error_text(code)));
}

}  // namespace fabmark::transport
