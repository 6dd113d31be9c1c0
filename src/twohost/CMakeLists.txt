fabmark_component(twohost
  SOURCES child.cpp client.cpp control.cpp options.cpp program.cpp protocol.cpp provider_choice.cpp
          rendezvous.cpp rows.cpp server.cpp
  USES fabmark_bootstrap fabmark_patterns)
target_link_libraries(fabmark_twohost PRIVATE PkgConfig::hwloc)
