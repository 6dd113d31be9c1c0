#include "bench/p2p/loops/config.hpp"

#include "util/units.hpp"

namespace fabmark {
namespace {

bool has_pattern(Benchmark benchmark, Pattern pattern) {
  if (benchmark == Benchmark::pingpong) return pattern == Pattern::pingpong;
  if (benchmark == Benchmark::rma) return pattern != Pattern::stream;
  return pattern == Pattern::window ||
         pattern == (benchmark == Benchmark::bandwidth ? Pattern::stream : Pattern::latency);
}

void refuse_if(bool condition, const char* message) {
  if (condition) throw UsageError(message);
}

}  // namespace

void validate(const RunPlan& plan) {
  const bool messages = plan.sends_messages();
  const bool datagrams = plan.endpoint == EndpointType::dgram;
  const bool counters = plan.completion == Completion::counter;
  const bool polls = plan.pattern == Pattern::poll;

  refuse_if(!has_pattern(plan.benchmark, plan.pattern), "--pattern: this benchmark has no such pattern");
  refuse_if(plan.window < 1 || plan.window > max_window, "-W: the window is out of range");
  refuse_if(plan.burst < 1 || plan.burst > max_window, "--burst: the burst is out of range");
  refuse_if(plan.largest > TiB, "-S: the size is out of range");
  refuse_if(plan.burst > 1 && !plan.takes_turns(), "--burst needs --pattern pingpong or poll");
  refuse_if(plan.bidirectional && (plan.takes_turns() || plan.benchmark == Benchmark::atomic),
            "--bidirectional needs --pattern window or latency: a ping-pong goes both ways already");
  refuse_if(plan.tagged && !messages, "--tagged is for messages only");
  refuse_if(polls && !plan.is_rma(RmaOp::write), "--pattern poll needs -o write");
  refuse_if(polls && plan.wait == Wait::sread, "--pattern poll watches memory, which cannot wake -c sread");
  refuse_if(plan.is_rma(RmaOp::read) && plan.takes_turns(),
            "-o read is a round trip by itself: use --pattern latency");
  refuse_if(plan.is_rma(RmaOp::writedata) && counters,
            "-o writedata needs -t queue: a counter cannot carry the data");
  refuse_if(datagrams && !messages, "-e dgram carries messages only: use -e rdm or -e msg");
  refuse_if(datagrams && counters, "-e dgram needs -t queue: a counter cannot tell which datagram arrived");
  refuse_if(datagrams && plan.delivery_complete, "-U needs -e rdm or -e msg: nothing confirms a datagram");

  if (plan.memory == Memory::host) return;
  refuse_if(!messages, "--memory cuda is for fabmark-pingpong and fabmark-bandwidth");
  refuse_if(datagrams, "--memory cuda needs -e rdm or -e msg");
  refuse_if(counters, "--memory cuda needs -t queue: a counter cannot tell which tile is free");
  refuse_if(plan.wait == Wait::sread, "--memory cuda polls the GPU, which cannot wake -c sread");
  refuse_if(plan.inject > 0U, "-j: device memory cannot be injected");
}

Requirement requirement_of(const RunPlan& plan) {
  const bool write = plan.is_rma(RmaOp::write);
  return {
      .type = plan.endpoint,
      .tagged = plan.tagged,
      .ordered = plan.endpoint != EndpointType::dgram,
      .rma = plan.benchmark == Benchmark::rma,
      .remote_data = plan.is_rma(RmaOp::writedata),
      .atomics = plan.benchmark == Benchmark::atomic,
      .counters = plan.completion == Completion::counter,
      // Atomics are confirmed with or without -U.
      .delivery_complete =
          (plan.delivery_complete && plan.benchmark != Benchmark::atomic) || (write && plan.one_sided()),
      .wish_write_order = write && !plan.one_sided() && plan.pattern != Pattern::poll,
  };
}

}  // namespace fabmark
