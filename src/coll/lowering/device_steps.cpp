#include "coll/lowering/device_steps.hpp"

#include <algorithm>
#include <utility>

#include "util/units.hpp"

namespace fabmark::coll {
namespace {

class Mover {
 public:
  Mover(Program& program, const std::optional<PinnedTiles>& pinned) : program_(program), pinned_(pinned) {
    for (Instruction& each : std::exchange(program.instructions, {}))
      std::visit([this](auto& instruction) { this->move(instruction); }, each);
    settle();
  }

 private:
  void move(instruction::Compute& pass) {
    start(compute::Stream::compute, instruction::Launch{pass.kernel.arithmetic(), pass.left, pass.right,
                                                        std::move(pass.targets), pass.count});
    last_staged_.reset();
  }

  void move(instruction::Send& send) {
    Message& message = send.message;
    if (!pinned_) {
      send.injected = false;
    } else if (last_staged_ && last_staged_->on_device == message.place &&
               last_staged_->bytes == message.bytes) {
      redirect(message);
    } else {
      stage(message);
      start(compute::Stream::transfer,
            instruction::Copy{message.place, last_staged_->on_device, message.bytes});
    }
    settle();
    emit(send);
  }

  void move(instruction::AwaitMessage& await) {
    emit(await);
    if (!pinned_) return;
    Message& message = program_.receives[receives_++];
    stage(message);
    start(compute::Stream::transfer,
          instruction::Copy{last_staged_->on_device, message.place, message.bytes});
  }

  void move(instruction::Signal& signal) {
    settle();
    emit(signal);
  }

  void move(instruction::AwaitSignal& await) {
    emit(await);
    last_staged_.reset();
  }

  template <class Other>
  void move(Other& /*other*/) {
    throw UsageError("this plan has a step that works only in host memory");
  }

  /// Gives the message a pinned place of its own.
  void stage(Message& message) {
    last_staged_ = {message.place, pinned_->first, message.bytes};
    pinned_->first.base += round_up(message.bytes, device_alignment);
    redirect(message);
  }

  void redirect(Message& message) const {
    message.place = last_staged_->on_host;
    message.region = pinned_->region;
  }

  /// A stream keeps its own work in order, so only a change of stream needs a wait.
  void start(compute::Stream stream, instruction::OnDevice work) {
    if (busy_ != stream) settle();
    busy_ = stream;
    emit(std::move(work));
  }

  void settle() {
    if (std::exchange(busy_, std::nullopt)) emit(instruction::OnDevice(instruction::AwaitDevice{}));
  }

  void emit(Instruction instruction) { program_.instructions.push_back(std::move(instruction)); }

  /// Bytes that are the same in both places, so that one copy serves a send to many, or a relay.
  struct Staged {
    Place on_device;
    Place on_host;
    std::size_t bytes;
  };

  Program& program_;
  std::optional<PinnedTiles> pinned_;  // what is left of them
  std::optional<Staged> last_staged_;
  std::optional<compute::Stream> busy_;
  std::size_t receives_ = 0;
};

}  // namespace

std::size_t pinned_bytes_for(const Program& program) {
  std::size_t bytes = 0;
  for (const Message& message : program.receives) bytes += round_up(message.bytes, device_alignment);
  for (const Instruction& each : program.instructions) {
    if (const auto* send = std::get_if<instruction::Send>(&each))
      bytes += round_up(send->message.bytes, device_alignment);
  }
  return bytes;
}

Program move_to_device(Program program, const std::optional<PinnedTiles>& pinned) {
  const Mover mover(program, pinned);
  return program;
}

DeviceLanes::DeviceLanes(compute::Device& device, std::size_t lanes, std::span<const Program> programs)
    : device_(device) {
  for (const Program& program : programs) {
    for (const Instruction& each : program.instructions) {
      const auto* pass = std::get_if<instruction::Launch>(std::get_if<instruction::OnDevice>(&each));
      if (pass != nullptr) targets_.resize(std::max(targets_.size(), pass->targets.size()));
    }
  }
  while (last_work_.size() < lanes) last_work_.push_back(device.make_event());
}

bool DeviceLanes::execute(const instruction::OnDevice& instruction, std::size_t tile, std::size_t slot) {
  compute::Event& event = *last_work_[tile % last_work_.size()];
  if (const auto* pass = std::get_if<instruction::Launch>(&instruction)) {
    const std::span targets(targets_.data(), pass->targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = pass->targets[i].at(tile, slot);
    launch(device_, pass->arithmetic, pass->left.at(tile, slot), pass->right.at(tile, slot), targets,
           pass->count);
    event.record(compute::Stream::compute);
  } else if (const auto* copy = std::get_if<instruction::Copy>(&instruction)) {
    if (copy->bytes > 0) device_.copy(copy->to.at(tile, slot), copy->from.at(tile, slot), copy->bytes);
    event.record(compute::Stream::transfer);
  } else {
    return event.done();
  }
  return true;
}

}  // namespace fabmark::coll
