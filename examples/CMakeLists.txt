cmake_minimum_required(VERSION 3.22)
project(fabmark_example LANGUAGES CXX)

find_package(fabmark 0.1 REQUIRED)
add_executable(allgather_add allgather_add.cpp)
target_link_libraries(allgather_add PRIVATE fabmark::fabmark)
