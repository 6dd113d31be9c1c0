fabmark_test(SOURCES algorithms_test.cpp order_test.cpp USES checker)

# Prints the rounds, messages and bytes of every algorithm.
add_executable(schedule_costs costs.cpp)
target_link_libraries(schedule_costs PRIVATE checker)
