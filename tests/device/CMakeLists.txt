fabmark_test(device
  SOURCES kernels_test.cpp staging_test.cpp two_hosts_test.cpp
  USES fabmark_device fabmark_kernels test_stand_in
  RUNS fabmark-copy fabmark-pingpong fabmark-bandwidth)

if(MPI_FOUND)
  target_sources(device_test PRIVATE collectives_test.cpp)
  add_dependencies(device_test fabmark-allgather-add fabmark-allreduce fabmark-alltoall)
endif()
