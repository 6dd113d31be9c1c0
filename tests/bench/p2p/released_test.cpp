// Today's programs against the control messages of the released ones, as recorded in the folder `released`.
//
// A recording has the two command lines, and then each message in hexadecimal after the side that sent it.
// The test plays one side. It sends the recorded bytes, except for its endpoint's address and keys, and does
// that side's transfers with a loop of its own.
#include <set>
#include <sstream>

#include "bench/p2p/harness.hpp"
#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/messages.hpp"
#include "bootstrap/socket.hpp"

namespace fabmark::test {
namespace {

using namespace bootstrap;
using namespace bench;

struct Recording {
  struct Message {
    Side sender;
    std::string bytes;
  };

  explicit Recording(const std::string& name) {
    std::istringstream file(
        read_file(fmt::format("{}/tests/bench/p2p/released/{}.txt", FABMARK_SOURCE_DIR, name)));
    std::getline(file, server_command);
    std::getline(file, client_command);
    for (std::string sender, hex; file >> sender >> hex;) {
      messages.push_back({parse_name<Side>(sender)});
      for (std::size_t i = 0; i < hex.size(); i += 2)
        messages.back().bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    if (messages.empty()) throw std::runtime_error("no recording of " + name);
  }

  std::string server_command;
  std::string client_command;
  std::vector<Message> messages;
};

std::size_t kind_of(std::string_view bytes) { return static_cast<unsigned char>(bytes.at(14)); }

/// The released reader, which shares no code with today's: whether it takes these bytes as one message.
/// In a layout, a digit is a number below it, n any number, s a string, o an optional number, and l and p are
/// lists of strings and of pairs of strings.
bool released_reader_takes(std::string_view bytes) {
  constexpr std::array<std::string_view, 11> layouts{
      "ns", "2s", "", "4533232222onnnnp", "ssnsss", "l", "ssns", "snn", "3nn232nn", "nn", "2"};
  bool good = true;
  const auto skip = [&](std::uint64_t count) {
    good = good && count <= bytes.size();
    bytes.remove_prefix(good ? count : bytes.size());
  };
  const auto number = [&](std::uint64_t most) {
    std::uint64_t value = 0;
    for (const char byte : bytes.substr(0, 8)) value = value << 8 | static_cast<unsigned char>(byte);
    skip(8);
    good = good && value <= most;
    return good ? value : 0;
  };
  good = bytes.starts_with("fabmark");
  skip(7);
  for (const char field : layouts.at(number(layouts.size() - 1))) {
    if (field <= '9') number(field - '1');
    if (field == 'n' || (field == 'o' && number(1) == 1)) number(UINT64_MAX);
    const std::uint64_t strings = field == 's'   ? 1
                                  : field == 'l' ? number(64)
                                  : field == 'p' ? 2 * number(64)
                                                 : 0;
    for (std::uint64_t i = 0; i < strings; ++i) skip(number(4096));
  }
  return good && bytes.empty();
}

/// Stands in for the released program on one side.
class ReleasedSide {
 public:
  ReleasedSide(Side side, Socket socket) : side_(side), socket_(std::move(socket)) {}

  /// Sends the message if it is this side's, and otherwise expects its like.
  void play(const Recording::Message& recorded) {
    if (kind_of(recorded.bytes) == Proposal::kind) config_ = expect<Proposal>(recorded.bytes).config;
    const std::optional<Offer> offer = from_bytes<Offer>(recorded.bytes);
    if (offer && recorded.sender == Side::client) provider_ = offer->providers.at(0);
    if (kind_of(recorded.bytes) == Ready::kind && !loop_) connect();
    recorded.sender == side_ ? send(recorded.bytes) : compare(receive(), recorded.bytes);
  }

  std::string receive() {
    std::optional<std::string> bytes;
    if (!eventually(
            [&] { return loop_ ? loop_->idle() : void(), bytes = socket_.poll(), bytes.has_value(); }))
      throw std::runtime_error("no control message came");
    EXPECT_TRUE(released_reader_takes(*bytes)) << "kind " << kind_of(*bytes);
    return *bytes;
  }

  void transfer(const std::string& command) {
    const auto run = expect<bench::Run>(command);
    Histogram samples;
    EXPECT_EQ(loop_->run(run.point, run.batch, samples).wrong, 0);
  }

 private:
  void send(std::string bytes) {
    if (const auto opened = from_bytes<Opened>(bytes)) bytes = open(*opened);
    if (kind_of(bytes) == Ready::kind)
      bytes = to_bytes(Ready{"", channel_->exposed().remote_address(), channel_->exposed().key()});
    socket_.send(bytes, patience);
    if (kind_of(bytes) == bench::Run::kind) transfer(bytes);
  }

  std::string open(Opened opened) {
    config_.revision = 0;
    transport::Requirement need = requirement_of(config_);
    need.provider = provider_;
    need.address = "127.0.0.1";
    channel_.emplace(require_providers(need).front(), config_, side_, activity_);
    opened.address = channel_->endpoint().address();
    return to_bytes(opened);
  }

  void connect() {
    channel_->connect(peer_address_, "today's program",
                      buffer_sizes_for(config_, side_, channel_->endpoint().limits()), patience);
    loop_ = make_loop(*channel_);
    loop_->handshake();
  }

  void compare(const std::string& live, const std::string& recorded) {
    const std::optional<Failure> failure = from_bytes<Failure>(live);
    if (kind_of(live) != kind_of(recorded)) {
      throw std::runtime_error(fmt::format("kind {} came in place of {}: {}", kind_of(live),
                                           kind_of(recorded), failure ? failure->reason : ""));
    }
    if (failure) {
      const auto released = expect<Failure>(recorded);
      EXPECT_EQ(failure->bad_usage, released.bad_usage);
      EXPECT_THAT(failure->reason,
                  ::testing::StartsWith(released.reason.substr(0, released.reason.find(". "))));
    } else if (auto proposal = from_bytes<Proposal>(live)) {
      // A released server ignores the options that it does not know, and their order.
      const std::vector<OptionValue> released = expect<Proposal>(recorded).options;
      require_same_options(released, proposal->options, "{} was {} and is {}");
      proposal->options = released;
      EXPECT_EQ(to_bytes(*proposal), recorded);
    } else if (const auto opened = from_bytes<Opened>(live)) {
      peer_address_ = opened->address;
    } else if (const auto ready = from_bytes<Ready>(live)) {
      channel_->set_remote(ready->address, ready->key);
    } else if (kind_of(live) != Host::kind && kind_of(live) != Offer::kind) {
      EXPECT_EQ(live, recorded);
    }
  }

  Side side_;
  Socket socket_;
  RunConfig config_;
  std::string provider_;
  std::string peer_address_;
  Activity activity_;
  std::optional<Channel> channel_;
  std::unique_ptr<Loop> loop_;
};

int status_after(const Recording& recording) {
  return kind_of(recording.messages.back().bytes) == Failure::kind ? 2 : 0;
}

class Released : public ::testing::TestWithParam<std::string> {};

TEST_P(Released, ClientIsAnsweredAsTheReleasedServerDid) {
  const Recording recording(GetParam());
  Server server(recording.server_command);
  ReleasedSide client(Side::client, Socket::connect("127.0.0.1", server.port, patience));
  for (const Recording::Message& message : recording.messages) {
    ASSERT_TRUE(released_reader_takes(message.bytes));
    EXPECT_FALSE(released_reader_takes(message.bytes + std::string(8, '\1')));
    client.play(message);
  }
  EXPECT_EQ(server.wait().status, status_after(recording));
}

/// A client's batches may be cut differently today, so only what they run is compared.
std::string point_of(const std::string& command) {
  return to_bytes(bench::Run{expect<bench::Run>(command).point});
}

TEST_P(Released, ServerGetsOnlyWhatItAccepts) {
  const Recording recording(GetParam());
  Listener listener("127.0.0.1", 0);
  Process client(fmt::format("exec {} -P {} 127.0.0.1", recording.client_command, listener.address().port));
  ReleasedSide server(Side::server, listener.accept(patience).value());
  std::set<std::string> recorded_points;
  std::set<std::string> points;
  const Recording::Message* errors = nullptr;
  for (const Recording::Message& message : recording.messages) {
    const std::size_t kind = kind_of(message.bytes);
    if (kind == bench::Run::kind) {
      recorded_points.insert(point_of(message.bytes));
    } else if (kind == Errors::kind) {
      errors = &message;
    } else if (kind == Bye::kind && message.sender == Side::client) {
      for (std::string command = server.receive(); command != message.bytes; command = server.receive()) {
        points.insert(point_of(command));
        server.transfer(command);
        server.play(*errors);
      }
    } else {
      server.play(message);
    }
  }
  EXPECT_EQ(points, recorded_points);
  EXPECT_EQ(client.wait().status, status_after(recording));
}

INSTANTIATE_TEST_SUITE_P(The, Released,
                         ::testing::Values("pingpong", "datagrams", "bandwidth", "rma", "atomic", "refusal"),
                         [](const auto& name) { return name.param; });

TEST(ReleasedServer, IsToldOfAnOptionThatItLacks) {
  const Recording recording("pingpong");
  for (const char* option : {"-c fd", "-r"}) {
    Listener listener("127.0.0.1", 0);
    Process client(fmt::format("exec fabmark-pingpong {} -P {} 127.0.0.1", option, listener.address().port));
    ReleasedSide server(Side::server, listener.accept(patience).value());
    for (const std::size_t agreed : {1, 3}) {
      server.receive();
      server.play(recording.messages.at(agreed));
    }
    const std::string reason = fmt::format("too old for {}:", option);
    EXPECT_THAT(expect<Failure>(server.receive()).reason, HasSubstr(reason));
    EXPECT_THAT(client.wait(), Ends(2, reason));
  }
}

}  // namespace
}  // namespace fabmark::test
