#include "fabmark/mpi_layout.hpp"

#include <cstdlib>
#include <numeric>
#include <random>
#include <set>

#include "compute/cpu/pack.hpp"
#include "compute/layout/layouts.hpp"
#include "support/errors.hpp"

namespace fabmark {
namespace {

using namespace compute;

/// MPI in this one process, with no daemon and no network.
class MpiLayout : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    setenv("OMPI_MCA_osc", "sm", 1);
    MPI_Init(nullptr, nullptr);
  }
  static void TearDownTestSuite() { MPI_Finalize(); }

  void TearDown() override {
    for (MPI_Datatype& type : made_) MPI_Type_free(&type);
  }

  template <class Constructor, class... Arguments>
  MPI_Datatype make(Constructor constructor, Arguments... arguments) {
    constructor(arguments..., &made_.emplace_back());
    MPI_Type_commit(&made_.back());
    return made_.back();
  }

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  MPI_Datatype random_subarray(MPI_Datatype part) {
    const std::array sizes{between(3, 4), between(3, 4), 3};
    const std::array lengths{between(1, 2), between(1, 3), between(1, 2)};
    const std::array starts{between(0, 1), 0, between(0, 1)};
    return make(MPI_Type_create_subarray, between(1, 3), sizes.data(), lengths.data(), starts.data(),
                between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, part);
  }

  MPI_Datatype random_type(int depth) {
    if (depth == 0) return MPI_INT;
    MPI_Datatype part = random_type(depth - 1);
    const int count = between(1, 3);
    const int length = between(1, 3);
    const std::array lengths{between(1, 2), between(0, 2), between(0, 2)};
    const std::array offsets{between(-9, 9), between(-9, 9), between(-9, 9)};
    const std::array<MPI_Aint, 3> bytes{4L * between(-60, 60), 4L * between(-60, 60), 4L * between(-60, 60)};
    // Open MPI takes a stride of -1 for "contiguous".
    const int stride = between(2, 6) * (between(0, 3) == 0 ? -1 : 1);
    // clang-format off
    switch (between(0, 10)) {
      case 0: return make(MPI_Type_dup, part);
      case 1: return make(MPI_Type_contiguous, count, part);
      case 2: return make(MPI_Type_vector, count, length, stride, part);
      case 3: return make(MPI_Type_create_hvector, count, length, bytes[0], part);
      case 4: return make(MPI_Type_indexed, count, lengths.data(), offsets.data(), part);
      case 5: return make(MPI_Type_create_hindexed, count, lengths.data(), bytes.data(), part);
      case 6: return make(MPI_Type_create_indexed_block, count, length, offsets.data(), part);
      case 7: return make(MPI_Type_create_hindexed_block, count, length, bytes.data(), part);
      case 8: return make(MPI_Type_create_resized, part, bytes[0], 4L * between(1, 40));
      case 9: return random_subarray(part);
      default: break;
    }
    // clang-format on
    const std::array parts{part, random_type(depth - 1), random_type(0)};
    return make(MPI_Type_create_struct, count, lengths.data(), bytes.data(), parts.data());
  }

 private:
  std::vector<MPI_Datatype> made_;
  std::mt19937 random_{1};
};

TEST_F(MpiLayout, RandomNestedTypesPackAsMpiDoes) {
  std::vector<int> array(1 << 22);
  std::iota(array.begin(), array.end(), 0);
  const int* origin = &array[array.size() / 2];
  int compared = 0;
  for (int round = 0; round < 3000; ++round) {
    SCOPED_TRACE(round);
    MPI_Datatype type = random_type(between(1, 3));
    const int count = between(1, 3);
    int bytes = 0;
    MPI_Type_size(type, &bytes);
    std::vector<int> expected(count * bytes / 4);
    int position = 0;
    MPI_Pack(origin, count, type, expected.data(), count * bytes, &position, MPI_COMM_SELF);

    if (std::set(expected.begin(), expected.end()).size() < expected.size()) {
      EXPECT_FAILS(UsageError, footprint(layout_of(type), count), "overlap");
      continue;
    }
    const Layout layout = layout_of(type);
    ASSERT_EQ(layout.type(), DataType::int32);
    ASSERT_EQ(layout.size() * count, expected.size());
    std::vector<int> packed(expected.size());
    Packer(layout).pack(reinterpret_cast<const std::byte*>(origin), 0, packed.size(),
                        reinterpret_cast<std::byte*>(packed.data()));
    ASSERT_EQ(packed, expected);
    ++compared;
  }
  EXPECT_GT(compared, 1500);
}

TEST_F(MpiLayout, NamedEmptyAndHugeTypes) {
  EXPECT_EQ(layout_of(MPI_FLOAT), Layout::contiguous(DataType::fp32, 1));
  EXPECT_EQ(layout_of(MPI_INT64_T), Layout::contiguous(DataType::int64, 1));
  EXPECT_EQ(layout_of(make(MPI_Type_contiguous, 0, MPI_DOUBLE)), Layout::empty(DataType::fp64));
  EXPECT_EQ(layout_of(make(MPI_Type_vector, 5, 0, 2, MPI_DOUBLE)).size(), 0);
  EXPECT_EQ(layout_of(make(MPI_Type_vector, 1 << 30, 2, 3, MPI_DOUBLE)),
            Layout::vector(DataType::fp64, 1 << 30, 2, 3));
}

TEST_F(MpiLayout, WhatALayoutCannotDescribeIsNamed) {
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> offsets{0, 8};
  const std::array<MPI_Datatype, 2> parts{MPI_INT, MPI_DOUBLE};
  EXPECT_FAILS(UsageError,
               layout_of(make(MPI_Type_create_struct, 2, lengths.data(), offsets.data(), parts.data())),
               "mixes the base types int32 and fp64");
  EXPECT_FAILS(UsageError, layout_of(make(MPI_Type_create_hvector, 2, 1, 6, MPI_FLOAT)),
               "a stride of 6 bytes, which is not a whole number of fp32 elements");
  EXPECT_FAILS(UsageError, layout_of(make(MPI_Type_create_resized, MPI_DOUBLE, 0, 12)),
               "an extent of 12 bytes");
  EXPECT_FAILS(UsageError, layout_of(MPI_UNSIGNED), "MPI_UNSIGNED");
  EXPECT_FAILS(UsageError, layout_of(MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL");
  MPI_Datatype pairs = make(MPI_Type_vector, 2, 1, 2, MPI_INT);
  EXPECT_FAILS(UsageError, layout_of(make(MPI_Type_vector, 1 << 30, 1, 2, pairs)), "irregular blocks");
}

}  // namespace
}  // namespace fabmark
