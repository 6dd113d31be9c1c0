#include "compute/device/device.hpp"

namespace fabmark::compute {

const Driver cuda_driver{[]() -> int {
  throw UsageError("--memory cuda: this build has no CUDA support: configure it with -DFABMARK_CUDA=ON");
}};

}  // namespace fabmark::compute
