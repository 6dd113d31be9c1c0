#pragma once

#include <array>
#include <optional>
#include <vector>

#include "coll/request/request.hpp"
#include "compute/cpu/kernel.hpp"
#include "compute/cpu/pack.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// The `mpi` back end: the fastest way to meet a request with the MPI library's own collective. Whatever MPI
/// leaves to its caller, it does with the same kernels and threads as the other back ends.
class MpiBackend {
 public:
  /// The request must outlive it.
  MpiBackend(const Request& request, const Problem& problem, bootstrap::MpiBootstrap& bootstrap,
             compute::Threads threads, bool streaming);
  MpiBackend(const MpiBackend&) = delete;
  MpiBackend& operator=(const MpiBackend&) = delete;
  ~MpiBackend();

  void run();

  /// The gathering collectives can run in tiles, with one MPI_Iallgather for each. The others have one tile.
  std::size_t tile_length() const { return tile_length_; }
  bool has_tiles() const { return !requests_.empty(); }

  void begin() { started_ = finished_ = 0; }
  void commit(std::size_t tiles);

  /// True if a tile finished.
  bool advance();
  std::size_t finished() const { return finished_; }

 private:
  int add_first();
  int gather_first();
  int allreduce();
  int reduce_scatter();
  void add(const std::byte* left, std::size_t addend, std::size_t target, std::size_t count) const;
  std::byte* gathered() const { return temporary_.size() > 0 ? temporary_.data() : output_; }
  void cut_into_tiles();
  std::size_t length_of(std::size_t tile) const;

  const Request& request_;
  bootstrap::MpiBootstrap& bootstrap_;
  compute::Threads threads_;
  bool in_place_;
  int count_;
  const std::byte* input_;
  const void* send_;  // the input, or MPI_IN_PLACE
  std::byte* output_;
  MPI_Datatype type_;
  MPI_Op op_;
  bool owns_op_ = false;
  compute::Kernel add_;
  bool streaming_;
  std::optional<compute::Packer> packer_;
  Pages temporary_;

  std::size_t tile_length_;
  std::array<MPI_Datatype, 2> tile_types_{MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};  // a full tile and the last
  std::vector<MPI_Request> requests_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace fabmark::coll
