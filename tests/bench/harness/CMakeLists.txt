fabmark_test(
  SOURCES measure_test.cpp programs_test.cpp reporter_test.cpp samples_test.cpp sweep_test.cpp
          printers_test.cpp
  USES fabmark_harness nlohmann_json::nlohmann_json
  RUNS fabmark-allgather-add fabmark-copy fabmark-kmeans fabmark-links fabmark-pingpong)
