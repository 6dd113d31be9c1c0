#include <algorithm>
#include <deque>
#include <random>

#include "coll/algorithms/catalog.hpp"
#include "coll/plan/internals.hpp"
#include "coll/random_counts.hpp"
#include "coll/runtime/ranks.hpp"
#include "support/sanitizers.hpp"

// Every collective against a serial loop.
namespace fabmark::test {
namespace {

using namespace coll;

using coll::Collective;
using ::testing::ElementsAreArray;

struct Case {
  Collective collective;
  PlanOptions options;
  std::size_t count;
  DataType type = DataType::fp32;
  DataType out_type = type;
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  bool shared = true;
  bool in_place = false;
  std::shared_ptr<Counts> counts;  ///< `count` is then the longest
  Choices choices;

  std::string text() const {
    return fmt::format("{} {} {} {} count {} tile {} {} to {} {} root {} shared {} in place {}{}",
                       name_of(collective), name_of(options.backend), name_of(options.algorithm),
                       name_of(options.progress), count, options.tile_bytes, name_of(type), name_of(out_type),
                       name_of(op), root, shared, in_place, counts ? " uneven" : "");
  }
};

class Exercise {
 public:
  Exercise(Communicator& ranks, const Case& c)
      : ranks_(ranks),
        c_(c),
        problem_{.collective = c.collective,
                 .count = c.count,
                 .root = c.root,
                 .in_place = c.in_place,
                 .counts = c.counts.get()} {
    allocate();
  }

  /// Blocking, then with the tiles committed backwards, and then started, with every other rank on new
  /// buffers.
  void run() {
    SCOPED_TRACE(c_.text());
    Plan plan = c_.choices != Choices{} ? make_plan_with_choices()
                : c_.counts             ? make_uneven_plan()
                                        : make_plan();
    fill(0);
    plan.run();
    check(0);
    fill(1);
    plan.prepare();
    for (std::size_t tile = plan.tiles(); tile-- > 0;) plan.commit(tile);
    plan.wait();
    check(1);
    if (ranks_.rank() % 2 != c_.root % 2 || c_.count % 2 == 0) {
      allocate();
      is_allgather_add(c_.collective) ? plan.rebind(in_, x2_, out_) : plan.rebind(in_, out_);
    }
    fill(2);
    plan.start();
    plan.wait();
    check(2);
  }

 private:
  BlockList blocks(Area area, int rank) const { return {problem_, area, rank, ranks_.size()}; }

  /// The earlier arrays stay, so that the new ones have other addresses.
  void allocate() {
    const BufferStarts starts(problem_, ranks_.rank());
    const std::size_t first = arrays_.size();
    for (const Area area : callers_areas) {
      arrays_.emplace_back(ranks_, c_.shared, area == Area::output ? c_.out_type : c_.type,
                           blocks(area, ranks_.rank()).elements());
    }
    const auto place = [&](Area area) {
      const BufferRef start = starts.start_of(area);
      return arrays_[first + index_of(start.area) - 1].part(start.offset,
                                                            blocks(area, ranks_.rank()).elements());
    };
    in_ = place(Area::input);
    x2_ = place(Area::addend);
    out_ = place(Area::output);
  }

  std::vector<std::size_t> counts_of(Area area) const {
    const std::span starts = c_.counts->starts(ranks_.rank(), area);
    std::vector<std::size_t> counts(starts.size() - 1);
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = starts[i + 1] - starts[i];
    return counts;
  }

  /// The public functions take no choices.
  Plan make_plan_with_choices() {
    Request request{c_.collective, c_.options, out_, in_, c_.op, x2_, c_.root};
    request.choices = c_.choices;
    if (c_.counts) {
      request.counts = counts_of(Area::input);
      request.receive_counts = counts_of(Area::output);
    }
    return detail::Internals::make_plan(ranks_, request);
  }

  Plan make_uneven_plan() {
    const std::vector counts = counts_of(Area::input);
    switch (c_.collective) {
      case Collective::allgather:
        return ranks_.allgatherv(in_, out_, counts, c_.options);
      case Collective::gather:
        return ranks_.gatherv(in_, out_, counts, c_.root, c_.options);
      case Collective::scatter:
        return ranks_.scatterv(in_, out_, counts, c_.root, c_.options);
      case Collective::reduce_scatter:
        return ranks_.reduce_scatterv(in_, out_, counts, c_.op, c_.options);
      default:
        return ranks_.alltoallv(in_, out_, counts, counts_of(Area::output), c_.options);
    }
  }

  Plan make_plan() {
    switch (c_.collective) {
      case Collective::add_first:
        return ranks_.allgather_add(in_, x2_, out_, Order::add_first, c_.options);
      case Collective::gather_first:
        return ranks_.allgather_add(in_, x2_, out_, Order::gather_first, c_.options);
      case Collective::allgather:
        return ranks_.allgather(in_, out_, c_.options);
      case Collective::allreduce:
        return ranks_.allreduce(in_, out_, c_.op, c_.options);
      case Collective::reduce_scatter:
        return ranks_.reduce_scatter(in_, out_, c_.op, c_.options);
      case Collective::broadcast:
        return ranks_.broadcast(out_, c_.root, c_.options);
      case Collective::alltoall:
        return ranks_.alltoall(in_, out_, c_.options);
      case Collective::reduce:
        return ranks_.reduce(in_, out_, c_.root, c_.op, c_.options);
      case Collective::gather:
        return ranks_.gather(in_, out_, c_.root, c_.options);
      case Collective::scatter:
        return ranks_.scatter(in_, out_, c_.root, c_.options);
      default:
        return ranks_.barrier(c_.options);
    }
  }

  double input(int rank, std::size_t index, int run) const {
    const double value = sample(rank, index, run);
    return c_.op == ReduceOp::prod ? 1 + static_cast<int>(value) % 3 : value;
  }

  double reduced(std::size_t index, int run) const {
    double result = input(0, index, run);
    for (int rank = 1; rank < ranks_.size(); ++rank) {
      const double term = input(rank, index, run);
      const std::array results{result + term, result * term, std::min(result, term), std::max(result, term),
                               result + term};
      result = results.at(static_cast<std::size_t>(c_.op));
    }
    if (c_.op != ReduceOp::avg) return result;
    const bool whole = c_.type == DataType::int32 || c_.type == DataType::int64;
    result = whole ? std::trunc(result / ranks_.size()) : result / ranks_.size();
    return with_element_type(
        c_.type, [&]<class Element>(Element) { return static_cast<double>(rounded_to<Element>(result)); });
  }

  double expected(int block, std::size_t within, int run) const {
    const std::size_t index = block * c_.count + within;
    const auto own_block = [&](int owner) { return blocks(Area::input, owner).first(ranks_.rank()); };
    switch (c_.collective) {
      case Collective::add_first:
        return input(block, within, run) + sample(block, within, run + 2);
      case Collective::gather_first:
        return input(block, within, run) + sample(ranks_.rank(), index, run + 2);
      case Collective::allgather:
      case Collective::gather:
        return input(block, within, run);
      case Collective::scatter:
        return input(c_.root, own_block(c_.root) + within, run);
      case Collective::allreduce:
      case Collective::reduce:
        return reduced(index, run);
      case Collective::reduce_scatter:
        return reduced(own_block(block) + within, run);
      case Collective::broadcast:
        return input(c_.root, index, run);
      default:
        return input(block, own_block(block) + within, run);
    }
  }

  void fill(int run) {
    arrays_.back().fill(Array::untouched);
    const Output source = c_.collective == Collective::broadcast && ranks_.rank() == c_.root ? out_ : in_;
    for (std::size_t i = 0; i < source.count; ++i) set(source, i, input(ranks_.rank(), i, run));
    for (std::size_t i = 0; i < x2_.count; ++i) set(x2_, i, sample(ranks_.rank(), i, run + 2));
  }

  void check(int run) const {
    std::size_t wrong = 0;
    const BlockList results = blocks(Area::output, ranks_.rank());
    for (int block = 0; block < std::ssize(results); ++block) {
      for (std::size_t i = 0; i < results.count(block); ++i)
        wrong += get(out_, results.first(block) + i) != expected(block, i, run) ? 1 : 0;
    }
    for (std::size_t i = 0; i < in_.count && !c_.in_place; ++i)
      wrong += get(in_, i) != input(ranks_.rank(), i, run) ? 1 : 0;
    EXPECT_EQ(wrong, 0);
    EXPECT_TRUE(std::ranges::all_of(arrays_, &Array::guards_intact));
  }

  Communicator& ranks_;
  Case c_;
  Problem problem_;
  std::deque<Array> arrays_;
  Output in_{nullptr, 0, c_.type};
  Output x2_ = in_;
  Output out_ = in_;
};

TEST(Examples, AddFirst) {
  Communicator ranks = world();
  const std::vector<float> x(256, static_cast<float>(ranks.rank() + 1));
  std::vector<float> expected;
  for (int rank = 0; rank < ranks.size(); ++rank)
    expected.insert(expected.end(), 256, static_cast<float>(2 * rank + 2));
  for (const Backend backend : all_of_enum<Backend>()) {
    std::vector<float> out(expected.size());
    ranks.allgather_add(x, x, out, Order::add_first, {backend}).run();
    EXPECT_EQ(out, expected);
  }
}

TEST(Examples, GatherFirst) {
  if (world_size() != 2) GTEST_SKIP() << "the example has two ranks";
  Communicator ranks = world();
  const auto a = ranks.rank() == 0 ? std::vector<float>{1, 2, 3} : std::vector<float>{10, 11, 12};
  const auto b = ranks.rank() == 0 ? std::vector<float>{4, 5, 6, 7, 8, 9} : std::vector<float>(6);
  const auto expected =
      ranks.rank() == 0 ? std::vector<float>{5, 7, 9, 17, 19, 21} : std::vector<float>{1, 2, 3, 10, 11, 12};
  for (const Backend backend : all_of_enum<Backend>()) {
    std::vector<float> out(6);
    ranks.allgather_add(a, b, out, Order::gather_first, {backend}).run();
    EXPECT_THAT(out, ElementsAreArray(expected));
  }
}

/// Lengths 0, 1, and one that is no multiple of the tile and long enough for zero copy.
TEST(Matrix, AllGatherAddInEveryOrderAlgorithmTypeBufferAndEngine) {
  Communicator ranks = world();
  int combination = 0;
  for (const Collective order : {Collective::add_first, Collective::gather_first}) {
    for (const Algorithm algorithm : algorithms_of(order)) {
      for (const DataType type : arithmetic_types) {
        for (const bool shared : {true, false}) {
          for (const Progress progress : all_of_enum<Progress>()) {
            for (const std::size_t count : {0, 1, 601}) {
              if (sanitized && ++combination % 7 != 0) continue;
              for (const Backend backend : {Backend::hybrid, Backend::fabric}) {
                const PlanOptions options{backend, algorithm, 100 * size_of(type), progress};
                Exercise(
                    ranks,
                    {.collective = order, .options = options, .count = count, .type = type, .shared = shared})
                    .run();
              }
            }
          }
        }
      }
    }
  }
}

TEST(Properties, EveryCollectiveAndAlgorithmOnEveryTopology) {
  std::mt19937 random(5);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  const auto p = static_cast<std::size_t>(world_size());
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    SCOPED_TRACE(topology);
    for (const Collective collective : all_of_enum<Collective>()) {
      for (const Algorithm algorithm : algorithms_of(collective)) {
        for (const std::size_t count : {std::size_t{0}, std::size_t{1}, p - 1, p, p + 1, std::size_t{700},
                                        std::size_t{1100}, std::size_t{4200}}) {
          const std::array backends{Backend::hybrid, Backend::hybrid, Backend::hybrid,
                                    Backend::fabric, Backend::fabric, Backend::mpi};
          const std::size_t tile = pick(std::array<std::size_t, 4>{0, 0, 1 + count / 2, 8 + count});
          Case c{.collective = collective,
                 .options = {pick(backends), algorithm, tile, pick(all_of_enum<Progress>())},
                 .count = collective == Collective::barrier ? 0 : count,
                 .type = pick(arithmetic_types),
                 .root = static_cast<int>(random() % p),
                 .shared = random() % 3 != 0,
                 .in_place = random() % 2 == 0};
          if (is_allgather_add(collective) && !c.in_place) c.out_type = pick(arithmetic_types);
          if (only_moves_data(collective) && random() % 4 == 0) c.type = c.out_type = DataType::int8;
          if (reduces(collective)) c.op = pick(all_of_enum<ReduceOp>());
          if (collective == Collective::broadcast) c.in_place = false;
          if (std::ranges::count(uneven_collectives, collective) > 0 && random() % 3 == 0 &&
              std::ranges::count(algorithms_of(collective, true), algorithm) > 0) {
            std::tie(c.counts, c.count) = random_counts(collective, ranks.size(), count, random);
            c.in_place = c.in_place && collective != Collective::alltoall;
          }
          c.choices = random() % 4 == 0 ? Choices()
                                        : Choices{pick(all_of_enum<Direction>()), pick(all_of_enum<Stores>()),
                                                  pick(all_of_enum<PrivatePath>())};
          if (!sanitized || random() % 3 == 0) Exercise(ranks, c).run();
        }
      }
    }
  }
}

TEST(Properties, InexactSumsGiveTheSameBitsOnAllRanksAndInAllRuns) {
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    const std::size_t count = 5000;
    const Array in(ranks, true, DataType::fp16, count);
    std::mt19937 random(ranks.rank());
    for (std::size_t i = 0; i < count; ++i) set(in.all(), i, std::normal_distribution<>(0, 100)(random));

    for (const Algorithm algorithm : algorithms_of(Collective::allreduce)) {
      for (const Backend backend : {Backend::hybrid, Backend::fabric}) {
        const Buffer out = ranks.allocate(2 * count);
        const std::span bits = out.as<std::uint16_t>();
        Plan plan = ranks.allreduce(in.all(), {out.data(), count, DataType::fp16}, ReduceOp::sum,
                                    {backend, algorithm});
        plan.run();
        std::vector<std::uint16_t> first(bits.begin(), bits.end());
        MPI_Bcast(first.data(), count, MPI_UINT16_T, 0, MPI_COMM_WORLD);
        for (int run = 0; run < 3; ++run) {
          EXPECT_TRUE(std::equal(bits.begin(), bits.end(), first.begin()))
              << name_of(algorithm) << " on " << topology;
          plan.run();
        }
      }
    }
  }
}

TEST(Properties, AnAutomaticSumHasTheSameBitsInEveryCollectiveLengthTileAndBuffer) {
  constexpr std::size_t values = 61;  // which every vector repeats
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    std::mt19937 own(ranks.rank());
    std::array<double, values> terms{};
    for (double& term : terms) term = std::normal_distribution<>(0, 100)(own);

    std::mt19937 random(9);
    for (const DataType type : {DataType::fp32, DataType::bf16}) {
      std::vector<double> sums;
      for (int round = 0; round < 15; ++round) {
        const bool scatters = round % 3 == 2;
        const std::size_t count = round == 0 ? values : 1 + random() % (std::size_t{4} << random() % 14);
        const bool shared = random() % 2 == 0;
        const PlanOptions how{.backend = random() % 3 == 0 ? Backend::fabric : Backend::hybrid,
                              .tile_bytes = random() % 3 == 0 ? 1000 + random() % 9000 : 0};
        const int root = round % 3 == 1 ? static_cast<int>(random() % ranks.size()) : ranks.rank();
        const Array in(ranks, shared, type, scatters ? count * ranks.size() : count);
        const Array out(ranks, shared, type, count);
        for (std::size_t i = 0; i < in.all().count; ++i) set(in.all(), i, terms[i % values]);
        Plan plan = scatters         ? ranks.reduce_scatter(in.all(), out.all(), ReduceOp::sum, how)
                    : round % 3 == 1 ? ranks.reduce(in.all(), out.all(), root, ReduceOp::sum, how)
                                     : ranks.allreduce(in.all(), out.all(), ReduceOp::sum, how);
        plan.run();
        std::size_t changed = 0;
        for (std::size_t i = 0; i < count && root == ranks.rank(); ++i) {
          if (round == 0) sums.push_back(get(out.all(), i));
          changed += get(out.all(), i) != sums[((scatters ? count * ranks.rank() : 0) + i) % values] ? 1 : 0;
        }
        EXPECT_EQ(changed, 0) << name_of(type) << " in round " << round << " on " << topology;
      }
    }
  }
}

/// A slot that was used again too soon would show as another run's data.
TEST(Properties, RunsBackToBackNeverMix) {
  Communicator ranks = world();
  for (const Backend backend : {Backend::hybrid, Backend::fabric}) {
    std::array<std::int64_t, 3> word{};
    std::array<std::int64_t, 3> total{};
    Plan broadcast = ranks.broadcast(word, 0, {backend});
    Plan allreduce = ranks.allreduce(word, total, ReduceOp::sum, {backend});
    int wrong = 0;
    for (std::int64_t run = 0; run < 600; ++run) {
      word.fill(ranks.rank() == 0 ? run : -1);
      broadcast.run();
      wrong += word.back() != run ? 1 : 0;
      if (run % 200 < 100) continue;
      allreduce.run();
      wrong += total.back() != run * ranks.size() ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
  }
}

}  // namespace
}  // namespace fabmark::test
