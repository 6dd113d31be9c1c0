#pragma once

#include <mpi.h>

#include <tuple>

#include "bench/profile/recorder/tally.hpp"

namespace fabmark::bench {

/// What one rank knows of one call.
struct CallArguments {
  /// An uneven alltoall among more ranks is recorded by what each receives, and not for each pair.
  static constexpr int most_ranks_of_a_matrix = 64;

  CallForm form;
  int root = 0;
  std::uint64_t bytes = 0;          ///< in this rank's block
  std::vector<std::uint64_t> sent;  ///< for each peer, in place of `bytes`
  std::uint64_t size = 0;           ///< by which the call is binned
  std::uint64_t counts_hash = 0;

  /// Takes the type and the length of a block.
  void set_block(MPI_Count count, MPI_Datatype type);
  void set_operation(MPI_Op op);

  /// For a list of counts that all ranks know, or that this one sends.
  void set_counts(const auto* counts, int ranks, std::uint64_t item) {
    size = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      size += counts[rank] * item;
      counts_hash = counts_hash * 1'000'003 + counts[rank] * item;
    }
  }

  static std::uint64_t size_of(MPI_Datatype type);
};

/// `all` are the arguments of the MPI function, of which each case reads those that count on this rank.
template <coll::Collective Kind, bool Uneven>
CallArguments describe_call(int rank, int ranks, const auto& all) {
  using enum coll::Collective;
  using std::get;
  CallArguments call{{Kind, Uneven}};
  if constexpr (Kind == broadcast) {
    call.root = get<3>(all);
    call.set_block(get<1>(all), get<2>(all));
  } else if constexpr (reduces(Kind)) {
    call.form.in_place = get<0>(all) == MPI_IN_PLACE;
    if constexpr (Kind == reduce) call.root = get<5>(all);
    if constexpr (Uneven) {
      call.set_block(get<2>(all)[rank], get<3>(all));
      call.set_counts(get<2>(all), ranks, CallArguments::size_of(get<3>(all)));
    } else {
      call.set_block(get<2>(all), get<3>(all));
    }
    call.set_operation(get<4>(all));
  } else if constexpr (Kind == scatter) {
    constexpr std::size_t shift = Uneven ? 1 : 0;  // for the offsets
    call.root = get<6 + shift>(all);
    call.form.in_place = get<3 + shift>(all) == MPI_IN_PLACE;
    if (!call.form.in_place) {
      call.set_block(get<4 + shift>(all), get<5 + shift>(all));
    } else if constexpr (Uneven) {
      call.set_block(get<1>(all)[rank], get<3>(all));
    } else {
      call.set_block(get<1>(all), get<2>(all));
    }
  } else if constexpr (Kind == alltoall && Uneven) {
    const bool sends_input = get<0>(all) != MPI_IN_PLACE && ranks <= CallArguments::most_ranks_of_a_matrix;
    const auto* counts = sends_input ? get<1>(all) : get<5>(all);
    const MPI_Datatype type = sends_input ? get<3>(all) : get<7>(all);
    const std::uint64_t item = CallArguments::size_of(type);
    call.set_block(0, type);
    call.set_counts(counts, ranks, item);
    call.bytes = call.size / ranks;
    for (int peer = 0; ranks <= CallArguments::most_ranks_of_a_matrix && peer < ranks; ++peer)
      call.sent.push_back(counts[peer] * item);
  } else if constexpr (Kind != barrier) {
    if constexpr (Kind == gather) call.root = get < Uneven ? 7 : 6 > (all);
    call.form.in_place = get<0>(all) == MPI_IN_PLACE;
    if (Kind == gather && rank != call.root) {
      call.set_block(get<1>(all), get<2>(all));
    } else if constexpr (Uneven) {
      call.set_block(get<4>(all)[rank], get<6>(all));
      if (Kind == allgather) call.set_counts(get<4>(all), ranks, CallArguments::size_of(get<6>(all)));
    } else {
      call.set_block(get<4>(all), get<5>(all));
    }
  }
  return call;
}

}  // namespace fabmark::bench
