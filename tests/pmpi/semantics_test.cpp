#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <functional>
#include <thread>
#include <vector>

#include "program.hpp"

// What a correct MPI program may rely on, beyond the results of its collectives.
namespace {

std::ptrdiff_t open_files() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

std::array<void (*)(int), NSIG> signal_handlers() {
  std::array<void (*)(int), NSIG> handlers{};
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    handlers.at(signal) = action.sa_handler;
  }
  return handlers;
}

std::array<char, 16> code_of_munmap() {
  std::array<char, 16> code{};
  std::memcpy(code.data(), dlsym(dlopen("libc.so.6", RTLD_LAZY), "munmap"), code.size());
  return code;
}

/// On verbs, libfabric would patch munmap.
TEST(Semantics, NoSignalHandlerOrMemoryHookIsInstalled) {
  const auto before = std::pair(signal_handlers(), code_of_munmap());
  sum_ones(MPI_COMM_WORLD, 4096, 20);
  EXPECT_EQ(std::pair(signal_handlers(), code_of_munmap()), before);
  EXPECT_EQ(std::getenv("FI_MR_CACHE_MONITOR"), nullptr);
}

/// Making a communicator inside one of these sums would wait for the one that only rank 0 has begun.
TEST(Semantics, AnotherCommunicatorMayBeHalfMade) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(), &reversed);
  MPI_Comm later = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) MPI_Comm_idup(MPI_COMM_WORLD, &later, &request);
  sum_ones(reversed, 140000, 3);
  if (rank_in() != 0) MPI_Comm_idup(MPI_COMM_WORLD, &later, &request);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE),
            MPI_SUCCESS);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  for (MPI_Comm* comm : {&reversed, &later}) MPI_Comm_free(comm);
}

/// Rank 0 makes the last sum on `comm` when MPI deletes the attributes of `holder`, and the others at once.
void sum_when_deleted(
    MPI_Comm holder, MPI_Comm& comm, const std::function<void()>& before = [] {}) {
  const auto last_sum = [](MPI_Comm, int, void* over, void*) {
    double sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, *static_cast<MPI_Comm*>(over));
    return sum == size_of(*static_cast<MPI_Comm*>(over)) ? MPI_SUCCESS : (std::abort(), MPI_ERR_OTHER);
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_sum, &key, nullptr);
  MPI_Comm_set_attr(holder, key, static_cast<void*>(&comm));
  before();
  if (rank_in() != 0) MPI_Comm_delete_attr(holder, key);
}

TEST(Semantics, ACallbackMaySumOverTheCommunicatorThatIsBeingFreed) {
  // The next communicator gets the same handle, but numbers the ranks the other way round.
  for (const int direction : {1, -1, 1}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, direction * rank_in(), &comm);
    MPI_Comm dying = comm;
    sum_when_deleted(comm, dying, [&] {
      int of_first = rank_in();
      MPI_Bcast(&of_first, 1, MPI_INT, 0, comm);
      EXPECT_EQ(of_first, direction == 1 ? 0 : size_of() - 1);
    });
    MPI_Comm_free(&comm);
  }
}

/// No other test may follow this one.
TEST(LastWords, ACallbackMaySumInFinalize) {
  static MPI_Comm world = MPI_COMM_WORLD;
  sum_when_deleted(MPI_COMM_SELF, world, [] { sum_ones(world, 1); });
}

/// Rank 1's send ends only once rank 0's MPI has answered it, and rank 0 is by then in the collective.
TEST(Semantics, ARankThatWaitsKeepsOtherMessagesMoving) {
  std::vector<char> message(4 << 20);
  sum_ones(MPI_COMM_WORLD, 4096, 20);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0) MPI_Irecv(message.data(), 4 << 20, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &request);
  if (rank_in() == 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    MPI_Ssend(message.data(), 4 << 20, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
  }
  sum_ones(MPI_COMM_WORLD);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

TEST(Semantics, HundredsOfCommunicatorsAndSizesLeaveNothingOpen) {
  sum_ones(MPI_COMM_WORLD, 4096, 20);
  std::vector<MPI_Comm> comms(100);
  std::ptrdiff_t before = 0;
  for (int round = 0; round < 2; ++round) {
    before = open_files();
    for (MPI_Comm& comm : comms) {
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
      sum_ones(comm, 1);
    }
    for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
    for (int count = 1; count < 100; ++count) sum_ones(MPI_COMM_WORLD, count);
  }
  EXPECT_LE(open_files(), before);
}

TEST(Semantics, AttributesOfACommunicatorAreNotCopied) {
  static int copies = 0;
  int key = 0;
  const auto copy = [](MPI_Comm, int, void*, void*, void*, int* copied) { return ++copies, *copied = 0; };
  MPI_Comm_create_keyval(copy, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_attr(comm, key, nullptr);
  sum_ones(comm);
  EXPECT_EQ(copies, 0);  // and the communicator is left for MPI_Finalize
}

TEST(Semantics, ThreadsRunCollectivesOnTheirOwnCommunicatorsAtOnce) {
  int level = 0;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs the argument --threads";
  std::array<MPI_Comm, 2> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  {
    const std::jthread other(sum_ones, comms[0], 3000, 20);
    sum_ones(comms[1], 5000, 20);
  }
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

TEST(Semantics, InputsMayBeReadOnly) {
  static const std::array<int, 8192> constant{1};
  std::array<int, constant.size()> copy = constant;
  std::array<int, constant.size()> sums{};
  for (const int* input : std::array<const int*, 3>{constant.data(), copy.data(), constant.data()}) {
    sums[0] = 0;
    MPI_Allreduce(input, sums.data(), constant.size(), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(sums[0], size_of());
  }
}

TEST(Semantics, AnAddressMayComeBackAsOtherMemory) {
  constexpr int count = 1 << 16;
  void* address = nullptr;
  for (int round = 1; round <= 4; ++round) {
    address = mmap(address, count * sizeof(int), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | (round > 1 ? MAP_FIXED : 0), -1, 0);
    auto* const data = static_cast<int*>(address);
    std::fill_n(data, count, round);
    MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(std::count(data, data + count, round * size_of()), count);
  }
  munmap(address, count * sizeof(int));
}

TEST(Semantics, RanksMayFreeCommunicatorsInAnyOrderOrNotAtAll) {
  std::array<MPI_Comm, 3> comms{};
  for (MPI_Comm& comm : comms) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    sum_ones(comm);
  }
  for (int i = 0; i < 2; ++i) EXPECT_EQ(MPI_Comm_free(&comms.at((i + rank_in()) % 3)), MPI_SUCCESS);
}

TEST(Semantics, BytesAreAddedWithoutCarries) {
  for (const int count : {4, 100, 40004}) {
    std::vector<unsigned char> data(count, 0x90);
    data.back() = 1;
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_UNSIGNED_CHAR, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(std::count(data.begin(), data.end(), 0x90 * size_of() % 256), count - 1);
    EXPECT_EQ(data.back(), size_of());
  }
}

TEST(PassedOn, IntercommunicatorsUserOperationsOtherTypesAndWrongArguments) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank_in() % 2, 0, &both);
  const int one = 1;
  int result = 0;
  MPI_Allreduce(&one, &result, 1, MPI_INT, MPI_SUM, both);
  EXPECT_EQ(result, size_of() - size_of(half));

  MPI_Op keep_first = MPI_OP_NULL;
  MPI_Op_create(
      [](void* in, void* out, int*, MPI_Datatype*) { *static_cast<int*>(out) = *static_cast<int*>(in); }, 0,
      &keep_first);
  result = 7 + rank_in();
  MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_INT, keep_first, MPI_COMM_WORLD);
  EXPECT_EQ(result, 7);

  unsigned highest = rank_in() == 0 ? 1U << 31 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &highest, 1, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD);
  EXPECT_EQ(highest, 1U << 31);

  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  EXPECT_NE(MPI_Bcast(&result, 1, MPI_INT, size_of(), MPI_COMM_WORLD), MPI_SUCCESS);
}

/// launch_test.cpp looks at the tallies of these.
TEST(Tallied, BrieflyUsedCommunicators) {
  for (int i = 0; i < 50; ++i) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    sum_ones(comm, 4096, 10);
    MPI_Comm_free(&comm);
  }
}

void gather_long_blocks(int times) {
  constexpr int block = 1 << 18;
  std::vector<int> all(static_cast<std::size_t>(block) * size_of());
  for (int time = 0; time < times; ++time) {
    all.at(static_cast<std::size_t>(block) * rank_in()) = time;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, all.data(), block, MPI_INT, MPI_COMM_WORLD);
    EXPECT_EQ(all.at(block), time);
  }
}

TEST(Tallied, FewGathers) { gather_long_blocks(12); }
TEST(Tallied, OneRoundOfGathers) { gather_long_blocks(20); }
TEST(Tallied, ThreeSums) { sum_ones(MPI_COMM_WORLD, 4096, 3); }

TEST(Tallied, OneRankIsLate) {
  sum_ones(MPI_COMM_WORLD, 300000);
  if (rank_in() == 1) std::this_thread::sleep_for(std::chrono::seconds(2));
  sum_ones(MPI_COMM_WORLD, 300000);
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  const bool threads = std::string_view(argv[argc - 1]) == "--threads";
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
