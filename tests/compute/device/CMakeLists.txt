fabmark_test(
  SOURCES kernels_test.cpp staging_test.cpp two_hosts_test.cpp
  USES fabmark_device fabmark_cpu test_stand_in
  RUNS fabmark-copy fabmark-pingpong fabmark-bandwidth)

if(MPI_FOUND)
  target_sources(compute_device_test PRIVATE collectives_test.cpp)
  add_dependencies(compute_device_test fabmark-allgather-add fabmark-allreduce fabmark-alltoall)
endif()
