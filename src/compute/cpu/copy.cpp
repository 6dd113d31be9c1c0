#include "compute/cpu/copy.hpp"

#include <array>

#include "compute/cpu/kernel.hpp"
#include "util/names.hpp"
#include "util/units.hpp"

namespace fabmark::compute {
namespace {

const Threads& threads_of_process() {
  static const Threads threads = default_threads();
  return threads;
}

}  // namespace

bool worth_streaming(std::size_t bytes) { return bytes >= 16 * MiB; }

void* copy_with_threads(void* to, const void* from, std::size_t bytes, int threads) {
  const std::array targets{static_cast<std::byte*>(to)};
  const Operands operands{static_cast<const std::byte*>(from), nullptr, targets, bytes,
                          worth_streaming(bytes)};
  Kernel::copy_bytes()(operands, {.count = threads, .threshold = 0});
  return to;
}

}  // namespace fabmark::compute

namespace fabmark {

using namespace compute;

void* detail::long_copy(void* to, const void* from, std::size_t bytes) {
  return parallel_copy(to, from, bytes, threads_of_process());
}

void parallel_copy(std::span<std::byte> to, DataType to_type, std::span<const std::byte> from,
                   DataType from_type) {
  const std::size_t count = from.size() / size_of(from_type);
  if (from.size() % size_of(from_type) != 0 || to.size() != count * size_of(to_type)) {
    fail<UsageError>(
        "cannot copy {} bytes of {} to {} bytes of {}: both must hold the same whole number of elements",
        from.size(), name_of(from_type), to.size(), name_of(to_type));
  }
  const std::array targets{to.data()};
  Kernel::cast(from_type, to_type)(
      {.left = from.data(), .targets = targets, .count = count, .streaming = worth_streaming(to.size())},
      threads_of_process());
}

}  // namespace fabmark
