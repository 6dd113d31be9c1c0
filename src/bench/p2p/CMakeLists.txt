fabmark_component(p2p
  SOURCES child.cpp client.cpp main.cpp options.cpp pair_trial.cpp rows.cpp server.cpp session.cpp
  USES fabmark_loops)
target_link_libraries(fabmark_p2p PRIVATE PkgConfig::hwloc)
