#include "bootstrap/socket.hpp"

#include <sys/socket.h>

#include "support/errors.hpp"
#include "support/process.hpp"

namespace fabmark {
namespace {

using namespace bootstrap;

using namespace std::chrono_literals;

struct SocketPair {
  Listener listener{"127.0.0.1", 0};
  Socket client = Socket::connect("127.0.0.1", listener.address().port, test::patience);
  Socket server = listener.accept(test::patience).value();

  void send_raw(std::string_view bytes) const {
    ASSERT_GT(::send(client.fd(), bytes.data(), bytes.size(), 0), 0);
  }
};

TEST(Socket, CarriesWholeMessagesAndThenTheHangUp) {
  SocketPair pair;
  EXPECT_EQ(pair.client.own_address(), pair.server.peer_address());
  EXPECT_FALSE(pair.server.hung_up());
  const std::vector<std::string> messages{"one", "", std::string(Socket::max_message, 'x')};
  for (const std::string& message : messages) pair.client.send(message, test::patience);
  shutdown(pair.client.fd(), SHUT_WR);
  for (const std::string& message : messages) EXPECT_EQ(pair.server.receive(test::patience), message);
  EXPECT_FAILS(FabricError, pair.server.receive(test::patience), "closed the connection");
  EXPECT_TRUE(pair.server.hung_up());
}

TEST(Socket, HalfAMessageDoesNotBlock) {
  SocketPair pair;
  pair.send_raw({"\0\0\0\2a", 5});
  EXPECT_FAILS(FabricError, pair.server.receive(20ms), "was silent for 0.02 s");
  pair.send_raw("b");
  EXPECT_EQ(pair.server.receive(test::patience), "ab");
}

TEST(Socket, RefusesAnOverlongMessageFromItsHeader) {
  SocketPair pair;
  pair.send_raw("GET / HTTP/1.1\r\n");
  EXPECT_FAILS(FabricError, pair.server.receive(test::patience), "does not speak");
}

TEST(Socket, NamesAPortInUseAndOneThatIsClosed) {
  std::optional<Listener> listener(std::in_place, "127.0.0.1", 0);
  const std::uint16_t port = listener->address().port;
  EXPECT_FAILS(UsageError, Listener("127.0.0.1", port), "already in use");
  listener.reset();
  EXPECT_FAILS(FabricError, Socket::connect("127.0.0.1", port, 50ms), "Connection refused");
}

}  // namespace
}  // namespace fabmark
