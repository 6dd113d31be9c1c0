fabmark_component(topo USES fabmark_util)
target_link_libraries(fabmark_topo PRIVATE PkgConfig::hwloc)
