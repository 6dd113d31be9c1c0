#include <gtest/gtest.h>
#include <mpi.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <random>

// Random sequences of calls against a serial model. What MPI lets ranks choose for themselves, they do.
namespace {

/// How a rank lays out pairs of ints.
enum class Layout { ints, bytes_at_an_odd_address, contiguous_pairs, with_gaps, swapped };

/// Ints in memory that is freed after each call, so that its address comes back.
class Ints {
 public:
  Ints(int ints, Layout layout) : layout_(layout), ints_(ints) {
    const std::size_t bytes = 8 * static_cast<std::size_t>(ints) + 8;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory_.reset(memory, [bytes](void* pages) { munmap(pages, bytes); });
    std::memset(memory, 0xEE, bytes);
  }

  char* data() const {
    return static_cast<char*>(memory_.get()) + (layout_ == Layout::bytes_at_an_odd_address ? 1 : 0);
  }

  int count(int ints) const { return std::array{ints, 4 * ints, ints / 2, ints / 2, ints / 2}.at(index()); }
  MPI_Datatype type() const {
    static const std::array types = make_types();
    return types.at(index());
  }

  void fill(int first, int ints, const std::function<int(int)>& value) const {
    for (int i = 0; i < ints; ++i) {
      const int each = value(i);
      std::memcpy(at(first + i), &each, sizeof each);
    }
  }

  /// Gaps, and the int after the last, count too.
  int count_wrong(int ints, const std::function<int(int)>& value) const {
    const auto differs = [](const char* address, int wanted) {
      return std::memcmp(address, &wanted, sizeof wanted) != 0 ? 1 : 0;
    };
    constexpr auto untouched = static_cast<int>(0xEEEEEEEE);
    int wrong = differs(at(ints_), untouched);
    for (int i = 0; i < ints; ++i)
      wrong += differs(at(i), value(i)) + (layout_ == Layout::with_gaps ? differs(at(i) + 4, untouched) : 0);
    return wrong;
  }

 private:
  static std::array<MPI_Datatype, 5> make_types() {
    std::array<MPI_Datatype, 5> types{MPI_INT, MPI_BYTE};
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(2, MPI_INT, &types[2]);
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_contiguous(2, spaced, &types[3]);
    MPI_Type_create_indexed_block(2, 1, std::array{1, 0}.data(), MPI_INT, &types[4]);
    for (std::size_t i = 2; i < types.size(); ++i) MPI_Type_commit(&types.at(i));
    return types;
  }

  std::size_t index() const { return static_cast<std::size_t>(layout_); }
  char* at(int i) const {
    const std::ptrdiff_t place = layout_ == Layout::swapped && i < ints_ ? i ^ 1 : i;
    return data() + place * (layout_ == Layout::with_gaps ? 8 : 4);
  }

  Layout layout_;
  int ints_;
  std::shared_ptr<void> memory_;
};

/// One random call on one communicator.
class RandomCall {
 public:
  RandomCall(MPI_Comm comm, std::mt19937& common, std::mt19937& own) : comm_(comm), own_(own) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &ranks_);
    n_ = common() % 8 == 0 ? 2 * static_cast<int>(common() % 3000)
                           : std::array{2, 300, 5000, 17000}.at(common() % 4);
    root_ = static_cast<int>(common() % ranks_);
    in_place_ = common() % 3 == 0;
    takes_maximum_ = common() % 4 == 0;
    salt_ = static_cast<int>(common() % 1000);
    manner_ = common() % 4;
  }

  int allreduce() {
    const Ints in = operands(n_);
    const Ints out = in_place_ ? in : make(n_, false);
    MPI_Allreduce(in_place_ ? MPI_IN_PLACE : in.data(), out.data(), n_, MPI_INT, op(), comm_);
    return out.count_wrong(n_, [&](int i) { return reduced(i); }) + (in_place_ ? 0 : count_changed(in, n_));
  }

  int reduce() {
    const bool in_place = in_place_ && rank_ == root_;
    const Ints in = operands(n_);
    const Ints out = in_place ? in : make(n_, false);
    MPI_Reduce(in_place ? MPI_IN_PLACE : in.data(), rank_ == root_ ? out.data() : nullptr, n_, MPI_INT, op(),
               root_, comm_);
    return rank_ == root_ ? out.count_wrong(n_, [&](int i) { return reduced(i); }) : count_changed(in, n_);
  }

  int reduce_scatter() {
    const Ints in = operands(n_ * ranks_);
    const Ints out = in_place_ ? in : make(n_, false);
    MPI_Reduce_scatter_block(in_place_ ? MPI_IN_PLACE : in.data(), out.data(), n_, MPI_INT, op(), comm_);
    return out.count_wrong(n_, [&](int i) { return reduced(rank_ * n_ + i); });
  }

  int allgather() {
    const Ints in = make(n_, true);
    const Ints out = make(n_ * ranks_, true);
    (in_place_ ? out : in).fill(in_place_ ? rank_ * n_ : 0, n_, [&](int i) { return value(rank_, i); });
    MPI_Allgather(in_place_ ? MPI_IN_PLACE : in.data(), in_place_ ? 0 : in.count(n_),
                  in_place_ ? MPI_DATATYPE_NULL : in.type(), out.data(), out.count(n_), out.type(), comm_);
    return out.count_wrong(n_ * ranks_, [&](int i) { return value(i / n_, i % n_); });
  }

  int alltoall() {
    const Ints in = make(n_ * ranks_, true);
    const Ints out = in_place_ ? in : make(n_ * ranks_, true);
    in.fill(0, n_ * ranks_, [&](int i) { return value(rank_, i); });
    MPI_Alltoall(in_place_ ? MPI_IN_PLACE : in.data(), in.count(n_), in.type(), out.data(), out.count(n_),
                 out.type(), comm_);
    return out.count_wrong(n_ * ranks_, [&](int i) { return value(i / n_, rank_ * n_ + i % n_); });
  }

  int broadcast() {
    const Ints data = make(n_, true);
    if (rank_ == root_) data.fill(0, n_, [&](int i) { return value(root_, i); });
    MPI_Bcast(data.data(), data.count(n_), data.type(), root_, comm_);
    return data.count_wrong(n_, [&](int i) { return value(root_, i); });
  }

  int barrier() { return MPI_Barrier(comm_) == MPI_SUCCESS ? 0 : 1; }

 private:
  /// In one call of four, each rank chooses its own datatype.
  Ints make(int ints, bool any_layout) {
    const auto layout = static_cast<Layout>(any_layout && manner_ == 3 ? own_() % 5 : 0);
    return {ints, layout};
  }
  Ints operands(int ints) {
    Ints in = make(ints, false);
    in.fill(0, ints, [&](int i) { return value(rank_, i); });
    return in;
  }
  int count_changed(const Ints& in, int ints) const {
    return in.count_wrong(ints, [&](int i) { return value(rank_, i); });
  }

  MPI_Op op() const { return takes_maximum_ ? MPI_MAX : MPI_SUM; }
  int value(int rank, int i) const { return (i * 7 + rank * 40503 + salt_) % 100003 - 50000; }
  int reduced(int i) const {
    int result = value(0, i);
    for (int rank = 1; rank < ranks_; ++rank)
      result = takes_maximum_ ? std::max(result, value(rank, i)) : result + value(rank, i);
    return result;
  }

  MPI_Comm comm_;
  std::mt19937& own_;
  int rank_ = 0;
  int ranks_ = 0;
  int n_;
  int root_;
  bool in_place_;
  bool takes_maximum_;
  int salt_;
  std::size_t manner_;
};

/// --gtest_random_seed draws another sequence.
TEST(RandomCalls, GiveTheResultsOfASerialModel) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::mt19937 common(GTEST_FLAG_GET(random_seed));
  std::mt19937 own(rank);
  constexpr std::array calls{&RandomCall::allreduce, &RandomCall::reduce,   &RandomCall::reduce_scatter,
                             &RandomCall::allgather, &RandomCall::alltoall, &RandomCall::broadcast,
                             &RandomCall::barrier};
  MPI_Comm other = MPI_COMM_NULL;
  for (int number = 0; number < 700; ++number) {
    if (number % 150 == 0) {
      if (other != MPI_COMM_NULL) MPI_Comm_free(&other);
      MPI_Comm_split(MPI_COMM_WORLD, rank % static_cast<int>(1 + common() % 2), -rank, &other);
    }
    const std::size_t which = common() % calls.size();
    RandomCall call(common() % 4 == 0 ? other : MPI_COMM_WORLD, common, own);
    EXPECT_EQ(std::invoke(calls.at(which), call), 0)
        << "call " << number << " of kind " << which << " on rank " << rank;
  }
  MPI_Comm_free(&other);
}

}  // namespace
