#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "compute/device/kernel_arguments.hpp"
#include "util/names.hpp"

namespace fabmark::compute {

enum class Memory { host, cuda };

constexpr auto names_of(Memory) { return std::array{"host", "cuda"}; }

struct DeviceOptions {
  Memory memory = Memory::host;
  std::optional<int> ordinal;  ///< without it, the processes of a machine take its devices in turn
  bool staged = false;         ///< through pinned memory, even where the provider could reach the device
};

/// Memory that lasts until the last copy of this is destroyed.
struct Allocation {
  std::shared_ptr<std::byte> memory;
  std::size_t size = 0;

  std::byte* data() const { return memory.get(); }
  std::span<std::byte> bytes() const { return {data(), size}; }
};

/// Work on one stream runs in order. Nothing orders two streams, except that the host waits for an event.
/// Each direction of staging has its own, so that the GPU's copy engines can work on both at once.
enum class DeviceStream { compute, to_host, to_device };

inline constexpr std::size_t device_streams = 3;

class Event {
 public:
  virtual ~Event() = default;

  /// From now on, done() is about all that has been put on the stream so far.
  virtual void record(DeviceStream stream) = 0;

  /// True before the first record too. This is where a fault of a kernel or a copy is thrown.
  virtual bool done() = 0;
};

/// All that fabmark asks of CUDA: one GPU with its streams, for one thread at a time.
/// A lack of memory is a UsageError, and any other failure a FabricError.
class Device {
 public:
  struct Identity {
    std::string kind;  ///< "cuda"
    std::string model;
    int ordinal;
  };

  /// What another process of this machine needs to map an allocation.
  using IpcHandle = std::array<char, 64>;

  virtual ~Device() = default;

  virtual const Identity& identity() const = 0;

  /// Zeroed memory on the device, which the host must not touch.
  virtual Allocation allocate(std::size_t bytes) = 0;
  virtual Allocation allocate_pinned(std::size_t bytes) = 0;

  /// An allocation must not be freed while another process has it mapped.
  virtual IpcHandle ipc_handle(const Allocation& allocation) = 0;
  virtual std::shared_ptr<std::byte> map(const IpcHandle& handle) = 0;

  /// Starts a copy. Memory of the host must be pinned.
  virtual void copy(DeviceStream stream, std::byte* to, const std::byte* from, std::size_t bytes) = 0;

  /// Starts a kernel on the compute stream.
  virtual void launch(const KernelArguments& arguments) = 0;

  virtual std::unique_ptr<Event> make_event() = 0;
};

struct Driver {
  int (*count_devices)();  ///< throws a UsageError that says why there is none
  std::unique_ptr<Device> (*open)(int ordinal);
};

extern const Driver cuda_driver;

/// Throws a UsageError with the reason if there is no such device. A process must not fork afterwards.
std::unique_ptr<Device> open_device(const DeviceOptions& options, int local_rank);

/// Throws a UsageError unless the device has kernels for both types.
void require_device_types(DataType from, DataType to);

/// "NVIDIA H100 (cuda device 0)".
std::string label_of(const Device& device);

/// Starts a kernel with any number of elements and targets. With `further` terms it is a fold.
void launch(Device& device, const Arithmetic& arithmetic, const std::byte* left, const std::byte* right,
            std::span<std::byte* const> targets, std::size_t count, std::span<std::byte* const> further = {});

}  // namespace fabmark::compute
