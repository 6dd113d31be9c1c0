#include "bench/apps/timed_backend.hpp"

#include <numeric>
#include <string_view>

#include "bench/harness/cpu_meter.hpp"

namespace fabmark::bench {

Reducer TimedBackend::reducer() {
  return {shard_of(job_), [this](std::size_t count, ReduceOp op) { return plan(count, op); }};
}

Reduction TimedBackend::plan(std::size_t count, ReduceOp op) {
  Communicator& communicator = job_.group().communicator;
  Buffer buffer = communicator.allocate(count * sizeof(double));
  const std::span values = buffer.as<double>();
  const auto planned = std::make_shared<Planned>(
      Planned{std::move(buffer), communicator.allreduce(values, values, op, {.backend = backend_})});
  // The first run makes the connections.
  planned->plan.run();
  if (!largest_ || values.size_bytes() > largest_->buffer.size()) largest_ = planned;
  return {values, [this, planned] {
            const auto start = Clock::now();
            planned->plan.run();
            call_nanoseconds_.push_back(Duration(Clock::now() - start).count());
            bytes_ += planned->buffer.size();
          }};
}

Result TimedBackend::time(const std::function<void()>& iteration) {
  bootstrap::MpiBootstrap& bootstrap = job_.bootstrap();
  job_.set_phase(fmt::format("iteration {} on {}", ++iterations_, name_of(backend_)));
  call_nanoseconds_.clear();
  bytes_ = 0;
  await_idle_threads();
  const CpuMeter meter;
  bootstrap.barrier();
  const auto start = Clock::now();
  iteration();
  const std::int64_t own = Duration(Clock::now() - start).count();
  const double busy_cores = meter.busy_cores();

  const auto in_calls = [this] { return std::reduce(call_nanoseconds_.begin(), call_nanoseconds_.end()); };
  const Duration elapsed(bootstrap.reduce(own, MPI_MAX));
  const Duration compute(bootstrap.reduce(own - in_calls(), MPI_SUM) / bootstrap.size());
  // The last rank to arrive does not wait, so the minimum over the ranks is the cost of the allreduce itself.
  bootstrap.reduce(call_nanoseconds_, MPI_MIN);
  const Duration communication(in_calls());
  elapsed_ += elapsed;
  compute_ += compute;
  communication_ += communication;

  Result row;
  job_.describe(largest_->plan, backend_, row);
  row.dtype = name_of(DataType::fp64);
  row.bytes = largest_->buffer.size();
  row.step = iterations_;
  row.iterations = row.transfers = 1;
  row.total_bytes = bytes_;
  row.elapsed_us = row.mean_us = in_microseconds(elapsed);
  row.compute_us = in_microseconds(compute);
  row.communication_us = in_microseconds(communication);
  row.waiting_us = in_microseconds(elapsed - compute - communication);
  row.cpu_percent = 100 * busy_cores;
  const auto samples = std::make_shared<Histogram>();
  samples->keep_samples(1);
  samples->add(start, elapsed);
  row.samples = samples;
  row.wrong = ranks_that_differ();
  row.checked = "every";
  return row;
}

std::string TimedBackend::summary(const TimedBackend* baseline) const {
  const auto percent = [this](Duration part) { return 100 * in_seconds(part) / in_seconds(elapsed_); };
  std::string line =
      fmt::format("{}: {} step{} in {:.2f} ms, {:.0f}% compute, {:.0f}% comm, {:.0f}% waiting",
                  name_of(backend_), iterations_, iterations_ == 1 ? "" : "s", in_seconds(elapsed_) * 1e3,
                  percent(compute_), percent(communication_), percent(elapsed_ - compute_ - communication_));
  if (baseline != nullptr && baseline != this)
    line += fmt::format("; speedup {:.2f}x", percent(baseline->elapsed_) / 100);
  return line;
}

/// An allreduce gives every rank the same bits. This counts those whose model is not rank 0's.
std::uint64_t TimedBackend::ranks_that_differ() const {
  const Buffer& model = largest_->buffer;
  const auto digest = static_cast<std::int64_t>(
      std::hash<std::string_view>()({reinterpret_cast<const char*>(model.data()), model.size()}));
  const std::int64_t of_rank_0 = job_.bootstrap().reduce(job_.rank() == 0 ? digest : 0, MPI_SUM);
  return job_.bootstrap().reduce(digest != of_rank_0 ? 1 : 0, MPI_SUM);
}

}  // namespace fabmark::bench
