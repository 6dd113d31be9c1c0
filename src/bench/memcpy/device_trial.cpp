#include "bench/memcpy/device_trial.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "compute/cpu/dispatch.hpp"
#include "util/deadline.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {
namespace {

constexpr Duration device_timeout = std::chrono::seconds(60);

}  // namespace

DeviceArrays::DeviceArrays(compute::Device& owner, std::span<const DeviceTask> tasks,
                           std::size_t source_bytes)
    : device(owner) {
  std::size_t target_bytes = source_bytes;
  for (const DeviceTask& task : tasks) {
    target_bytes = std::max(target_bytes, source_bytes / size_of(task.from) * size_of(task.to));
  }
  require_memory(2 * source_bytes + 2 * target_bytes, "the host's copies of two sources and a target");
  target = device.allocate(target_bytes);
  host_target = device.allocate_pinned(target_bytes);
  ring = device.allocate_pinned(compute::Staging::ring_bytes(source_bytes));
  view = compute::HostView(device, target_bytes, device_timeout);

  std::mt19937_64 random;
  for (const auto& [on_device, on_host] : {std::pair{&left, &host_left}, {&right, &host_right}}) {
    *on_device = device.allocate(source_bytes);
    *on_host = device.allocate_pinned(round_up(source_bytes, sizeof(std::uint64_t)));
    std::generate_n(reinterpret_cast<std::uint64_t*>(on_host->data()), on_host->size / sizeof(std::uint64_t),
                    std::ref(random));
    device.copy(compute::DeviceStream::to_device, on_device->data(), on_host->data(), source_bytes);
    compute::DeviceQueue(device, device_timeout).wait(compute::DeviceStream::to_device);
  }
}

DeviceTrial::DeviceTrial(const DeviceTask& task, std::size_t bytes, DeviceArrays& arrays)
    : task_(task),
      arrays_(arrays),
      bytes_(bytes),
      count_(bytes / size_of(task.from)),
      source_bytes_(is_kernel() ? count_ * size_of(task.from) : bytes),
      target_bytes_(is_kernel() ? count_ * size_of(task.to) : bytes),
      queue_(arrays.device, device_timeout),
      staging_(arrays.device, *this, arrays.ring.bytes(), arrays.ring.bytes(), compute::Staging::most_slots) {
}

Totals DeviceTrial::run(const Batch& batch, Histogram& samples) {
  const bool staged = task_.variant == DeviceVariant::staged_out || task_.variant == DeviceVariant::staged_in;
  const std::uint64_t group = batch.verify ? 1 : calls_in_a_row;
  const Clock::time_point began = Clock::now();
  Totals totals{.iterations = batch.iterations,
                .transfers = batch.iterations,
                .bytes = batch.iterations * source_bytes_};
  for (std::uint64_t done = 0; done < batch.iterations; done += group) {
    const std::uint64_t calls = std::min(group, batch.iterations - done);
    if (batch.verify) poison_target();
    carried_ = batch.verify ? std::optional<std::size_t>(0) : std::nullopt;

    const Clock::time_point first_call = Clock::now();
    if (staged) stage(calls);
    for (std::uint64_t call = 0; !staged && call < calls; ++call) start();
    queue_.wait(stream());
    const Duration elapsed = Clock::now() - first_call;

    samples.add(first_call, elapsed, calls);
    totals.elapsed += elapsed;
    if (batch.verify) totals.wrong += count_wrong();
  }
  totals.wall = Clock::now() - began;
  return totals;
}

compute::Arithmetic DeviceTrial::arithmetic() const {
  return {task_.variant == DeviceVariant::add ? compute::ElementOp::sum : compute::ElementOp::cast,
          task_.from, task_.to};
}

compute::DeviceStream DeviceTrial::stream() const {
  using compute::DeviceStream;
  if (is_kernel()) return DeviceStream::compute;
  return ends_on_host() ? DeviceStream::to_host : DeviceStream::to_device;
}

void DeviceTrial::start() {
  std::byte* target = (ends_on_host() ? arrays_.host_target : arrays_.target).data();
  const std::byte* source =
      (task_.variant == DeviceVariant::from_host ? arrays_.host_left : arrays_.left).data();
  if (!is_kernel()) return arrays_.device.copy(stream(), target, source, bytes_);
  launch(arrays_.device, arithmetic(), source, arrays_.right.data(), {&target, 1}, count_);
}

void DeviceTrial::stage(std::uint64_t messages) {
  const std::uint64_t incoming = ends_on_host() ? 0 : messages;
  staging_.begin({arrays_.left.data(), arrays_.target.data(), bytes_, 0});
  staging_.send(messages - incoming);
  staging_.expect(incoming);
  for (Deadline deadline(device_timeout); !staging_.all_on_wire() || staging_.arrived() < incoming;) {
    staging_.advance();
    if (deadline.idle()) fail_stalled(arrays_.device, device_timeout);
  }
}

void DeviceTrial::send_piece(std::size_t /*slot*/, compute::Staging::Bytes piece) {
  if (!carried_) return;
  std::memcpy(arrays_.host_target.data() + *carried_, piece.data(), piece.size());
  *carried_ += piece.size();
}

void DeviceTrial::expect_piece(compute::Staging::Bytes room) {
  if (!carried_) return;
  std::memcpy(room.data(), arrays_.host_left.data() + *carried_, room.size());
  *carried_ += room.size();
}

void DeviceTrial::poison_target() {
  const auto poison = [](std::span<std::byte> room) { std::memset(room.data(), 0xEE, room.size()); };
  if (ends_on_host()) return poison(arrays_.host_target.bytes().first(target_bytes_));
  arrays_.view.write(arrays_.target.bytes().first(target_bytes_), poison);
}

/// A kernel must give the bits that the CPU gives.
std::uint64_t DeviceTrial::count_wrong() {
  const std::byte* expected = arrays_.host_left.data();
  const std::byte* actual = ends_on_host()
                                ? arrays_.host_target.data()
                                : arrays_.view.read(arrays_.target.bytes().first(target_bytes_)).data();
  if (is_kernel()) {
    const compute::KernelFunction function = choose_function(arithmetic().operation, task_.from, task_.to);
    function(expected, arrays_.host_right.data(), arrays_.host_target.data(), nullptr, count_,
             compute::Streamed::none);
    expected = arrays_.host_target.data();
  }
  if (std::memcmp(actual, expected, target_bytes_) == 0) return 0;
  const std::size_t element = is_kernel() ? size_of(task_.to) : 1;
  std::uint64_t wrong = 0;
  for (std::size_t at = 0; at < target_bytes_; at += element)
    wrong += std::memcmp(actual + at, expected + at, element) != 0 ? 1 : 0;
  return wrong;
}

void DeviceTrial::describe(const Totals& /*totals*/, Result& row) const {
  row.benchmark = "copy";
  row.metric = results::rate_metric;
  row.variant = fmt::format("{} {}", name_of(task_.variant), arrays_.device.identity().kind);
  if (is_kernel()) row.dtype = name_of(task_.from);
  if (task_.to != task_.from) row.dtype += fmt::format("->{}", name_of(task_.to));
  row.ranks = 1;
  row.bytes = bytes_;
  const std::size_t sources = task_.variant == DeviceVariant::add ? 2 : 1;
  const bool within_device = is_kernel() || task_.variant == DeviceVariant::device_copy;
  const std::size_t touched = within_device ? sources * source_bytes_ + target_bytes_ : bytes_;
  if (row.mean_us > 0) row.bus_mb_per_s = static_cast<double>(touched) / *row.mean_us;
}

}  // namespace fabmark::bench
