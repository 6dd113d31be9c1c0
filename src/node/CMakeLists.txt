fabmark_component(node SOURCES placement.cpp segment.cpp USES fabmark_schedule)
target_link_libraries(fabmark_node PRIVATE PkgConfig::hwloc)
