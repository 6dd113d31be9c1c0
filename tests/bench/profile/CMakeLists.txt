add_executable(known_calls known_calls.cpp)
target_link_libraries(known_calls PRIVATE MPI::MPI_CXX)

fabmark_test(SOURCES profile_test.cpp USES fabmark_workload RUNS known_calls fabmark-profile fabmark-replay fabmark_pmpi)
target_compile_definitions(bench_profile_test PRIVATE FABMARK_PMPI="$<TARGET_FILE:fabmark_pmpi>")
