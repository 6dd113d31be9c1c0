// A correct MPI program that calls the collectives in ways which some of Open MPI's algorithms get wrong, on
// communicators of every size up to the job's. It prints each wrong result, and then "done".
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

namespace {

/// The function x -> factor * x + offset. The gaps are no part of its datatype, so MPI must not write them.
struct Affine {
  std::uint32_t first_gap = 7;
  std::uint32_t factor = 0;
  std::uint32_t second_gap = 7;
  std::uint32_t offset = 0;

  bool operator==(const Affine&) const = default;
};

using Combine = void(const Affine& left, Affine& right);

/// Associative, and not commutative.
void compose(const Affine& left, Affine& right) {
  right.offset = left.factor * right.offset + left.offset;
  right.factor *= left.factor;
}

void add(const Affine& left, Affine& right) {
  right.factor += left.factor;
  right.offset += left.offset;
}

struct Operation {
  std::string_view name;
  Combine* combine;
  MPI_Op handle = MPI_OP_NULL;
};

template <Combine* combine>
Operation make_operation(std::string_view name, bool commutes) {
  Operation operation{name, combine};
  MPI_Op_create(
      [](void* left, void* right, int* count, MPI_Datatype*) {
        for (int i = 0; i < *count; ++i)
          combine(static_cast<Affine*>(left)[i], static_cast<Affine*>(right)[i]);
      },
      commutes ? 1 : 0, &operation.handle);
  return operation;
}

MPI_Datatype make_affine_type() {
  const std::array<MPI_Aint, 2> places{offsetof(Affine, factor), offsetof(Affine, offset)};
  MPI_Datatype fields = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(2, 1, places.data(), MPI_UINT32_T, &fields);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(fields, 0, sizeof(Affine), &type);
  MPI_Type_free(&fields);
  MPI_Type_commit(&type);
  return type;
}

Affine input_of(int rank, int i) {
  return {.factor = static_cast<std::uint32_t>(2 * (rank + i) + 3),
          .offset = static_cast<std::uint32_t>(rank * rank + 5 * i + 1)};
}

class Calls {
 public:
  explicit Calls(MPI_Comm comm) : comm_(comm) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &ranks_);
  }

  void run(MPI_Datatype affine, std::span<const Operation> operations) const {
    for (const int count : {0, 1, ranks_ - 1, ranks_ + 1, 601}) {
      for (const Operation& operation : operations) {
        for (const bool in_place : {false, true}) reductions(affine, operation, count, in_place);
      }
      for (int root = 0; root < ranks_; ++root) broadcast(root, count);
      calls_without_send_arguments(count);
      MPI_Barrier(comm_);
    }
    broadcast(ranks_ - 1, 100'000);  // several segments
  }

 private:
  void reductions(MPI_Datatype type, const Operation& operation, int count, bool in_place) const {
    std::vector<Affine> input(static_cast<std::size_t>(count) * ranks_ + 1);
    std::vector<Affine> expected(input.size());
    for (int i = 0; i < std::ssize(input); ++i) {
      input[i] = input_of(rank_, i);
      expected[i] = input_of(ranks_ - 1, i);
      for (int rank = ranks_ - 2; rank >= 0; --rank) operation.combine(input_of(rank, i), expected[i]);
    }
    const auto check = [&](std::string_view call, bool receives, int first, const auto& make_call) {
      std::vector<Affine> output = in_place ? input : std::vector<Affine>(input.size());
      make_call(in_place && receives ? MPI_IN_PLACE : input.data(), receives ? output.data() : nullptr);
      if (receives && !std::equal(output.begin(), output.begin() + count, expected.begin() + first))
        report(fmt::format("{} with {}{}", call, operation.name, in_place ? " in place" : ""), count);
    };
    check("allreduce", true, 0,
          [&](void* from, void* to) { MPI_Allreduce(from, to, count, type, operation.handle, comm_); });
    check("reduce-scatter", true, rank_ * count, [&](void* from, void* to) {
      MPI_Reduce_scatter_block(from, to, count, type, operation.handle, comm_);
    });
    for (int root = 0; root < ranks_; ++root) {
      check("reduce", rank_ == root, 0,
            [&](void* from, void* to) { MPI_Reduce(from, to, count, type, operation.handle, root, comm_); });
    }
  }

  /// Even ranks give one element of `count` integers, and odd ranks `count` integers.
  void broadcast(int root, int count) const {
    std::vector<int> expected(count + 1);
    std::iota(expected.begin(), expected.end() - 1, 1);
    std::vector<int> data = rank_ == root ? expected : std::vector<int>(expected.size());
    MPI_Datatype all = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(count, MPI_INT, &all);
    MPI_Type_commit(&all);
    const bool as_one = rank_ % 2 == 0 && count > 0;
    MPI_Bcast(data.data(), as_one ? 1 : count, as_one ? all : MPI_INT, root, comm_);
    MPI_Type_free(&all);
    if (data != expected) report("broadcast", count);
  }

  /// In place, MPI ignores the count and datatype to send, so they may be anything.
  void calls_without_send_arguments(int count) const {
    std::vector<int> expected;
    for (int rank = 0; rank < ranks_; ++rank) expected.insert(expected.end(), count, rank);
    std::vector<int> data(expected.size(), rank_);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_Datatype{}, data.data(), count, MPI_INT, comm_);
    if (data != expected) report("allgather", count);
    data.assign(expected.size(), rank_);
    if (count > 0) MPI_Alltoall(MPI_IN_PLACE, 0, MPI_Datatype{}, data.data(), count, MPI_INT, comm_);
    if (data != expected) report("alltoall", count);
  }

  void report(std::string_view call, int count) const {
    fmt::print("wrong: {}, {} elements, rank {} of {}\n", call, count, rank_, ranks_);
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int ranks_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::array operations{make_operation<compose>("compose", false), make_operation<add>("add", true)};
  MPI_Datatype affine = make_affine_type();
  for (int size = 2; size <= ranks; ++size) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm == MPI_COMM_NULL) continue;
    Calls(comm).run(affine, operations);
    MPI_Comm_free(&comm);
  }
  MPI_Type_free(&affine);
  MPI_Finalize();
  if (rank == 0) fmt::print("done\n");
}
