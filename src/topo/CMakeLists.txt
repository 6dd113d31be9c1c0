fabmark_component(topo SOURCES placement.cpp topology.cpp USES fabmark_util)
target_link_libraries(fabmark_topo PRIVATE PkgConfig::hwloc)
