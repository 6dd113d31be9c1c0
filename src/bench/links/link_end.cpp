#include "bench/links/link_end.hpp"

#include <algorithm>

#include "bench/p2p/loops/reliable_loop.hpp"

namespace fabmark::bench {
namespace {

/// A link that has never answered is given up sooner than one that has.
constexpr Duration first_answer_limit = std::chrono::seconds(3);

/// A PairTrial whose batches need not be whole windows, which would take too long on a slow link.
class LinkTrial : public PairTrial {
 public:
  using PairTrial::PairTrial;
  Limits limits() const override { return {.most = max_iterations}; }
};

}  // namespace

RunConfig LinkEnd::config_for(const LinkEndOptions& options) {
  return {.benchmark = Benchmark::bandwidth,
          .pattern = Pattern::stream,
          .wait = options.yield ? Wait::yield : Wait::spin,
          .tagged = true,
          .window = 16,
          .inject = 0,  // an injected message could stay queued here while this rank waits in MPI
          .largest = options.bytes};
}

LinkEnd::LinkEnd(const transport::Provider& provider, const LinkEndOptions& options,
                 bootstrap::Activity& activity)
    : options_(options),
      channel_(provider, config_for(options), Side::client, activity),
      control_{[this](std::string_view bytes) { channel_.send_control(bytes); },
               [this] { return channel_.receive_control(); }} {}

void LinkEnd::try_alone(const transport::Provider& provider, bootstrap::Activity& activity) {
  Channel channel(provider, config_for({}), Side::client, activity);
  if (!provider.is_card()) return;
  channel.connect(channel.endpoint().address(), "itself", {}, first_answer_limit);
  try {
    channel.expect_signal();
    channel.signal();
    channel.await_receives(1);
  } catch (const OutOfLockedMemory&) {
    throw;
  } catch (const Error&) {
    // Any other fault of a card is for the survey to find, which names the node.
  }
}

void LinkEnd::connect(std::string_view address, const std::string& label, Side side) {
  const std::uint64_t bytes = slots_size(channel_.config());
  channel_.connect(address, label, {bytes, bytes}, std::min(options_.timeout, first_answer_limit));
  channel_.switch_to(Pattern::pingpong, side);
  make_loop(channel_)->handshake();
  channel_.set_timeout(options_.timeout);
}

LinkFigures LinkEnd::measure(std::array<Histogram, 2>& histograms) {
  TimingOptions brief = options_.timing;
  brief.duration /= 4;
  return {measure(Pattern::pingpong, link_ping_bytes, brief, histograms[0]),
          measure(Pattern::stream, options_.bytes, options_.timing, histograms[1])};
}

results::Figures LinkEnd::measure(Pattern pattern, std::uint64_t bytes, const TimingOptions& timing,
                                  Histogram& all) {
  channel_.switch_to(pattern, Side::client);
  const std::unique_ptr<Loop> loop = make_loop(channel_);
  LinkTrial trial(control_, channel_, *loop, {bytes}, timing.verify);
  results::Figures figures;
  all = {};
  if (options_.keeps_samples) all.keep_samples(1);
  const SampleSink collect = [&](std::size_t /*trial*/, std::span<const Sample> batch) {
    for (const Sample& sample : batch) all.add(sample);
  };
  bench::measure(
      std::array<Trial*, 1>{&trial}, timing,
      [&](std::span<Result> rows) { figures = static_cast<const results::Figures&>(rows[0]); }, {},
      options_.histograms ? collect : nullptr);
  control_.send(Bye{});
  return figures;
}

void LinkEnd::serve() {
  for (const Pattern pattern : {Pattern::pingpong, Pattern::stream}) {
    channel_.switch_to(pattern, Side::server);
    serve_batches(control_, *make_loop(channel_));
  }
}

}  // namespace fabmark::bench
