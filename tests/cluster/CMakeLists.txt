# The suite Verbs has the label cluster/verbs, and so on. Each test starts an emulated machine or several daemons,
# which keep two cores busy.
add_executable(cluster_test script_run.cpp slurm_test.cpp verbs_test.cpp)
target_link_libraries(cluster_test PRIVATE test_support GTest::gmock_main nlohmann_json::nlohmann_json)
foreach(program accept allgather allgather-add allreduce alltoall atomic bandwidth barrier broadcast gather info
                links pingpong reduce reduce-scatter rma scatter traffic)
  add_dependencies(cluster_test fabmark-${program})
endforeach()
add_dependencies(cluster_test mpi_program)
foreach(suite Slurm Verbs)
  string(TOLOWER ${suite} label)
  gtest_discover_tests(cluster_test DISCOVERY_MODE PRE_TEST TEST_FILTER "${suite}*"
                       PROPERTIES TIMEOUT 900 PROCESSORS 2 LABELS cluster/${label})
endforeach()

add_test(NAME Arm.KernelsAndAlgorithmsPassWithNeon COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-arm)
set_tests_properties(Arm.KernelsAndAlgorithmsPassWithNeon PROPERTIES
                     TIMEOUT 900 PROCESSORS 2 LABELS cluster/arm SKIP_RETURN_CODE 77)
