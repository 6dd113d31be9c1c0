// Posts with FI_MORE, which only the calls that take flags can give.
#include "transport/endpoint.hpp"

namespace fabmark::transport {

bool Endpoint::post_send_more(ConstBytes data, const MemoryRegion& region, Peer peer, std::optional<Tag> tag,
                              Operation& op) {
  const iovec local = with_prefix(data, limits_.send_prefix);
  void* descriptor = region.descriptor();
  const std::uint64_t flags = transmit_flags_ | FI_MORE;
  if (tag) {
    const fi_msg_tagged message{&local, &descriptor, 1, peer, *tag, 0, &op, 0};
    return transmitted("fi_tsendmsg", peer, op, fi_tsendmsg(endpoint_.get(), &message, flags));
  }
  const fi_msg message{&local, &descriptor, 1, peer, &op, 0};
  return transmitted("fi_sendmsg", peer, op, fi_sendmsg(endpoint_.get(), &message, flags));
}

bool Endpoint::post_receive_more(Bytes room, const MemoryRegion& region, Peer peer, std::optional<Tag> tag,
                                 Operation& op) {
  const iovec local = with_prefix(room, limits_.prefix);
  void* descriptor = region.descriptor();
  const std::uint64_t flags = (transmit_flags_ & FI_COMPLETION) | FI_MORE;
  if (tag) {
    const fi_msg_tagged message{&local, &descriptor, 1, any_peer, *tag, 0, &op, 0};
    return receiving("fi_trecvmsg", peer, room.size(), op, fi_trecvmsg(endpoint_.get(), &message, flags));
  }
  const fi_msg message{&local, &descriptor, 1, any_peer, &op, 0};
  return receiving("fi_recvmsg", peer, room.size(), op, fi_recvmsg(endpoint_.get(), &message, flags));
}

bool Endpoint::post_read_more(Bytes room, const MemoryRegion& region, const RemoteMemory& source,
                              Operation& op) {
  const iovec local{room.data(), room.size()};
  const fi_rma_iov remote{source.address, room.size(), source.key};
  void* descriptor = region.descriptor();
  const fi_msg_rma message{&local, &descriptor, 1, source.peer, &remote, 1, &op, 0};
  return transmitted("fi_readmsg", source.peer, op,
                     fi_readmsg(endpoint_.get(), &message, transmit_flags_ | FI_MORE));
}

}  // namespace fabmark::transport
