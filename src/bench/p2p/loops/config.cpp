#include "bench/p2p/loops/config.hpp"

#include "util/units.hpp"

namespace fabmark::bench {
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

void validate_fabtests_choices(const RunConfig& config) {
  const FabtestsChoices& chosen = config.fabtests;
  const bool datagrams = config.endpoint == transport::EndpointType::dgram;
  refuse_if(chosen.late_receives && config.benchmark != Benchmark::pingpong, "-r is for fabmark-pingpong");
  refuse_if(chosen.late_receives && datagrams,
            "-r needs -e rdm or -e msg: a datagram without a receive is lost");
  refuse_if(datagrams && chosen.hints.max_msg_size > 0 && chosen.hints.max_msg_size < 64,
            "--max-msg-size: -e dgram needs at least 64 bytes, for its probes");
  if (!chosen.fi_more) return;
  refuse_if(datagrams || config.benchmark == Benchmark::atomic,
            "--use-fi-more is for messages and RMA, on -e rdm or -e msg");
  refuse_if(config.rate != 0, "--use-fi-more would hold back the transfers that --rate spaces out");
  refuse_if(config.group() == 1, "--use-fi-more needs transfers in a row: a window or --burst above 1");
}

}  // namespace

void validate(const RunConfig& config) {
  const bool messages = config.sends_messages();
  const bool datagrams = config.endpoint == transport::EndpointType::dgram;
  const bool counters = config.completion == Completion::counter;
  const bool polls = config.pattern == Pattern::poll;

  refuse_if(!has_pattern(config.benchmark, config.pattern), "--pattern: this benchmark has no such pattern");
  refuse_if(config.window < 1 || config.window > max_window, "-W: the window is out of range");
  refuse_if(config.burst < 1 || config.burst > max_window, "--burst: the burst is out of range");
  refuse_if(config.largest > TiB, "-S: the size is out of range");
  refuse_if(config.burst > 1 && !config.takes_turns(), "--burst needs --pattern pingpong or poll");
  refuse_if(config.bidirectional && (config.takes_turns() || config.benchmark == Benchmark::atomic),
            "--bidirectional needs --pattern window or latency: a ping-pong goes both ways already");
  refuse_if(config.tagged && !messages, "--tagged is for messages only");
  refuse_if(polls && !config.is_rma(RmaOp::write), "--pattern poll needs -o write");
  refuse_if(polls && config.sleeps(), "--pattern poll watches memory, which cannot wake -c sread or -c fd");
  refuse_if(config.is_rma(RmaOp::read) && config.takes_turns(),
            "-o read is a round trip by itself: use --pattern latency");
  refuse_if(config.is_rma(RmaOp::writedata) && counters,
            "-o writedata needs -t queue: a counter cannot carry the data");
  refuse_if(datagrams && !messages, "-e dgram carries messages only: use -e rdm or -e msg");
  refuse_if(datagrams && counters, "-e dgram needs -t queue: a counter cannot tell which datagram arrived");
  refuse_if(datagrams && config.delivery_complete, "-U needs -e rdm or -e msg: nothing confirms a datagram");
  refuse_if(config.fabtests.hmem && config.inject > 0U, "-j: nothing is injected under -H");
  validate_fabtests_choices(config);

  if (config.memory == compute::Memory::host) return;
  refuse_if(!messages, "--memory cuda is for fabmark-pingpong and fabmark-bandwidth");
  refuse_if(datagrams, "--memory cuda needs -e rdm or -e msg");
  refuse_if(counters, "--memory cuda needs -t queue: a counter cannot tell which tile is free");
  refuse_if(config.sleeps(), "--memory cuda polls the GPU, which cannot wake -c sread or -c fd");
  refuse_if(config.rate != 0, "--rate is for host memory");
  refuse_if(config.streams != 1, "--memory cuda has one stream for each process: use --pairs for more");
  refuse_if(config.inject > 0U, "-j: device memory cannot be injected");
}

transport::Requirement requirement_of(const RunConfig& config) {
  const bool write = config.is_rma(RmaOp::write);
  return {
      .type = config.endpoint,
      .tagged = config.tagged,
      .ordered = config.endpoint != transport::EndpointType::dgram,
      .rma = config.benchmark == Benchmark::rma,
      .remote_data = config.is_rma(RmaOp::writedata),
      .atomics = config.benchmark == Benchmark::atomic,
      .counters = config.completion == Completion::counter,
      // Atomics are confirmed with or without -U.
      .delivery_complete = (config.delivery_complete && config.benchmark != Benchmark::atomic) ||
                           (write && config.one_sided()),
      // For buffers on a device, the choice of provider asks for it.
      .device_memory = config.fabtests.hmem && config.memory == compute::Memory::host,
      .prefer_write_order = write && !config.one_sided() && config.pattern != Pattern::poll,
      // Only where signals and payloads travel the same way does a receive depend on the order.
      .order_optional =
          !(config.sends_messages() && config.bidirectional) && config.memory == compute::Memory::host,
      .hints = config.fabtests.hints,
  };
}

}  // namespace fabmark::bench
