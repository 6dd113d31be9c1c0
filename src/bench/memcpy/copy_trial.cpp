#include "bench/memcpy/copy_trial.hpp"

#include <algorithm>
#include <cstring>

#include "compute/cpu/copy.hpp"
#include "compute/elements.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

/// The test data repeats with this period: a prime, so that misplaced data is found, and small, so that sums
/// are exact in every type.
constexpr std::size_t period = 127;

double left_value(std::size_t index, std::size_t salt) {
  return static_cast<double>((index + salt) % period);
}
double right_value(std::size_t index) { return static_cast<double>(index % period * 5 % period); }

/// Writes one period of elements, and then doubles it until `bytes` is full.
template <class Value>
void fill_periodic(std::span<std::byte> bytes, DataType type, Value value) {
  std::array<std::byte, period * sizeof(double)> first{};
  for (std::size_t i = 0; i < period; ++i) compute::store_element(type, first.data(), i, value(i));
  std::size_t done = std::min(period * size_of(type), bytes.size());
  std::memcpy(bytes.data(), first.data(), done);
  for (; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

}  // namespace

CopyArrays::CopyArrays(std::span<const CopyTask> tasks, std::size_t source_bytes) {
  std::size_t target_bytes = source_bytes;
  for (const CopyTask& task : tasks) {
    target_bytes = std::max(target_bytes, source_bytes / size_of(task.from) * size_of(task.to));
  }
  require_memory(2 * source_bytes + target_bytes, "two sources and a target");
  left = Pages(source_bytes);
  right = Pages(source_bytes);
  target = Pages(target_bytes);
}

CopyTrial::CopyTrial(const CopyTask& task, compute::Threads threads, std::size_t bytes, CopyArrays& arrays)
    : task_(task),
      threads_(threads),
      kernel_(task.variant == CopyVariant::add ? compute::Kernel::add(task.from, task.to)
                                               : compute::Kernel::cast(task.from, task.to)),
      bytes_(bytes),
      count_(bytes / size_of(task.from)),
      left_(arrays.left.bytes().first(copies_bytes() ? bytes : count_ * size_of(task.from))),
      right_(arrays.right.bytes().first(task.variant == CopyVariant::add ? left_.size() : 0)),
      target_(arrays.target.bytes().first(copies_bytes() ? bytes : count_ * size_of(task.to))) {
  if (task.variant == CopyVariant::memcpy) threads_ = {};
  if (task.variant == CopyVariant::threads_always) threads_.threshold = 0;
}

Totals CopyTrial::run(const Batch& batch, Histogram& samples) {
  // Reading the clock takes as long as copying a few KiB, so small copies are timed in groups.
  const std::uint64_t group = batch.verify || bytes_ > 32 * KiB ? 1 : 256 * KiB / std::max(bytes_, KiB);
  const auto start = Clock::now();
  Totals totals{.iterations = batch.iterations,
                .transfers = batch.iterations,
                .bytes = batch.iterations * left_.size()};
  for (std::uint64_t done = 0; done < batch.iterations; done += group) {
    if (done == 0 || batch.verify) fill();
    if (batch.verify) std::memset(target_.data(), 0xFF, target_.size());
    touch_arrays();
    const std::uint64_t calls = std::min(group, batch.iterations - done);
    const auto first_call = Clock::now();
    const Duration elapsed = time(calls);
    samples.add(first_call, elapsed, calls);
    totals.elapsed += elapsed;
    if (batch.verify) totals.wrong += count_wrong();
  }
  totals.wall = Clock::now() - start;
  return totals;
}

void CopyTrial::fill() {
  ++fills_;
  fill_periodic(left_, task_.from, [this](std::size_t i) { return left_value(i, fills_); });
  fill_periodic(right_, task_.from, right_value);
}

/// Touches the arrays, as a real caller would have just done. Otherwise each thread's part would stay in its
/// own cache between iterations, and threads would seem faster than memcpy from far too small a size.
void CopyTrial::touch_arrays() {
  for (const std::span<std::byte> bytes : {left_, right_, target_}) {
    volatile std::byte* lines = bytes.data();
    for (std::size_t i = 0; i < bytes.size(); i += cache_line) lines[i] = lines[i];
  }
}

Duration CopyTrial::time(std::uint64_t calls) {
  const auto repeat = [calls](auto call) {
    const auto start = Clock::now();
    for (std::uint64_t i = 0; i < calls; ++i) {
      call();
      asm volatile("" ::: "memory");  // keeps the compiler from merging the calls
    }
    return Clock::now() - start;
  };
  std::byte* const to = target_.data();
  const std::byte* const from = left_.data();
  const std::size_t bytes = bytes_;
  const compute::Threads threads = threads_;
  if (task_.variant == CopyVariant::memcpy) return repeat([=] { std::memcpy(to, from, bytes); });
  if (copies_bytes()) return repeat([=] { parallel_copy(to, from, bytes, threads); });
  const compute::Operands operands{
      from, right_.data(), {&to, 1}, count_, compute::worth_streaming(target_.size())};
  return repeat([&] { kernel_(operands, threads); });
}

std::uint64_t CopyTrial::count_wrong() const {
  std::array<double, period> expected{};
  for (std::size_t i = 0; i < period; ++i) {
    expected[i] = left_value(i, fills_) + (right_.empty() ? 0 : right_value(i));
  }
  std::uint64_t wrong = 0;
  for (std::size_t i = 0; i < count_; ++i) {
    wrong += compute::load_element(task_.to, target_.data(), i) != expected[i % period] ? 1 : 0;
  }
  const std::size_t whole = count_ * size_of(task_.from);
  const bool tail_differs =
      copies_bytes() && std::memcmp(target_.data() + whole, left_.data() + whole, bytes_ - whole) != 0;
  return wrong + (tail_differs ? 1 : 0);
}

void CopyTrial::describe(const Totals& /*totals*/, Result& row) const {
  row.benchmark = "copy";
  row.metric = results::rate_metric;
  row.variant = name_of(task_.variant);
  if (!copies_bytes()) row.dtype = name_of(task_.from);
  if (task_.to != task_.from) row.dtype += fmt::format("->{}", name_of(task_.to));
  row.ranks = 1;
  row.bytes = bytes_;
  row.settings = fmt::format("threads={}", threads_.count);
  if (row.mean_us > 0) {
    row.bus_mb_per_s = static_cast<double>(left_.size() + right_.size() + target_.size()) / *row.mean_us;
  }
}

}  // namespace fabmark::bench
