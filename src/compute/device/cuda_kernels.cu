#include "compute/device/cuda_kernels.hpp"
#include "compute/device/grid.hpp"

namespace fabmark::compute {
namespace {

// Without __grid_constant__, each thread would copy the targets to memory of its own to index them.
template <class Work>
__global__ void __launch_bounds__(grid::block_threads)
    run_kernel(const __grid_constant__ KernelArguments arguments, const grid::Shares shares) {
  Work::run(arguments, shares, std::size_t{blockIdx.x} * grid::block_threads + threadIdx.x);
}

template <class Work>
cudaError_t launch(Work /*work*/, KernelArguments arguments, cudaStream_t stream) {
  grid::Shares shares = Work::share(arguments);
  void* parameters[] = {&arguments, &shares};
  return cudaLaunchKernel(run_kernel<Work>, dim3(static_cast<unsigned>(shares.blocks)),
                          dim3(grid::block_threads), parameters, 0, stream);
}

}  // namespace

cudaError_t launch_cuda_kernel(const KernelArguments& arguments, cudaStream_t stream) {
  return grid::with_work(arguments.arithmetic, [&](auto work) { return launch(work, arguments, stream); });
}

}  // namespace fabmark::compute
