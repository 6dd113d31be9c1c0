fabmark_test(harness
  SOURCES manual_test.cpp measure_test.cpp reporter_test.cpp
  USES fabmark_harness nlohmann_json::nlohmann_json)
