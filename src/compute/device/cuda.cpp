// The only calls to the CUDA runtime.
#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <exception>

#include "compute/device/cuda_kernels.hpp"
#include "compute/device/device.hpp"
#include "util/memory.hpp"
#include "util/units.hpp"

namespace fabmark::compute {
namespace {

/// Smaller allocations share a block of this size, and a process that maps one would get the others too.
constexpr std::size_t ipc_block = 2 * MiB;

template <class Kind = FabricError>
void check_cuda(std::string_view what, cudaError_t code) {
  if (code != cudaSuccess) fail<Kind>("{}: {} ({})", what, cudaGetErrorString(code), cudaGetErrorName(code));
}

void check_allocation(std::string_view where, std::size_t bytes, cudaError_t code) {
  const std::string what = fmt::format("cannot allocate {} bytes {}", bytes, where);
  code == cudaErrorMemoryAllocation ? check_cuda<OutOfMemory>(what, code) : check_cuda(what, code);
}

/// Without this attribute, a provider's cudaMemcpy could return, and complete a transfer, before the data has
/// landed. The runtime has no call for this, and linking the driver would keep programs from starting without
/// it.
void make_blocking_copies_block(void* memory) {
  const std::unique_ptr<void, int (*)(void*)> driver(dlopen("libcuda.so.1", RTLD_NOW), dlclose);
  const auto set =
      reinterpret_cast<decltype(&cuPointerSetAttribute)>(dlsym(driver.get(), "cuPointerSetAttribute"));
  const unsigned on = 1;
  const CUresult code =
      set == nullptr ? CUDA_ERROR_NOT_FOUND
                     : set(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, reinterpret_cast<CUdeviceptr>(memory));
  if (code != CUDA_SUCCESS) fail<FabricError>("cuPointerSetAttribute: error {}", static_cast<int>(code));
}

/// Freeing waits for the GPU, which may be what has failed. So while an exception is in flight, it is left to
/// the exit of the process.
template <class Release>
std::shared_ptr<std::byte> owned(void* memory, const Release& release) {
  return {static_cast<std::byte*>(memory), [release](std::byte* address) {
            if (std::uncaught_exceptions() == 0) release(address);
          }};
}

using Streams = std::array<std::shared_ptr<CUstream_st>, device_streams>;

class CudaEvent : public Event {
 public:
  explicit CudaEvent(Streams streams) : streams_(std::move(streams)) {
    check_cuda("cudaEventCreate", cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  void record(DeviceStream stream) override {
    check_cuda("cudaEventRecord", cudaEventRecord(event_, streams_[static_cast<std::size_t>(stream)].get()));
  }

  bool done() override {
    const cudaError_t code = cudaEventQuery(event_);
    if (code != cudaErrorNotReady) check_cuda("a CUDA kernel or copy failed", code);
    return code == cudaSuccess;
  }

 private:
  Streams streams_;
  cudaEvent_t event_ = nullptr;
};

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int ordinal) : identity_{"cuda", "", ordinal} {
    check_cuda<UsageError>(fmt::format("--memory cuda: cannot use device {}", ordinal),
                           cudaSetDevice(ordinal));
    cudaDeviceProp properties{};
    check_cuda("cudaGetDeviceProperties", cudaGetDeviceProperties(&properties, ordinal));
    identity_.model = properties.name;
    for (auto& owner : streams_) {
      cudaStream_t stream = nullptr;
      check_cuda("cudaStreamCreate", cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      owner = {stream, cudaStreamDestroy};
    }
  }

  const Identity& identity() const override { return identity_; }

  Allocation allocate(std::size_t bytes) override {
    enter();
    void* memory = nullptr;
    const std::size_t size = round_up(std::max<std::size_t>(bytes, 1), ipc_block);
    check_allocation("on " + label_of(*this), bytes, cudaMalloc(&memory, size));
    Allocation allocation{owned(memory, cudaFree), bytes};
    make_blocking_copies_block(memory);
    check_cuda("cudaMemsetAsync", cudaMemsetAsync(memory, 0, size, stream(DeviceStream::to_device)));
    check_cuda("cudaStreamSynchronize", cudaStreamSynchronize(stream(DeviceStream::to_device)));
    return allocation;
  }

  /// Ordinary pages, which the kernel lets providers and MPI treat like any others.
  Allocation allocate_pinned(std::size_t bytes) override {
    enter();
    require_memory(bytes, "pinned memory");
    const auto pages = std::make_shared<Pages>(round_up(std::max<std::size_t>(bytes, 1), page_size));
    check_allocation("of pinned memory", bytes,
                     cudaHostRegister(pages->data(), pages->size(), cudaHostRegisterDefault));
    return {owned(pages->data(), [pages](void* memory) { cudaHostUnregister(memory); }), bytes};
  }

  IpcHandle ipc_handle(const Allocation& allocation) override {
    enter();
    cudaIpcMemHandle_t handle{};
    check_cuda("cudaIpcGetMemHandle", cudaIpcGetMemHandle(&handle, allocation.data()));
    return std::bit_cast<IpcHandle>(handle);
  }

  std::shared_ptr<std::byte> map(const IpcHandle& handle) override {
    enter();
    void* memory = nullptr;
    check_cuda("cudaIpcOpenMemHandle",
               cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle),
                                    cudaIpcMemLazyEnablePeerAccess));
    return owned(memory, cudaIpcCloseMemHandle);
  }

  void copy(DeviceStream on, std::byte* to, const std::byte* from, std::size_t bytes) override {
    enter();
    check_cuda("cudaMemcpyAsync", cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream(on)));
  }

  void launch(const KernelArguments& arguments) override {
    enter();
    check_cuda("cannot launch a CUDA kernel", launch_cuda_kernel(arguments, stream(DeviceStream::compute)));
  }

  std::unique_ptr<Event> make_event() override {
    enter();
    return std::make_unique<CudaEvent>(streams_);
  }

 private:
  /// Each thread has its own current device, and the progress thread starts with device 0.
  void enter() const { check_cuda("cudaSetDevice", cudaSetDevice(identity_.ordinal)); }

  cudaStream_t stream(DeviceStream which) const { return streams_[static_cast<std::size_t>(which)].get(); }

  Identity identity_;
  Streams streams_;
};

int count_cuda_devices() {
  int version = 0;
  check_cuda<UsageError>("--memory cuda", cudaDriverGetVersion(&version));
  if (version == 0) throw UsageError("--memory cuda: no NVIDIA driver is installed");
  if (version / 1000 < CUDART_VERSION / 1000) {
    fail<UsageError>("--memory cuda: the NVIDIA driver is for CUDA {}, but fabmark was built with CUDA {}",
                     version / 1000, CUDART_VERSION / 1000);
  }
  int count = 0;
  check_cuda<UsageError>("--memory cuda", cudaGetDeviceCount(&count));
  if (count == 0) throw UsageError("--memory cuda: there is no GPU");
  return count;
}

}  // namespace

const Driver cuda_driver{count_cuda_devices, [](int ordinal) -> std::unique_ptr<Device> {
                           return std::make_unique<CudaDevice>(ordinal);
                         }};

}  // namespace fabmark::compute
