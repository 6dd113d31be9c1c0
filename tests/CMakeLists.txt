find_package(GTest REQUIRED)
include(GoogleTest)

# Test code is quick to run and slow to optimise.
add_compile_options(-O0)

add_subdirectory(support)
add_subdirectory(strict)
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(transport)
if(MPI_FOUND)
  add_subdirectory(datatype)
  add_subdirectory(workloads)
endif()
add_subdirectory(schedule)
add_subdirectory(gate)
add_subdirectory(fuzz)
add_subdirectory(twohost)
