#include "compute/device/cuda_kernels.hpp"
#include "compute/device/grid.hpp"

namespace fabmark::compute {
namespace {

// Without __grid_constant__, each thread would copy the targets to memory of its own to index them.
template <class Work>
__global__ void __launch_bounds__(grid::block_threads)
    run_pass(const __grid_constant__ DevicePass pass, const grid::Shares shares) {
  Work::run(pass, shares, std::size_t{blockIdx.x} * grid::block_threads + threadIdx.x);
}

template <class Work>
cudaError_t launch(Work /*work*/, DevicePass pass, cudaStream_t stream) {
  grid::Shares shares = Work::share(pass);
  void* arguments[] = {&pass, &shares};
  return cudaLaunchKernel(run_pass<Work>, dim3(static_cast<unsigned>(shares.blocks)),
                          dim3(grid::block_threads), arguments, 0, stream);
}

}  // namespace

cudaError_t launch_cuda_kernel(const DevicePass& pass, cudaStream_t stream) {
  return grid::with_work(pass.arithmetic, [&](auto work) { return launch(work, pass, stream); });
}

}  // namespace fabmark::compute
