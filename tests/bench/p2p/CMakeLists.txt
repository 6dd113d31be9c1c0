fabmark_test(
  SOURCES fabtests_test.cpp faults_test.cpp hosts_test.cpp loops_test.cpp parts_test.cpp programs_test.cpp
          providers_test.cpp server_test.cpp streams_test.cpp
  USES fabmark_p2p test_strict nlohmann_json::nlohmann_json
  RUNS fabmark-pingpong fabmark-bandwidth fabmark-rma fabmark-atomic fabmark-server fabmark-info fabmark-compare strict_provider)

if(MPI_FOUND)
  target_sources(bench_p2p_test PRIVATE pairs_test.cpp)
  add_dependencies(bench_p2p_test pairs-pingpong pairs-bandwidth pairs-rma pairs-atomic)
endif()
