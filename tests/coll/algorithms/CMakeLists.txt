fabmark_test(SOURCES algorithms_test.cpp order_test.cpp USES checker)

# Prints the table of costs in docs/algorithms.md.
add_executable(schedule_costs costs.cpp)
target_link_libraries(schedule_costs PRIVATE checker)
