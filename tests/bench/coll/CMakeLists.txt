fabmark_test(
  SOURCES faults_test.cpp programs_test.cpp test_data_test.cpp
  USES fabmark_bench_coll test_strict nlohmann_json::nlohmann_json
  RUNS fabmark_command fabmark-allgather-add fabmark-allreduce fabmark-allgather fabmark-reduce-scatter fabmark-broadcast
       fabmark-alltoall fabmark-barrier)
