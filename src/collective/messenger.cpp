#include "collective/messenger.hpp"

namespace fabmark {

bool Messenger::is_long(const DraftLine& line) const {
  return bytes_of(line) > binding_.network->provider().limits().inject;
}

void Messenger::send(const DraftLine& line) { post(message(line, line.left)); }

void Messenger::receive(const DraftLine& line, schedule::Region landing) { await(message(line, landing)); }

/// Only for shm, where a long write has landed when it completes.
void Messenger::write(const DraftLine& line, schedule::Region target) {
  await_expected();
  const std::size_t element = size_of(binding_.request.output.type);
  const RemoteMemory first = binding_.workspace.remote_output(line.peer) + target.offset * element;
  program_.instructions.emplace_back(instruction::Write{
      message(line, line.left), first, binding_.tuning.tile_length * element, leaves_node(line.peer)});
  ++program_.sends;
  program_.instructions.emplace_back(instruction::AwaitSends{});
  post(empty_message(line.peer));
}

std::size_t Messenger::bytes_of(const DraftLine& line) const {
  return line.length * size_of(binding_.request.type_of(schedule::Area::message));
}

bool Messenger::leaves_node(int peer) const {
  return binding_.shape.node_of(peer) != binding_.shape.node_of(binding_.rank);
}

Message Messenger::message(const DraftLine& line, schedule::Region region) const {
  const Network& network = *binding_.network;
  const std::size_t bytes = bytes_of(line);
  if (const std::size_t limit = network.provider().limits().message; bytes > limit) {
    fail<UsageError>("a message of {} bytes is above {}'s limit of {}: use smaller tiles", bytes,
                     network.provider().name(), limit);
  }
  const Workspace& workspace = binding_.workspace;
  return {line.peer, network.peer(line.peer), workspace.place(binding_.rank, region), bytes,
          &workspace.region(region.area)};
}

Message Messenger::empty_message(int peer) const {
  const schedule::Region anywhere{schedule::Area::scratch};
  return message({schedule::send(peer, anywhere, 0)}, anywhere);
}

/// A run must leave nothing queued in this process, since its caller may next block in MPI. Only shm has
/// handed an injected message over when the call returns; on other providers, only a completion says so.
void Messenger::post(const Message& sent) {
  const Provider& provider = binding_.network->provider();
  const bool injected = provider.is_shared_memory() && sent.bytes <= provider.limits().inject;
  program_.instructions.emplace_back(instruction::Send{sent, injected, leaves_node(sent.rank)});
  ++program_.sends;
}

void Messenger::await(const Message& expected) {
  program_.receives.push_back(expected);
  await_expected();
}

void Messenger::await_expected() {
  for (; awaited_ < program_.receives.size(); ++awaited_) {
    program_.instructions.emplace_back(instruction::AwaitMessage{program_.receives[awaited_].rank});
  }
}

}  // namespace fabmark
