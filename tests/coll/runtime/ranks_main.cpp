#include <atomic>
#include <new>

#include "coll/runtime/ranks.hpp"

namespace {

std::atomic<std::uint64_t> allocation_count = 0;

constexpr std::align_val_t usual_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

// These count, and leave the work to the aligned forms. With malloc, tests/leaks.supp would hide every leak.
void* operator new(std::size_t bytes) {
  ++allocation_count;
  return operator new(bytes, usual_alignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  ++allocation_count;
  return operator new(bytes, usual_alignment, tag);
}
void operator delete(void* memory) noexcept { operator delete(memory, usual_alignment); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  operator delete(memory, usual_alignment);
}

std::uint64_t fabmark::test::allocations() { return allocation_count; }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ::testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
