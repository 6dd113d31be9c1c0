// The stand-in's streams, events and kernels. See stand_in.hpp.
#include <cstring>
#include <deque>
#include <functional>
#include <random>

#include "compute/device/grid.hpp"
#include "stand_in/memory.hpp"

namespace fabmark::stand_in {
namespace {

using namespace compute;

/// Addresses are looked up only now, so that memory which was freed too early is found out.
void run_kernel(KernelArguments arguments) {
  const auto reach = [&](const std::byte* first, DataType type) {
    demand(reinterpret_cast<std::uintptr_t>(first) % size_of(type) == 0, "elements are aligned");
    return backing_of(first, arguments.count * size_of(type), false);
  };
  const Arithmetic& arithmetic = arguments.arithmetic;
  arguments.left = reach(arguments.left, arithmetic.from);
  if (arithmetic.operation != ElementOp::cast) arguments.right = reach(arguments.right, arithmetic.from);
  for (const std::byte*& term : std::span(arguments.further, arguments.further_count))
    term = reach(term, arithmetic.from);
  for (std::byte*& target : std::span(arguments.targets, arguments.target_count))
    target = reach(target, arithmetic.to);
  grid::with_work(arithmetic, [&](auto work) {
    const grid::Shares shares = work.share(arguments);
    for (std::size_t thread = shares.blocks * grid::block_threads; thread-- > 0;)
      work.run(arguments, shares, thread);
  });
}

class Streams {
 public:
  void add(DeviceStream stream, std::function<void()> work) {
    if (++added_ == fail_at_) work = [this] { failed_ = true; };
    if (added_ == hang_at_) work = nullptr;
    queue(stream).pending.push_back(std::move(work));
    if (random_() % 4 == 0) run(queue(stream), end(stream));
  }

  std::uint64_t end(DeviceStream stream) { return queue(stream).finished + queue(stream).pending.size(); }

  bool has_reached(DeviceStream stream, std::uint64_t mark) {
    if (random_() % 4 == 0) run(queue(stream), mark);
    if (failed_) throw FabricError("a kernel or copy of the stand-in failed");
    return queue(stream).finished >= mark;
  }

 private:
  struct Queue {
    std::deque<std::function<void()>> pending;
    std::uint64_t finished = 0;
  };

  Queue& queue(DeviceStream stream) { return queues_.at(static_cast<std::size_t>(stream)); }

  static void run(Queue& queue, std::uint64_t mark) {
    for (; queue.finished < mark && queue.pending.front(); ++queue.finished) {
      queue.pending.front()();
      queue.pending.pop_front();
    }
  }

  std::array<Queue, device_streams> queues_;
  std::minstd_rand random_;
  std::uint64_t added_ = 0;
  std::uint64_t fail_at_ = setting("STAND_IN_FAIL", 0);
  std::uint64_t hang_at_ = setting("STAND_IN_HANG", 0);
  bool failed_ = false;
};

class LateEvent : public Event {
 public:
  explicit LateEvent(std::shared_ptr<Streams> streams) : streams_(std::move(streams)) {}

  void record(DeviceStream stream) override {
    stream_ = stream;
    mark_ = streams_->end(stream);
  }
  bool done() override { return streams_->has_reached(stream_, mark_); }

 private:
  std::shared_ptr<Streams> streams_;
  DeviceStream stream_ = DeviceStream::compute;
  std::uint64_t mark_ = 0;
};

class StandIn : public Device {
 public:
  explicit StandIn(int ordinal) : identity_{"stand-in", "no GPU", ordinal} {}

  const Identity& identity() const override { return identity_; }
  Allocation allocate(std::size_t bytes) override { return allocate_on(identity_.ordinal, bytes); }
  Allocation allocate_pinned(std::size_t bytes) override { return stand_in::allocate_pinned(bytes); }
  IpcHandle ipc_handle(const Allocation& allocation) override { return handle_for(allocation.data()); }
  std::shared_ptr<std::byte> map(const IpcHandle& handle) override {
    return map_on(identity_.ordinal, handle);
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<LateEvent>(streams_); }

  void copy(DeviceStream stream, std::byte* to, const std::byte* from, std::size_t bytes) override {
    streams_->add(stream,
                  [=] { std::memcpy(backing_of(to, bytes, true), backing_of(from, bytes, true), bytes); });
  }

  void launch(const KernelArguments& arguments) override {
    demand(arguments.count > 0, "a grid is not empty");
    demand(device_has(arguments.arithmetic.from) && device_has(arguments.arithmetic.to),
           "there is a kernel for the types");
    streams_->add(DeviceStream::compute, [arguments] { run_kernel(arguments); });
  }

 private:
  Identity identity_;
  std::shared_ptr<Streams> streams_ = std::make_shared<Streams>();
};

}  // namespace
}  // namespace fabmark::stand_in

extern "C" const fabmark::compute::Driver fabmark_stand_in_driver{
    [] { return static_cast<int>(fabmark::stand_in::setting("STAND_IN_DEVICES", 1)); },
    [](int ordinal) -> std::unique_ptr<fabmark::compute::Device> {
      return std::make_unique<fabmark::stand_in::StandIn>(ordinal);
    }};
