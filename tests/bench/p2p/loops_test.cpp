// The patterns themselves, with both sides as threads of this process.
#include <cstdlib>
#include <future>
#include <new>

#include "bench/p2p/harness.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/loops/loop.hpp"
#include "strict/strict.hpp"
#include "util/units.hpp"

namespace {
thread_local std::uint64_t allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace fabmark::test {
namespace {

using namespace compute;
using namespace transport;
using namespace bench;

class TwoSides {
 public:
  TwoSides(const Provider& provider, const RunConfig& config)
      : channels_{Channel(provider, config, Side::client, activities_[0]),
                  Channel(provider, config, Side::server, activities_[1])} {
    const std::array addresses{channels_[1].endpoint().address(), channels_[0].endpoint().address()};
    on_both([&](std::size_t i) {
      channels_[i].connect(addresses[i], "the other side",
                           buffer_sizes_for(config, channels_[i].side(), provider.limits()), patience);
      loops_[i] = make_loop(channels_[i]);
      loops_[i]->handshake();
    });
    for (const std::size_t i : {0, 1})
      channels_[i].set_remote(channels_[1 - i].exposed().remote_address(), channels_[1 - i].exposed().key());
  }

  /// The client's totals, with what either side found wrong.
  Totals run(const RunPoint& point, std::uint64_t iterations, bool verify) {
    std::array<Totals, 2> tallies;
    on_both([&](std::size_t i) {
      samples_[i] = {};
      const std::uint64_t before = allocations;
      tallies[i] = loops_[i]->run(point, {Phase::timing, iterations, verify}, samples_[i]);
      allocations_ += allocations - before;
    });
    tallies[0].wrong += tallies[1].wrong;
    return tallies[0];
  }

  Endpoint& endpoint(Side side) { return channels_[static_cast<std::size_t>(side)].endpoint(); }
  std::uint64_t samples() const { return samples_[0].count(); }
  std::uint64_t allocations_in_runs() const { return allocations_; }

 private:
  void on_both(const std::function<void(std::size_t)>& step) {
    std::atomic<int> busy = 2;
    const auto side = [&](std::size_t i) {
      step(i);
      for (--busy; busy > 0 && !activities_[i].peer_gone; sched_yield()) loops_[i]->idle();
    };
    const auto guarded = [&](std::size_t i) {
      try {
        side(i);
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
        activities_[1 - i].peer_gone = true;
      }
    };
    const auto server = std::async(std::launch::async, guarded, 1);
    guarded(0);
    server.wait();
  }

  std::array<bootstrap::Activity, 2> activities_;
  std::array<Channel, 2> channels_;
  std::array<std::unique_ptr<Loop>, 2> loops_;
  std::array<Histogram, 2> samples_;
  std::atomic<std::uint64_t> allocations_ = 0;
};

std::optional<Provider> provider_for(const RunConfig& config, const std::string& name) {
  Requirement need = requirement_of(config);
  need.provider = name;
  need.address = "127.0.0.1";
  const std::vector<Provider> found = find_providers(need);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<RunConfig> every_config(EndpointType type) {
  using enum Benchmark;
  constexpr auto counter = Completion::counter;
  std::vector<RunConfig> configs{
      {pingpong, Pattern::pingpong},
      {.benchmark = pingpong,
       .pattern = Pattern::pingpong,
       .completion = counter,
       .tagged = true,
       .burst = 5},
      {.benchmark = pingpong, .pattern = Pattern::pingpong, .wait = Wait::sread, .burst = 2, .inject = 0},
      {bandwidth, Pattern::window},
      {.benchmark = bandwidth, .tagged = true, .delivery_complete = true},
      {.benchmark = bandwidth, .bidirectional = true},
      {bandwidth, Pattern::stream},
      {.benchmark = bandwidth, .pattern = Pattern::stream, .completion = counter, .bidirectional = true},
      {rma, Pattern::window},
      {.benchmark = rma, .completion = counter, .bidirectional = true},
      {rma, Pattern::latency},
      {.benchmark = rma, .pattern = Pattern::pingpong, .burst = 3},
      {.benchmark = rma, .pattern = Pattern::poll, .burst = 3},
      {rma, Pattern::latency, RmaOp::read},
      {.benchmark = rma, .rma_op = RmaOp::read, .bidirectional = true},
      {.benchmark = rma, .rma_op = RmaOp::writedata, .bidirectional = true},
      {rma, Pattern::pingpong, RmaOp::writedata},
  };
  for (RunConfig& config : configs) {
    config.endpoint = type;
    config.window = 12;
    config.largest = type == EndpointType::dgram ? 1400 : 70'000;
    if (config.wait == Wait::spin) config.wait = Wait::yield;  // other tests may want the cores
  }
  std::erase_if(configs, [&](const RunConfig& config) {
    return type == EndpointType::dgram &&
           (config.benchmark == rma || config.completion == counter || config.delivery_complete);
  });
  return configs;
}

/// The strict provider allocates inside the calls that it wraps.
bool under_strict_provider() { return std::getenv("STRICT_REPORT") != nullptr; }

void expect_exact_and_right(TwoSides& sides, const RunConfig& config, std::uint64_t bytes) {
  constexpr std::uint64_t iterations = 15;
  const std::uint64_t directions = config.takes_turns() || config.bidirectional ? 2 : 1;
  for (const bool verify : {true, false}) {
    const Totals totals = sides.run({bytes}, iterations, verify);
    EXPECT_EQ(totals.wrong, 0) << bytes;
    EXPECT_EQ(totals.transfers, iterations * config.burst * directions) << bytes;
    EXPECT_EQ(totals.bytes, totals.transfers * bytes);
  }
}

struct Fabric {
  std::string name;
  EndpointType type;
  bool always_there;
  std::vector<int> may_lack;  ///< the configs, by their place in every_config, that some release cannot run
};

class Loops : public ::testing::TestWithParam<Fabric> {};

TEST_P(Loops, EveryPatternDeliversRightDataWithoutAllocating) {
  if (GetParam().name == "shm" && !libfabric_version().starts_with("1.")) {
    GTEST_SKIP() << "libfabric 2's shm crashes when both endpoints are in one process";
  }
  int configs_run = 0;
  int number = 0;
  std::vector<int> lacking;
  for (const RunConfig& config : every_config(GetParam().type)) {
    SCOPED_TRACE(fmt::format("config {}", number++));
    validate(config);
    const std::optional<Provider> provider = provider_for(config, GetParam().name);
    if (!provider) {
      lacking.push_back(number - 1);
      continue;
    }
    TwoSides sides(*provider, config);
    for (const std::uint64_t bytes : {std::uint64_t{1}, std::uint64_t{300}, config.largest}) {
      expect_exact_and_right(sides, config, bytes);
    }
    if (config.benchmark == Benchmark::pingpong) expect_exact_and_right(sides, config, 0);
    EXPECT_TRUE(under_strict_provider() || sides.allocations_in_runs() == 0);
    ++configs_run;
  }
  if (configs_run == 0 && !GetParam().always_there)
    GTEST_SKIP() << "this libfabric has no " << GetParam().name;
  EXPECT_THAT(lacking, ::testing::IsSubsetOf(GetParam().may_lack));
}

INSTANTIATE_TEST_SUITE_P(
    On, Loops,
    ::testing::Values(Fabric{"shm", EndpointType::rdm, true}, Fabric{"tcp", EndpointType::rdm, true},
                      Fabric{"tcp", EndpointType::msg, true, {1, 4}}, Fabric{"net", EndpointType::rdm},
                      Fabric{"udp", EndpointType::rdm}, Fabric{"udp", EndpointType::dgram}),
    [](const auto& fabric) { return fmt::format("{}_{}", fabric.param.name, name_of(fabric.param.type)); });

TEST(Windows, AnyCountEndsExactlyWithAnyWindow) {
  for (const Pattern pattern : {Pattern::window, Pattern::stream}) {
    for (const std::uint64_t window : {1, 12, 64, 83}) {
      const RunConfig config{.benchmark = Benchmark::bandwidth,
                             .pattern = pattern,
                             .wait = Wait::yield,
                             .window = window,
                             .largest = 8};
      TwoSides sides(provider_for(config, "shm").value(), config);
      for (const std::uint64_t iterations : {1, 63, 64, 65}) {
        const Endpoint::Counts& server = sides.endpoint(Side::server).counts();
        const std::uint64_t before = server.receives_done;
        EXPECT_EQ(sides.run({8}, iterations, false).transfers, iterations);
        EXPECT_EQ(server.receives_done - before, iterations);
        EXPECT_EQ(sides.samples(), divide_up(iterations, window));
      }
    }
  }
}

TEST(Atomics, EveryAcceptedKindMatchesTheModel) {
  const RunConfig config{.benchmark = Benchmark::atomic, .wait = Wait::yield, .window = 8, .largest = 96};
  for (const char* name : {"shm", "tcp"}) {
    TwoSides sides(provider_for(config, name).value(), config);
    int kinds = 0;
    for (const AtomicForm form : all_of_enum<AtomicForm>()) {
      for (const AtomicOp op : all_of_enum<AtomicOp>()) {
        for (const AtomicType type : all_of_enum<AtomicType>()) {
          if (!is_defined(op, type) || sides.endpoint(Side::client).atomic_limit({form, op, type}) < 3)
            continue;
          EXPECT_EQ(sides.run({3 * size_of(type), {form, op, type}}, 8, true).wrong, 0)
              << name << " " << name_of(form) << " " << name_of(op) << " " << name_of(type);
          ++kinds;
        }
      }
    }
    EXPECT_GT(kinds, 200);
    EXPECT_TRUE(under_strict_provider() || sides.allocations_in_runs() == 0);
  }
}

TEST(StrictProvider, AcceptsEveryPattern) {
  const Outcome outcome = run(strict("STRICT_REPORT=1") +
                              "bench_p2p_test --gtest_filter='*/shm_rdm:*/tcp_*:*/udp_dgram:Atomics.*'");
  EXPECT_THAT(outcome, Ends(0, "strict provider checked"));
  EXPECT_THAT(outcome.out, HasSubstr("Running 5 tests"));
}

// Run by the test below.
TEST(StrictProvider, DISABLED_SendWithoutADescriptor) {
  const std::array<std::byte, 8> data{};
  Operation operation;
  Endpoint endpoint(provider_for({}, "tcp").value());
  std::ignore = endpoint.post_send(data, MemoryRegion(), endpoint.add_peer(endpoint.address(), "itself"), {},
                                   operation);
}

TEST(StrictProvider, RefusesWhatTheRealOneAllows) {
  const std::string misuse =
      "bench_p2p_test --gtest_also_run_disabled_tests --gtest_filter='*WithoutADescriptor'";
  // Debian's libfabric would answer the abort with a backtrace file.
  EXPECT_THAT(run("ulimit -c 0; " + strict("IPATH_NO_BACKTRACE=1") + misuse).err,
              HasSubstr("strict provider: every buffer has the descriptor"));
}

}  // namespace
}  // namespace fabmark::test
