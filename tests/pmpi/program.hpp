#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <vector>

// What the tests in mpi_program share.

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline void sum_ones(MPI_Comm comm, int count = 4096, int times = 1) {
  for (int time = 0; time < times; ++time) {
    std::vector<double> data(count, 1);
    MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_DOUBLE, MPI_SUM, comm);
    EXPECT_EQ(data.back(), size_of(comm));
  }
}
