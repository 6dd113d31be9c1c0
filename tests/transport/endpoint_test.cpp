#include "transport/endpoint.hpp"

#include <filesystem>
#include <numeric>

#include "support/errors.hpp"
#include "support/process.hpp"

namespace fabmark {
namespace {

using namespace transport;

Requirement on_loopback(const std::string& provider) {
  return {.tagged = true, .ordered = true, .provider = provider, .address = "127.0.0.1"};
}

struct EndpointPair {
  explicit EndpointPair(const Provider& provider) : a(provider), b(provider) {
    std::iota(sent.begin(), sent.end(), 1);
  }

  void until(const std::function<bool()>& condition) {
    ASSERT_TRUE(test::eventually([&] { return a.progress(), b.progress(), condition(); }));
  }

  void transfer(std::size_t sent_bytes, std::size_t room_bytes) {
    const auto data = std::as_bytes(std::span(sent));
    const auto room = std::as_writable_bytes(std::span(received));
    const MemoryRegion source = a.register_memory(data);
    const MemoryRegion target = b.register_memory(room);
    until([&] { return b.post_receive(room.first(room_bytes), target, to_a, 7, receive); });
    until([&] { return a.post_send(data.first(sent_bytes), source, to_b, 7, send); });
    until([&] { return send.done() && receive.done(); });
  }

  std::vector<int> sent = std::vector<int>(10'000);
  std::vector<int> received = std::vector<int>(10'000);
  Operation send;
  Operation receive;
  Endpoint a;
  Endpoint b;
  Peer to_b = a.add_peer(b.address(), "side b");
  Peer to_a = b.add_peer(a.address(), "side a");
};

TEST(Endpoint, EveryProviderDeliversATaggedMessage) {
  const std::vector<Provider> providers = require_providers(on_loopback(""));
  EXPECT_EQ(providers.front().name(), "shm");
  for (const Provider& provider : providers) {
    if (!provider.is_shared_memory() && !provider.uses_kernel_sockets()) continue;
    SCOPED_TRACE(provider.name());
    EXPECT_EQ(provider.address(), provider.is_shared_memory() ? "" : "127.0.0.1");
    EndpointPair pair(provider);
    pair.transfer(40'000, 40'000);
    EXPECT_EQ(pair.received, pair.sent);
  }
}

TEST(Endpoint, RefusesWhatProvidersLetPass) {
  EndpointPair pair(require_providers(on_loopback("shm")).front());
  EXPECT_FAILS(FabricError, pair.transfer(8, 16),
               "fi_trecv failed on shm with side a: 8 bytes arrived instead of 16");
  const auto too_long = std::as_bytes(std::span(pair.sent)).first(pair.a.limits().inject + 1);
  EXPECT_FAILS(FabricError, std::ignore = pair.a.inject(too_long, pair.to_b, 7), "over the provider's limit");
}

TEST(Endpoint, WorksOnAfterItsSharedMemoryFileIsGone) {
  EndpointPair pair(require_providers(on_loopback("shm")).front());
  const std::string address = pair.a.address();
  const std::string file = "/dev/shm/" + address.substr(address.find("://") + 3, std::string::npos);
  EXPECT_TRUE(std::filesystem::exists(file.c_str()));
  pair.a.unlink_shared_memory();
  EXPECT_FALSE(std::filesystem::exists(file.c_str()));
  pair.transfer(40'000, 40'000);
  EXPECT_EQ(pair.received, pair.sent);
  EXPECT_FAILS(FabricError, Endpoint(pair.b.provider()).add_peer(address, "a latecomer"),
               "cannot open the shared memory");
}

TEST(Providers, AreOpenedWithTheChosenHints) {
  Requirement need = on_loopback("tcp");
  const Provider usual = require_providers(need).front();
  EXPECT_EQ(usual.info()->domain_attr->threading, FI_THREAD_DOMAIN);
  EXPECT_EQ(usual.info()->domain_attr->data_progress, FI_PROGRESS_MANUAL);

  need.hints = {ProgressModel::automatic, ProgressModel::manual, Threading::safe, AddressFormat::sockaddr_in};
  const Provider chosen = require_providers(need).front();
  EXPECT_EQ(chosen.info()->domain_attr->data_progress, FI_PROGRESS_AUTO);
  EXPECT_EQ(chosen.info()->domain_attr->control_progress, FI_PROGRESS_MANUAL);
  EXPECT_EQ(chosen.info()->domain_attr->threading, FI_THREAD_SAFE);
  EXPECT_EQ(chosen.info()->addr_format, FI_SOCKADDR_IN);

  need.hints = {.address_format = AddressFormat::sockaddr_ib};
  EXPECT_FAILS(Unsupported, require_providers(need), "'tcp' has no address format fi_sockaddr_ib (-F)");
}

TEST(Providers, NoMatchNamesTheRequirementThatFailed) {
  EXPECT_FAILS(UsageError, require_providers({.provider = "nonesuch"}), "'nonesuch' is not available");
  EXPECT_FAILS(UsageError, require_providers({.type = EndpointType::msg, .provider = "shm"}),
               "'shm' has no msg endpoints (-e). Providers that would do: ");
  EXPECT_FAILS(UsageError, require_providers({.type = EndpointType::dgram, .rma = true, .provider = "udp"}),
               "'udp' has no RMA on dgram endpoints");
  EXPECT_FAILS(UsageError, require_providers({.shared_memory = false, .provider = "shm"}), "another host");
  EXPECT_FAILS(UsageError, require_providers({.provider = "tcp", .domain = "nonesuch0"}),
               "has no domain (-d) 'nonesuch0', only ");
}

}  // namespace
}  // namespace fabmark
