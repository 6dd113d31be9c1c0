fabmark_component(cpu SOURCES copy.cpp kernel.cpp dispatch.cpp pack.cpp threads.cpp USES fabmark_layout)
target_link_libraries(fabmark_cpu PRIVATE PkgConfig::highway OpenMP::OpenMP_CXX)
# Highway includes this file again for each instruction set.
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_OPTIONS $<IF:$<CONFIG:Debug>,-Og,-O2>
                                                 SKIP_UNITY_BUILD_INCLUSION ON)
