add_executable(trend_rates rates.cpp)
target_link_libraries(trend_rates PRIVATE fabmark_trend test_support)
