fabmark_test(SOURCES socket_test.cpp USES fabmark_bootstrap)

if(MPI_FOUND)
  add_library(refuses_empty MODULE refuses_empty.cpp)
  target_link_libraries(refuses_empty PRIVATE MPI::MPI_CXX)
  target_sources(bootstrap_test PRIVATE mpi_test.cpp)
  target_compile_definitions(bootstrap_test PRIVATE FABMARK_REFUSES_EMPTY="$<TARGET_FILE:refuses_empty>")
  add_dependencies(bootstrap_test refuses_empty fabmark-allreduce fabmark-alltoall)
endif()
