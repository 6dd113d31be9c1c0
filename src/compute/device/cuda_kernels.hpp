#pragma once

#include <cuda_runtime_api.h>

#include "compute/device/kernel_arguments.hpp"

namespace fabmark::compute {

cudaError_t launch_cuda_kernel(const KernelArguments& arguments, cudaStream_t stream);

}  // namespace fabmark::compute
