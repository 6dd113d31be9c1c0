fabmark_component(cpu USES fabmark_layout)
target_link_libraries(fabmark_cpu PRIVATE PkgConfig::highway OpenMP::OpenMP_CXX)
# Highway includes this file again for each instruction set.
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_OPTIONS $<IF:$<CONFIG:Debug>,-Og,-O2>
                                                 SKIP_UNITY_BUILD_INCLUSION ON)
# libfabmark-mpi.so replaces this file, which is the only one that uses OpenMP.
set_source_files_properties(threads.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
