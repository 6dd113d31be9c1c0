# Each component uses only those above it.
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(cli)
add_subdirectory(results)
add_subdirectory(harness)
add_subdirectory(bootstrap)
add_subdirectory(transport)
