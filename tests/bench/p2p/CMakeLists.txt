fabmark_test(
  SOURCES faults_test.cpp hosts_test.cpp loops_test.cpp parts_test.cpp programs_test.cpp server_test.cpp
  USES fabmark_p2p test_strict nlohmann_json::nlohmann_json
  RUNS fabmark-pingpong fabmark-bandwidth fabmark-rma fabmark-atomic fabmark-info fabmark-compare strict_provider)
