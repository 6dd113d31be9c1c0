#include "bench/links/crew.hpp"

#include <map>
#include <thread>
#include <type_traits>

namespace fabmark::bench {
namespace {

template <class Plain>
std::string_view as_message(const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain from_message(std::string_view message) {
  Plain value{};
  message.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

Crew::Crew(bootstrap::MpiBootstrap& bootstrap, std::vector<int> ranks, transport::Provider provider,
           const ProbeOptions& options)
    : bootstrap_(bootstrap), ranks_(std::move(ranks)), provider_(std::move(provider)), options_(options) {
  // A rank that waits must leave the cores to those that measure.
  bootstrap_.wait_policy().while_waiting = [] {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  };
}

std::vector<Sounding> Crew::measure(std::span<const results::LinkEnds> pairs, Ways ways) {
  std::map<int, Order> orders;
  for (const results::LinkEnds& pair : pairs) {
    orders[ranks_[pair.from]] = {ranks_[pair.to], true, ways};
    orders[ranks_[pair.to]] = {ranks_[pair.from], false, ways};
  }
  std::map<int, std::string> addresses;
  std::map<int, Report> reports;
  for (const auto& [rank, order] : orders) {
    if (rank != 0) send(as_message(order), rank);
  }
  for (const auto& [rank, order] : orders) addresses[rank] = rank == 0 ? open_probe() : receive(rank);
  for (const auto& [rank, order] : orders) {
    if (rank != 0) send(addresses[order.partner], rank);
  }
  for (const auto& [rank, order] : orders) {
    reports[rank] =
        rank == 0 ? carry_out(order, addresses[order.partner]) : from_message<Report>(receive(rank));
  }

  std::vector<Sounding> soundings;
  for (const results::LinkEnds& pair : pairs) {
    const Report& first = reports[ranks_[pair.from]];
    const Report& second = reports[ranks_[pair.to]];
    soundings.push_back({pair, first.figures, first.failure.data()});
    if (ways == Ways::both)
      soundings.push_back({{pair.to, pair.from}, second.figures, second.failure.data()});
  }
  return soundings;
}

void Crew::dismiss() {
  for (int rank = 1; rank < bootstrap_.size(); ++rank) send(as_message(Order{-1}), rank);
}

void Crew::serve() {
  while (true) {
    const auto order = from_message<Order>(receive(0));
    if (order.partner < 0) return;
    send(open_probe(), 0);
    send(as_message(carry_out(order, receive(0))), 0);
  }
}

/// The last probe is closed only here, by which time its partner has reported too.
std::string Crew::open_probe() { return probe_.emplace(provider_, options_).address(); }

Crew::Report Crew::carry_out(const Order& order, std::string_view address) {
  Report report{};
  try {
    probe_->connect(address, bootstrap_.name(order.partner));
    if (!order.leads_first) probe_->follow();
    if (order.leads_first || order.ways == Ways::both) report.figures = probe_->lead();
    if (order.leads_first && order.ways == Ways::both) probe_->follow();
  } catch (const FabricError& error) {
    std::string_view(error.what()).copy(report.failure.data(), report.failure.size() - 1);
    probe_.reset();
  }
  return report;
}

void Crew::send(std::string_view message, int to) {
  bootstrap_.send_bytes(message.data(), message.size(), to);
}

/// Padded with zeros, which a provider ignores after an address.
std::string Crew::receive(int from) {
  inbox_.fill(0);
  bootstrap_.receive_bytes(inbox_.data(), inbox_.size(), from);
  return {inbox_.data(), inbox_.size()};
}

}  // namespace fabmark::bench
