// The calls that move data.
#include <pthread.h>

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "strict/objects.hpp"

namespace fabmark::strict {
namespace {

using std::size_t;
using std::uint64_t;

uint64_t forks_so_far() {
  static uint64_t count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork([] { ++count; }, nullptr, nullptr);
  return count;
}

struct Buffer {
  const void* begin;
  size_t size;
  void* descriptor;
};

struct Endpoint {
  fid_ep* real;
  const std::set<const Region*>* regions;
  Modes modes;
  bool is_card;
  size_t prefix, send_prefix, inject_limit, transmit_limit, receive_limit;
  Patch<fi_ops, Endpoint> object;
  Patch<fi_ops_msg, Endpoint> msg;
  Patch<fi_ops_tagged, Endpoint> tagged;
  Patch<fi_ops_rma, Endpoint> rma;
  Patch<fi_ops_atomic, Endpoint> atomic;
  Patch<fi_ops_cm, Endpoint> cm;
  Patch<fi_ops_ep, Endpoint> settings;
  Queue* queue = nullptr;
  size_t max_msg_size = SIZE_MAX;
  bool more = false;  ///< the post under way has FI_MORE
  uint64_t with_more = 0;
  size_t most_receives = 0;
  uint64_t earlier_forks = forks_so_far();
  bool silent = false;  ///< counters stand in for completions
  uint64_t operations = 0;
  uint64_t candidates = 0;
  uint64_t corrupt_at = setting("STRICT_CORRUPT", 0);
  uint64_t fail_at = setting("STRICT_FAIL", 0);
  uint64_t min_bytes = setting("STRICT_MIN_BYTES", 1);
  std::vector<std::byte> corrupted;

  void check(const Buffer& buffer, uint64_t access) const {
    if (buffer.size == 0) return;
    const auto* region = static_cast<const Region*>(buffer.descriptor);
    demand(regions->contains(region), "every buffer has the descriptor of an open region");
    demand(region->enabled && (like("verbs") || region->endpoint == &real->fid),
           "a region is bound to its endpoint and enabled");
    region->used_on = queue;
    const auto* begin = static_cast<const std::byte*>(buffer.begin);
    demand(begin >= region->begin && begin + buffer.size <= region->begin + region->size,
           "a buffer lies inside its region");
    demand((region->access & access) == access, "a region has the rights for its use");
  }

  /// Posts through `call` unless the dice say to try again. `context` is null for an inject.
  ssize_t post(void* context, InFlight kind, const std::function<ssize_t()>& call) {
    const bool defers = std::exchange(more, false);
    const ssize_t code = queue->random() % 8 == 0 ? -FI_EAGAIN : call();
    // A post that fails also starts those that were held back.
    std::set<void*>& deferred = queue->deferred.at(kind.is_receive ? 1 : 0);
    if (code != 0 || !defers) deferred.clear();
    if (code != 0) return code;
    ++operations;
    if (defers) ++with_more, deferred.insert(context);
    if (context == nullptr) return 0;
    std::memset(context, scribble, sizeof(fi_context2));
    if (silent) return 0;
    demand(queue->in_flight.emplace(context, kind).second, "no two operations in flight share a context");
    queue->receives_in_flight += kind.is_receive ? 1 : 0;
    most_receives = std::max(most_receives, queue->receives_in_flight);
    demand(queue->receives_in_flight <= receive_limit &&
               queue->in_flight.size() - queue->receives_in_flight <= transmit_limit,
           "operations in flight fit the queues");
    return 0;
  }

  /// As post(), with the faults that were asked for. `call` gets the bytes to use.
  ssize_t transmit(const Buffer& data, uint64_t access, void* context,
                   const std::function<ssize_t(void*)>& call) {
    auto* bytes = reachable(data.begin) + send_prefix;
    const size_t size = data.size - send_prefix;
    demand(data.size >= send_prefix, "a datagram starts with its prefix");
    if (access == 0) {
      demand(data.size <= inject_limit, "an inject is within the limit");
      demand(locate(data.begin).backing == nullptr, "device memory is not injected");
    } else {
      demand(context != nullptr, "every operation has a context");
      check(data, access);
    }
    const uint64_t number = size >= min_bytes ? candidates + 1 : ~uint64_t{0};
    if (number == fail_at) {
      ++candidates;
      queue->failed = context;
      return context == nullptr ? -FI_EIO : 0;
    }
    InFlight kind{false, nullptr};
    if (number == corrupt_at && access == FI_READ) {
      kind.to_corrupt = bytes + size / 2;
    } else if (number == corrupt_at) {
      corrupted.assign(bytes, bytes + size);
      corrupted[size / 2] ^= std::byte{1};
      bytes = corrupted.data();
    }
    const ssize_t code = post(context, kind, [&] { return call(bytes); });
    if (code == 0 && size >= min_bytes) ++candidates;
    return code;
  }

  /// The real provider would give this receive to a message only, so it gets spare ones instead.
  ssize_t receive_for_either(size_t size, void* context) const {
    demand(size == 0, "only empty receives are modelled beside writes with data");
    while (queue->spare_receives < 8 && msg.real->recv(real, queue, 0, nullptr, FI_ADDR_UNSPEC, queue) == 0) {
      ++queue->spare_receives;
    }
    queue->plain_receives.push_back(context);
    return 0;
  }

  ssize_t receive(const Buffer& room, void* context, const std::function<ssize_t(void*)>& call) {
    demand(context != nullptr, "every operation has a context");
    demand(room.size >= prefix, "a datagram starts with its prefix");
    check(room, FI_RECV);
    auto* bytes = reachable(room.begin);
    if (prefix != 0) std::memset(bytes, scribble, prefix);
    return post(context, {true, nullptr, bytes}, [&] { return call(bytes + prefix); });
  }
};

Endpoint& state_of(fid_ep* endpoint) { return decltype(Endpoint::object)::behind(endpoint->fid.ops); }

/// For the calls that take flags.
Endpoint& state_of(fid_ep* endpoint, uint64_t flags) {
  Endpoint& e = state_of(endpoint);
  demand(!e.silent || (flags & FI_COMPLETION) == 0, "with counters, no operation asks for a completion");
  e.more = (flags & FI_MORE) != 0;
  return e;
}

template <class Message>
Buffer buffer_of(const Message& message) {
  demand(message.iov_count == 1, "a message has one iov");
  return {message.msg_iov->iov_base, message.msg_iov->iov_len, *message.desc};
}

/// Makes the real provider's `call`, with `bytes` for the message's buffer.
template <class Call, class Message>
ssize_t pass_on(Call call, fid_ep* ep, Message message, void* bytes, uint64_t flags) {
  const iovec local{bytes, message.msg_iov->iov_len};
  message.msg_iov = &local;
  message.desc = nullptr;
  return call(ep, &message, flags);
}

uint64_t short_tag(uint64_t tag) {
  demand(tag >> 48 == 0, "a tag has 48 bits");
  return tag;
}

/// The real provider's offset and key for a virtual address and one of our keys.
fi_rma_iov translate(uint64_t address, size_t size, uint64_t key) {
  const uint64_t base = key ^ key_mark;
  demand(base >> 48 == 0, "a key is the one that the provider chose, read after the region was enabled");
  demand(address >= base, "a remote address is a virtual address");
  return {address - base, size, base};
}

size_t atomic_bytes(fi_datatype type, size_t count) {
  constexpr std::array<size_t, 16> sizes{
      1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16, sizeof(long double), 2 * sizeof(long double), 16, 16};
  return sizes.at(type) * count;
}

void patch_messages(Endpoint& state) {
  fi_ops_msg& calls = state.msg.install(state.real->msg, &state);
  calls = {.size = sizeof calls};
  calls.send = [](fid_ep* ep, const void* data, size_t size, void* desc, fi_addr_t peer, void* context) {
    Endpoint& e = state_of(ep);
    demand(size <= e.max_msg_size, "a message is within FI_OPT_MAX_MSG_SIZE");
    return e.transmit({data, size, desc}, FI_SEND, context, [&](void* bytes) {
      return e.msg.real->send(ep, bytes, size - e.send_prefix, nullptr, peer, context);
    });
  };
  calls.inject = [](fid_ep* ep, const void* data, size_t size, fi_addr_t peer) {
    Endpoint& e = state_of(ep);
    return e.transmit({data, size}, 0, nullptr,
                      [&](void* bytes) { return e.msg.real->inject(ep, bytes, size - e.send_prefix, peer); });
  };
  calls.recv = [](fid_ep* ep, void* room, size_t size, void* desc, fi_addr_t peer, void* context) {
    Endpoint& e = state_of(ep);
    return e.receive({room, size, desc}, context, [&](void* bytes) -> ssize_t {
      if (e.queue->data_takes_receive) return e.receive_for_either(size, context);
      return e.msg.real->recv(ep, bytes, size - e.prefix, nullptr, peer, context);
    });
  };
  calls.sendmsg = [](fid_ep* ep, const fi_msg* message, uint64_t flags) {
    Endpoint& e = state_of(ep, flags);
    return e.transmit(buffer_of(*message), FI_SEND, message->context,
                      [&](void* bytes) { return pass_on(e.msg.real->sendmsg, ep, *message, bytes, flags); });
  };
  calls.recvmsg = [](fid_ep* ep, const fi_msg* message, uint64_t flags) {
    Endpoint& e = state_of(ep, flags);
    return e.receive(buffer_of(*message), message->context,
                     [&](void* bytes) { return pass_on(e.msg.real->recvmsg, ep, *message, bytes, flags); });
  };
}

void patch_tagged(Endpoint& state) {
  fi_ops_tagged& calls = state.tagged.install(state.real->tagged, &state);
  calls = {.size = sizeof calls};
  calls.send = [](fid_ep* ep, const void* data, size_t size, void* desc, fi_addr_t peer, uint64_t tag,
                  void* context) {
    Endpoint& e = state_of(ep);
    return e.transmit({data, size, desc}, FI_SEND, context, [&](void* bytes) {
      return e.tagged.real->send(ep, bytes, size - e.send_prefix, nullptr, peer, short_tag(tag), context);
    });
  };
  calls.inject = [](fid_ep* ep, const void* data, size_t size, fi_addr_t peer, uint64_t tag) {
    Endpoint& e = state_of(ep);
    return e.transmit({data, size}, 0, nullptr, [&](void* bytes) {
      return e.tagged.real->inject(ep, bytes, size - e.send_prefix, peer, short_tag(tag));
    });
  };
  calls.recv = [](fid_ep* ep, void* room, size_t size, void* desc, fi_addr_t peer, uint64_t tag,
                  uint64_t ignore, void* context) {
    Endpoint& e = state_of(ep);
    return e.receive({room, size, desc}, context, [&](void* bytes) {
      return e.tagged.real->recv(ep, bytes, size - e.prefix, nullptr, peer, short_tag(tag), ignore, context);
    });
  };
  calls.sendmsg = [](fid_ep* ep, const fi_msg_tagged* message, uint64_t flags) {
    Endpoint& e = state_of(ep, flags);
    short_tag(message->tag);
    return e.transmit(buffer_of(*message), FI_SEND, message->context, [&](void* bytes) {
      return pass_on(e.tagged.real->sendmsg, ep, *message, bytes, flags);
    });
  };
  calls.recvmsg = [](fid_ep* ep, const fi_msg_tagged* message, uint64_t flags) {
    Endpoint& e = state_of(ep, flags);
    short_tag(message->tag);
    return e.receive(buffer_of(*message), message->context, [&](void* bytes) {
      return pass_on(e.tagged.real->recvmsg, ep, *message, bytes, flags);
    });
  };
}

/// A write or a read that is given as a message.
ssize_t post_rma(fid_ep* ep, fi_msg_rma message, uint64_t flags, uint64_t access) {
  Endpoint& e = state_of(ep, flags);
  demand(message.rma_iov_count == 1, "a write or a read has one remote iov");
  const fi_rma_iov remote = translate(message.rma_iov->addr, message.rma_iov->len, message.rma_iov->key);
  message.rma_iov = &remote;
  return e.transmit(buffer_of(message), access, message.context, [&](void* bytes) {
    return pass_on(access == FI_READ ? e.rma.real->readmsg : e.rma.real->writemsg, ep, message, bytes, flags);
  });
}

void patch_rma(Endpoint& state) {
  fi_ops_rma& calls = state.rma.install(state.real->rma, &state);
  calls = {.size = sizeof calls};
  calls.writemsg = [](fid_ep* ep, const fi_msg_rma* message, uint64_t flags) {
    demand((flags & (FI_REMOTE_CQ_DATA | FI_MORE)) != FI_REMOTE_CQ_DATA,
           "CQ data without FI_MORE goes through fi_writedata, which is all that cxi has");
    return post_rma(ep, *message, flags, FI_WRITE);
  };
  calls.readmsg = [](fid_ep* ep, const fi_msg_rma* message, uint64_t flags) {
    return post_rma(ep, *message, flags, FI_READ);
  };
  calls.inject = [](fid_ep* ep, const void* data, size_t size, fi_addr_t peer, uint64_t address,
                    uint64_t key) {
    Endpoint& e = state_of(ep);
    const fi_rma_iov to = translate(address, size, key);
    return e.transmit({data, size}, 0, nullptr, [&](void* bytes) {
      return e.rma.real->inject(ep, bytes, size, peer, to.addr, to.key);
    });
  };
  calls.writedata = [](fid_ep* ep, const void* data, size_t size, void* desc, uint64_t cq_data,
                       fi_addr_t peer, uint64_t address, uint64_t key, void* context) {
    Endpoint& e = state_of(ep);
    demand(cq_data >> 32 == 0, "a write has 32 bits of data");
    const fi_rma_iov to = translate(address, size, key);
    return e.transmit({data, size, desc}, FI_WRITE, context, [&](void* bytes) {
      return e.rma.real->writedata(ep, bytes, size, nullptr, cq_data, peer, to.addr, to.key, context);
    });
  };
  calls.injectdata = [](fid_ep* ep, const void* data, size_t size, uint64_t cq_data, fi_addr_t peer,
                        uint64_t address, uint64_t key) {
    Endpoint& e = state_of(ep);
    const fi_rma_iov to = translate(address, size, key);
    return e.transmit({data, size}, 0, nullptr, [&](void* bytes) {
      return e.rma.real->injectdata(ep, bytes, size, cq_data, peer, to.addr, to.key);
    });
  };
  calls.read = [](fid_ep* ep, void* room, size_t size, void* desc, fi_addr_t peer, uint64_t address,
                  uint64_t key, void* context) {
    Endpoint& e = state_of(ep);
    const fi_rma_iov from = translate(address, size, key);
    return e.transmit({room, size, desc}, FI_READ, context, [&](void* bytes) {
      return e.rma.real->read(ep, bytes, size, nullptr, peer, from.addr, from.key, context);
    });
  };
}

void patch_atomics(Endpoint& state) {
  fi_ops_atomic& calls = state.atomic.install(state.real->atomic, &state);
  calls = {.size = sizeof calls,
           .writevalid = calls.writevalid,
           .readwritevalid = calls.readwritevalid,
           .compwritevalid = calls.compwritevalid};
  calls.writemsg = [](fid_ep* ep, const fi_msg_atomic* message, uint64_t flags) {
    Endpoint& e = state_of(ep);
    fi_ioc operand = *message->msg_iov;
    const fi_rma_iov to = translate(message->rma_iov->addr, 0, message->rma_iov->key);
    const fi_rma_ioc remote{to.addr, operand.count, to.key};
    const Buffer data{operand.addr, atomic_bytes(message->datatype, operand.count), *message->desc};
    return e.transmit(data, FI_WRITE, message->context, [&](void* bytes) {
      operand.addr = bytes;
      const fi_msg_atomic real{&operand, nullptr,           1,           message->addr,    &remote,
                               1,        message->datatype, message->op, message->context, 0};
      return e.atomic.real->writemsg(ep, &real, flags);
    });
  };
  calls.readwrite = [](fid_ep* ep, const void* operand, size_t count, void* desc, void* result,
                       void* result_desc, fi_addr_t peer, uint64_t address, uint64_t key, fi_datatype type,
                       fi_op op, void* context) {
    Endpoint& e = state_of(ep);
    const size_t size = atomic_bytes(type, count);
    const fi_rma_iov to = translate(address, size, key);
    e.check({result, size, result_desc}, FI_READ);
    return e.transmit({operand, size, desc}, FI_WRITE, context, [&](void* bytes) {
      return e.atomic.real->readwrite(ep, bytes, count, nullptr, result, nullptr, peer, to.addr, to.key, type,
                                      op, context);
    });
  };
  calls.compwrite = [](fid_ep* ep, const void* operand, size_t count, void* desc, const void* compare,
                       void* compare_desc, void* result, void* result_desc, fi_addr_t peer, uint64_t address,
                       uint64_t key, fi_datatype type, fi_op op, void* context) {
    Endpoint& e = state_of(ep);
    const size_t size = atomic_bytes(type, count);
    const fi_rma_iov to = translate(address, size, key);
    e.check({compare, size, compare_desc}, FI_WRITE);
    e.check({result, size, result_desc}, FI_READ);
    return e.transmit({operand, size, desc}, FI_WRITE, context, [&](void* bytes) {
      return e.atomic.real->compwrite(ep, bytes, count, nullptr, compare, nullptr, result, nullptr, peer,
                                      to.addr, to.key, type, op, context);
    });
  };
}

int get_long_name(fid* object, void* address, size_t* length) {
  Endpoint& e = decltype(Endpoint::object)::behind(object->ops);
  size_t room = std::exchange(*length, long_address);
  if (room < long_address) return -FI_ETOOSMALL;
  std::memset(address, 0, long_address);
  return e.cm.real->getname(object, address, &room);
}

int set_max_msg_size(fid* object, int level, int option, const void* value, size_t length) {
  Endpoint& e = decltype(Endpoint::object)::behind(object->ops);
  demand(level == FI_OPT_ENDPOINT && option == FI_OPT_XPU_TRIGGER + 3 && length == sizeof e.max_msg_size,
         "only FI_OPT_MAX_MSG_SIZE is modelled");
  demand(e.msg.real == nullptr, "an option is set before the endpoint is enabled");
  std::memcpy(&e.max_msg_size, value, length);
  return 0;
}

int bind_to_endpoint(fid* object, fid* other, uint64_t flags) {
  Endpoint& e = decltype(Endpoint::object)::behind(object->ops);
  if (other->fclass == FI_CLASS_CQ) {
    e.queue = &decltype(Queue::object)::behind(other->ops);
    demand(!e.is_card || e.queue->size >= e.transmit_limit + e.receive_limit,
           "a card's completion queue holds all that its endpoint can post");
    e.queue->prefix = e.prefix;
    e.silent = (flags & FI_SELECTIVE_COMPLETION) != 0;
    e.queue->data_takes_receive = e.modes.receive_for_data;
  }
  return e.object.real->bind(object, other, flags);
}

/// Some providers choose their tables only when the endpoint is enabled.
int control_endpoint(fid* object, int command, void* argument) {
  Endpoint& e = decltype(Endpoint::object)::behind(object->ops);
  const int code = e.object.real->control(object, command, argument);
  if (code != 0 || command != FI_ENABLE || e.msg.real != nullptr) return code;
  if (like("ucx")) e.cm.install(e.real->cm, &e).getname = get_long_name;
  patch_messages(e);
  if (e.real->tagged != nullptr) patch_tagged(e);
  if (e.real->rma != nullptr) patch_rma(e);
  if (e.real->atomic != nullptr) patch_atomics(e);
  return 0;
}

int close_endpoint(fid* object) {
  const std::unique_ptr<Endpoint> e(&decltype(Endpoint::object)::behind(object->ops));
  for (const Region* region : *e->regions) {
    region->used_on = nullptr;
    demand(region->endpoint != object, "bound regions are closed before their endpoint");
  }
  demand(e->queue == nullptr || (e->queue->deferred[0].empty() && e->queue->deferred[1].empty()),
         "the last of a row of operations has no FI_MORE");
  if (setting("STRICT_REPORT", 0) != 0) {
    std::fprintf(
        stderr, "strict provider checked %lu operations: %lu with FI_MORE, %zu receives at once, %lu forks\n",
        e->operations, e->with_more, e->most_receives, forks_so_far() - e->earlier_forks);
  }
  return e->object.real->close(object);
}

}  // namespace

void make_strict(fid_ep* endpoint, const fi_info& info, Modes modes, const std::set<const Region*>& regions) {
  auto* state = new Endpoint{endpoint,
                             &regions,
                             modes,
                             like(info.fabric_attr->prov_name),
                             modes.prefix ? datagram_prefix : 0,
                             modes.prefix && !like("verbs") ? datagram_prefix : 0,
                             info.tx_attr->inject_size,
                             info.tx_attr->size,
                             info.rx_attr->size};
  fi_ops& calls = state->object.install(endpoint->fid.ops, state);
  calls.bind = bind_to_endpoint;
  calls.control = control_endpoint;
  calls.close = close_endpoint;
  if (like("efa-direct")) state->settings.install(endpoint->ops, state).setopt = set_max_msg_size;
}

}  // namespace fabmark::strict
