#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstring>
#include <random>

#include "program.hpp"

// Results that the random calls, which use only ints, cannot show.
namespace {

/// Often enough for a call to get its own plan, its long tiles and, if the clock decided, several trials.
template <class T>
void expect_same_bits_every_time(const std::vector<T>& input, MPI_Datatype type, MPI_Op op) {
  std::vector<T> first(input.size());
  std::vector<T> later(input.size());
  const auto count = static_cast<int>(input.size());
  MPI_Allreduce(input.data(), first.data(), count, type, op, MPI_COMM_WORLD);
  int changes = 0;
  for (int call = 0; call < 300; ++call) {
    MPI_Allreduce(input.data(), later.data(), count, type, op, MPI_COMM_WORLD);
    changes += std::memcmp(first.data(), later.data(), input.size() * sizeof(T)) != 0 ? 1 : 0;
  }
  EXPECT_EQ(changes, 0) << count << " elements of " << sizeof(T) << " bytes";
}

TEST(Results, OfOneReductionHaveTheSameBitsInEveryCall) {
  std::mt19937 random(rank_in());
  for (const int count : {1, 77, 5000, 40000}) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return std::uniform_real_distribution(-1., 1.)(random); });
    expect_same_bits_every_time(values, MPI_DOUBLE, MPI_SUM);
  }
  expect_same_bits_every_time(std::vector<float>(5000, rank_in() == 0 ? NAN : 1), MPI_FLOAT, MPI_MAX);
  expect_same_bits_every_time(std::vector<signed char>(20000, 100), MPI_INT8_T, MPI_SUM);
}

/// The lengths go down, so that a short call's padding lies where a longer call's huge values were.
TEST(Results, RaiseNoFloatingPointFlagThatTheProgramsNumbersDoNot) {
  std::vector<float> data(63, 1e30F);
  MPI_Allreduce(MPI_IN_PLACE, data.data(), 63, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
  std::feclearexcept(FE_ALL_EXCEPT);
  for (const int count : {33, 3, 20001}) {
    data.assign(count, 1);
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_FLOAT, MPI_PROD, MPI_COMM_WORLD);
  }
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
}

TEST(Results, OfComplexNumbersAreComplex) {
  std::vector<std::complex<double>> sum(3, {1, -2});
  std::vector<std::complex<float>> product(3, {0, rank_in() < 2 ? 1.F : 0});
  if (rank_in() >= 2) product.assign(3, 1);
  MPI_Allreduce(MPI_IN_PLACE, sum.data(), 3, MPI_C_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, product.data(), 3, MPI_C_FLOAT_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  EXPECT_EQ(sum.back(), std::complex<double>(size_of(), -2 * size_of()));
  EXPECT_EQ(product.back(), -1.F);
}

TEST(Results, OfAReduceScatterInPlaceReplaceOnlyTheFirstBlock) {
  constexpr int block = 5000;
  std::vector<int> data(static_cast<std::size_t>(block) * size_of(), 1);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, data.data(), block, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(std::count(data.begin(), data.begin() + block, size_of()), block);
  EXPECT_EQ(std::count(data.begin() + block, data.end(), 1), std::ssize(data) - block);
}

TEST(Results, ArriveInTypesOfFortransKindsAndOfLargeCounts) {
  std::vector<MPI_Datatype> types(1);
  MPI_Datatype of_a_kind = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_real(15, 300, &of_a_kind);
  MPI_Type_contiguous(2, of_a_kind, types.data());
#if MPI_VERSION >= 4
  MPI_Type_contiguous_c(2, MPI_DOUBLE, &types.emplace_back());
#endif
  for (MPI_Datatype& type : types) {
    MPI_Type_commit(&type);
    std::array<double, 2> pair{1, rank_in() + 2.};
    MPI_Bcast(pair.data(), 1, type, 1, MPI_COMM_WORLD);
    EXPECT_EQ(pair[1], 3);
    MPI_Type_free(&type);
  }
}

#if MPI_VERSION >= 4
TEST(Results, ArriveIfOnlySomeRanksCallTheLargeCountForm) {
  int sum = 1;
  rank_in() == 0 ? MPI_Allreduce_c(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
                 : MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(sum, size_of());
}
#endif

#ifdef OPEN_MPI
TEST(Results, ArriveIfARootSendsLessThanTheOthersHaveRoomFor) {
  if (size_of() > 2) GTEST_SKIP() << "MPICH never allows this, and Open MPI not with every algorithm";
  std::vector<char> text(60000);
  for (int call = 0; call < 200; ++call) {
    const int sent = call % 7 == 6 ? 3 + call % 2 : 60000;
    std::ranges::fill(text, rank_in() == 0 ? call % 100 : 111);
    MPI_Bcast(text.data(), rank_in() == 0 ? sent : 60000, MPI_CHAR, 0, MPI_COMM_WORLD);
    EXPECT_EQ(std::ranges::count(text, call % 100), rank_in() == 0 ? 60000 : sent);
  }
}
#endif

/// Such memory stands in for a driver's mapping.
TEST(Results, ArriveInMemoryThatTheKernelCannotRead) {
  constexpr int count = 1 << 16;
  const auto file = static_cast<int>(syscall(SYS_memfd_secret, 0));
  if (file < 0 || ftruncate(file, count * sizeof(int)) != 0) GTEST_SKIP() << "needs memfd_secret";
  void* const memory = mmap(nullptr, count * sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "needs to lock memory";
  auto* const data = static_cast<int*>(memory);
  std::fill_n(data, count, 1);
  MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(std::count(data, data + count, size_of()), count);
}

}  // namespace
