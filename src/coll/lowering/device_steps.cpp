#include "coll/lowering/device_steps.hpp"

#include <optional>
#include <utility>

#include "util/units.hpp"

namespace fabmark::coll {
namespace {

using compute::DeviceStream;

class DeviceRewriter {
 public:
  DeviceRewriter(InstructionList& list, const StageIn& stage_in) : list_(list), stage_in_(stage_in) {
    for (Instruction& each : std::exchange(list.instructions, {}))
      std::visit([this](auto& instruction) { this->rewrite(instruction); }, each);
    await_device();
  }

 private:
  void rewrite(instruction::Compute& compute) {
    start(DeviceStream::compute, std::move(compute));
    last_staged_.reset();
  }

  void rewrite(instruction::Send& send) {
    Message& message = send.message;
    if (!stage_in_) {
      send.injected = false;
    } else if (last_staged_ && last_staged_->on_device == message.address &&
               last_staged_->pinned.bytes == message.bytes) {
      message.address = last_staged_->pinned.address;
      message.regions = last_staged_->pinned.regions;
    } else {
      const TileAddress on_device = stage(message);
      start(DeviceStream::to_host,
            instruction::Copy{DeviceStream::to_host, message.address, on_device, message.bytes});
    }
    await_device();
    emit(send);
  }

  void rewrite(instruction::AwaitMessage& await) {
    emit(await);
    if (!stage_in_) return;
    Message& message = list_.receives[receives_++];
    const TileAddress on_device = stage(message);
    start(DeviceStream::to_device,
          instruction::Copy{DeviceStream::to_device, on_device, message.address, message.bytes});
  }

  void rewrite(instruction::Signal& signal) {
    await_device();
    emit(signal);
  }

  void rewrite(instruction::AwaitSignal& await) {
    emit(await);
    last_staged_.reset();
  }

  template <class Other>
  void rewrite(Other& /*other*/) {
    throw UsageError("this plan has a step that works only in host memory");
  }

  /// Returns the message's address on the device.
  TileAddress stage(Message& message) {
    const TileAddress on_device = message.address;
    stage_in_(message);
    last_staged_ = {on_device, message};
    return on_device;
  }

  /// A stream keeps its own work in order, so only a change of stream needs a wait.
  void start(DeviceStream stream, instruction::OnDevice work) {
    if (busy_ != stream) await_device();
    busy_ = stream;
    emit(std::move(work));
  }

  void await_device() {
    if (std::exchange(busy_, std::nullopt)) emit(instruction::OnDevice(instruction::AwaitDevice{}));
  }

  void emit(Instruction instruction) { list_.instructions.push_back(std::move(instruction)); }

  /// Data that is the same on the device and in pinned memory, so that one copy serves several sends of it.
  struct Staged {
    TileAddress on_device;
    Message pinned;
  };

  InstructionList& list_;
  const StageIn& stage_in_;
  std::optional<Staged> last_staged_;
  std::optional<DeviceStream> busy_;
  std::size_t receives_ = 0;
};

}  // namespace

InstructionList move_to_device(InstructionList list, const StageIn& stage_in) {
  const DeviceRewriter rewriter(list, stage_in);
  return list;
}

StageIn stage_side_by_side(TileAddress first, const RailRegions* regions) {
  return [next = first, regions](Message& message) mutable {
    message.address = next;
    message.regions = regions;
    next.base += round_up(message.bytes, device_alignment);
  };
}

std::size_t pinned_bytes_for(const InstructionList& list) {
  std::size_t bytes = 0;
  for (const Message& message : list.receives) bytes += round_up(message.bytes, device_alignment);
  for (const Instruction& each : list.instructions) {
    if (const auto* send = std::get_if<instruction::Send>(&each))
      bytes += round_up(send->message.bytes, device_alignment);
  }
  return bytes;
}

bool execute_on_device(const instruction::OnDevice& work, compute::DeviceQueue& queue, std::size_t tile,
                       std::size_t slot, std::byte** room) {
  if (const auto* compute = std::get_if<instruction::Compute>(&work))
    queue.launch(compute->kernel.arithmetic(), compute->operands(tile, slot, room));
  if (const auto* copy = std::get_if<instruction::Copy>(&work))
    queue.copy(copy->stream, copy->to.at(tile, slot), copy->from.at(tile, slot), copy->bytes);
  return !std::holds_alternative<instruction::AwaitDevice>(work) || queue.done();
}

}  // namespace fabmark::coll
