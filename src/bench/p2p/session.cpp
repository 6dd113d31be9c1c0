#include "bench/p2p/session.hpp"

#include <algorithm>
#include <thread>

#include "bench/p2p/stream_cores.hpp"
#include "topo/cards.hpp"
#include "topo/placement.hpp"
#include "transport/shm_files.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// Lengthens a timeout for large messages, as filling, checking or copying gigabytes takes seconds in which
/// nothing completes. The sizes are the client's choice, so they never lengthen it beyond the server's own
/// timeout.
Duration with_allowance(Duration timeout, const RunConfig& config) {
  const std::uint64_t seconds = config.largest / (256 * MiB) + config.largest * config.group() / GiB;
  const Duration allowance = std::chrono::seconds(std::min<std::uint64_t>(seconds, 3600));
  return std::max(timeout, std::min(timeout + allowance, config.server_timeout));
}

/// What a provider may take for each endpoint, beside our buffers: ofi_rxm takes about a third of this.
constexpr std::uint64_t endpoint_memory = 256 * MiB;

/// True if both run on one kernel, with the same binding. `machine` starts with the kernel's boot id.
bool share_cores(const Host& a, const Host& b) {
  static const std::size_t length = boot_id().size();
  return a.machine.substr(0, length) == b.machine.substr(0, length) && a.binding == b.binding;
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
               [this] { return bootstrap_.receive(peer_rank_); }},
      memory_(side_, options.max_memory) {}

void Session::open(const RunConfig& config) {
  timeout_ = bootstrap_.timeout();
  meet_peer(config);

  std::vector<transport::Provider> rails;
  std::vector<bootstrap::PassedOver> unused_rails;
  passed_over_ =
      negotiate(bootstrap_, request_for(config), [&](const transport::Provider& provider, Duration timeout) {
        if (!rails.empty() && rails.size() == config.streams) {
          unused_rails.push_back(
              {provider.domain(), fmt::format("--streams is only {}", config.streams), false});
          return std::string();
        }
        std::string error = add_stream(provider, config, timeout);
        if (error.empty()) rails.push_back(provider);
        return error;
      });
  passed_over_.insert(passed_over_.end(), unused_rails.begin(), unused_rails.end());
  while (streams_.size() < config.streams) {
    const std::string error = add_stream(rails[streams_.size() % rails.size()], config, timeout_);
    if (!error.empty()) fail<FabricError>("stream {}: {}", streams_.size(), error);
  }
  divide_cores_and_rate(config);
}

void Session::meet_peer(const RunConfig& config) {
  const bool several = config.streams != 1 || options_.pairs;
  Host own{host_name(),   transport::shm_scope(),         static_cast<std::uint64_t>(getpid()),
           cpu_binding(), transport::libfabric_version(), ""};
  if (config.memory != compute::Memory::host) {
    int earlier_on_host = 0;
    for (int rank = 0; options_.pairs && rank < bootstrap_.rank(); ++rank)
      earlier_on_host += bootstrap_.host_id(rank) == bootstrap_.host_id(bootstrap_.rank()) ? 1 : 0;
    device_ = open_device(options_.device, options_.local ? bootstrap_.rank() : earlier_on_host);
    own.device = label_of(*device_);
  }
  const std::vector<Host> hosts = allgather(bootstrap_, own);
  peer_ = hosts[peer_rank_];
  bootstrap_.learn_host(peer_rank_, peer_.name);
  same_machine_ = peer_.machine == own.machine;
  shares_one_core_ = share_cores(peer_, own) && is_digits(own.binding);
  if (several) {
    const std::vector<cpu_set_t> usable = topo::usable_cores();
    const auto shares = [&](const Host& host) { return share_cores(host, own); };
    const auto earlier = std::count_if(hosts.begin(), hosts.begin() + bootstrap_.rank(), shares);
    sharers_ = static_cast<std::size_t>(std::ranges::count_if(hosts, shares));
    usable_cores_ = usable.size();
    cores_ = own_cores(usable, static_cast<std::size_t>(earlier), sharers_);
  }
  cleanup_ = watchdog_.on_end([this] {
    // The peer may be mapping our shm file, and would crash if it vanished now. So hang up, which stops a
    // peer that has not begun, and give the other kind a moment.
    if (peer_may_map_) {
      bootstrap_.hang_up();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    transport::remove_shm_files_of(getpid());
    if (same_machine_) transport::remove_shm_files_of(peer_.pid);
  });
}

bootstrap::ProviderRequest Session::request_for(const RunConfig& config) {
  const FabricOptions& fabric = options_.fabric;
  several_rails_ = on_any_rank(bootstrap_, fabric.names_several_cards());
  const bool one_host = bootstrap_.host_id(bootstrap_.rank()) == bootstrap_.host_id(peer_rank_);
  if (several_rails_ && !one_host && options_.keep_listening && !options_.source.empty() &&
      fabric.domain.empty())
    fail<UsageError>("-d: the server's -s keeps it to one network. To open others, start it with -d too");
  transport::Requirement need = several_rails_ ? fabric.narrow(requirement_of(config))
                                               : fabric.narrow_to_one_card(requirement_of(config));
  // Each libfabric release lays its shared memory out in its own way. Network namespaces can share memory
  // too, but whoever runs between them means to measure their link.
  need.shared_memory = same_machine_ && peer_.libfabric_version == transport::libfabric_version() &&
                       (one_host || !need.provider.empty());
  return {need, options_.local, device_.get(), options_.device.staged, several_rails_};
}

/// A stream is opened on its core, so that its buffers are in the memory next to it.
std::string Session::add_stream(const transport::Provider& provider, const RunConfig& config,
                                Duration timeout) {
  std::vector<cpu_set_t> taken;
  for (const Stream& each : streams_) taken.push_back(each.core);
  Stream& stream = streams_.emplace_back();
  cpu_set_t binding{};
  sched_getaffinity(0, sizeof binding, &binding);
  if (!cores_.empty()) {
    stream.core = next_core(cores_, taken, topo::cores_near({provider.card(), provider.pci_address()}));
    stream.watch = watch_stream(stream.activity, bootstrap_, watchdog_);
    bind_thread(stream.core);
  }
  std::string error = attempt(provider, config, timeout);
  bind_thread(binding);
  if (!error.empty()) close_last_stream();
  return error;
}

std::string Session::attempt(const transport::Provider& provider, const RunConfig& config, Duration timeout) {
  Stream& stream = streams_.back();
  watchdog_.set_phase(fmt::format("set-up of {}", provider.name()));
  const std::uint64_t memory_before = memory_.used();
  Opened opened{
      .ip = provider.address(), .longest_message = provider.limits().message, .domain = provider.domain()};
  opened.error = fabric_error_of([&] {
    stream.channel = std::make_unique<Channel>(
        provider, config, side_, stream.watch ? stream.activity : bootstrap_.activity(), device_.get());
    opened.address = stream.channel->endpoint().address();
  });
  peer_may_map_ = provider.is_shared_memory();
  const std::vector<Opened> all_opened = allgather(bootstrap_, opened);
  if (std::string error = first_error(provider, all_opened); !error.empty()) return error;

  const Opened& theirs = all_opened[peer_rank_];
  Channel& channel = *stream.channel;
  if (streams_.size() == 1) peer_ip_ = theirs.ip.empty() ? bootstrap_.address(peer_rank_) : theirs.ip;
  for (const Opened& each : all_opened) stream.domains.push_back(each.domain);
  stream.longest_message = std::ranges::min(all_opened, {}, &Opened::longest_message).longest_message;
  channel.limit_size(stream.longest_message);
  const Duration run_timeout = with_allowance(timeout_, channel.config());
  bootstrap_.set_timeout(run_timeout);
  const BufferSizes sizes = checked_buffer_sizes();
  bootstrap_.barrier();

  const auto connect = [&] { this->connect(theirs, sizes, with_allowance(timeout, channel.config())); };
  // Only a network card gives way to the next provider. The failure of any other ends the run.
  const bool card = !provider.uses_kernel_sockets() && !provider.is_shared_memory();
  const std::string error = card ? fabric_error_of(connect) : (connect(), "");
  // Only now has the provider taken its memory, and each further stream will take as much again.
  if (error.empty())
    memory_.require(streams_to_come(config) * (std::max(memory_.used(), memory_before) - memory_before));
  bootstrap::Bootstrap::WaitPolicy& policy = bootstrap_.wait_policy();
  const auto idle = [&stream] { stream.loop->idle(); };
  // The peer may still be in its handshake. If this side's endpoint fails meanwhile, the peer's does too, and
  // says so in its answer. After a failure here, that answer comes only at the peer's own timeout.
  if (error.empty()) stream.idling = policy.while_waiting.add([&] { fabric_error_of(idle); });
  if (!error.empty()) bootstrap_.set_timeout(2 * run_timeout);
  stream.quiet_time = policy.quiet_times.add([&channel](int /*rank*/) { return channel.quiet_time(); });

  const transport::MemoryRegion& exposed = channel.exposed();
  const std::vector<Ready> all_ready =
      allgather(bootstrap_, Ready{error, exposed.remote_address(), exposed.key(), exposed.raw_key()});
  const Ready& ready = all_ready[peer_rank_];
  channel.set_remote(ready.address, ready.raw_key.empty() || !error.empty()
                                        ? ready.key
                                        : channel.endpoint().map_raw_key(ready.address, ready.raw_key));
  if (error.empty()) stream.idling = policy.while_waiting.add(idle);
  bootstrap_.set_timeout(run_timeout);
  channel.set_timeout(run_timeout);
  channel.endpoint().unlink_shared_memory();
  peer_may_map_ = false;
  return first_error(provider, all_ready);
}

void Session::connect(const Opened& theirs, const BufferSizes& sizes, Duration timeout) {
  Stream& stream = streams_.back();
  Channel& channel = *stream.channel;
  const std::string seen = bootstrap_.address(peer_rank_);
  const bool translated = channel.endpoint().provider().uses_kernel_sockets() && !several_rails_ &&
                          !seen.empty() && seen != theirs.ip;
  try {
    // Perhaps only this side can see the translation, so it times out first and gives the reason.
    channel.connect(theirs.address, bootstrap_.name(peer_rank_), sizes,
                    translated ? timeout * 3 / 4 : timeout);
    stream.loop = make_loop(channel);
    stream.loop->handshake();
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

/// Where streams outnumber the cores they yield, as one that spins may block the stream that it waits for.
void Session::divide_cores_and_rate(const RunConfig& config) {
  if (!cores_.empty()) {
    oversubscribed_ = on_any_rank(bootstrap_, sharers_ * streams_.size() > usable_cores_);
    const bool spin_was_named = on_any_rank(bootstrap_, options_.fixed_wait);
    for (Stream& stream : streams_) {
      if (oversubscribed_ && config.wait == Wait::spin && !spin_was_named)
        stream.channel->set_wait(Wait::yield);
    }
    if (streams_.size() == 1) bind_thread(streams_[0].core);
  }
  if (config.rate == 0 || (side_ == Side::server && !config.bidirectional)) return;
  const std::size_t directions = config.takes_turns() || config.bidirectional ? 2 : 1;
  for (Stream& stream : streams_)
    stream.channel->set_rate(static_cast<double>(config.rate) /
                             static_cast<double>(directions * all_streams()));
}

std::uint64_t Session::longest_message() const {
  return std::ranges::min_element(streams_, {}, &Stream::longest_message)->longest_message;
}

std::string Session::domains() const {
  std::vector<std::string> names;
  for (const Stream& stream : streams_) {
    for (const std::string& name : stream.domains) {
      if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return joined(names, " ");
}

std::string Session::stream_name(std::size_t index) const {
  const auto client = static_cast<int>(index / streams_.size());
  const std::size_t own_index = index % streams_.size();
  std::string name = fmt::format("stream {} on {}", own_index, streams_[own_index].domains[client]);
  if (!options_.pairs) return name;
  return fmt::format("{} to {}, {}", bootstrap_.name(client), bootstrap_.name(client + bootstrap_.size() / 2),
                     name);
}

/// The sizes of the newest stream's buffers. Throws OutOfMemory unless they fit.
BufferSizes Session::checked_buffer_sizes() const {
  const Channel& channel = *streams_.back().channel;
  const RunConfig& config = channel.config();
  const transport::ProviderLimits& limits = channel.endpoint().limits();
  const auto total = [](const BufferSizes& sizes) { return sizes.outgoing + sizes.incoming; };
  const BufferSizes sizes = buffer_sizes_for(config, side_, limits);
  memory_.require(total(sizes) * (1 + streams_to_come(config)));
  // On one machine the client asks for the memory of both sides, before either has taken any.
  const bool both = same_machine_ && side_ == Side::client;
  const std::uint64_t peers = both ? total(buffer_sizes_for(config, Side::server, limits)) : 0;
  require_memory(total(sizes) + peers, fmt::format("the buffers of -S {}", format_bytes(config.largest)));
  if (streams_.size() > 1)
    require_memory(total(sizes) + peers + endpoint_memory, fmt::format("stream {}", streams_.size() - 1));
  return sizes;
}

std::uint64_t Session::streams_to_come(const RunConfig& config) const {
  return std::max<std::uint64_t>(config.streams, streams_.size()) - streams_.size();
}

std::string Session::own_ip() const {
  const std::string ip = channel().endpoint().provider().address();
  return ip.empty() ? bootstrap_.address(bootstrap_.rank()) : ip;
}

void Session::close(const Bye& own) {
  watchdog_.set_phase("closing");
  for (Stream& stream : streams_) stream.idling.reset();
  control_.send(own);
  if (side_ == Side::client) control_.receive<Bye>();
  while (!streams_.empty()) close_last_stream();
}

void Session::close_last_stream() {
  // A provider may wait for its peer here.
  const bootstrap::Activity::Waiting waiting(bootstrap_.activity());
  streams_.pop_back();
}

}  // namespace fabmark::bench
