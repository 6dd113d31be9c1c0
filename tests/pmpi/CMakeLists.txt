# An MPI program that knows nothing of fabmark, with the library linked before MPI. launch_test.cpp starts it.
add_executable(mpi_program random_calls_test.cpp semantics_test.cpp)
target_link_libraries(mpi_program PRIVATE fabmark_pmpi MPI::MPI_CXX GTest::gtest Threads::Threads)

add_executable(call_costs EXCLUDE_FROM_ALL call_costs.cpp)
target_link_libraries(call_costs PRIVATE fabmark_pmpi MPI::MPI_CXX)

fabmark_test(SOURCES launch_test.cpp RUNS mpi_program no_socket_pairs)
target_compile_definitions(pmpi_test PRIVATE FABMARK_PMPI="$<TARGET_FILE:fabmark_pmpi>"
                                                  FABMARK_NO_SOCKET_PAIRS="$<TARGET_FILE:no_socket_pairs>")
