fabmark_component(p2p
  SOURCES child.cpp client.cpp control.cpp options.cpp main.cpp protocol.cpp provider_choice.cpp
          rows.cpp server.cpp session.cpp
  USES fabmark_bootstrap fabmark_loops)
target_link_libraries(fabmark_p2p PRIVATE PkgConfig::hwloc)
