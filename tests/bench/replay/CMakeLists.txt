fabmark_test(SOURCES model_test.cpp programs_test.cpp step_test.cpp USES fabmark_replay
             RUNS fabmark-replay fabmark-alltoall fabmark-allgather fabmark-tune fabmark-compare fabmark-report)
