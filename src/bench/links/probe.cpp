#include "bench/links/probe.hpp"

#include <sched.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "util/error.hpp"

namespace fabmark::bench {
namespace {

constexpr transport::Tag note_tag = 1;
constexpr transport::Tag message_tag = 2;

/// A link that has never answered is given up sooner than one that has.
constexpr Duration first_answer_limit = std::chrono::seconds(3);

/// The bytes of a checked message follow from its number, so a stale or misplaced one shows.
void fill_message(std::span<std::byte> message, std::uint64_t number) {
  std::mt19937_64 random(number);
  for (std::byte& byte : message) byte = static_cast<std::byte>(random());
}

std::uint64_t wrong_bytes_in(std::span<const std::byte> message, std::uint64_t number) {
  std::mt19937_64 random(number);
  std::uint64_t wrong = 0;
  for (const std::byte byte : message) wrong += byte == static_cast<std::byte>(random()) ? 0 : 1;
  return wrong;
}

template <class Run>
class CalledTrial : public Trial {
 public:
  explicit CalledTrial(const Run& run) : run_(run) {}

  Totals run(const Batch& batch, Histogram& samples) override {
    const Clock::time_point start = Clock::now();
    Totals totals = run_(batch, samples);
    totals.iterations = batch.iterations;
    totals.wall = Clock::now() - start;
    return totals;
  }

  void describe(const Totals& /*totals*/, Result& /*row*/) const override {}

 private:
  const Run& run_;
};

}  // namespace

Probe::Probe(const transport::Provider& provider, const ProbeOptions& options)
    : options_(options),
      patience_(std::min(options.timeout, first_answer_limit)),
      memory_(page_size + options.bytes),
      endpoint_(provider, {.depth = 64}),
      region_(endpoint_.register_memory(memory_.bytes())) {}

LinkFigures Probe::lead() {
  TimingOptions brief = options_.timing;
  brief.duration /= 4;
  const LinkFigures figures{
      measured(brief, [this](const Batch& batch, Histogram& samples) { return ping(batch, samples); }),
      measured(options_.timing,
               [this](const Batch& batch, Histogram& samples) { return stream(batch, samples); })};
  ask({Step::stop});
  return figures;
}

void Probe::follow() {
  for (Note note{}; note.step != Step::stop;) {
    expect_note();
    note = await_note();
    send_note(note);
    if (note.step != Step::stream && note.step != Step::check) continue;

    const bool checks = note.step == Step::check;
    move_messages(checks ? 1 : note.number, [this](transport::Operation& op) {
      return endpoint_.post_receive(message(), region_, peer_, message_tag, op);
    });
    // The first answer stops the leader's clock, so the check comes after it.
    send_note(note);
    if (checks) send_note({Step::check, wrong_bytes_in(message(), note.number)});
  }
}

template <class Run>
Figures Probe::measured(const TimingOptions& timing, const Run& run) {
  CalledTrial<Run> trial(run);
  Figures figures;
  measure(std::array<Trial*, 1>{&trial}, timing,
          [&](std::span<Result> rows) { figures = with_figures_of<Figures>(rows[0]); });
  return figures;
}

Totals Probe::ping(const Batch& batch, Histogram& samples) {
  Totals totals{.transfers = 2 * batch.iterations, .bytes = 2 * batch.iterations * ping_bytes};
  for (std::uint64_t i = 0; i < batch.iterations; ++i) {
    const Clock::time_point start = Clock::now();
    const std::uint64_t echo = ask({Step::echo, ++serial_});
    const Duration time = Clock::now() - start;
    samples.add(time, 2);
    totals.elapsed += time;
    totals.wrong += echo == serial_ ? 0 : 1;
  }
  return totals;
}

/// The clock runs until the follower says that all has arrived. Messages that are checked go one at a time.
Totals Probe::stream(const Batch& batch, Histogram& samples) {
  Totals totals{.transfers = batch.iterations, .bytes = batch.iterations * options_.bytes};
  const std::uint64_t count = batch.verify ? 1 : batch.iterations;
  for (std::uint64_t sent = 0; sent < batch.iterations; sent += count) {
    if (batch.verify) fill_message(message(), ++serial_);
    ask(batch.verify ? Note{Step::check, serial_} : Note{Step::stream, count});
    expect_note();
    const Clock::time_point start = Clock::now();
    move_messages(count, [this](transport::Operation& op) {
      return endpoint_.post_send(message(), region_, peer_, message_tag, op);
    });
    await_note();
    const Duration time = Clock::now() - start;
    samples.add(time, count);
    totals.elapsed += time;
    if (!batch.verify) continue;
    expect_note();
    totals.wrong += await_note().number;
  }
  return totals;
}

std::uint64_t Probe::ask(Note note) {
  expect_note();
  send_note(note);
  return await_note().number;
}

void Probe::send_note(Note note) {
  const auto room = memory_.bytes().first(sizeof note);
  std::memcpy(room.data(), &note, sizeof note);
  until([&] { return endpoint_.post_send(room, region_, peer_, note_tag, note_out_); });
  until([&] { return note_out_.done(); });
}

void Probe::expect_note() {
  const auto room = memory_.bytes().subspan(cache_line, sizeof(Note));
  until([&] { return endpoint_.post_receive(room, region_, peer_, note_tag, note_in_); });
}

Probe::Note Probe::await_note() {
  until([&] { return note_in_.done(); });
  patience_ = options_.timeout;
  Note note{};
  std::memcpy(&note, memory_.data() + cache_line, sizeof note);
  return note;
}

template <class Post>
void Probe::move_messages(std::uint64_t count, const Post& post) {
  for (std::uint64_t i = 0; i < count; ++i) {
    transport::Operation& op = window_[i % window_.size()];
    until([&] { return op.done(); });
    until([&] { return post(op); });
  }
  for (const transport::Operation& op : window_) until([&] { return op.done(); });
}

// Not a Deadline, which would take the job's heartbeats for a sign that this link is moving.
template <class Condition>
void Probe::until(const Condition& condition) {
  constexpr std::uint32_t polls_per_look = 256;
  std::optional<Clock::time_point> end;
  for (std::uint32_t polls = 1; !condition(); ++polls) {
    if (endpoint_.progress()) continue;
    if (options_.yield) sched_yield();
    if (polls % polls_per_look != 0) continue;
    if (!end) end = Clock::now() + patience_;
    if (Clock::now() > *end) fail<FabricError>("no answer within {} s", in_seconds(patience_));
  }
}

}  // namespace fabmark::bench
