cmake_minimum_required(VERSION 3.22)
project(fabmark_example LANGUAGES CXX)

find_package(fabmark 0.1 REQUIRED)
foreach(example IN ITEMS allgather_add gradient_buckets)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fabmark::fabmark)
endforeach()
