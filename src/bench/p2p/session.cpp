#include "bench/p2p/session.hpp"

#include <algorithm>
#include <thread>

#include "bootstrap/negotiation.hpp"
#include "transport/shm_files.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// Filling, checking or copying gigabytes takes seconds in which nothing completes.
Duration allowance_for(const RunConfig& config) {
  const std::uint64_t seconds = config.largest / (256 * MiB) + config.largest * config.group() / GiB;
  return std::chrono::seconds(std::min<std::uint64_t>(seconds, 3600));
}

template <class Message>
std::string first_error(const transport::Provider& provider, const std::vector<Message>& all) {
  const auto failed = std::ranges::find_if(all, [](const Message& each) { return !each.error.empty(); });
  if (failed == all.end()) return "";
  return fmt::format("{} does not work between the two sides: {}", provider.name(), failed->error);
}

}  // namespace

Session::Session(bootstrap::Bootstrap& bootstrap, Watchdog& watchdog, const TwoHostOptions& options)
    : bootstrap_(bootstrap),
      watchdog_(watchdog),
      options_(options),
      side_(bootstrap.rank() < bootstrap.size() / 2 ? Side::client : Side::server),
      peer_rank_((bootstrap.rank() + bootstrap.size() / 2) % bootstrap.size()),
      control_{[this](std::string_view bytes) { bootstrap_.send(peer_rank_, bytes); },
               [this] { return bootstrap_.receive(peer_rank_); }} {}

void Session::open(const RunConfig& config, std::optional<std::uint64_t> max_memory) {
  if (config.memory != compute::Memory::host)
    device_ = open_device(options_.device, options_.local ? bootstrap_.rank() : 0);
  const Host own{host_name(),   transport::shm_scope(),         static_cast<std::uint64_t>(getpid()),
                 cpu_binding(), transport::libfabric_version(), device_ ? label_of(*device_) : ""};
  peer_ = allgather(bootstrap_, own)[peer_rank_];
  bootstrap_.learn_host(peer_rank_, peer_.name);
  same_machine_ = peer_.machine == own.machine;
  timeout_ = bootstrap_.timeout();
  max_memory_ = max_memory;
  cleanup_ = watchdog_.on_end([this] {
    // A peer that is mapping our shm file must not lose it halfway. One that has yet to start sees the
    // hang-up.
    if (peer_may_map_) {
      bootstrap_.hang_up();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    transport::remove_shm_files_of(getpid());
    if (same_machine_) transport::remove_shm_files_of(peer_.pid);
  });

  if (options_.fabric.domain == "all" || options_.fabric.domain.find(',') != std::string::npos) {
    fail<UsageError>("-d: a client and a server use one card each, so name only one");
  }
  transport::Requirement need = options_.fabric.narrow(requirement_of(config));
  // Each libfabric release lays its shared memory out in its own way. Network namespaces can share memory
  // too, but whoever runs between them means to measure their link.
  need.shared_memory =
      same_machine_ && peer_.libfabric_version == own.libfabric_version &&
      (bootstrap_.host_id(bootstrap_.rank()) == bootstrap_.host_id(peer_rank_) || !need.provider.empty());
  passed_over_ = negotiate(bootstrap_, {need, options_.local, device_.get(), options_.device.staged},
                           [&](const transport::Provider& provider, Duration timeout) {
                             close_channel();
                             return attempt(provider, config, timeout);
                           });
}

std::string Session::attempt(const transport::Provider& provider, const RunConfig& config, Duration timeout) {
  watchdog_.set_phase(fmt::format("set-up of {}", provider.name()));
  Opened opened{.ip = provider.address(), .longest_message = provider.limits().message};
  if (config.revision >= 1) opened.domain = provider.domain();
  opened.error = fabric_error_of([&] {
    channel_ = std::make_unique<Channel>(provider, config, side_, bootstrap_.activity(), device_.get());
    opened.address = channel_->endpoint().address();
  });
  peer_may_map_ = provider.is_shared_memory();
  const std::vector<Opened> all_opened = allgather(bootstrap_, opened);
  if (std::string error = first_error(provider, all_opened); !error.empty()) return error;

  const Opened& theirs = all_opened[peer_rank_];
  peer_ip_ = theirs.ip.empty() ? bootstrap_.address(peer_rank_) : theirs.ip;
  domains_ = provider.domain();
  if (theirs.domain != domains_) append_word(domains_, theirs.domain);
  longest_message_ = std::min(opened.longest_message, theirs.longest_message);
  channel_->limit_size(longest_message_);
  const Duration allowance = allowance_for(channel_->config());
  bootstrap_.set_timeout(timeout_ + allowance);
  const BufferSizes sizes = checked_buffer_sizes();
  bootstrap_.barrier();

  const auto connect = [&] { this->connect(theirs, sizes, timeout + allowance); };
  // Only a network card gives way to the next provider. The failure of any other ends the run.
  const bool card = !provider.uses_kernel_sockets() && !provider.is_shared_memory();
  const std::string error = card ? fabric_error_of(connect) : (connect(), "");
  bootstrap::Bootstrap::WaitPolicy& policy = bootstrap_.wait_policy();
  // The peer may still be in its handshake. If this side's endpoint fails meanwhile, the peer's does too, and
  // says so in its answer. After a failure here, that answer comes only at the peer's own timeout.
  if (error.empty()) policy.while_waiting = [this] { fabric_error_of([this] { loop_->idle(); }); };
  if (!error.empty()) bootstrap_.set_timeout(2 * (timeout_ + allowance));
  policy.quiet_time = [this](int /*rank*/) { return channel_->quiet_time(); };

  const transport::MemoryRegion& exposed = channel_->exposed();
  const std::vector<Ready> all_ready =
      allgather(bootstrap_, Ready{error, exposed.remote_address(), exposed.key(), exposed.raw_key()});
  const Ready& ready = all_ready[peer_rank_];
  channel_->set_remote(ready.address, ready.raw_key.empty() || !error.empty()
                                          ? ready.key
                                          : channel_->endpoint().map_raw_key(ready.address, ready.raw_key));
  if (error.empty()) policy.while_waiting = [this] { loop_->idle(); };
  bootstrap_.set_timeout(timeout_ + allowance);
  channel_->set_timeout(bootstrap_.timeout());
  channel_->endpoint().unlink_shared_memory();
  peer_may_map_ = false;
  return first_error(provider, all_ready);
}

void Session::connect(const Opened& theirs, const BufferSizes& sizes, Duration timeout) {
  const std::string seen = bootstrap_.address(peer_rank_);
  const bool translated =
      channel_->endpoint().provider().uses_kernel_sockets() && !seen.empty() && seen != theirs.ip;
  try {
    // Only this side may know of the translation, so it must give up before the other does.
    channel_->connect(theirs.address, bootstrap_.name(peer_rank_), sizes,
                      translated ? timeout * 3 / 4 : timeout);
    loop_ = make_loop(*channel_);
    loop_->handshake();
  } catch (const FabricError& error) {
    if (!translated) throw;
    fail<FabricError>(
        "{}. The {}'s endpoint is at {}, but its control connection at {}. If that is address translation "
        "(NAT), {}",
        error.what(), name_of(other(side_)), theirs.ip, seen,
        side_ == Side::server ? "use -e msg, with which only the client connects"
                              : "run the server on the other host, with -e msg");
  }
}

bool Session::shares_one_core() const {
  // The scope of shared memory starts with the kernel's boot id.
  return peer_.machine.starts_with(boot_id()) && peer_.binding == cpu_binding() && is_digits(peer_.binding);
}

/// This side's buffers, once it is known that they fit.
BufferSizes Session::checked_buffer_sizes() const {
  const RunConfig& config = channel_->config();
  const transport::ProviderLimits& limits = channel_->endpoint().limits();
  const auto total = [](const BufferSizes& sizes) { return sizes.outgoing + sizes.incoming; };
  const BufferSizes sizes = buffer_sizes_for(config, side_, limits);
  if (max_memory_ && total(sizes) > *max_memory_) {
    fail<UsageError>("the {}'s buffers for -S {} need {} bytes, and its --max-memory is {}", name_of(side_),
                     format_bytes(config.largest), total(sizes), *max_memory_);
  }
  // On one machine the client asks for the memory of both sides, before either has taken any.
  const bool both = same_machine_ && side_ == Side::client;
  const std::uint64_t peers = both ? total(buffer_sizes_for(config, Side::server, limits)) : 0;
  require_memory(total(sizes) + peers, fmt::format("the buffers of -S {}", format_bytes(config.largest)));
  return sizes;
}

std::string Session::own_ip() const {
  const std::string ip = channel_->endpoint().provider().address();
  return ip.empty() ? bootstrap_.address(bootstrap_.rank()) : ip;
}

void Session::close(const Bye& own) {
  watchdog_.set_phase("closing");
  bootstrap_.wait_policy().while_waiting = nullptr;
  control_.send(own);
  if (side_ == Side::client) control_.receive<Bye>();
  close_channel();
}

void Session::close_channel() {
  bootstrap_.wait_policy().forget_endpoint();
  const bootstrap::Activity::Waiting waiting(bootstrap_.activity());  // a provider may wait for its peer here
  loop_.reset();
  channel_.reset();
}

}  // namespace fabmark::bench
