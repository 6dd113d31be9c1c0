fabmark_test(
  SOURCES program_test.cpp trend_test.cpp
  USES fabmark_trend nlohmann_json::nlohmann_json
  RUNS fabmark-trend)

add_executable(trend_rates EXCLUDE_FROM_ALL rates.cpp)
target_link_libraries(trend_rates PRIVATE fabmark_trend test_support)
