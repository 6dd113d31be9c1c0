#include "coll/runtime/heap_exchange.hpp"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <optional>

#include "util/error.hpp"

namespace fabmark::coll {
namespace {

/// A request is the owner's secret, and comes with one end of a socket pair through which the file's
/// descriptor returns. So no answer goes to a name, which another user could have taken over.
using Secret = std::array<std::uint64_t, 2>;

sockaddr_un socket_name(const HeapExchange::Address& address) {
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "fabmark-{:016x}{:016x}", address.name[0], address.name[1]);
  return name;
}

/// The arguments of sendmsg and recvmsg for a request and one descriptor.
struct Datagram {
  Secret request{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec data{&request, sizeof request};
  msghdr header{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = CMSG_LEN(sizeof(int))};
};

bool send_with(const Descriptor& socket, const Secret& request, int file, sockaddr_un* to = nullptr) {
  Datagram datagram{request};
  datagram.header.msg_name = to;
  datagram.header.msg_namelen = to != nullptr ? sizeof *to : 0;
  const cmsghdr rights{.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(datagram.control.data(), &rights, sizeof rights);
  std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&datagram.header)), &file, sizeof file);
  return sendmsg(socket.get(), &datagram.header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

struct Received {
  Secret request;
  Descriptor file;  ///< empty if none came, or if the process may open no more files
};

/// Empty if nothing has come yet. There is room for one descriptor, and the kernel closes any further ones.
std::optional<Received> receive_from(const Descriptor& socket) {
  // Without this poll, Linux may report the end of a pair ahead of a datagram that arrives during recvmsg.
  pollfd waiting{.fd = socket.get(), .events = POLLIN};
  if (poll(&waiting, 1, 0) <= 0) return std::nullopt;
  Datagram datagram;
  if (recvmsg(socket.get(), &datagram.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return std::nullopt;
  int file = -1;
  const cmsghdr* rights = CMSG_FIRSTHDR(&datagram.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof file))
    std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  return Received{datagram.request, Descriptor(file)};
}

}  // namespace

HeapExchange::HeapExchange(int offered_file)
    : offered_file_(offered_file), socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const bool ready = socket_ && getentropy(&address_, sizeof address_) == 0;
  address_.file = FileId::of(offered_file);
  const sockaddr_un name = socket_name(address_);
  if (!ready || ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0)
    fail<FabricError>("cannot open a Unix socket: {}", errno_text());
}

void HeapExchange::serve() {
  // A stranger's flood must not keep the caller from its deadline.
  for (int served = 0; served < 64; ++served) {
    const std::optional<Received> received = receive_from(socket_);
    if (!received) return;
    const Secret& secret = received->request;
    // Compared in constant time.
    if (((secret[0] ^ address_.secret[0]) | (secret[1] ^ address_.secret[1])) != 0) continue;
    send_with(received->file, {}, offered_file_);
  }
}

Descriptor HeapExchange::fetch(const Address& owner, Deadline deadline) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail<FabricError>("cannot open a pair of Unix sockets: {}", errno_text());
  const Descriptor answers(ends[0]);
  Descriptor unsent(ends[1]);
  sockaddr_un name = socket_name(owner);
  for (;; serve()) {
    if (unsent && send_with(socket_, owner.secret, unsent.get(), &name)) {
      unsent = Descriptor();
    } else if (unsent && errno != EAGAIN && errno != ETOOMANYREFS) {
      fail<FabricError>("cannot reach its Unix socket: {}", errno_text());
    }
    // An owner that does not answer closes its end of the pair, which arrives as an empty datagram.
    if (std::optional<Received> answer = receive_from(answers)) {
      if (!answer->file)
        throw FabricError("it passed no descriptor; check the limit on open files (ulimit -n)");
      if (FileId::of(answer->file.get()) != owner.file)
        throw FabricError("the descriptor that came is of another file");
      return std::move(answer->file);
    }
    if (deadline.idle()) throw FabricError("it does not answer on its Unix socket");
  }
}

}  // namespace fabmark::coll
