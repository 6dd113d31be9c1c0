#include "compute/device/staging.hpp"

#include <algorithm>

#include "util/memory.hpp"

namespace fabmark::compute {
namespace {

std::size_t slot_bytes(std::size_t message) {
  return round_up(std::clamp<std::size_t>(message, 1, Staging::longest_piece), cache_line);
}

}  // namespace

std::size_t Staging::ring_bytes(std::size_t largest) {
  return std::min(most_slots * slot_bytes(largest), 8 * longest_piece);
}

Staging::Staging(Device& device, Wire& wire, Bytes outgoing_ring, Bytes incoming_ring, std::size_t slots)
    : wire_(wire), out_{outgoing_ring}, in_{incoming_ring} {
  for (Flow* flow : {&out_, &in_}) {
    while (flow->copies.size() < slots) flow->copies.emplace_back(device);
  }
}

void Staging::begin(const Messages& messages) {
  messages_ = messages;
  pieces_per_message_ = std::max<std::uint64_t>(divide_up(messages.bytes, longest_piece), 1);
  for (Flow* flow : {&out_, &in_}) {
    flow->slots = std::min(flow->copies.size(), flow->ring.size() / slot_bytes(messages.bytes));
    flow->wanted = flow->started = flow->passed = flow->finished = 0;
  }
}

void Staging::advance() {
  while (out_.finished < out_.passed && wire_.has_sent(out_.finished % out_.slots)) ++out_.finished;
  for (; out_.can_start(); ++out_.started) {
    const Bytes pinned = in_ring(out_, out_.started);
    out_.queue(out_.started)
        .copy(DeviceStream::to_host, pinned.data(), on_device(messages_.source, out_.started), pinned.size());
  }
  for (; out_.passed < out_.started && out_.queue(out_.passed).done(); ++out_.passed)
    wire_.send_piece(out_.passed % out_.slots, in_ring(out_, out_.passed));

  for (; in_.passed < in_.started && wire_.take_arrival(); ++in_.passed) {
    const Bytes pinned = in_ring(in_, in_.passed);
    in_.queue(in_.passed)
        .copy(DeviceStream::to_device, on_device(messages_.target, in_.passed), pinned.data(), pinned.size());
  }
  while (in_.finished < in_.passed && in_.queue(in_.finished).done()) ++in_.finished;
  make_room();
}

void Staging::make_room() {
  for (; in_.can_start(); ++in_.started) wire_.expect_piece(in_ring(in_, in_.started));
}

std::byte* Staging::on_device(std::byte* first, std::uint64_t piece) const {
  return first + piece / pieces_per_message_ * messages_.stride + piece % pieces_per_message_ * longest_piece;
}

Staging::Bytes Staging::in_ring(const Flow& flow, std::uint64_t piece) const {
  const std::size_t offset = piece % pieces_per_message_ * longest_piece;
  return flow.ring.subspan(piece % flow.slots * slot_bytes(messages_.bytes),
                           std::min(messages_.bytes - offset, longest_piece));
}

}  // namespace fabmark::compute
