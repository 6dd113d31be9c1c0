#include "bench/p2p/session.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "bench/p2p/provider_choice.hpp"
#include "transport/shm_files.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// Filling, checking or copying gigabytes takes seconds in which nothing completes.
Duration allowance_for(const RunConfig& config) {
  const std::uint64_t seconds = config.largest / (256 * MiB) + config.largest * config.group() / GiB;
  return std::chrono::seconds(std::min<std::uint64_t>(seconds, 3600));
}

/// What `step` throws as a FabricError, or nothing.
std::string fabric_error_of(const std::function<void()>& step) {
  try {
    step();
    return "";
  } catch (const FabricError& error) {
    return error.what();
  }
}

}  // namespace

void Session::meet(const RunConfig& config, std::optional<std::uint64_t> max_memory) {
  const int local_rank = options_.local && control_.side() == Side::server ? 1 : 0;
  if (config.memory != compute::Memory::host) device_ = open_device(options_.device, local_rank);
  const Host own{host_name(),   transport::shm_scope(),         static_cast<std::uint64_t>(getpid()),
                 cpu_binding(), transport::libfabric_version(), device_ ? label_of(*device_) : ""};
  peer_ = control_.exchange(own);
  control_.set_peer_name(peer_.name);
  same_machine_ = peer_.machine == own.machine;
  timeout_ = control_.timeout();
  tidy_ = control_.watchdog().on_end([this] {
    // A peer that is mapping the file must not lose it halfway. One that has yet to start sees the hang-up.
    if (peer_may_map_) {
      shutdown(control_.socket().fd(), SHUT_WR);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    transport::remove_shm_files_of(getpid());
    if (same_machine_) transport::remove_shm_files_of(peer_.pid);
  });

  // Each libfabric release lays its shared memory out in its own way.
  const bool share_memory = same_machine_ && peer_.libfabric_version == own.libfabric_version;
  const std::vector<transport::Provider> providers =
      common_providers(control_, options_, config, share_memory);
  for (const transport::Provider& provider : providers) {
    const std::string error =
        attempt(device_ ? agree_on_path(control_, provider, *device_, options_.device.staged) : provider,
                config, max_memory);
    if (error.empty()) return;
    // A card may be present and not connected. What stops one socket provider stops them all.
    if (provider.uses_kernel_sockets() || &provider == &providers.back()) throw FabricError(error);
    passed_over_.push_back(error);
    close();
  }
}

std::string Session::attempt(const transport::Provider& provider, const RunConfig& config,
                             std::optional<std::uint64_t> max_memory) {
  control_.watchdog().set_phase(fmt::format("set-up of {}", provider.name()));
  const auto verdict = [&](const std::string& own, const std::string& theirs) {
    const std::string& error = own.empty() ? theirs : own;
    return error.empty() ? ""
                         : fmt::format("{} does not work between the two sides: {}", provider.name(), error);
  };
  Opened opened{.ip = provider.address(), .longest_message = provider.limits().message};
  opened.error = fabric_error_of([&] {
    channel_ = std::make_unique<Channel>(provider, config, control_.side(), control_.pulse(), device_.get());
    opened.address = channel_->endpoint().address();
  });
  peer_may_map_ = provider.is_shared_memory();
  const Opened theirs = control_.exchange(opened);
  if (!opened.error.empty() || !theirs.error.empty()) return verdict(opened.error, theirs.error);

  peer_ip_ = theirs.ip.empty() ? control_.socket().peer_address().ip : theirs.ip;
  longest_message_ = std::min(opened.longest_message, theirs.longest_message);
  channel_->limit_size(longest_message_);
  control_.set_timeout(timeout_ + allowance_for(channel_->config()));
  // Without another provider to try, there is nothing to tell the peer but the failure.
  Ready ready;
  if (provider.uses_kernel_sockets() || provider.is_shared_memory()) {
    connect(theirs, max_memory);
  } else {
    ready.error = fabric_error_of([&] { connect(theirs, max_memory); });
  }
  ready.address = channel_->exposed().address;
  ready.key = channel_->exposed().key;
  const Ready their_ready = control_.exchange(ready, [&] {
    if (ready.error.empty()) loop_->idle();
  });
  channel_->set_remote(their_ready.address, their_ready.key);
  channel_->endpoint().unlink_shared_memory();
  peer_may_map_ = false;
  return verdict(ready.error, their_ready.error);
}

void Session::connect(const Opened& theirs, std::optional<std::uint64_t> max_memory) {
  const RunConfig& config = channel_->config();
  const transport::ProviderLimits& limits = channel_->endpoint().limits();
  const auto total = [](const Areas& areas) { return areas.outgoing + areas.incoming; };
  const Areas areas = areas_for(config, control_.side(), limits);
  if (max_memory && total(areas) > *max_memory) {
    fail<UsageError>("the {}'s buffers for -S {} need {} bytes, and its --max-memory is {}",
                     name_of(control_.side()), format_bytes(config.largest), total(areas), *max_memory);
  }
  // Only the client asks for both sides, before either has taken any.
  const bool both = same_machine_ && control_.side() == Side::client;
  const std::uint64_t peers = both ? total(areas_for(config, Side::server, limits)) : 0;
  require_memory(total(areas) + peers, fmt::format("the buffers of -S {}", format_bytes(config.largest)));
  control_.exchange(Agreed{});
  if (control_.socket().hung_up()) throw FabricError("the peer hung up");

  channel_->connect(theirs.address, "the " + control_.peer(), areas, control_.timeout());
  loop_ = make_loop(*channel_);
  loop_->greet();
}

std::string Session::own_ip() const {
  const std::string ip = channel_->endpoint().provider().address();
  return ip.empty() ? control_.socket().own_address().ip : ip;
}

void Session::part(const Bye& own) {
  control_.watchdog().set_phase("closing");
  control_.expect_hang_up();
  control_.send(own);
  if (control_.side() == Side::client) control_.receive<Bye>();
  close();
}

void Session::close() {
  // To the watchdog this is one more call into libfabric.
  ++control_.pulse().beats;
  loop_.reset();
  channel_.reset();
  ++control_.pulse().beats;
}

}  // namespace fabmark::bench
