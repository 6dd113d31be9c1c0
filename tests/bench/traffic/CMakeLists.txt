fabmark_test(
  SOURCES patterns_test.cpp rails_test.cpp traffic_test.cpp
  USES fabmark_traffic test_strict
  RUNS fabmark-allreduce fabmark-bandwidth fabmark-links fabmark-traffic)
