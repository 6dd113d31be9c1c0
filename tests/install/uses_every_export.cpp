// Uses from the shared library what the example does not.
#include <fabmark/copy.hpp>
#include <fabmark/error.hpp>
#include <fabmark/mpi_layout.hpp>

#include <vector>

int main() {
  using namespace fabmark;
  [[maybe_unused]] const volatile auto needs_only_to_link = &layout_of;

  const std::vector<std::byte> from(8192, std::byte{7});
  std::vector<std::byte> to(from.size());
  parallel_copy(to.data(), from.data(), from.size());
  if (to != from || Layout::vector(DataType::fp32, 3, 2, 4).size() != 6) return 1;
  try {
    parallel_copy(to, DataType::fp64, from, DataType::fp32);
  } catch (const UsageError&) {
    return 0;
  }
  return 2;
}
