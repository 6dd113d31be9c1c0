fabmark_test(
  SOURCES mpi_algorithms_test.cpp table_test.cpp tune_test.cpp
  USES fabmark_tune
  RUNS fabmark-tune fabmark-allreduce fabmark-allgather fabmark-reduce-scatter)
