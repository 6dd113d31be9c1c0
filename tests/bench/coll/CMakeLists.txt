add_library(no_socket_pairs MODULE no_socket_pairs.cpp)

fabmark_test(
  SOURCES faults_test.cpp namespaces_test.cpp numerics_test.cpp programs_test.cpp test_data_test.cpp
  USES fabmark_bench_coll test_strict nlohmann_json::nlohmann_json
  RUNS fabmark_command fabmark-allgather-add fabmark-allreduce fabmark-allgather fabmark-reduce-scatter fabmark-broadcast
       fabmark-alltoall fabmark-barrier fabmark-reduce fabmark-gather fabmark-scatter fabmark-kmeans fabmark-numerics no_socket_pairs)
target_compile_definitions(bench_coll_test PRIVATE FABMARK_NO_SOCKET_PAIRS="$<TARGET_FILE:no_socket_pairs>")
