#include "bench/traffic/probe.hpp"

#include <algorithm>
#include <set>

namespace fabmark::bench {
namespace {

// These tags name no sender, so that one receive matches a message from any rank.
const transport::Tag ping_tag = coll::Rail::tag(0, 1, 0);
const transport::Tag answer_tag = coll::Rail::tag(0, 2, 0);

}  // namespace

LatencyProbe::LatencyProbe(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                           bool one_node, const Flows& flows)
    : bootstrap_(bootstrap), network_(coll::Network::open(bootstrap, options, one_node, nullptr)) {
  static_assert(sizeof(Ping) == bytes);
  std::set<int> partners;
  for (const Flow& flow : flows) {
    if (flow.from == bootstrap.rank()) partners.insert(flow.to);
    if (flow.to == bootstrap.rank()) partners.insert(flow.from);
  }
  partners_.assign(partners.begin(), partners.end());
  region_ = network_->rail(0).endpoint().register_memory(std::as_bytes(std::span(inboxes_)));
  answering_ = bootstrap.wait_policy().while_waiting.add([this] { answer(); });
}

void LatencyProbe::start(Clock::time_point begin, Clock::time_point end, Histogram* samples) {
  begin_ = begin;
  end_ = end;
  samples_ = samples;
  totals_ = {};
}

bool LatencyProbe::advance() {
  network_->progress();
  const bool came = take_answer();
  const bool answered = answer();
  const Clock::time_point now = Clock::now();
  if (sent_at_ || now < begin_ || !has_more_to_ping(now)) return came || answered;
  coll::Rail& rail = network_->rail(0);
  sent_ = {static_cast<std::uint32_t>(bootstrap_.rank()), sent_.serial + 1};
  if (rail.endpoint().inject(std::as_bytes(std::span(&sent_, 1)), rail.peer(partner()), ping_tag))
    sent_at_ = now;
  return came || answered;
}

std::optional<bootstrap::Awaited> LatencyProbe::awaited() const {
  return sent_at_ || has_more_to_ping(Clock::now()) ? std::optional(bootstrap::Awaited{partner(), 0})
                                                    : std::nullopt;
}

bool LatencyProbe::has_more_to_ping(Clock::time_point now) const {
  return !partners_.empty() && (now < end_ || (samples_ == nullptr && totals_.iterations < partners_.size()));
}

bool LatencyProbe::has_arrived(Inbox& inbox, transport::Tag tag) {
  if (inbox.posted) return inbox.operation.done();
  inbox.posted = network_->rail(0).endpoint().post_receive(
      std::as_writable_bytes(std::span(&inbox.ping, 1)), region_, transport::any_peer, tag, inbox.operation);
  return false;
}

bool LatencyProbe::answer() {
  Inbox& inbox = inboxes_[0];
  if (!has_arrived(inbox, ping_tag)) return false;
  const auto from = static_cast<int>(inbox.ping.from);
  if (!std::ranges::binary_search(partners_, from)) fail<FabricError>("a ping came with wrong data");
  coll::Rail& rail = network_->rail(0);
  inbox.posted =
      !rail.endpoint().inject(std::as_bytes(std::span(&inbox.ping, 1)), rail.peer(from), answer_tag);
  return !inbox.posted;
}

bool LatencyProbe::take_answer() {
  Inbox& inbox = inboxes_[1];
  if (!has_arrived(inbox, answer_tag) || !sent_at_) return false;
  const Duration round_trip = Clock::now() - *sent_at_;
  if (samples_ != nullptr) samples_->add(*sent_at_, round_trip, 2);
  totals_ += {.iterations = 1,
              .transfers = 2,
              .bytes = 2 * bytes,
              .wrong = inbox.ping == sent_ ? 0U : 1U,
              .transfer_time = round_trip};
  inbox.posted = false;
  sent_at_.reset();
  return true;
}

}  // namespace fabmark::bench
