add_executable(unusual_calls unusual_calls.cpp)
target_link_libraries(unusual_calls PRIVATE MPI::MPI_CXX fmt::fmt)

fabmark_test(
  SOURCES mpi_algorithms_test.cpp mpi_rules_test.cpp table_test.cpp tune_test.cpp
  USES fabmark_tune
  RUNS fabmark-tune fabmark-allreduce fabmark-allgather fabmark-reduce-scatter unusual_calls)
