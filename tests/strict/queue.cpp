// Completions: held back, shuffled and checked.
#include <algorithm>
#include <memory>

#include "strict/objects.hpp"

namespace fabmark::strict {
namespace {

Queue& state_of(fid_cq* queue) { return decltype(Queue::calls)::behind(queue->ops); }

/// As on verbs, messages and writes with data take the posted receives in order, and wait if there is none.
void match_arrivals(Queue& queue) {
  for (; !queue.arrivals.empty() && !queue.plain_receives.empty(); queue.arrivals.pop_front()) {
    queue.held.push_back(queue.arrivals.front());
    queue.held.back().op_context = queue.plain_receives.front();
    queue.plain_receives.pop_front();
  }
}

/// Moves one real completion to `held`, and returns what the real provider did.
ssize_t collect(fid_cq* real, Queue& queue, int timeout) {
  match_arrivals(queue);
  fi_cq_data_entry entry{};
  const ssize_t count = timeout != 0 && queue.held.empty() && queue.failed == nullptr
                            ? queue.calls.real->sread(real, &entry, 1, nullptr, timeout)
                            : queue.calls.real->read(real, &entry, 1);
  if (count != 1) return count;
  if (queue.data_takes_receive && (entry.flags & (FI_RECV | FI_REMOTE_WRITE)) != 0) {
    queue.spare_receives -= entry.op_context == &queue ? 1 : 0;
    queue.arrivals.push_back(entry);
  } else {
    queue.held.push_back(entry);
  }
  return count;
}

void release(Queue& queue, fi_cq_data_entry& entry) {
  const auto found = queue.in_flight.find(entry.op_context);
  if (found == queue.in_flight.end()) return;
  const auto* context = static_cast<const unsigned char*>(entry.op_context);
  demand(std::count(context, context + sizeof(fi_context2), scribble) == sizeof(fi_context2),
         "a context is left alone while its operation is in flight");
  if (found->second.to_corrupt != nullptr) *found->second.to_corrupt ^= std::byte{1};
  if (found->second.is_receive) {
    entry.len += queue.prefix;
    --queue.receives_in_flight;
  }
  queue.in_flight.erase(found);
}

/// Without FI_ORDER_SAS, a later message may take an earlier receive.
void exchange_two_messages(Queue& queue) {
  std::byte* first = nullptr;
  for (const fi_cq_data_entry& entry : queue.held) {
    const auto found = queue.in_flight.find(entry.op_context);
    if (found == queue.in_flight.end() || found->second.room == nullptr || entry.len != queue.held[0].len)
      continue;
    if (first != nullptr && first != found->second.room)
      std::swap_ranges(first, first + entry.len, found->second.room);
    first = found->second.room;
  }
}

ssize_t read_shuffled(fid_cq* real, void* entries, std::size_t room, const void* /*condition*/, int timeout) {
  Queue& queue = state_of(real);
  ssize_t code = collect(real, queue, timeout);
  for (int more = 0; code == 1 && more < 7; ++more) code = collect(real, queue, 0);
  if (queue.failed != nullptr) return -FI_EAVAIL;
  if (queue.held.empty()) return code;

  std::size_t count = std::min<std::size_t>(room, queue.random() % (queue.held.size() + 1));
  if (like("efa-direct")) exchange_two_messages(queue);
  std::shuffle(queue.held.begin(), queue.held.end(), queue.random);
  const auto due = std::partition(queue.held.begin(), queue.held.end(), [&](const fi_cq_data_entry& entry) {
    return queue.deferred[0].contains(entry.op_context) || queue.deferred[1].contains(entry.op_context);
  });
  count = std::min<std::size_t>(count, queue.held.end() - due);
  for (std::size_t i = 0; i < count; ++i) {
    release(queue, queue.held.back());
    static_cast<fi_cq_data_entry*>(entries)[i] = queue.held.back();
    queue.held.pop_back();
  }
  return count > 0 ? static_cast<ssize_t>(count) : -FI_EAGAIN;
}

ssize_t read_error(fid_cq* real, fi_cq_err_entry* entry, std::uint64_t flags) {
  Queue& queue = state_of(real);
  demand(entry->err_data == nullptr && entry->err_data_size == 0, "an error entry is zeroed first");
  if (queue.failed == nullptr) return queue.calls.real->readerr(real, entry, flags);
  entry->op_context = queue.failed;
  entry->err = FI_EIO;
  queue.failed = nullptr;
  return 1;
}

int close_queue(fid* object) {
  const std::unique_ptr<Queue> queue(&decltype(Queue::object)::behind(object->ops));
  const int code = queue->object.real->close(object);
  demand(code == 0, "an endpoint is closed before its queue");
  return code;
}

}  // namespace

bool holds_completions(fid* queue) { return !decltype(Queue::object)::behind(queue->ops).held.empty(); }

void make_strict(fid_cq* queue, std::size_t size) {
  auto* state = new Queue;
  state->size = size;
  fi_ops_cq& calls = state->calls.install(queue->ops, state);
  calls.read = [](fid_cq* real, void* entries, std::size_t room) {
    return read_shuffled(real, entries, room, nullptr, 0);
  };
  calls.sread = read_shuffled;
  calls.readerr = read_error;
  state->object.install(queue->fid.ops, state).close = close_queue;
}

}  // namespace fabmark::strict
