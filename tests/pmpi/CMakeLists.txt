# An MPI program that knows nothing of fabmark, with the library linked before MPI. launch_test.cpp starts it.
add_library(mpi_tests OBJECT semantics_test.cpp results_test.cpp random_calls_test.cpp)
target_link_libraries(mpi_tests PUBLIC MPI::MPI_CXX GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})
add_executable(mpi_program)
target_link_libraries(mpi_program PRIVATE fabmark_pmpi mpi_tests)
add_executable(plain_mpi_program)
target_link_libraries(plain_mpi_program PRIVATE mpi_tests)

add_library(other_tool MODULE other_tool.cpp)
target_link_libraries(other_tool PRIVATE MPI::MPI_CXX)

add_executable(call_costs EXCLUDE_FROM_ALL call_costs.cpp)
target_link_libraries(call_costs PRIVATE fabmark_pmpi MPI::MPI_CXX)

fabmark_test(SOURCES launch_test.cpp RUNS mpi_program plain_mpi_program other_tool no_socket_pairs)
target_compile_definitions(pmpi_test PRIVATE FABMARK_PMPI="$<TARGET_FILE:fabmark_pmpi>"
                                                  FABMARK_OTHER_TOOL="$<TARGET_FILE:other_tool>"
                                                  FABMARK_NO_SOCKET_PAIRS="$<TARGET_FILE:no_socket_pairs>")
