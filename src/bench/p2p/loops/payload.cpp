#include "bench/p2p/loops/payload.hpp"

#include <cstring>

namespace fabmark::bench {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t nonzero_bytes(std::uint64_t word) {
  std::uint64_t count = 0;
  for (; word != 0; word >>= 8) count += (word & 0xff) != 0 ? 1 : 0;
  return count;
}

}  // namespace

void Payload::write(std::span<std::byte> bytes, std::uint64_t flip) const {
  const Payload local = *this;  // a copy cannot alias the bytes, so the loop vectorises
  const std::size_t words = bytes.size() / word_bytes;
  for (std::size_t i = 0; i < words; ++i) {
    const std::uint64_t value = local.word(i) ^ flip;
    std::memcpy(&bytes[i * word_bytes], &value, word_bytes);
  }
  const std::uint64_t last = word(words) ^ flip;
  std::memcpy(bytes.data() + words * word_bytes, &last, bytes.size() % word_bytes);
}

std::uint64_t Payload::count_wrong(std::span<const std::byte> bytes) const {
  const std::size_t words = bytes.size() / word_bytes;
  std::uint64_t wrong = 0;
  for (std::size_t i = 0; i < words; ++i) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes[i * word_bytes], word_bytes);
    wrong += nonzero_bytes(value ^ word(i));
  }
  std::uint64_t last = word(words);
  std::memcpy(&last, bytes.data() + words * word_bytes, bytes.size() % word_bytes);
  return wrong + nonzero_bytes(last ^ word(words));
}

}  // namespace fabmark::bench
