#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "compute/elements.hpp"
#include "fabmark/communicator.hpp"

// For tests that every rank runs. A rank that left a test early would strand the others, so they use EXPECT.
namespace fabmark::test {

using namespace compute;

/// Calls of operator new in this process so far.
std::uint64_t allocations();

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline bool has_strict_provider() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded != nullptr && std::string_view(preloaded).find("strict") != std::string_view::npos;
}

/// With the provider that TEST_PROVIDER names, if any.
inline Communicator world(const std::string& topology = "",
                          std::chrono::nanoseconds timeout = std::chrono::seconds(60)) {
  const char* provider = std::getenv("TEST_PROVIDER");
  return Communicator(
      MPI_COMM_WORLD,
      {.provider = provider != nullptr ? provider : "", .timeout = timeout, .topology = topology});
}

/// One node, unequal nodes with unequal sockets, and a node for each rank.
inline std::vector<std::string> topologies() {
  const std::vector<std::vector<std::string>> by_size{
      {""}, {"", "1,1"}, {"", "2,1", "1+2"}, {"", "2+1,1", "2,2", "1,1,1,1"}, {"", "1+1,2+1", "1,1,1,1,1"}};
  return world_size() <= 5 ? by_size[world_size() - 1] : by_size[0];
}

/// Elements in the communicator's memory or in ordinary memory, between guards.
class Array {
 public:
  Array(Communicator& ranks, bool shared, DataType type, std::size_t count) : type_(type), count_(count) {
    const std::size_t bytes = (count + 2 * guard) * size_of(type);
    if (shared) buffer_ = ranks.allocate(bytes);
    ordinary_.resize(shared ? 0 : bytes);
    first_ = (shared ? buffer_.data() : ordinary_.data()) + guard * size_of(type);
    fill(untouched);
  }

  static constexpr double untouched = -77;

  Output all() const { return part(0, count_); }
  Output part(std::size_t first, std::size_t count) const {
    return {first_ + first * size_of(type_), count, type_};
  }

  void fill(double value) {
    for (std::size_t i = 0; i < count_ + 2 * guard; ++i)
      store_element(type_, first_ - guard * size_of(type_), i, value);
  }

  bool guards_intact() const {
    for (std::size_t i = 0; i < guard; ++i) {
      if (load_element(type_, first_ - guard * size_of(type_), i) != untouched) return false;
      if (load_element(type_, first_, count_ + i) != untouched) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t guard = 3;

  DataType type_;
  std::size_t count_;
  Buffer buffer_;
  std::vector<std::byte> ordinary_;
  std::byte* first_;
};

inline double get(Output elements, std::size_t index) {
  return load_element(elements.type, static_cast<const std::byte*>(elements.data), index);
}

inline void set(Output elements, std::size_t index, double value) {
  store_element(elements.type, static_cast<std::byte*>(elements.data), index, value);
}

/// From 1 to 40, differing by rank, index and run.
inline double sample(int rank, std::size_t index, int run) {
  return static_cast<double>(1 + (index * 2654435761U + rank * 40503ULL + run * 9973ULL) / 7 % 40);
}

}  // namespace fabmark::test
