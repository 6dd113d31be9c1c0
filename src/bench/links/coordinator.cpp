#include "bench/links/coordinator.hpp"

#include <map>
#include <thread>

namespace fabmark::bench {

Coordinator::Coordinator(bootstrap::MpiBootstrap& bootstrap, std::vector<int> ranks,
                         std::vector<transport::Provider> rails, const LinkEndOptions& options)
    : bootstrap_(bootstrap), ranks_(std::move(ranks)), rails_(std::move(rails)), options_(options) {
  // A rank that waits must leave the cores to those that measure.
  sleeping_ = bootstrap_.wait_policy().while_waiting.add(
      [] { std::this_thread::sleep_for(std::chrono::microseconds(500)); });
}

std::vector<LinkResult> Coordinator::measure(std::size_t rail, std::span<const results::LinkEnds> pairs,
                                             Ways ways) {
  std::map<int, Assignment> assignments;
  for (const results::LinkEnds& pair : pairs) {
    assignments[ranks_[pair.from]] = {ranks_[pair.to], true, ways, rail};
    assignments[ranks_[pair.to]] = {ranks_[pair.from], false, ways, rail};
  }
  std::map<int, std::string> addresses;
  std::map<int, Report> reports;
  for (const auto& [rank, assignment] : assignments) {
    if (rank != 0) bootstrap_.send_plain(rank, assignment);
  }
  for (const auto& [rank, assignment] : assignments)
    addresses[rank] = rank == 0 ? open_end(rail) : bootstrap_.receive(rank);
  for (const auto& [rank, assignment] : assignments) {
    if (rank != 0) bootstrap_.send(rank, addresses[assignment.partner]);
  }
  for (const auto& [rank, assignment] : assignments) {
    reports[rank] = rank == 0 ? carry_out(assignment, addresses[assignment.partner])
                              : bootstrap_.receive_plain<Report>(rank);
  }
  // Samples are fetched last, so that their transfer disturbs no measurement.
  for (auto& [rank, report] : reports) {
    if (options_.histograms && report.figures) fetch_samples(rank, *report.figures);
  }

  std::vector<LinkResult> measured;
  for (const results::LinkEnds& pair : pairs) {
    const Report& first = reports[ranks_[pair.from]];
    const Report& second = reports[ranks_[pair.to]];
    measured.push_back({pair, first.figures, first.failure.data()});
    if (ways == Ways::both) measured.push_back({{pair.to, pair.from}, second.figures, second.failure.data()});
  }
  return measured;
}

void Coordinator::dismiss() {
  for (int rank = 1; rank < bootstrap_.size(); ++rank) bootstrap_.send_plain(rank, Assignment{-1});
}

void Coordinator::serve() {
  while (true) {
    const auto assignment = bootstrap_.receive_plain<Assignment>(0);
    if (assignment.partner < 0) return;
    bootstrap_.send(0, open_end(assignment.rail));
    const Report report = carry_out(assignment, bootstrap_.receive(0));
    bootstrap_.send_plain(0, report);
    if (options_.histograms && report.figures) send_samples();
  }
}

void Coordinator::fetch_samples(int rank, LinkFigures& figures) {
  if (rank != 0) bootstrap_.send_plain(rank, Clock::now());
  const auto fetch = [&](std::size_t which) {
    return samples_.put(rank == 0 ? histograms_[which].to_bytes() : bootstrap_.receive(rank));
  };
  figures.latency_samples = fetch(0);
  figures.bandwidth_samples = fetch(1);
}

/// Shifts the samples' times to rank 0's clock, with an error of one message's latency.
void Coordinator::send_samples() {
  const auto at_rank_0 = bootstrap_.receive_plain<Clock::time_point>(0);
  const Duration shift = at_rank_0 - Clock::now();
  for (const Histogram& histogram : histograms_) bootstrap_.send(0, histogram.to_bytes(shift));
}

/// This also closes the previous link's endpoint, which its partner may need until it has reported.
std::string Coordinator::open_end(std::size_t rail) {
  return end_.emplace(rails_[rail], options_, bootstrap_.activity()).address();
}

Coordinator::Report Coordinator::carry_out(const Assignment& assignment, std::string_view address) {
  Report report{};
  try {
    end_->connect(address, bootstrap_.name(assignment.partner),
                  assignment.measures_first ? Side::client : Side::server);
    if (!assignment.measures_first) end_->serve();
    if (assignment.measures_first || assignment.ways == Ways::both)
      report.figures = end_->measure(histograms_);
    if (assignment.measures_first && assignment.ways == Ways::both) end_->serve();
  } catch (const FabricError& error) {
    std::string_view(error.what()).copy(report.failure.data(), report.failure.size() - 1);
    end_.reset();
  }
  return report;
}

}  // namespace fabmark::bench
