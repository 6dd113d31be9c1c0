fabmark_component(p2p USES fabmark_loops fabmark_topo PkgConfig::libsodium)
